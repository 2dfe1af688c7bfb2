"""Stimulus for the binary synapse as it is written, row by row, with the model running beside it."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...hdl.binary import LATENCY, port_values
from ...sw_model.binary import BinaryRecord
from ...sw_model.binary.model import TRACE, BinarySynapse
from .coverage import Monitor

_OUTPUTS = ("state", "ltp_level", "ltd_level")


class Stimulus:
    """Each method adds rows for `Check.of`. `shown` is the model's last row of outputs."""

    def __init__(self, record: BinaryRecord, monitor: Monitor) -> None:
        self.monitor = monitor
        self.model = BinarySynapse(record)
        self.shown: Any = np.zeros((), TRACE)
        self._chunks: list[dict[str, Any]] = []
        self.reset()

    def rows(self) -> dict[str, NDArray]:
        return {
            name: np.concatenate([np.broadcast_to(chunk[name], chunk["beats"].shape) for chunk in self._chunks])
            for name in self._chunks[0]
        }

    def reset(self, *, spiking: bool = False) -> None:
        """With `spiking`, a tick with both spikes is offered during the reset, and must be ignored."""
        self.monitor.reset(self.shown)
        self.model = BinarySynapse(self.model.record)
        self.shown = np.zeros((), TRACE)
        self.shown["state"] = self.model.state
        self._add(self.shown[None], np.ones(1, int), 0, rst=True, tick=spiking, pre=spiking, post=spiking)

    def retune(self, record: BinaryRecord) -> None:
        self.monitor.retune(self.shown)
        self.model.record = record

    def play(self, pre: ArrayLike, post: ArrayLike, *, tick: ArrayLike = True, beats: ArrayLike = 1) -> None:
        """Rows of clocks. Where `tick` is low, `pre` and `post` are junk. A row of several ticks has no spike."""
        pre, post, tick, beats = np.broadcast_arrays(
            *(np.array(each, int, ndmin=1) for each in (pre, post, tick, beats))
        )
        now, ticked = self.model.next_tick - 1 + np.cumsum(beats * tick), tick == 1
        spikes = now[ticked], pre[ticked] == 1, post[ticked] == 1
        trace = np.concatenate([self.shown[None], self.model.run(*spikes)])
        self.monitor.ticks(self.model, trace, *spikes)
        self.monitor.clocks(ticked, (pre | post) == 1)
        self.shown = trace[-1].copy()[...]
        self._add(trace[np.cumsum(tick)], beats, now.clip(0), tick=tick, pre=pre, post=post)

    def wait(self, ticks: int, *, watched: int = 2 * LATENCY) -> None:
        """Ticks with no spike. The outputs are compared in the first and last few, which are `watched`."""
        if ticks > 2 * watched:
            self.play(0, 0, beats=np.r_[[1] * watched, ticks - 2 * watched, [1] * watched])
        elif ticks:
            self.play(np.zeros(ticks), 0)

    def load(self, state: int) -> None:
        """Load the bit on the edge of the row that was added last."""
        self.monitor.load(changes=state != self.model.state)
        self.model.state = self.shown["state"] = state
        chunk = self._chunks[-1]
        for name, value in ("load", 1), ("load_state", state), ("state", state):
            chunk[name] = np.r_[np.broadcast_to(chunk[name], chunk["beats"].shape)[:-1], value]

    def foresee(self, pre: NDArray, post: NDArray) -> NDArray[np.void]:
        """What the model would do in the next ticks, without their being added."""
        return copy.copy(self.model).run(self.model.next_tick + np.arange(len(pre)), pre, post)

    def _add(self, outputs: NDArray[np.void], beats: NDArray, now: ArrayLike, **inputs: ArrayLike) -> None:
        idle = {"rst": 0, "load": 0, "load_state": 1 - self.model.state, "freeze": self.model.frozen}
        results = {name: outputs[name].copy() for name in _OUTPUTS}
        self._chunks.append({"beats": beats, "now": now} | idle | inputs | port_values(self.model.record) | results)
