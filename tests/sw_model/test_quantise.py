import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import decimals

from hebbit.sw_model.binary import BinaryRule, Half, quantise
from hebbit.sw_model.errors import InputError


def test_the_defaults_take_18_bits():
    half = quantise().ltp
    assert (half.window, half.unit, half.threshold, half.leak, half.bits) == (200, 200**2, 4 * 200**2, 2, 18)


@given(st.integers(1, 2000), decimals("0.001", 100, 3), decimals(0, 100, 3), st.sampled_from(["0.005", "0.1", "1"]))
def test_short_decimals_are_exact(window, threshold, leak, tick):
    rule = BinaryRule(Half(window_ms=window * Fraction(tick), threshold=threshold, leak_per_s=leak))
    assert quantise(rule, tick_ms=tick).achieved == rule


@given(st.floats(1, 500), st.floats(0.01, 1000), st.floats(0.001, 1000))
def test_other_numbers_are_within_a_thousandth(window, threshold, leak):
    record = quantise(BinaryRule(Half(window_ms=window, threshold=threshold, leak_per_s=leak)))
    achieved = record.achieved.ltp
    assert record.ltp.exact
    assert abs(achieved.window_ms - window) <= 0.0500001
    assert float(achieved.threshold) == pytest.approx(threshold, rel=1e-3)
    assert float(achieved.leak_per_s) == pytest.approx(leak, rel=1e-3)


def test_long_decimals_do_not_make_a_huge_integrator():
    assert quantise(BinaryRule(Half(threshold=math.pi, leak_per_s=math.e))).ltp.bits < 28


@given(st.integers(4, 17))
def test_a_narrow_integrator_uses_its_range(bits):
    record = quantise(BinaryRule(integrator_bits=bits))
    assert record.ltp.bits == bits
    assert 0.85 * 2**bits < record.ltp.threshold < 2**bits
    assert float(record.achieved.ltp.leak_per_s) == pytest.approx(0.5, rel=1e-3)


def test_bits_to_spare_stay_exact():
    record = quantise(BinaryRule(integrator_bits=24))
    assert (record.ltp.bits, record.achieved) == (24, record.asked)


@pytest.mark.parametrize(
    ("half", "bits", "cause"),
    [
        ({"window_ms": 0.04}, None, "rounds to 0 ticks"),
        ({"window_ms": 6553.7}, None, "65,536"),
        ({"threshold": 1e20}, None, "60 bits"),
        ({"leak_per_s": 1e-20}, None, "60 bits"),
        ({"threshold": 1000}, 4, "at least 10 bits"),
    ],
)
def test_what_cannot_be_built_is_refused(half, bits, cause):
    with pytest.raises(InputError, match=cause):
        quantise(BinaryRule(Half(**half), integrator_bits=bits))
