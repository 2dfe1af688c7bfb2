"""One tick of a group: a source's spikes, or a population's membranes."""

from typing import Any

import numpy as np
from numpy import int32

from ...sw_model.compiled import routine, step
from ...sw_model.lif.steps import dither, driven, membrane, synaptic_current
from .machine import at, find_flags, view

_REST_CHECK = 63  # a population is looked over for rest when the tick has none of these bits


@step
def emit(source: Any, now: int) -> None:
    ticks, first = view(source.ticks, source.length, np.int64), source.cursor
    last = first
    while last < source.length and ticks[np.uint64(last)] == now:
        last += 1
    source.fired, source.count, source.cursor = source.units + 4 * first, last - first, last


@routine
def update(group: Any, now: int) -> None:
    size, group.count = group.size, 0
    if group.resting and not group.touched:
        return
    narrow_inputs(group, size)

    if group.uniform:
        values = view(group.parameters, 6, int32)
        _with_or_without_current(group, now, (values[0], values[1], values[2], values[3], values[4], values[5]))
    else:
        rows = view(group.parameters, 6 * size, int32)
        _with_or_without_current(
            group, now, (rows, rows[size:], rows[2 * size :], rows[3 * size :], rows[4 * size :], rows[5 * size :])
        )
    find_flags(group.flags, group.count, view(group.fired, size, int32))
    group.touched, group.resting = False, not now & _REST_CHECK and _at_rest(group)


@step
def narrow_inputs(group: Any, length: int) -> None:
    if group.wide_input and group.touched:
        wide, narrow = view(group.wide_input, length, np.int64), view(group.input, length, int32)
        for place in range(length):  # anything beyond this saturates a neuron just the same
            narrow[place], wide[place] = min(max(wide[place], -(1 << 30)), 1 << 30), 0


@step
def _with_or_without_current(group: Any, now: int, parameters: Any) -> None:
    if group.current:
        _membranes(group, now, parameters, view(group.current, group.size, int32))
    else:
        _membranes(group, now, parameters, None)


@routine
def _membranes(group: Any, now: int, parameters: Any, current: Any) -> None:
    """Compiled for each kind of `parameters` and `current`, into a loop with no branch."""
    drive, rate, threshold, reset, hold, current_rate = parameters
    size, rounding, current_rounding = group.size, dither(now, group.shift), dither(now, group.current_shift)
    v, held, inputs = view(group.v, size, int32), view(group.held, size, int32), view(group.input, size, int32)
    flags = view(group.flags, size, np.uint8)
    count, saturations = int32(0), int32(0)
    for unit in range(size):
        inflow, inputs[unit] = inputs[unit], 0
        if current is not None:
            current[unit], inflow, saturated = synaptic_current(
                current[unit], inflow, at(current_rate, unit), current_rounding
            )
            saturations = int32(saturations + saturated)
        v[unit], held[unit], fired, saturated = membrane(
            v[unit],
            held[unit],
            inflow + driven(at(drive, unit), rounding),
            at(rate, unit),
            rounding,
            at(threshold, unit),
            at(reset, unit),
            at(hold, unit),
        )
        flags[unit] = fired
        count, saturations = int32(count + fired), int32(saturations + saturated)
    group.count = count
    group.saturations += saturations


@step
def _at_rest(group: Any) -> bool:
    size = group.size
    drives = 1 if group.uniform else size
    for address, length in (group.parameters, drives), (group.v, size), (group.held, size), (group.current, size):
        values = view(address, length, int32)
        for index in range(length if address else 0):
            if values[index]:
                return False
    return True
