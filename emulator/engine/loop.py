"""The tick loop."""

from typing import Any

import numpy as np

from ...sw_model.compiled import kernel, routine, step
from .axons import arrive, launch
from .conductance import update_conductance
from .crew import WORK, assist, share
from .history import update_history
from .layout import BINARY, COLUMNS, CONDUCTIVE, LIF, ROWS, SOURCE, SPIKE_HISTORY, STATIC, TRACED
from .lines import foresee_first
from .machine import ENDLESS, view
from .neurons import emit, update
from .periodic import consolidate, spread_out
from .short_term import release_all
from .synapses import catch_up, restart
from .traces import add_spikes, decay
from .weights import short_rows

_TICK_WORK, _SPIKE_WORK = 30, 20


@kernel
def run_ticks(
    groups: Any, projections: Any, sides: Any, probes: Any, board: Any, now: int, stop: int, leading: bool
) -> int:
    """Run from tick `now` towards `stop`, and return the tick that comes next.

    It stops early if a tape is full, or after about `board[WORK]` updates of synapses and neurons. Threads that
    are not `leading` help with the synapses until they are dismissed.
    """
    if not leading:
        assist(board, groups, projections, sides)
        return now
    work, full = 0, False
    while now < stop and work < board[WORK] and not full:
        for index in range(len(groups)):
            if groups[index].kind == SOURCE:
                emit(groups[index], now)
        for index in range(len(projections)):
            _arrivals(groups, projections[index], sides[index, ROWS], now)
        for index in range(len(projections)):
            work += _pre_spikes(board, groups, projections, sides, index, now)
        for index in range(len(groups)):
            group = groups[index]
            if group.kind == LIF:
                update(group, now)
            elif group.kind == CONDUCTIVE:
                update_conductance(group, now)
            elif group.kind == SPIKE_HISTORY:
                update_history(group, now)
            work += (
                0 if group.kind == SOURCE or group.resting else group.size * (20 if group.kind == SPIKE_HISTORY else 1)
            )
            full |= _note_spikes(group, now)
            work += _TICK_WORK + _SPIKE_WORK * group.count
        for index in range(len(projections)):
            projection, post = projections[index], groups[projections[index].post]
            if post.count and projection.rule == TRACED:
                foresee_first(projection, sides[index, COLUMNS], np.int64(COLUMNS), post.fired, post.count)
        for index in range(len(projections)):
            work += _post_spikes(board, groups, projections, sides, index, now)
            if projections[index].spread and now == projections[index].spread_due:
                work += spread_out(projections[index], sides[index, ROWS])
            if projections[index].every and now == projections[index].due:
                work += consolidate(projections[index], sides[index, COLUMNS])
        for index in range(len(probes)):
            full |= _probe(probes[index], now)
        now = _next_tick(groups, projections, sides, probes, now, stop)

    for index in range(len(projections)):  # so that nothing is pending when the state is read
        if projections[index].rule == BINARY:
            catch_up(projections[index], sides[index], max(now - 1, 0))
    return now


@step
def _arrivals(groups: Any, projection: Any, side: Any, now: int) -> None:
    """These are listed for all projections first, so that their rows are on their way from memory together."""
    pre = groups[projection.pre]
    if not projection.slots:  # with no delay at all, the list is the source's own
        projection.arrived, projection.count = pre.fired, pre.count
    else:
        if pre.count and pre.kind == SOURCE:
            launch(projection, pre.fired, pre.count, now)
        arrive(projection, now)
    if side.slots and projection.count:
        launch(side, projection.arrived, projection.count, now)
    if projection.count and side.offsets and not side.short:
        foresee_first(projection, side, np.int64(ROWS), projection.arrived, projection.count)


@step
def _pre_spikes(board: Any, groups: Any, projections: Any, sides: Any, index: int, now: int) -> int:
    # As literals, ROWS and COLUMNS would each have the routines compiled for them.
    projection, side, work = projections[index], sides[index, ROWS], _TICK_WORK
    if projection.count:
        groups[projection.post].touched = True
        if projection.short_term:
            release_all(projection, now)
        side.arrived, side.count = projection.arrived, projection.count
        work += _lines(board, groups, projections, sides, index, np.int64(ROWS), now, not side.slots)
    if side.slots:
        work += _delayed(board, groups, projections, sides, index, np.int64(ROWS), now)
    return work


