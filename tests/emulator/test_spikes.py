import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hebbit.emulator.spikes import Spikes
from hebbit.sw_model.errors import InputError


@pytest.mark.parametrize(
    ("time", "unit", "tick_ms", "tick"),
    [
        (0.3, "ms", 0.1, 3),
        (0.043, "s", 1, 43),
        (2.5, "ms", 1, 3),
        (3.5, "ms", 1, 4),
        (0.35, "ms", 0.1, 4),
        (np.float32(0.35), "ms", 0.1, 4),
        (np.float16(0.5), "s", 1, 500),
        (6750, "us", 0.1, 68),
    ],
)
def test_a_time_goes_to_the_nearest_tick(time, unit, tick_ms, tick):
    assert Spikes(np.array([time]), time_unit=unit).events(tick_ms).ticks.tolist() == [tick]


@given(
    st.integers(0, 10**10), st.sampled_from(["0.005", "0.1", "0.3", "1"]), st.integers(-(10**5), 0), st.integers(-1, 1)
)
def test_halfway_is_judged_on_the_decimal(halves, tick, origin, nudge):
    ms = origin + max(Decimal(tick) * halves / 2 + nudge * Decimal("0.0001"), 0)
    expected = math.floor(Fraction(ms - origin) / Fraction(tick) + Fraction(1, 2))
    for time, unit in (ms, "ms"), (ms / Decimal(1000), "s"):
        assert Spikes([float(time)], time_unit=unit).events(tick, origin_ms=origin).ticks[0] == expected


def test_two_spikes_in_one_tick_are_refused_or_merged():
    spikes = Spikes([10.1, 10.2, 10.3], [7, 8, 7], time_unit="ms")
    with pytest.raises(InputError, match=r"unit 7 spikes at 10.1 and 10.3 ms.*a tick of 0.2 ms"):
        spikes.events(1)
    assert spikes.events(0.2).merged == 0
    merged = spikes.events(1, merge=True)
    assert (merged.merged, merged.ticks.tolist()) == (1, [10, 10])


def test_units_keep_their_ids_and_silent_ones_their_place():
    events = Spikes([3, 1, 2], [206, 6, 206], time_unit="ms", units=[206, 6, 999]).events(1)
    assert [events.train(index).tolist() for index in range(3)] == [[2, 3], [1], []]


def test_negative_times_name_the_option_that_shifts_them():
    spikes = Spikes([-0.2, 0.1], time_unit="s")
    with pytest.raises(InputError, match="--origin-ms=-200"):
        spikes.events(1)
    assert spikes.events(1, origin_ms=-200).ticks.tolist() == [0, 300]


def test_time_past_the_limit_is_refused():
    with pytest.raises(InputError, match=r"2\^47"):
        Spikes([1e300], time_unit="s").events(0.1)
