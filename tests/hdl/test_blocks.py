import inspect
from dataclasses import replace
from pathlib import Path

import pytest
from neurons import random_history

from hebbit.hdl import export
from hebbit.hdl import short_term as short_term_gateware
from hebbit.hdl.neurons import conductance as conductance_gateware
from hebbit.hdl.neurons import history as history_gateware
from hebbit.lab.verify import verify
from hebbit.sw_model import conductance, history, short_term, trace
from hebbit.sw_model.errors import InputError
from hebbit.sw_model.short_term import ShortTerm
from hebbit.sw_model.trace import presets

EXAMPLES = Path(__file__).parents[2] / "examples"
QUICK = ShortTerm(use=0.3, recovery_ms=7, facilitation_ms=2)
UNUSUAL = {
    "tau_ms": 5,
    "rest_mv": -45,
    "ampa_share": 1,
    "slow_adaptation": 3,
    "threshold_rise_mv": 120,
    "tau_gaba_ms": 0.2,
}
SOON = trace.Consolidation(tau_s=15, every_ms=16)
BOTH_SIDES = trace.TraceRule(
    pre={"x": 5},
    on_pre="0.1 * (w_ref - w)",
    on_post="0.05 * x * w_ref",
    weight_min=-1,
    weight_bits=9,
    consolidation=trace.Consolidation(tau_s=1, every_ms=20, strength=3),
)
RECORDS = {
    "both effects": short_term.quantise(QUICK, tick_ms=1),
    "depression alone, in 8 bits": short_term.quantise(ShortTerm(use=1, recovery_ms=3, bits=8), tick_ms=1),
    "neither": short_term.quantise(ShortTerm(use=0.3, bits=24), tick_ms=1),
    "conductance": conductance.quantise(conductance.Conductance()),
    "conductance, all of it": conductance.quantise(conductance.Conductance(**UNUSUAL), tick_ms=0.5),
    "consolidation": trace.quantise(presets.orchestrated(consolidation=SOON), tick_ms=1),
    "the reference on both sides, in 9 bits": trace.quantise(BOTH_SIDES, tick_ms=1),
    "owl": trace.quantise(presets.owl(eps=0.2), tick_ms=0.025),
    "owl-map": trace.quantise(presets.owl_map(eta=0.05, spread=0.3, spread_every_ms=0.2, prune=True), tick_ms=0.005),
    "a bias alone": history.quantise(history.SpikeHistory()),
    "4-bit weights": history.quantise(replace(random_history(6), bits=4)),
} | {f"neurons {seed}": history.quantise(random_history(seed)) for seed in (1, 5)}


@pytest.mark.parametrize("name", RECORDS)
def test_blocks_agree_with_their_models(name):
    result = verify(RECORDS[name], rounds=2)
    assert result.score.first is None
    assert result.agree
    assert result.runs["constants"].coverage.waived.keys() <= {"a trace saturates"}


@pytest.mark.long
@pytest.mark.parametrize("seed", range(9))
def test_more_blocks_agree_under_both_simulators(seed, sim):
    rule = ShortTerm(list(short_term.SHORT_TERM_SETS)[seed % 6], bits=10 + seed)
    assert verify(history.quantise(random_history(seed)), short_term.quantise(rule), sim=sim, seed=seed).agree


@pytest.mark.parametrize(
    ("name", "module", "good", "bad"),
    [
        ("both effects", short_term_gateware, "Mux(since[-1], since, since + decay.rate)", "since + decay.rate"),
        ("both effects", short_term_gateware, "[: bits + 1], last_use)", "[: bits + 1], use)"),
        ("neurons 1", history_gateware, "tables[:, unit, lag])", "tables[unit, :, lag])"),
        ("conductance", conductance_gateware, "flow.at(Timed(gaba, 1), 3)", "gaba"),
        ("neurons 1", history_gateware, "unit * SALT_STEPS[1]", "unit * SALT_STEPS[0]"),
    ],
    ids=[
        "a counter that wraps",
        "the wrong spike's u",
        "pre and post swapped",
        "GABA a clock early",
        "other random numbers",
    ],
)
def test_verify_catches_a_fault_in_a_block(name, module, good, bad, monkeypatch):
    source, edited = inspect.getsource(module), type(module)(module.__name__)
    assert source.count(good) == 1
    edited.__package__ = module.__package__
    exec(source.replace(good, bad), vars(edited))
    record = RECORDS[name]
    if module is history_gateware:
        record = history.quantise(
            replace(record.asked, kernel=[[[0.1 * a - 0.3 * b] for a in range(3)] for b in range(3)])
        )
    monkeypatch.setitem(export._WRITERS, type(record), getattr(edited, export._WRITERS[type(record)].__name__))
    assert verify(record, rounds=1).score.mismatches


@pytest.mark.long
@pytest.mark.parametrize("rule", [presets.orchestrated(), presets.inhibitory()], ids=["excitatory", "inhibitory"])
def test_the_orchestrated_blocks_agree_at_their_own_time_constants(rule, sim):
    assert verify(trace.quantise(rule), RECORDS["conductance"], sim=sim, rounds=1).agree


@pytest.mark.long
@pytest.mark.parametrize(
    ("rule", "tick_ms"),
    [(presets.learning_equation(), 1), (presets.owl(), 0.005), (presets.owl_map(spread=0.023), 0.005)],
)
def test_the_hearing_presets_agree_as_they_are(rule, tick_ms, sim):
    assert verify(trace.quantise(rule, tick_ms=tick_ms), sim=sim, rounds=1).agree


def test_a_block_that_is_too_large_is_refused():
    with pytest.raises(InputError, match="one block may have 32"):
        export.block_verilog(history.quantise(history.SpikeHistory(size=1000)))


def test_each_table_of_a_file_is_its_own_module(hebbit, refused):
    Path("both.toml").write_text('tick_ms = 1\n[synapse]\n[short_term]\npreset = "Depressing"\n')
    assert "hebbit verilog short-term" in hebbit("verilog synapse both.toml").err
    done = hebbit("verilog short-term both.toml --json").json
    assert done["parameters"]["values"]["recovery_ms"]["achieved"] == "800"
    assert "module hebbit_short_term(clk, rst, tick, pre, efficacy);" in Path(done["path"]).read_text()
    assert "no [neuron] table" in refused("verilog neuron both.toml")
    assert "a core cannot hold" in refused("verilog core both.toml")
    assert "no [synapse]" in refused("pairing", EXAMPLES / "short_term.toml")
    assert "leave tick_ms out" in refused("verilog neuron --tick-ms 0.1", EXAMPLES / "spike_history.toml")
    assert "for a synapse" in refused("verify --threshold 3", EXAMPLES / "short_term.toml")
