import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from hebbit.emulator.cosim.simulators import get_simulator
from hebbit.lab.config import load_synapse
from hebbit.lab.fit.triplet import fit_triplet
from hebbit.lab.protocols import DATA, by_formula, by_model, error, read_protocols, shortened
from hebbit.sw_model.trace import presets, quantise

EXAMPLES = Path(__file__).parents[2] / "examples"
PAIR = '[synapse]\nrule = "pair"\n'


@pytest.mark.parametrize("name", presets.TRIPLET_SETS)
def test_the_fit_is_no_worse_than_the_published_parameters(name):
    data, *interaction, model = name.split("-")
    fit = fit_triplet(DATA[data], model=model, interaction="-".join(interaction), resamples=0)
    assert fit.error <= error(DATA[data], by_formula(presets.triplet(preset=name), DATA[data]))
    assert by_formula(fit.rule(), DATA[data]) == pytest.approx(fit.predicted, abs=1e-7)


def test_known_parameters_come_back_within_their_intervals():
    truth = presets.TRIPLET_SETS["hippocampal-all-to-all-minimal"]
    points = [*DATA["visual"], *DATA["hippocampal"]]
    exact = by_formula(presets.triplet(**truth), points)
    noisy = exact + np.random.default_rng(0).normal(0, 0.01, len(points))
    fit = fit_triplet(
        [replace(each, dw_mean=mean, dw_sem=0.01) for each, mean in zip(points, noisy, strict=True)], model="minimal"
    )
    for name, (low, high) in fit.intervals.items():
        assert 0.75 * truth[name] < low < truth[name] < high < 1.25 * truth[name]


def test_a_fit_s_configuration_loads(hebbit):
    report = hebbit(f"fit triplet {EXAMPLES}/protocols.csv --model minimal --out fit --json").json
    rule = load_synapse("fit/synapse.toml").asked
    assert error(DATA["hippocampal"], by_formula(rule, DATA["hippocampal"])) == pytest.approx(report["error"], rel=1e-5)


def test_a_table_of_protocols_as_a_spreadsheet_saves_it(tmp_path):
    lines = (EXAMPLES / "protocols.csv").read_text().replace(",", ";").replace(".", ",").splitlines()[2:]
    header = "Protocol;Δt1 (ms);Δt2 (ms);T (ms);Rate (Hz);Repeats;Mean;SEM"
    (tmp_path / "a.csv").write_text(
        "\r\n".join(["My cells", "", header, *(each.upper().replace("_", "-") for each in lines), ";;;"]), "utf-8-sig"
    )
    assert repr(read_protocols(tmp_path / "a.csv")) == repr(read_protocols(EXAMPLES / "protocols.csv"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dw_sem", "spread", "one column dw_sem"),
        ("pair,10", "pear,10", "line 3: 'pear' is wrong: unknown protocol 'pear'; did you mean 'pair'"),
        ("0.25,0.05", "0.25,0", "line 3"),
        ("-88.5", "", "a quadruplet needs a t_ms"),
        ("pre_post_pre,5,-5", "pre_post_pre,5,5", "at the same time"),
    ],
)
def test_a_bad_table_of_protocols_is_refused_with_its_cause(refused, old, new, message):
    Path("a.csv").write_text((EXAMPLES / "protocols.csv").read_text().replace(old, new))
    assert message in refused("fit triplet a.csv")


def test_replay_gives_weights_that_the_rtl_agrees_with(hebbit):
    Path("a.toml").write_text(f"tick_ms = 1\n{PAIR}weight_bits = 8\npre_delay_ms = 2\n")
    Path("a.csv").write_text(
        "id,time_ms\n" + "".join(f"{unit},{30 * n + 7 * unit}\n" for unit in (1, 2) for n in range(20))
    )
    report = hebbit("replay a.toml --pre a.csv --post a.csv --sim icarus --out many --json").json
    assert (report["agree"], report["mismatches"]) == (True, 0)
    assert report["weights"][0][1] > 0.5 > report["weights"][1][0]
    assert hebbit("replay a.toml --pre a.csv --post a.csv --pre-ids 1 --post-ids 2 --out one").status == 0
    assert Path("one/replay.png").exists()


def test_learned_weights_go_out_of_a_run_and_into_another(hebbit):
    network = (
        '[poisson.a]\nsize = 20\nrate_hz = 50\n[lif.b]\nsize = 3\n[connect.c]\npre = "a"\npost = "b"\nweight = 0.2\n'
    )
    Path("a.toml").write_text(network + 'synapse = { rule = "pair" }\n')
    first = hebbit("run a.toml --out first --json").json["projections"]["c"]["mean_weight"]
    Path("b.toml").write_text(
        network + 'synapse = { rule = "pair" }\npairs = "first/weights_c.csv"\nlearning = false\n'
    )
    assert hebbit("run b.toml --json").json["projections"]["c"]["mean_weight"] == first != 0.5


def test_the_trace_synapse_s_plain_testbench_passes(hebbit):
    Path("a.toml").write_text(f"tick_ms = 1\n{PAIR}noise = 0.001\n")
    assert hebbit("verilog synapse a.toml --testbench -o a.v").status == 0
    icarus = get_simulator("icarus")
    done = subprocess.run(
        "iverilog -g2005 a.v a_tb.v && vvp a.out", shell=True, env=icarus.environment(), capture_output=True, text=True
    )
    assert "PASS" in done.stdout


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (PAIR, "pairing a.toml", "counting pairings is for the binary rule"),
        (PAIR, "mismatch a.toml", "is for the binary rule"),
        (PAIR, "verify a.toml --formal", "--formal is for the binary rule"),
        (PAIR, "verilog synapse a.toml --tunable", "--tunable is for the binary rule"),
        (PAIR, "verilog synapse a.toml --threshold 2", "threshold is for the binary rule"),
        (PAIR + "a_pluss = 1", "verify a.toml", "did you mean 'a_plus'"),
        (PAIR + "pre_delay_ms = 1", "verilog core a.toml", "a core has no learning delays"),
        ('[synapse]\nrule = "triplet"\npreset = "visual"', "verify a.toml", "unknown preset"),
        ('[synapse]\npre.x = "slow"\non_post = "x"', "verify a.toml", "pre.x: tau_ms must be a number"),
        ('[synapse]\npre.x = { tau = 20 }\non_post = "x"', "verify a.toml", "did you mean 'tau_ms'"),
        (
            '[synapse]\npre.x = { tau_ms = 20 }\non_post = "z"',
            "verify a.toml",
            "a.toml: [synapse]: on_post: unknown trace",
        ),
        ("", "reproduce bcm --backend rtl", "bcm does not take --backend"),
    ],
)
def test_what_a_trace_rule_cannot_do_is_refused(refused, text, line, message):
    Path("a.toml").write_text(text)
    assert message in refused(line)


def test_the_rtl_equals_the_model_on_three_repeats_of_every_protocol():
    points = shortened([*DATA["visual"], *DATA["hippocampal"]], 3)
    changes, outcome = by_model(quantise(presets.triplet(preset="hippocampal-all-to-all-full")), points, "verilator")
    assert outcome.score.agree
    assert changes.all()
