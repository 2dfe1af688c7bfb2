"""The pairing protocol on the bit-exact model.

A pairing is one pre and one post spike, `tdiff` ticks apart, and there is one every `period` ticks from tick 0.
The bit starts opposite to the direction under test: at 0 for tdiff >= 0, and at 1 otherwise.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..compiled import kernel, step
from .model import LTD, LTP, MEMORY, advance, merge_trains, pack
from .record import BinaryRecord

_PAIRINGS_A_CALL = 10**7  # Python gets to see Ctrl-C between calls


def pairing_spikes(
    period: int, tdiff: int, pairings: int
) -> tuple[NDArray[np.int64], NDArray[np.bool_], NDArray[np.bool_]]:
    """The protocol as the arguments of `BinarySynapse.run`."""
    starts = np.arange(pairings) * period
    return merge_trains(starts + max(-tdiff, 0), starts + max(tdiff, 0))


def count_pairings(record: BinaryRecord, periods: ArrayLike, tdiffs: ArrayLike, most: int) -> NDArray[np.int64]:
    """For each period and tdiff, the pairings on which the bit flips and flips back. 0 is not within `most`."""
    periods, tdiffs = (np.array(ticks, np.int64, ndmin=1) for ticks in np.broadcast_arrays(periods, tdiffs))
    halves = pack(record.halves.values())
    flips = np.zeros((len(tdiffs), 2), np.int64)
    rows = max(_PAIRINGS_A_CALL // most, 1)
    for first in range(0, len(tdiffs), rows):
        part = slice(first, first + rows)
        _count(halves, periods[part], tdiffs[part], most, flips[part])
    return flips


@kernel
def _count(halves: Any, periods: Any, tdiffs: Any, most: int, flips: Any) -> None:
    for row in range(len(tdiffs)):
        _pair(halves, np.zeros(2, MEMORY), periods[row], tdiffs[row], most, flips[row])


@step
def _pair(halves: Any, memory: Any, period: int, tdiff: int, most: int, flips: Any) -> None:
    state, last, found = int(tdiff < 0), 0, 0
    for pairing in range(1, most + 1):
        watched = memory[LTD if state else LTP]  # only this half can change the bit
        level, phase, found_before = watched.level, watched.phase, found
        reached, empty = False, True
        for spike in range(2 if tdiff else 1):
            now = (pairing - 1) * period + spike * abs(tdiff)
            pre = (spike == 0) == (tdiff >= 0)
            before = state
            state = advance(halves, memory, state, now, now - last, pre, not pre or tdiff == 0, False)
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
