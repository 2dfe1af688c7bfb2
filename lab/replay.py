"""Recorded spikes through synapses: every pre unit against every post unit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..emulator.cosim.outcome import Outcome, Progress
from ..emulator.network import Network
from ..emulator.spikes import Events, Spikes
from ..sw_model.binary import BinaryRecord, quantise
from ..sw_model.errors import located
from ..sw_model.quantities import Number, exact
from .config import describe
from .files import Output

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Replay:
    """`weights[pre][post]` are the final state bits. The events count how often an integrator reached its threshold."""

    record: BinaryRecord
    pre: Events
    post: Events
    origin_ms: float
    weights: NDArray[np.integer]
    ltp_events: int
    ltd_events: int
    rtl: Outcome | None

    @property
    def agree(self) -> bool:
        return self.rtl is None or self.rtl.score.agree

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "pre_ids": self.pre.units,
            "post_ids": self.post.units,
            "weights": self.weights,
            "ltp_events": self.ltp_events,
            "ltd_events": self.ltd_events,
            "merged": self.pre.merged + self.post.merged,
            "origin_ms": self.origin_ms,
            "parameters": describe(self.record),
            **({"agree": self.agree, **self.rtl.summary()} if self.rtl else {}),
        }

    def figure(self) -> "Figure":
        """One synapse's insides against time, or the weights of several."""
        from .figures.replay import synapse_figure, weights_figure

        return synapse_figure(self) if self.weights.size == 1 else weights_figure(self)

    def save(self, out: Output) -> None:
        rows = ([unit, *row.tolist()] for unit, row in zip(self.pre.units, self.weights, strict=True))
        out.table("weights", ["pre_id", *self.post.units], rows)
        out.figure("replay", self.figure())
        out.record("replay", self.summary())
        if self.rtl and self.rtl.waveform:
            out.file(f"replay{self.rtl.waveform.suffix}", self.rtl.waveform.content)


def replay(
    record: BinaryRecord | None = None,
    *,
    pre: Spikes,
    post: Spikes,
    origin_ms: Number = 0,
    merge: bool = False,
    sim: str = "none",
    waves: bool = False,
    progress: Progress | None = None,
) -> Replay:
    """Run from `origin_ms` to the last spike. With a `sim`, the same spikes go through the RTL too."""
    record = record or quantise()
    with located("pre"):
        pre_events = pre.events(record.tick_ms, origin_ms=origin_ms, merge=merge)
    with located("post"):
        post_events = post.events(record.tick_ms, origin_ms=origin_ms, merge=merge)

    network = Network(tick_ms=record.tick_ms)
    synapses = network.connect(
        network.given(pre_events, name="pre"), network.given(post_events, name="post"), rule=record
    )
    ticks = max(pre_events.last_tick, post_events.last_tick) + 1
    network.run(ms=ticks * record.tick_ms, progress=progress if sim == "none" else None)
    weights, ltp_events, ltd_events = synapses.weights, synapses.reached["ltp"], synapses.reached["ltd"]

    outcome = None
    if sim != "none":
        from ..emulator.binary.replay import replay_in_rtl

        outcome = replay_in_rtl(record, pre_events, post_events, weights, sim=sim, waves=waves, progress=progress)
    origin = float(exact(origin_ms, "origin_ms"))
    return Replay(record, pre_events, post_events, origin, weights, ltp_events, ltd_events, outcome)
