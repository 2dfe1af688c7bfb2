"""Kernels that prepare a run: random connections, random spikes, and columns from rows.

Those that draw fill as much of their output as there is room for, and return how much room it all needs.
"""

import math
from typing import Any

from numpy import uint32

from ...sw_model.compiled import kernel, step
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
def draw_locked(
    key: int,
    chances: Any,
    ears: Any,
    shares: Any,
    phases: Any,
    cycles: float,
    dead: float,
    starts: Any,
    every: int,
    origins: Any,
    units: Any,
    times: Any,
    keys: Any,
) -> int:
    """Spikes that are locked to a tone of so many `cycles` a tick, as (tick - starts[0]) << UNIT_BITS | unit.

    Time is rescaled by `shares` to where the rate is steady, an interval is drawn there, and `phases` scale it back.
    `origins` has each ear's time in cycles as each burst starts. `units` and `times` are scratch.
    """
    count, period = 0, 1 / cycles
    for burst in range(len(starts)):
        going, draw = 0, starts[burst]
        for number in range(len(chances)):
            units[going], times[going] = number, origins[burst, ears[number]]
            going += chances[number] > 0
        while going:  # all units take a step in turn, so that the processor can overlap them
            still, draw = 0, draw + 1
            for place in range(going):
                unit: Any = uint32(units[place])
                ready = times[place] + dead * cycles
                steady = _rescaled(shares, ready) - cycles / chances[unit] * math.log(uniform(key, unit, draw))
                now = max(_rescaled(phases, min(steady, 2.0**40)), ready)
                tick = int(min((now - origins[burst, uint32(ears[unit])]) * period + 0.5, every))
                if tick < every:
                    if count < len(keys):
                        keys[uint32(count)] = burst * every + tick << UNIT_BITS | unit
                    units[uint32(still)], times[uint32(still)] = unit, now
                    count, still = count + 1, still + 1
            going = still
    return count


@step
def _rescaled(table: Any, cycles: float) -> float:
    whole = math.floor(cycles)
    place = (cycles - whole) * (len(table) - 2)
    index = uint32(place)
    return whole + table[index] + (place - index) * (table[index + uint32(1)] - table[index])


@kernel
def sort_by_tick(keys: Any, places: Any, start: int, ticks: Any, units: Any) -> None:
    """By counting. `places` comes in as zeros, for each tick and one more."""
    for key in keys:
        places[uint32(key >> UNIT_BITS) + uint32(1)] += 1
    total = 0
    for slot in range(len(places)):
        places[slot] = total = total + places[slot]
    for key in keys:
        tick = uint32(key >> UNIT_BITS)
        ticks[uint32(places[tick])], units[uint32(places[tick])] = start + tick, key & (1 << UNIT_BITS) - 1
        places[tick] += 1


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
