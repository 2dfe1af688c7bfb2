import numpy as np
import pytest
from scipy import stats

from hebbit.lab.config import load_synapse
from hebbit.lab.mismatch import mismatch

NONE = {"window_spread": 0, "threshold_spread": 0, "leak_spread": 0}


@pytest.mark.parametrize("options", [{}, {"tau_ms": 5}])
def test_no_spread_gives_the_nominal_counts(options):
    result = mismatch(load_synapse(**options), synapses=3, **NONE)
    assert result.counts.tolist() == [[row.model or 0] * 3 for row in result.nominal]


@pytest.mark.parametrize(
    ("spread", "factor", "side"),
    [
        ("threshold_spread", (20 * 0.2 + 0.05) / 4, 1),
        ("leak_spread", (20 * 0.25 - 4) / 19 / 0.05, 1),
        ("window_spread", 0.5 / (1 - np.sqrt(3.95 / 20 + 0.05)), -1),
    ],
)
def test_each_spread_moves_the_counts_as_the_formula_says(spread, factor, side):
    """`factor` is the one at which n is exactly 20, with tdiff 10."""
    (counts,) = mismatch(tdiff_ms=10, **NONE | {spread: 0.1}).counts
    assert np.mean(counts <= 20) == pytest.approx(stats.norm.cdf(side * np.log(factor) / 0.1), abs=0.015)


def test_the_seed_decides(hebbit):
    first, again, other = (hebbit(f"mismatch --synapses 50 --seed {seed} --json").json["rows"] for seed in (1, 1, 2))
    assert first == again != other


def test_a_percentage_is_not_taken_for_a_fraction(refused):
    assert "0.1 for 10%" in refused("mismatch --spread 10")
