"""Going along the rows of a tick's pre spikes, or the columns of its post spikes."""

from typing import Any

from numpy import int32, int64, uint8, uint32

from ...sw_model.compiled import routine, step
from ...sw_model.trace.steps import product
from .layout import BINARY, TRACED
from .machine import ENDLESS, prefetch, view
from .synapses import learn_bits
from .weights import learn_line, transmit_levels

AHEAD = 4
"""Lines are fetched this many before they are done."""


@step
def foresee(projection: Any, side: Any, along: int, line: Any) -> None:
    """Start to fetch a line of a sparse projection."""
    first, last = view(side.offsets, ENDLESS, int64)[line], view(side.offsets + 8, ENDLESS, int64)[line]
    prefetch(side.partners + 4 * first, 4 * (last - first))
    if projection.rule != BINARY:
        prefetch((side.places if along else projection.weights) + 4 * first, 4 * (last - first))


@routine
def foresee_first(projection: Any, side: Any, along: Any, lines: int, count: int) -> None:
    for line in view(lines, min(count, AHEAD) if side.offsets else 0, uint32):
        foresee(projection, side, along, line)


@routine
def run_lines(projection: Any, side: Any, post: Any, along: int, part: int, parts: int) -> tuple[int, int]:
    """Do the lines that have arrived on this `side`, for one `part` of the partners.

    Returns how many synapses that touched, and how many of them reached their threshold.
    """
    count, lines = side.count, view(side.arrived, side.count, uint32)
    offsets, partners = view(side.offsets, ENDLESS, int64), view(side.partners, ENDLESS, uint32)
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
            elif index + AHEAD < count:
                foresee(projection, side, along, lines[index + AHEAD])
            if projection.rule == BINARY and side.learning:
                prefetch(side.stored + (8 if projection.wide else 4) * first, 4 * (last - first))
        else:
            first, last = line * side.breadth + low, line * side.breadth + high
        touched += last - first
        others = view(side.partners + 4 * (first if side.offsets else low), last - first, uint32)
        if side.transmitting and post.input:
            efficacy = view(projection.efficacies, count, int32)[index] if projection.short_term else 1
            if post.wide_input:
                _transmit(
                    projection,
                    side,
                    first,
                    others,
                    view(post.wide_input + 8 * projection.receptor, post.size, int64),
                    efficacy,
                    low,
                    part,
                )
            else:
                _transmit(
                    projection,
                    side,
                    first,
                    others,
                    view(post.input + 4 * projection.receptor, post.size, int32),
                    efficacy,
                    low,
                    part,
                )
        if side.learning and projection.rule == BINARY:
            reached += learn_bits(projection, side, along, line, first, last - first, low, part)
        elif side.learning:
            learn_line(projection, side, along, line, first, others, part)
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
def _transmit(
    projection: Any, side: Any, first: int, targets: Any, inputs: Any, efficacy: int, low: int, part: int
) -> None:
    length, bits = len(targets), projection.efficacy_bits
    gain = product(projection.gain, efficacy, bits)
    if projection.rule == TRACED:
        transmit_levels(projection, targets, first, inputs, product(projection.base, efficacy, bits), gain, part)
    elif projection.rule == BINARY:
        _add(side, first, view(projection.weights + first, length, uint8), gain, 0, inputs, low)
    elif projection.short_term:
        _add(side, first, view(projection.weights + 4 * first, length, int32), efficacy, bits, inputs, low)
    else:
        _add(side, first, view(projection.weights + 4 * first, length, int32), 1, 0, inputs, low)


@step
def _add(side: Any, first: int, weights: Any, gain: int, shift: int, inputs: Any, low: int) -> None:
    if side.offsets:
        targets = view(side.partners + 4 * first, len(weights), uint32)
        for synapse in range(len(weights)):
            inputs[targets[synapse]] += product(weights[synapse], gain, shift)
    else:
        reached = inputs[low:]
        for synapse in range(len(weights)):
            reached[synapse] += product(weights[synapse], gain, shift)
