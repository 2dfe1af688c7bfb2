"""One binary synapse, bit-exact and event-driven: ticks in which nothing happens cost nothing."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..compiled import kernel, step
from ..errors import InputError
from ..quantities import MAX_TICKS
from .record import BinaryRecord, HalfRecord
from .steps import delay, drain, integrate, leak_over

LTP, LTD = 0, 1

_PARAMETERS = ("bits", "shift", "leak_shift", "window", "gain", "threshold", "leak")
PARAMETERS = np.dtype([(name, np.int64) for name in (*_PARAMETERS, "table_at")])

# What one half remembers. The delay element keeps the window and gain that it was started with, and a window
# of 0 means that it has not been started. `total` is the level with the last sample, before the threshold.
MEMORY = np.dtype([(name, np.int64) for name in ("start", "window", "gain", "level", "phase", "total", "reached")])

TRACE = np.dtype(
    [("state", np.int64)]
    + [(f"{half}_{name}", np.int64) for half in ("ltp", "ltd") for name in ("delay", "level", "total", "reached")]
)


def pack(halves: Iterable[HalfRecord]) -> tuple[NDArray[np.void], NDArray[np.int64]]:
    """Records as kernels take them: their parameters, and their tables end to end. `table_at` is -1 for none."""
    rows, tables = [], list[int]()
    for half in halves:
        rows.append((*(getattr(half, name) for name in _PARAMETERS), len(tables) if half.table else -1))
        tables += half.table
    return np.array(rows, PARAMETERS), np.array(tables, np.int64)


@step
def _delay(half: Any, tables: Any, memory: Any, now: int) -> int:
    return delay(now - memory.start, memory.window, memory.gain, half.shift, tables, half.table_at)


@step
def _restart(half: Any, memory: Any, now: int) -> None:
    memory.start, memory.window, memory.gain = now, half.window, half.gain


@step
def _learn(half: Any, tables: Any, memory: Any, now: int, elapsed: int, sampled: bool, frozen: bool) -> bool:
    leaked, memory.phase = leak_over(elapsed, memory.phase, half.leak, half.leak_shift, half.bits)
    memory.total, memory.reached = 0, False
    if not frozen:
        memory.level = drain(memory.level, leaked)
        if sampled:
            sample = _delay(half, tables, memory, now)
            memory.total = memory.level + sample
            memory.level, memory.reached = integrate(memory.level, sample, half.threshold)
    return memory.reached


@step
def advance(
    halves: Any, tables: Any, memory: Any, state: int, now: int, elapsed: int, pre: bool, post: bool, frozen: bool
) -> int:
    """Go on by `elapsed` ticks to tick `now`, apply its spikes, and return the state bit.

    The pre spike comes first. So it samples only an earlier post spike, and tdiff = 0 potentiates.
    """
    if _learn(halves[LTD], tables, memory[LTD], now, elapsed, pre, frozen):
        state = 0
    if pre:
        _restart(halves[LTP], memory[LTP], now)
    if _learn(halves[LTP], tables, memory[LTP], now, elapsed, post, frozen):
        state = 1
    if post:
        _restart(halves[LTD], memory[LTD], now)
    return state


@kernel
def _run(
    halves: Any,
    tables: Any,
    memory: Any,
    state: int,
    last: int,
    ticks: Any,
    pre: Any,
    post: Any,
    frozen: bool,
    trace: Any,
) -> int:
    ltp, ltd = memory[LTP], memory[LTD]
    for index, now in enumerate(ticks):
        state = advance(halves, tables, memory, state, now, now - last, pre[index], post[index], frozen)
        last = now
        row = trace[index]
        row.state = state
        row.ltp_delay, row.ltd_delay = _delay(halves[LTP], tables, ltp, now), _delay(halves[LTD], tables, ltd, now)
        row.ltp_level, row.ltp_total, row.ltp_reached = ltp.level, ltp.total, ltp.reached
        row.ltd_level, row.ltd_total, row.ltd_reached = ltd.level, ltd.total, ltd.reached
    return state


class BinarySynapse:
    """The model of one synapse, just after reset.

    Between runs, set `state` to load the bit, `frozen` to stop learning, or `record` to change the parameters.
    While frozen, the bit and both integrators hold, and the delay elements run on.
    """

    def __init__(self, record: BinaryRecord) -> None:
        self.record = record
        self.state = record.weight
        self.frozen = False
        self.next_tick = 0
        self._memory = np.zeros(2, MEMORY)

    def __copy__(self) -> "BinarySynapse":
        twin = BinarySynapse(self.record)
        vars(twin).update(vars(self), _memory=self._memory.copy())
        return twin

    def run(self, ticks: ArrayLike, pre: ArrayLike = False, post: ArrayLike = False) -> NDArray[np.void]:
        """Visit the rising `ticks`, where `pre` and `post` say who spiked. Nobody spikes in the ticks between.

        Returns a row for the end of each tick: `state`, and for `ltp_` and `ltd_` the `delay` element, the
        integrator's `level`, its `total` with that tick's sample, and whether it `reached` the threshold.
        """
        visited = np.atleast_1d(ticks)
        trace = np.zeros(len(visited), TRACE)
        if not len(visited):
            return trace
        if visited.dtype.kind not in "iu" or visited.max() >= MAX_TICKS:
            raise InputError("ticks must be whole numbers below 2^47")
        visited = visited.astype(np.int64)
        if (np.diff(visited, prepend=self.next_tick - 1) <= 0).any():
            raise InputError(f"ticks must rise, from tick {self.next_tick} on")
        pre, post = (np.broadcast_to(spiked, visited.shape).astype(bool) for spiked in (pre, post))
        rule, last = pack(self.record.halves.values()), max(self.next_tick - 1, 0)
        self.state = _run(*rule, self._memory, self.state, last, visited, pre, post, self.frozen, trace)
        self.next_tick = int(visited[-1]) + 1
        return trace


def delay_curve(record: BinaryRecord, direction: str) -> NDArray[np.int64]:
    """The delay element's output at each age from 0 to its window, where it is 0."""
    ages = np.arange(record.halves[direction].window + 1)
    return BinarySynapse(record).run(ages, ages == 0, ages == 0)[f"{direction}_delay"]


def merge_trains(
    pre_ticks: ArrayLike, post_ticks: ArrayLike, also: ArrayLike = ()
) -> tuple[NDArray[np.int64], NDArray[np.bool_], NDArray[np.bool_]]:
    """Two spike trains, and `also` some ticks to look at, as the arguments of `BinarySynapse.run`."""
    pre, post, also = (np.asarray(ticks, np.int64) for ticks in (pre_ticks, post_ticks, also))
    ticks = np.unique(np.concatenate([pre, post, also]))
    return ticks, np.isin(ticks, pre), np.isin(ticks, post)
