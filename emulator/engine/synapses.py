"""Binary synapses: their leak, and what a spike does along its row or column.

The LTD integrators are stored by rows and the LTP ones by columns, so both updates are contiguous and vectorise.
"""

from typing import Any

from numpy import int32, int64, uint8, uint32

from ...sw_model.binary.steps import delay, drain, integrate, leak_over
from ...sw_model.compiled import like, routine, step
from .layout import COLUMNS, NEVER, ROWS
from .machine import ENDLESS, find_flags, view


@routine
def catch_up(projection: Any, sides: Any, now: int) -> None:
    """Count the leak up to `now`. Before a stored level or spike time could overflow, move its origin."""
    for index in range(2):
        side = sides[index]
        leaked, side.phase = leak_over(now - projection.last, side.phase, side.leak, side.leak_shift, side.bits)
        side.leaked += min(leaked, 1 << side.bits) * projection.learning
        if side.leaked >= 1 << (61 if projection.wide else 30):
            if projection.wide:
                _rebase(view(side.stored, side.synapses, int64), side.leaked)
            else:
                _rebase(view(side.stored, side.synapses, int32), side.leaked)
            side.leaked = 0
    projection.last = now

    if now - projection.epoch >= 1 << 30:
        for index in range(2):
            starts = view(sides[index].starts, sides[index].breadth, int32)
            for unit in range(len(starts)):
                starts[unit] = max(starts[unit] - (now - projection.epoch), NEVER)
        projection.epoch = now


@step
def _rebase(stored: Any, leaked: int) -> None:
    for synapse in range(len(stored)):
        stored[synapse] = drain(stored[synapse], like(stored[synapse], leaked))


@step
def restart(projection: Any, side: Any, units: int, count: int) -> None:
    """Restart the delay elements that `side` samples."""
    starts, spiked = view(side.starts, side.breadth, int32), view(units, count, uint32)
    for index in range(count):
        starts[spiked[index]] = projection.last - projection.epoch


@step
def learn_bits(projection: Any, side: Any, along: int, line: int, first: int, length: int, low: int, part: int) -> int:
    flags = projection.scratch + 5 * projection.stride * part
    scratch = view(flags + projection.stride, length, int32)
    starts = view(side.starts + 4 * low, length, int32)
    if side.offsets:
        everyone, partners = view(side.starts, side.breadth, int32), view(side.partners + 4 * first, length, uint32)
        for synapse in range(length):
            scratch[synapse] = everyone[partners[synapse]]
        starts = scratch

    if projection.wide:
        reached = _any_shape(projection, side, view(side.stored + 8 * first, length, int64), starts, flags)
    else:
        reached = _any_shape(projection, side, view(side.stored + 4 * first, length, int32), starts, flags)

    if along == ROWS and 32 * reached > length:  # with this many, one sweep beats finding each
        row, flagged = view(projection.weights + first, length, uint8), view(flags, length, uint8)
        for synapse in range(length):
            row[synapse] &= ~flagged[synapse]
        return reached
    find_flags(flags, reached, scratch)
    bits, places = view(projection.weights, ENDLESS, uint8), view(side.places, ENDLESS, uint32)
    for index in range(reached):
        place = first + scratch[index]
        if along == COLUMNS:
            place = places[place] if side.offsets else (low + scratch[index]) * (side.synapses // side.breadth) + line
        bits[place] = along == COLUMNS
    return reached


@step
def _any_shape(projection: Any, side: Any, stored: Any, starts: Any, flags: int) -> int:
    if side.table_at < 0:  # known here, this lets the quadratic's loop vectorise
        return _sample(projection, side, stored, starts, flags, -1)
    return _sample(projection, side, stored, starts, flags, side.table_at)


@step
def _sample(projection: Any, side: Any, stored: Any, starts: Any, flags: int, table_at: int) -> int:
    """Add each partner's delay element to its integrator, and flag those that reach the threshold."""
    level = stored.dtype.type(0)
    gain, threshold, leaked = like(level, side.gain), like(level, side.threshold), like(level, side.leaked)
    now, window, shift = projection.last - projection.epoch, side.window, side.shift
    tables, flagged = view(projection.tables, ENDLESS, int64), view(flags, len(stored), uint8)
    count = int32(0)
    for synapse in range(len(stored)):
        sample = delay(now - starts[synapse], window, gain, shift, tables, table_at)
        level, reached = integrate(drain(stored[synapse], leaked), sample, threshold)
        stored[synapse], flagged[synapse] = level + leaked, reached
        count = int32(count + reached)
    return int(count)
