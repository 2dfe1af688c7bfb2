"""Recorded spikes through synapses: every pre unit against every post unit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from ..emulator.cosim.outcome import Outcome
from ..emulator.network.replaying import replay_network
from ..emulator.progress import Progress
from ..emulator.spikes import Events, Spikes
from ..emulator.trace.replay import replay_traced
from ..sw_model.binary import BinaryRecord, quantise
from ..sw_model.errors import located
from ..sw_model.quantities import Number, exact
from ..sw_model.rules import Record
from .files import Output
from .records import describe

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Replay:
    """`weights[pre][post]` are the final ones.

    The events count how often a binary synapse's integrator reached its threshold, and `saturations` how often a trace
    was clamped. Each is None for the other kind of synapse.
    """

    record: Record
    pre: Events
    post: Events
    origin_ms: float
    weights: NDArray
    ltp_events: int | None
    ltd_events: int | None
    rtl: Outcome | None
    saturations: int | None = None

    @property
    def agree(self) -> bool:
        return self.rtl is None or self.rtl.score.agree

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "pre_ids": self.pre.units,
            "post_ids": self.post.units,
            "weights": self.weights,
            **{
                key: getattr(self, key)
                for key in ("ltp_events", "ltd_events", "saturations")
                if getattr(self, key) is not None
            },
            "merged": self.pre.merged + self.post.merged,
            "origin_ms": self.origin_ms,
            "parameters": describe(self.record),
            **({"agree": self.agree, **self.rtl.summary()} if self.rtl else {}),
        }

    def figure(self) -> "Figure":
        """One synapse's insides against time, or the weights of several."""
        from .figures.replay import synapse_figure, trace_figure, weights_figure

        if self.weights.size != 1:
            return weights_figure(self)
        return synapse_figure(self, self.record) if isinstance(self.record, BinaryRecord) else trace_figure({"": self})

    def save(self, out: Output) -> None:
        rows = ([unit, *row.tolist()] for unit, row in zip(self.pre.units, self.weights, strict=True))
        out.table("weights", ["pre_id", *self.post.units], rows)
        out.figure("replay", self.figure())
        out.record("replay", self.summary())
        if self.rtl and self.rtl.waveform:
            out.file(f"replay{self.rtl.waveform.suffix}", self.rtl.waveform.content)


def replay(
    record: Record | None = None,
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

    origin = float(exact(origin_ms, "origin_ms"))
    if not isinstance(record, BinaryRecord):
        traced, outcome = replay_traced(record, pre_events, post_events, sim=sim, waves=waves, progress=progress)
        return Replay(record, pre_events, post_events, origin, traced.weights, None, None, outcome, traced.saturations)

    network, synapses, ticks = replay_network(record, pre_events, post_events)
    network.run(ms=ticks * record.tick_ms, progress=progress if sim == "none" else None)
    weights, ltp_events, ltd_events = synapses.weights, synapses.reached["ltp"], synapses.reached["ltd"]

    outcome = None
    if sim != "none":
        from ..emulator.binary.replay import replay_in_rtl

        outcome = replay_in_rtl(record, pre_events, post_events, weights, sim=sim, waves=waves, progress=progress)
    return Replay(record, pre_events, post_events, origin, weights, ltp_events, ltd_events, outcome)
