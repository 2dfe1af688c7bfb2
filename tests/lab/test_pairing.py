import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest

from hebbit.emulator.binary import pairing as rtl_pairing
from hebbit.emulator.binary.design import synapse_design
from hebbit.lab.config import load_synapse
from hebbit.lab.pairing import pairing


def column(done, name):
    return [row[name] for row in done.json["rows"]]


def test_the_published_cases_in_all_three_forms(hebbit, sim):
    done = hebbit(f"pairing --tdiff-ms=-5,0,5,10,15,16,20,45 --sim {sim} --json")
    assert (done.status, done.json["agree"]) == (0, True)
    assert column(done, "rtl") == column(done, "model") == [8, 5, 8, 20, 316, None, None, None]
    assert column(done, "formula")[3:6] == [19.75, 316, None]
    assert column(done, "direction") == ["ltd"] + ["ltp"] * 7
    assert done.json["ltd"]["alpha"] == pytest.approx(1 / 3.95)
    assert done.json["ltp"]["beta"] == pytest.approx(0.05 / 3.95)


def test_a_bit_that_flips_back_is_pointed_out(hebbit):
    done = hebbit("pairing --tdiff-ms 10 --rate-hz 50")
    assert done.status == 0
    assert "17    17   flips back at 18" in done.out
    assert "1 of 1 counts agree (formula, model and RTL)" in done.out


def test_one_pairing_is_enough_despite_a_large_leak(hebbit):
    assert column(hebbit("pairing --threshold 0.5 --leak-per-s 10 --tdiff-ms 2,6 --json"), "rtl") == [1, None]


def test_coarse_ticks_give_the_same_counts():
    coarse, fine = pairing(load_synapse(tick_ms=1)), pairing(sim="none")
    assert [row.rtl for row in coarse.rows] == [row.model for row in fine.rows]
    assert coarse.agree


def test_high_rates_and_narrow_integrators_agree_with_the_model():
    for bits in None, 7:
        result = pairing(
            load_synapse(tick_ms=1, integrator_bits=bits), rate_hz=[25, 40], tdiff_ms=range(-24, 25), max_pairings=60
        )
        assert result.agree
        assert any(row.flips_back_at for row in result.rows)
    assert any(row.model and row.model != row.formula_count for row in result.rows)


def test_each_direction_has_its_own_side_of_the_plot():
    record = load_synapse(Path(__file__).parents[2] / "examples" / "synapse.toml")
    result = pairing(record, tdiff_ms=[-20, 20], sim="none")
    assert [row.model for row in result.rows] == [98, None]  # 5.95 / (1/9 - 0.05) = 97.4
    ltp, ltd = (line for line in result.figure().axes[1].lines if line.get_linestyle() == "-")
    assert 15 < ltp.get_xdata()[ltp.get_ydata() > 0].max() < 15.53
    assert ltd.get_xdata()[ltd.get_ydata() > 0].min() == -20


def test_rounding_that_changes_a_count_is_pointed_out(hebbit):
    done = hebbit("pairing --tick-ms 1 --tdiff-ms 14.6 --sim none")
    assert "run at 15 ms; asked values give 173" in done.out  # 3.95 / (0.27^2 - 0.05) = 172.5
    assert done.status == 0


def test_the_formulas_own_terms(hebbit):
    done = hebbit("pairing --alpha 0.3 --beta 0.02 --rate-hz 20 --tdiff-ms 10 --sim none --json")
    assert (done.json["ltp"]["alpha"], done.json["ltp"]["beta"]) == (0.3, 0.02)
    assert column(done, "model") == [19]  # 1 / (0.3 / 4 - 0.02) = 18.2


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--leak-per-s 10", "nothing can ever add up; pair faster than 10 Hz"),
        ("--threshold 5000", "5,264 pairings at best"),
        ("--tdiff-ms 17,18", "outside the usable window of 15.53 ms"),
    ],
)
def test_a_table_with_no_flips_is_explained(hebbit, options, reason):
    assert reason in hebbit(f"pairing --sim none {options}").out


def test_the_rtl_count_comes_from_the_rtl(hebbit, monkeypatch):
    monkeypatch.setattr(rtl_pairing, "synapse_design", lambda record: synapse_design(load_synapse(threshold=3.5)))
    done = hebbit("pairing --tdiff-ms 10 --json")
    assert (done.status, done.json["agree"], column(done, "rtl"), column(done, "model")) == (1, False, [18], [20])


def test_one_wrong_sign_names_the_tick_and_both_values(hebbit, monkeypatch):
    design = synapse_design(load_synapse())
    faulty = {name: text.replace("total[17:0] - ", "total[17:0] + ") for name, text in design.sources.items()}
    monkeypatch.setattr(rtl_pairing, "synapse_design", lambda record: replace(design, sources=faulty))
    done = hebbit("pairing --tdiff-ms 0")
    assert done.status == 1
    assert "tdiff 0 ms every 100 ms, tick 0: ltp_level is 40002 in the RTL, and the model expects 40000" in done.out


def test_files(hebbit, sim):
    assert hebbit(f"pairing --tdiff-ms=-5,5 --sim {sim} --waves --out results").status == 0
    files = {path.suffix: path for path in Path("results").iterdir()}
    assert set(files) == {".csv", ".json", ".pdf", ".png", ".svg", ".fst" if sim == "icarus" else ".vcd"}
    assert all(path.stat().st_size > 200 for path in files.values())
    assert [row["rtl"] for row in csv.DictReader(files[".csv"].read_text().splitlines())] == ["8", "8"]
    record = json.loads(files[".json"].read_text())
    assert (record["format_version"], record["parameters"]["asked"]["ltd"]["window_ms"]) == (1, 20)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--tdiff-ms 100", "not shorter than the period"),
        ("--tdiff-ms 0:1:1e-9", "1,000,000"),
        ("--tdiff-ms 0:1:1e-4 --rate-hz 1:200", "1,000,000"),
        ("--tdiff-ms 5:1", "step"),
        ("--tdiff-ms 1:5:0", "step"),
        ("--tdiff-ms x", "must be a number"),
        ("--rate-hz 0", "rate_hz"),
        ("--rate-hz 1e9", "shorter than a tick"),
        ("--rate-hz 1e-12", "2^47"),
        ("--max-pairings 0", "max_pairings"),
        ("--sim modelsim", "modelsim"),
        ("--waves", "--out"),
        ("--treshold 3", "treshold"),
    ],
)
def test_a_bad_protocol_is_refused(refused, options, cause):
    assert cause in refused(f"pairing {options}")


def test_the_default_sweep_fits_the_period(hebbit):
    assert column(hebbit("pairing --rate-hz 50 --sim none --json"), "tdiff_ms") == list(range(-19, 20))
