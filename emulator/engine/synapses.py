"""What spikes do along their rows and columns of synapses.

The LTD integrators are stored by rows and the LTP ones by columns, so both updates are contiguous and vectorise.
"""

from typing import Any

from numpy import int32, int64, uint8, uint32

from ...sw_model.binary.steps import delay, drain, integrate, leak_over
from ...sw_model.compiled import like, routine, step
from .layout import COLUMNS, NEVER, ROWS
from .machine import find_flags, prefetch, view

_ENDLESS = 1 << 40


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


@routine
def run_lines(projection: Any, side: Any, post: Any, along: int, part: int, parts: int) -> tuple[int, int]:
    """Do the rows of this tick's pre spikes, or the columns of its post spikes, for one `part` of the partners.

    Returns how many synapses that touched, and how many of them reached their threshold.
    """
    count = projection.count if along == ROWS else post.count
    lines = view(projection.arrived if along == ROWS else post.fired, count, uint32)
    offsets, partners = view(side.offsets, _ENDLESS, int64), view(side.partners, _ENDLESS, uint32)
    low, high = (0, side.breadth) if parts == 1 else (side.breadth * part // parts, side.breadth * (part + 1) // parts)
    touched = reached = 0
    for index in range(count):
        line = lines[index]
        if side.offsets:
            first, last = offsets[line], offsets[line + uint32(1)]
            if parts > 1:
                first, last = (
                    _find(partners, first, last, low, side.breadth),
                    _find(partners, first, last, high, side.breadth),
                )
            elif index + 1 < count:
                prefetch(side.partners + 4 * offsets[lines[index + 1]], 4 * (last - first))
            if projection.plastic and projection.learning:
                prefetch(side.stored + (8 if projection.wide else 4) * first, 4 * (last - first))
        else:
            first, last = line * side.breadth + low, line * side.breadth + high
        touched += last - first
        if along == ROWS and post.input:
            if post.wide_input:
                _transmit(projection, side, first, last - first, view(post.wide_input, post.size, int64), low)
            else:
                _transmit(projection, side, first, last - first, view(post.input, post.size, int32), low)
        if projection.plastic and projection.learning:
            reached += _learn(projection, side, along, line, first, last - first, low, part)
    return touched, reached


@step
def _find(partners: Any, first: int, last: int, partner: int, breadth: int) -> int:
    """The first synapse of a line whose partner is at least this one."""
    place = first + (last - first) * partner // breadth
    while place > first and partners[place - 1] >= partner:
        place -= 1
    while place < last and partners[place] < partner:
        place += 1
    return place


@step
def _transmit(projection: Any, side: Any, first: int, length: int, inputs: Any, low: int) -> None:
    if projection.plastic:
        _add(side, first, view(projection.weights + first, length, uint8), projection.gain, inputs, low)
    else:
        _add(side, first, view(projection.weights + 4 * first, length, int32), 1, inputs, low)


@step
def _add(side: Any, first: int, weights: Any, gain: int, inputs: Any, low: int) -> None:
    if side.offsets:
        targets = view(side.partners + 4 * first, len(weights), uint32)
        for synapse in range(len(weights)):
            inputs[targets[synapse]] += weights[synapse] * gain
    else:
        reached = inputs[low:]
        for synapse in range(len(weights)):
            reached[synapse] += weights[synapse] * gain


@step
def _learn(projection: Any, side: Any, along: int, line: int, first: int, length: int, low: int, part: int) -> int:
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
    bits, places = view(projection.weights, _ENDLESS, uint8), view(side.places, _ENDLESS, uint32)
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
    tables, flagged = view(projection.tables, _ENDLESS, int64), view(flags, len(stored), uint8)
    count = int32(0)
    for synapse in range(len(stored)):
        sample = delay(now - starts[synapse], window, gain, shift, tables, table_at)
        level, reached = integrate(drain(stored[synapse], leaked), sample, threshold)
        stored[synapse], flagged[synapse] = level + leaked, reached
        count = int32(count + reached)
    return int(count)
