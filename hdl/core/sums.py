"""What a tick's pre spikes bring to each neuron."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..stages import Stages
from .host import Host, Store, ram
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

    `add` adds the gain of row `unit` to those neurons of one `word` whose `weights` are set. The weights come
    `weights_after` clocks after the rest. `take` zeroes a neuron's sum, and shows it in `taken`
    `taken_after` clocks later. The two never overlap.
    """

    add: Any
    weights: Signal
    take: Any
    taken: Signal
    busy: Signal

    def __init__(self, host: Host) -> None:
        self._host, shape = host, host.addresses.shape
        self.weights_after, self.taken_after = 3 + shape.deep, 2 + shape.deep + select_clocks(shape.lanes)
        super().__init__(
            {
                "add": In(visit_signature(shape, word=shape.unit_bits - shape.lane_bits)),
                "weights": In(shape.lanes),
                "take": In(visit_signature(shape)),
                "taken": Out(sum_shape(shape)),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, add, take, shape = self._host, self.add, self.take, self._host.addresses.shape
        gains = Store(m, host, "gains")
        rams = [ram(m, f"sums{n}", sum_shape(shape), shape.neurons // shape.lanes) for n in range(shape.lanes)]

        with Stages(m, valid=add.valid | take.valid | host.clear, adding=add.valid, taking=take.valid) as s:
            s.word = Mux(
                add.valid, add.word, Mux(take.valid, take.unit[shape.lane_bits :], host.index[: len(add.word)])
            )
            s.unit, s.clear = take.unit, host.clear
            m.d.comb += gains.address.eq(add.unit)
            s.expect(gains.latency, gain=gains.data.gain)
            s.expect(self.weights_after, weights=self.weights)
            s.cut()

            m.d.comb += [read.addr.eq(s.word) for read, _ in rams]
            s.cut()

            sums = carry(s, "sum", [read.data for read, _ in rams], shape.deep)
            with Stages(m, unit=s.unit) as chosen:
                m.d.comb += self.taken.eq(select(chosen, "choice", sums, "unit"))
            s.zeroed = Cat(s.clear | (s.taking & (s.unit[: shape.lane_bits] == lane)) for lane in range(shape.lanes))
            sums = carry(s, "total", [Mux(s.adding, each + s.gain, 0)[: len(each)] for each in sums])

            for lane, (_, write) in enumerate(rams):
                written = s.valid & Mux(s.adding, s.weights[lane], s.zeroed[lane])
                m.d.comb += [write.addr.eq(s.word), write.data.eq(sums[lane]), write.en.eq(written)]
            m.d.comb += self.busy.eq(s.busy)
        return m
