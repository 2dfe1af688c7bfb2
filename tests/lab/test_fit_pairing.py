import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hebbit.lab.config import load_synapse
from hebbit.lab.fit.pairing import fit_pairing
from hebbit.lab.measurements import Counts, read_counts
from hebbit.lab.pairing import pairing


def count(tdiff, window, threshold, leak, rate=10, most=1000):
    window, threshold, leak = (Fraction(str(each)) for each in (window, threshold, leak))
    excess = max(1 - abs(Fraction(str(tdiff))) / window, 0) ** 2 - leak / rate
    n = max(math.ceil((threshold - leak / rate) / excess), 1) if excess > 0 else math.inf
    return n if n <= most else None


def table(rows, name="a.csv"):
    Path(name).write_text("tdiff_ms,n\n" + "".join(f"{tdiff},{n or ''}\n" for tdiff, n in rows))


def test_the_default_curve_gives_the_defaults_back(hebbit):
    table((tdiff, count(tdiff, 20, 4, 0.5)) for tdiff in range(-25, 26))
    done = hebbit("fit pairing a.csv --rate-hz 10 --out fit --json")
    assert load_synapse("fit/synapse.toml") == load_synapse()
    assert (done.json["ltd"]["alpha"], done.json["ltd"]["noise"]) == (pytest.approx(1 / 3.95), None)
    assert hebbit("verilog synapse fit/synapse.toml").status == 0


@settings(max_examples=6)
@given(
    st.floats(10, 30), st.floats(0.8, 10), st.floats(0, 1.2), st.sampled_from([7, 10, 30]), st.sampled_from([1, 0.37])
)
def test_noise_free_counts_all_come_back(tmp_path, window, threshold, leak, rate, step):
    tdiffs = [round(step * index, 2) for index in range(-int(32 / step), int(32 / step))]
    truth = {"ltp": (window, threshold, leak), "ltd": (window + 2, threshold * 1.3, leak / 2)}
    counts = [count(tdiff, *truth["ltp" if tdiff >= 0 else "ltd"], rate) for tdiff in tdiffs]
    fit = fit_pairing(Counts(tdiffs, counts), rate_hz=rate)

    names = "window_ms", "threshold", "leak_per_s"
    values = {direction: [fit.values(direction)[name] for name in names] for direction in truth}
    assert [count(tdiff, *values["ltp" if tdiff >= 0 else "ltd"], rate) for tdiff in tdiffs] == counts
    (tmp_path / "a.toml").write_text(fit.configuration())
    rows = pairing(load_synapse(tmp_path / "a.toml"), rate_hz=rate, tdiff_ms=tdiffs, sim="none").rows
    assert [row.model for row in rows] == counts
    for direction, true_values in truth.items():
        for name, value in zip(names, true_values, strict=True):
            low, high = fit.fits[direction].intervals[name]
            assert low <= value <= high


def test_noisy_repeats_are_fitted_without_the_ceilings_bias():
    tdiffs, fits = np.tile(np.arange(18.0), 40), []
    excess = (1 - tdiffs / 20) ** 2 - 0.05
    for seed in range(5):
        real = 1.45 / excess * np.random.default_rng(seed).lognormal(0, 0.2, len(tdiffs))
        fits.append(fit_pairing(Counts(tdiffs, np.where(excess > 0, np.ceil(real), np.nan)), rate_hz=10))
    for name, truth in ("threshold", 1.5), ("window_ms", 20):  # the mean count at tdiff 0 is 2, not 1.5
        assert np.mean([fit.values("ltp")[name] for fit in fits]) == pytest.approx(truth, rel=0.02)
        intervals = [fit.fits["ltp"].intervals[name] for fit in fits]
        assert sum(low < truth < high < 1.1 * low for low, high in intervals) >= 4
    assert [fit.fits["ltp"].noise for fit in fits] == pytest.approx([0.2] * 5, rel=0.15)
    assert "LTD was not fitted" in fits[0].notes[0]


def test_counts_that_pile_up_are_pointed_out_and_not_believed(hebbit):
    table((tdiff, count(tdiff, 20, 4, 0.5, most=60) or 60) for tdiff in range(25))
    done = hebbit("fit pairing a.csv --rate-hz 10 --json")
    assert "counts pile up at 60" in done.json["notes"][0]
    assert done.json["ltp"]["threshold"] == pytest.approx(4, rel=0.05)


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "a.csv").write_text("Chip 3;\n;\nPairings;Δt (s)\n5;0\n8;-0,0055\nnever;0,02\n;0,03\n")
    counts = read_counts(tmp_path / "a.csv")
    assert counts.tdiff_ms.tolist() == [0, -5.5, 20, 30]
    assert np.array_equal(counts.n, [5, 8, np.nan, np.nan], equal_nan=True)


def test_measurements_are_drawn_over_the_curve():
    figure = pairing(tdiff_ms=[5], sim="none", measured=Counts([5, 30], [10, None])).figure()
    assert figure.axes[1].lines[-1].get_ydata().tolist() == [0.1, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tdiff_ms,n\n0,5\n5,8\n5,9\n30,\n", "counts at 3 or more values of tdiff, and there are 2"),
        ("tdiff_ms,n\n", "there are 0"),
        ("tdiff_ms,n\n0,5\n1,5\n2,5\n", "do not show where the window ends"),
        ("tdiff_ms,n\n0,50\n4,30\n8,20\n12,9\n", "do not show where the window ends"),
        ("tdiff_ms,n\n0,5\n5,0\n", "line 3: '0' is not a count"),
        ("tdiff,n\n0,5\n", "does not say its unit"),
        ("0,5\n1,6\n", "needs a header"),
        ("tdiff_ms,n\n0,5\n5,2000\n9,\n", "--max-pairings"),
        ("tdiff_ms,n\n0,5\n100,\n", "not shorter than the period"),
        ("rate_hz,tdiff_ms,n\n10,0,5\n20,0,5\n", "line 3: '20' is not the rate"),
    ],
)
def test_what_cannot_be_fitted_is_explained(refused, text, cause):
    Path("a.csv").write_text(text)
    assert cause in refused("fit pairing a.csv --rate-hz 10")


@pytest.mark.parametrize(
    ("tdiff", "n", "named"), [(3, None, "blank at 3 ms"), (3, 50, "50 at 3 ms"), (40, 700, "700 at 40 ms")]
)
def test_a_stray_row_is_named_and_left_out(tdiff, n, named):
    rows = {each: count(each, 20, 4, 0.5) for each in range(20)} | {tdiff: n}
    fit = fit_pairing(Counts(list(rows), list(rows.values())), rate_hz=10)
    assert fit.record.asked == load_synapse().asked
    assert named in fit.notes[0]


def test_a_tie_is_no_pile():
    fit = fit_pairing(Counts([1, 3, 5, 7, 9, 10], [5, 7, 6, 10, 15, 15]), rate_hz=10)
    assert not any("pile" in note for note in fit.notes)


def test_runs_that_were_stopped_early_are_not_believed(hebbit):
    table((tdiff, count(tdiff, 20, 4, 0.5, most=60)) for tdiff in range(20))
    done = hebbit("fit pairing a.csv --rate-hz 10")
    assert "--max-pairings" in done.out + done.err
    assert hebbit("fit pairing a.csv --rate-hz 10 --max-pairings 60 --json").json["ltp"]["window_ms"] == 20