@step
def _post_spikes(board: Any, groups: Any, projections: Any, sides: Any, index: int, now: int) -> int:
    projection, side = projections[index], sides[index, COLUMNS]
    pre, post = groups[projection.pre], groups[projection.post]
    if pre.count and pre.kind != SOURCE and projection.slots:
        launch(projection, pre.fired, pre.count, now)
    if side.slots:
        launch(side, post.fired, post.count, now)
        return _delayed(board, groups, projections, sides, index, np.int64(COLUMNS), now)
    if projection.rule == STATIC or not post.count:
        return 0
    side.arrived, side.count = post.fired, post.count
    return _lines(board, groups, projections, sides, index, np.int64(COLUMNS), now, not side.slots)


@routine
def _delayed(board: Any, groups: Any, projections: Any, sides: Any, index: int, along: Any, now: int) -> int:
    """The spikes whose learning delay ends now. They have already been transmitted."""
    side = sides[index, along]
    side.arrived = side.delayed
    arrive(side, now)
    side.transmitting = False
    work = _lines(board, groups, projections, sides, index, along, now, side.count > 0) if side.count else 0
    side.transmitting = along == ROWS
    return work


@routine
def _lines(
    board: Any, groups: Any, projections: Any, sides: Any, index: int, along: Any, now: int, to_rule: bool
) -> int:
    """Do the lines that have `arrived` on one side. Their spikes go `to_rule`, unless that has a delay."""
    projection, side = projections[index], sides[index, along]
    side.learning = to_rule and projection.learning and (projection.rule == BINARY or side.term_count > 0)
    if projection.rule == BINARY:
        catch_up(projection, sides[index], now)
        restart(projection, sides[index, 1 - along], side.arrived, side.count)
    elif projection.rule == TRACED and to_rule:
        decay(projection, now)
    if side.short and not groups[projection.post].wide_input:
        work = short_rows(projection, side, groups[projection.post])
    else:
        work = share(board, groups, projections, sides, index, along) if side.learning or side.transmitting else 0
    if projection.rule == TRACED and to_rule:
        add_spikes(projection, side, along)
    return work


@step
def _note_spikes(group: Any, now: int) -> bool:
    """Returns whether the next tick's spikes might not fit on the tape."""
    if group.tape:
        tape, fired = (
            view(group.tape + 16 * group.spikes, 2 * group.count, np.int64),
            view(group.fired, group.count, np.int32),
        )
        for index in range(group.count):
            tape[2 * index], tape[2 * index + 1] = now, fired[index]
    group.spikes += group.count
    return group.tape != 0 and group.spikes + group.size > group.tape_size


@step
def _probe(probe: Any, now: int) -> bool:
    """Returns whether the tape is full."""
    if now == probe.due:
        if probe.narrow:
            _copy(probe, np.uint8)
        else:
            _copy(probe, np.int32)
        probe.due += probe.every
        probe.used += 1
    return probe.used == probe.rows


@step
def _copy(probe: Any, dtype: Any) -> None:
    values, indices = view(probe.values, ENDLESS, dtype), view(probe.indices, probe.width, np.uint64)
    row = view(probe.tape, probe.rows * probe.width, dtype)[probe.used * probe.width :]
    for column in range(probe.width):
        row[column] = values[indices[column]]


@step
def _next_tick(groups: Any, projections: Any, sides: Any, probes: Any, now: int, stop: int) -> int:
    """Leap over the ticks in which nothing can happen."""
    for index in range(len(groups)):
        group = groups[index]
        if group.kind != SOURCE and not group.resting:
            return now + 1
        if group.cursor < group.length:
            stop = min(stop, view(group.ticks, group.length, np.int64)[group.cursor])
    for index in range(len(projections)):
        if projections[index].in_flight or sides[index, ROWS].in_flight or sides[index, COLUMNS].in_flight:
            return now + 1
        if projections[index].spread:
            stop = min(stop, projections[index].spread_due)
        if projections[index].every:
            stop = min(stop, projections[index].due)
    for index in range(len(probes)):
        stop = min(stop, probes[index].due)
    return stop
