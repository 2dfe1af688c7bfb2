"""The binary rule as one lane of the core, which does a different synapse on every clock."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.data import StructLayout
from amaranth.lib.wiring import In, Out

from ..flow import Flow, Timed
from ..stages import Stages
from .integrator import leak_and_add, reaches


def synapse_layout(bits: int) -> StructLayout:
    return StructLayout({"state": 1, "exists": 1, "ltp_level": bits, "ltd_level": bits})


class BinaryLane(wiring.Component):
    """A pre spike goes along a row and adds to the LTD integrators; a post spike, down a column to the LTP ones.

    The core stores and moves `word`, `own` and `partner` without looking inside them, so another rule is another
    lane, with layouts of its own.

    Inputs:
        word: the synapse.
        by_column: the spike is a post spike.
        learning: without it nothing is added, and the integrators only take the leak that they are owed.
        own: from the unit that spiked. `leak` is all that its line is owed.
        partner: from the unit at the other end, whose delay element shows `sample`.
        threshold: of the direction at work. It must be steady.
    Outputs:
        exists, weight: at once. The weight's top bit says whether a pre spike transmits.
        result, changed, reached: `latency` clocks later. Only a `changed` result is to be stored.
    """

    word: Any
    by_column: Signal
    learning: Signal
    own: Any
    partner: Any
    threshold: Signal
    exists: Signal
    weight: Signal
    result: Any
    changed: Signal
    reached: Signal

    def __init__(self, bits: int, *, latency: int = 2) -> None:
        self.latency = latency
        super().__init__(
            {
                "word": In(synapse_layout(bits)),
                "by_column": In(1),
                "learning": In(1),
                "own": In(StructLayout({"leak": bits, "learns": 1})),
                "partner": In(StructLayout({"sample": bits, "learns": 1})),
                "threshold": In(bits),
                "result": Out(synapse_layout(bits)),
            }
            | {name: Out(1) for name in ("exists", "weight", "changed", "reached")}
        )

    @staticmethod
    def transmitted(flow: Flow, row: Timed, weights: list[Timed]) -> list[Timed]:
        """Every synapse that transmits adds the same to v: its row's gain."""
        return [Timed(row.value.gain, row.at)]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += [self.exists.eq(self.word.exists), self.weight.eq(self.word.exists & self.word.state)]
        with Stages(m, by_column=self.by_column, leak=self.own.leak, state=self.word.state) as s:
            s.changed = self.word.exists & self.own.learns & self.partner.learns
            s.level = Mux(s.by_column, self.word.ltp_level, self.word.ltd_level)
            s.other = Mux(s.by_column, self.word.ltd_level, self.word.ltp_level)
            s.sample = Mux(self.learning, self.partner.sample, 0)
            s.cut(self.latency - 1)

            s.total = leak_and_add(s.level, s.leak, s.sample)
            s.cut()

            s.reached = reaches(s.total, self.threshold)
            s.level = Mux(s.reached, 0, s.total)
            m.d.comb += [
                self.result.exists.eq(1),
                self.result.state.eq(Mux(s.reached, s.by_column, s.state)),
                self.result.ltp_level.eq(Mux(s.by_column, s.level, s.other)),
                self.result.ltd_level.eq(Mux(s.by_column, s.other, s.level)),
                self.changed.eq(s.changed),
                self.reached.eq(s.changed & s.reached),
            ]
        return m
