"""Running a network on the native engine, one short call after another."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import numpy as np

from ..engine import crew, layout
from ..engine.loop import run_ticks
from ..interrupts import interrupts_deferred
from ..progress import Progress
from .part import Clock, Group
from .populations import Population
from .projections import Projection
from .recorders import SpikeRecorder, StateRecorder, collect_all, spike_tape
from .sources import Source

log = logging.getLogger(__name__)

_LOADING = threading.Lock()
_FIRST_WORK, _WORK = 10**6, 5 * 10**7  # a call is a fraction of a second, so that Ctrl-C is soon seen

WORTH_SHARING = 6000
"""Synapses in one tick's rows or columns. For fewer, handing them to other threads costs more than it saves."""


class NativeRun:
    _sharing = False  # helpers spin while they wait, so they are called only if the last call had work for them

    def __init__(
        self,
        clock: Clock,
        groups: Sequence[Group],
        projections: Sequence[Projection],
        recorders: Sequence[SpikeRecorder | StateRecorder],
        threads: int,
    ) -> None:
        self._clock, self._groups, self._projections, self._threads = clock, groups, projections, threads
        self._probes = [each for each in recorders if isinstance(each, StateRecorder)]
        self._listeners = [each for each in recorders if isinstance(each, SpikeRecorder)]
        self._tapes = {each.group.name: spike_tape(each.group) for each in self._listeners}

    def run(self, stop: int, progress: Progress | None) -> None:
        first = self._clock.now
        with _LOADING:
            if not run_ticks.signatures:  # type: ignore[attr-defined]
                _load_kernel()
        with ExitStack() as stack, ThreadPoolExecutor(self._threads + 1) as pool:
            for source in (group for group in self._groups if isinstance(group, Source)):
                stack.callback(source.forget_ahead)
            while self._clock.now < stop:
                with interrupts_deferred():
                    self._call(stop, _FIRST_WORK if self._clock.now == first else _WORK, pool)
                if progress:
                    progress((self._clock.now - first) / (stop - first))

    def _call(self, stop: int, work: int, pool: ThreadPoolExecutor) -> None:
        group_rows, end = [], stop
        for group in self._groups:
            if isinstance(group, Source):
                row, good_until = group.row()
                stop = min(stop, good_until)
                if self._threads > 1 and not self._sharing:
                    group.draw_ahead(pool, end)
            elif isinstance(group, Population):
                row = group.row(sum(each.most_input() for each in self._projections if each.post is group))
            if group.name in self._tapes:
                row |= {"tape": self._tapes[group.name], "tape_size": len(self._tapes[group.name])}
            group_rows.append(row)
        projection_rows, side_rows = [], []
        for projection in self._projections:
            row, sides = projection.rows(self._threads)
            projection_rows.append(
                row | {"pre": self._groups.index(projection.pre), "post": self._groups.index(projection.post)}
            )
            side_rows += sides
        tables = groups, projections, both_sides, probes, board = _tables(
            group_rows, projection_rows, side_rows, [probe.row() for probe in self._probes]
        )

        board[crew.PARTS], board[crew.WORTH_SHARING] = self._threads if self._sharing else 1, WORTH_SHARING
        board[crew.WORK] = work
        helpers = [pool.submit(run_ticks, *tables, 0, 0, False) for _ in range(board[crew.PARTS] - 1)]
        try:
            self._clock.now = run_ticks(*tables, self._clock.now, stop, True)
        finally:
            board[crew.DISMISSED] = True
            for helper in helpers:
                helper.result()
        self._sharing = 2 * board[crew.SHAREABLE] > projections["events"].sum()

        for group, result in zip(self._groups, groups, strict=True):
            group.collect(result)
        for projection, result, sides in zip(self._projections, projections, both_sides, strict=True):
            projection.collect(result, sides)
        calls: list[tuple] = [(probe.collect, result) for probe, result in zip(self._probes, probes, strict=True)]
        for listener in self._listeners:
            spikes = groups[self._groups.index(listener.group)]["spikes"]
            calls.append((listener.collect, self._tapes[listener.group.name][:spikes]))
        collect_all(calls)


def _tables(groups: list, projections: list, sides: list, probes: list) -> tuple[Any, Any, Any, Any, Any]:
    return (
        layout.table(layout.GROUP, groups),
        layout.table(layout.PROJECTION, projections),
        layout.table(layout.SIDE, sides).reshape(-1, 2),
        layout.table(layout.PROBE, probes),
        np.zeros(crew.BOARD_SIZE, np.int64),
    )


def _load_kernel() -> None:
    """Before interrupts are deferred, since the first time this compiles it. Say so if it takes long."""
    notice = threading.Timer(2, log.warning, ["Compiling the engine for this machine (under a minute, only once)"])
    notice.start()
    try:
        run_ticks(*_tables([], [], [], []), 0, 0, True)
    finally:
        notice.cancel()
