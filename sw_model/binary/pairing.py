"""The pairing protocol on the bit-exact model.

A pairing is one pre and one post spike, `tdiff` ticks apart, and there is one every `period` ticks.
The bit starts opposite to the direction under test: at 0 for tdiff >= 0, and at 1 otherwise.
"""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..compiled import kernel, step
from ..errors import InputError
from ..quantities import MAX_TICKS, Number, nearest, positive, show
from .model import LTD, LTP, MEMORY, advance, merge_trains, pack
from .record import BinaryRecord

MAX_PAIRINGS = 10**8
_PAIRINGS_A_CALL = 10**7  # Python gets to see Ctrl-C between calls


def period_ticks(rate_hz: Number, tick_ms: Fraction, pairings: int = 1) -> int:
    rate_hz = positive(rate_hz, "rate_hz")
    period = nearest(1000 / rate_hz / tick_ms)
    if period < 1:
        raise InputError(f"at {show(rate_hz)} Hz the period is shorter than a tick of {show(tick_ms)} ms")
    if period * pairings > MAX_TICKS:
        raise InputError(f"{pairings:,} pairings at {show(rate_hz)} Hz last longer than the limit of 2^47 ticks")
    return period


def pairing_spikes(
    period: int, tdiff: int, pairings: int
) -> tuple[NDArray[np.int64], NDArray[np.bool_], NDArray[np.bool_]]:
    """The protocol as the arguments of `BinarySynapse.run`."""
    starts = np.arange(pairings) * period
    return merge_trains(starts + max(-tdiff, 0), starts + max(tdiff, 0))


def count_pairings(
    record: BinaryRecord, periods: ArrayLike, tdiffs: ArrayLike, most: int, starts: ArrayLike = 0
) -> NDArray[np.int64]:
    """For each period and tdiff, the pairings on which the bit flips and flips back. 0 is not within `most`.

    The first pairing comes at the tick in `starts`, which matters only if the leak is a fraction of a level.
    """
    protocols = np.column_stack(np.broadcast_arrays(periods, tdiffs, starts)).astype(np.int64)
    rule, flips = pack(record.halves.values()), np.zeros((len(protocols), 2), np.int64)
    rows = _PAIRINGS_A_CALL // (most + 100) + 1
    for first in range(0, len(protocols), rows):
        part = protocols[first : first + rows]
        _count(*rule, np.zeros((len(part), 2), MEMORY), part, most, flips[first : first + rows])
    return flips


@kernel
def _count(halves: Any, tables: Any, memories: Any, protocols: Any, most: int, flips: Any) -> None:
    for row, (period, tdiff, start) in enumerate(protocols):
        _pair(halves, tables, memories[row], period, tdiff, start, most, flips[row])


@step
def _pair(halves: Any, tables: Any, memory: Any, period: int, tdiff: int, start: int, most: int, flips: Any) -> None:
    state, last, found = int(tdiff < 0), 0, 0
    for pairing in range(1, most + 1):
        watched = memory[LTD if state else LTP]  # only this half can change the bit
        level, phase, found_before = watched.level, watched.phase, found
        reached, empty = False, True
        for spike in range(2 if tdiff else 1):
            now = start + (pairing - 1) * period + spike * abs(tdiff)
            pre = (spike == 0) == (tdiff >= 0)
            before = state
            state = advance(halves, tables, memory, state, now, now - last, pre, not pre or tdiff == 0, False)
            last = now
            reached |= watched.reached != 0
            empty &= watched.total == 0
            if state != before:
                flips[found] = pairing
                found += 1
                if found == len(flips):
                    return
        # From the second pairing on, all are alike. If this one left the half as it was, so will the rest.
        steady = empty or (watched.level == level and watched.phase == phase)
        if pairing > 1 and found == found_before and steady and not reached:
            return
