import math
from fractions import Fraction

import pytest
from hypothesis import given
from oracles import decimals

from hebbit.sw_model.binary import Formula, Half
from hebbit.sw_model.errors import InputError


@pytest.mark.parametrize(("tdiff", "count"), [(0, 5), (5, 8), (10, 20), (15, 316), (16, None), (20, None), (45, None)])
def test_default_counts(tdiff, count):
    assert Half().formula(10).count(Half().decay(tdiff)) == count


def test_floating_point_would_miss_the_boundary():
    assert math.ceil((4 - 0.05) / ((1 - 15 / 20) ** 2 - 0.05)) == 317
    assert Half().formula(10).n(Half().decay(15)) == 316


def test_one_sample_can_flip_the_bit_whatever_the_leak():
    half = Half(threshold=0.5, leak_per_s=10)
    assert half.formula(10).count(half.decay(2)) == 1
    assert half.formula(10).count(half.decay(6)) is None
    assert half.formula(10).alpha is None
    assert half.usable_window_ms(10) == pytest.approx(20 * (1 - math.sqrt(0.5)))


def test_alpha_and_beta_both_ways():
    formula = Half().formula(10)
    assert (formula.alpha, formula.beta) == (1 / Fraction("3.95"), Fraction(5, 395))
    assert Formula.from_alpha_beta(formula.alpha, formula.beta) == formula
    assert Formula.from_alpha_beta(0.25, 0.01) == Formula(threshold=4.04, leak_per_pairing=0.04)


@given(decimals("0.01", 3), decimals(0, 1), decimals(0, 1))
def test_the_count_is_what_adding_up_gives(threshold, leak, decay):
    level, count = 0, None
    for pairing in range(1, 302):
        level = max(level - leak, 0) + decay
        if level >= threshold:
            count = pairing
            break
    assert Formula(threshold=threshold, leak_per_pairing=leak).count(decay) == count


@pytest.mark.parametrize("value", [-1, 0, math.nan, math.inf, "1e999999999", "fast", None, True, [1]])
def test_nonsense_is_refused_by_name(value):
    with pytest.raises(InputError, match="threshold"):
        Half(threshold=value)
