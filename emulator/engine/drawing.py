"""Kernels that prepare a run: random connections, Poisson spikes, and columns from rows.

The two that draw fill as much of their output as there is room for, and return how much room it all needs.
"""

import math
from typing import Any

from ...sw_model.compiled import kernel
from ...sw_model.draws import next_success, uniform

UNIT_BITS = 24


@kernel
def draw_rows(key: int, chance: float, breadth: int, skip_own: bool, offsets: Any, partners: Any) -> int:
    """Connect each pair with that chance, which is above 0."""
    log_miss, count = math.log1p(-chance), 0
    for row in range(len(offsets) - 1):
        partner = next_success(key, row, 0, log_miss)
        while partner < breadth:
            if not (skip_own and partner == row):
                if count < len(partners):
                    partners[count] = partner
                count += 1
            partner = next_success(key, row, partner + 1, log_miss)
        offsets[row + 1] = count
    return count


@kernel
def draw_spikes(
    key: int, size: int, chances: Any, most: Any, origin: int, every: int, start: int, stop: int, keys: Any
) -> int:
    """Spikes from tick `start` to `stop`, as (tick - start) << UNIT_BITS | unit.

    From `origin` on, each row of `chances` holds for `every` ticks, round and round. Candidates are drawn at each
    unit's `most`, and thinned.
    """
    count = 0
    for unit in range(size):
        column = unit if len(most) > 1 else 0
        if most[column] > 0:
            log_miss = math.log1p(-most[column])
            tick = next_success(key, unit, start, log_miss)
            while tick < stop:
                if len(chances) == 1 or (
                    uniform(~key, unit, tick) * most[column] <= chances[(tick - origin) // every % len(chances), column]
                ):
                    if count < len(keys):
                        keys[count] = (tick - start) << UNIT_BITS | unit
                    count += 1
                tick = next_success(key, unit, tick + 1, log_miss)
    return count


@kernel
def transpose(offsets: Any, partners: Any, column_offsets: Any, column_partners: Any, places: Any) -> None:
    """`column_offsets` comes in as zeros, with one to spare at the end."""
    for partner in partners:
        column_offsets[partner + 2] += 1
    for column in range(2, len(column_offsets)):
        column_offsets[column] += column_offsets[column - 1]
    for row in range(len(offsets) - 1):
        for place in range(offsets[row], offsets[row + 1]):
            slot = column_offsets[partners[place] + 1]
            column_partners[slot], places[slot] = row, place
            column_offsets[partners[place] + 1] += 1
