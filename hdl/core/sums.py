"""What a tick's pre spikes bring to each neuron."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..stages import Stages
from .host import Host, ram
from .lanes import carry, select, select_clocks
from .registers import MEMBRANE_BITS
from .sequencer import visit_signature
from .shape import CoreShape

REVISIT_CLOCKS = 4
"""A sum is stored this long after it is read, so two lines must start at least this far apart."""


def sum_shape(shape: CoreShape) -> Shape:
    """Wide enough for every row at once, so the sum is exact."""
    return signed(MEMBRANE_BITS + shape.row_bits)


class Sums(wiring.Component):
    """A sum for each neuron, in one RAM for each lane.

    With `adding`, `amounts` go to those sums of one `word` that are chosen in `lanes`. `take` zeroes a neuron's sum,
    and shows it in `taken`, `taken_after` clocks later. The two never overlap.
    """

    take: Any
    taken: Signal
    busy: Signal

    def __init__(self, host: Host) -> None:
        self._host, shape = host, host.addresses.shape
        self.taken_after = 2 + shape.deep + select_clocks(shape.lanes)
        # One amount, or one for each lane; and whether each lane adds.
        self.amounts = [Signal(signed(MEMBRANE_BITS), name="amount") for _ in range(shape.lanes if shape.rule else 1)]
        self.adding, self.word, self.lanes = Signal(), Signal(shape.unit_bits - shape.lane_bits), Signal(shape.lanes)
        super().__init__(
            {
                "take": In(visit_signature(shape)),
                "taken": Out(sum_shape(shape)),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, take, shape = self._host, self.take, self._host.addresses.shape
        rams = [ram(m, f"sums{n}", sum_shape(shape), shape.neurons // shape.lanes) for n in range(shape.lanes)]

        with Stages(m, valid=self.adding | take.valid | host.clear, adding=self.adding, taking=take.valid) as s:
            other = Mux(take.valid, take.unit[shape.lane_bits :], host.index[: len(self.word)])
            s.word, s.unit, s.clear, s.lanes = Mux(self.adding, self.word, other), take.unit, host.clear, self.lanes
            s.expect(0, **{f"amount{n}": each for n, each in enumerate(self.amounts)})
            s.cut()

            m.d.comb += [read.addr.eq(s.word) for read, _ in rams]
            s.cut()

            sums = carry(s, "sum", [read.data for read, _ in rams], shape.deep)
            with Stages(m, unit=s.unit) as chosen:
                m.d.comb += self.taken.eq(select(chosen, "choice", sums, "unit"))
            s.zeroed = Cat(s.clear | (s.taking & (s.unit[: shape.lane_bits] == lane)) for lane in range(shape.lanes))
            totals = [each + s[f"amount{n % len(self.amounts)}"] for n, each in enumerate(sums)]
            sums = carry(s, "total", [Mux(s.adding, each, 0)[: sum_shape(shape).width] for each in totals])

            for lane, (_, write) in enumerate(rams):
                written = s.valid & Mux(s.adding, s.lanes[lane], s.zeroed[lane])
                m.d.comb += [write.addr.eq(s.word), write.data.eq(sums[lane]), write.en.eq(written)]
            m.d.comb += self.busy.eq(s.busy)
        return m
