"""The core: its parts, wired together."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from .array import SynapseArray
from .arrivals import Arrivals
from .delays import Delays
from .host import Host, bus_signature
from .neurons import Neurons
from .register_file import RegisterFile
from .registers import AddressMap
from .sequencer import EVENT, Sequencer
from .shape import CoreShape
from .sums import Sums
from .traces import Traces


class Core(wiring.Component):
    """Learning synapses and leaky integrate-and-fire neurons, time-multiplexed.

        rows:     i -> Arrivals -> Delays -> SynapseArray -> Sums     transmit, and depress
        columns:  Sums -> Neurons -> Delays -> SynapseArray           fire, and potentiate

    With a trace rule, Traces stands in the place of Delays, and brings its own lanes.

    `i` takes a tick's spikes, and then an event with `last`. `o` answers in the same way. `bus` reaches the
    registers and memories, between ticks. `idle` is high when every tick has been answered. `values` are the
    registers after reset, and `windows` is that memory at power-up.
    """

    i: Any
    o: Any
    bus: Any
    idle: Signal

    def __init__(self, shape: CoreShape, values: Mapping[str, int] | None = None, windows: Sequence[int] = ()) -> None:
        self.addresses = AddressMap(shape)
        self.host = host = Host(self.addresses)
        self.registers = registers = RegisterFile(host, values or {})
        self.sequencer = Sequencer(shape)
        self.arrivals = Arrivals(host, registers)
        self.side: Any = Traces(host, registers, shape.rule) if shape.rule else Delays(host, registers, windows)
        self.sums = Sums(host)
        self.array = SynapseArray(host, registers, self.sums, self.side.lanes)
        self.neurons = Neurons(host, registers, self.sums)
        events, bus = stream.Signature(EVENT), bus_signature(self.addresses.address_bits)
        super().__init__({"i": In(events), "o": Out(events), "bus": In(bus), "idle": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.host = host = self.host
        m.submodules.registers = registers = self.registers
        m.submodules.sequencer = sequencer = self.sequencer
        m.submodules.arrivals = arrivals = self.arrivals
        m.submodules.side = side = self.side
        m.submodules.sums = sums = self.sums
        m.submodules.array = array = self.array
        m.submodules.neurons = neurons = self.neurons

        connect(m, flipped(self.i), sequencer.i)
        connect(m, sequencer.o, flipped(self.o))
        connect(m, flipped(self.bus), host.bus)
        connect(m, sequencer.spike, arrivals.spike)
        connect(m, side.line, array.line)
        connect(m, side.partner, array.partner)

        sweep, firing = sequencer.sweep, sequencer.ticking & sequencer.by_column
        m.d.comb += [arrivals.sweep.valid.eq(sweep.valid & ~firing), arrivals.sweep.unit.eq(sweep.unit)]
        m.d.comb += [neurons.i.valid.eq(sweep.valid & firing), neurons.i.unit.eq(sweep.unit)]
        m.d.sync += [
            getattr(side.i, name).eq(Mux(firing, getattr(neurons.o, name), getattr(arrivals.o, name)))
            for name in side.i.signature.members
        ]
        for fired in sequencer.fired, arrivals.fired:
            m.d.comb += [fired.valid.eq(neurons.o.valid & neurons.o.spiked), fired.unit.eq(neurons.o.unit)]
        m.d.comb += [part.ticking.eq(sequencer.ticking) for part in (arrivals, side, array)]
        m.d.comb += [part.by_column.eq(sequencer.by_column) for part in (side, array)]

        m.d.comb += [
            sequencer.busy.eq(arrivals.busy | side.busy | array.busy | sums.busy | neurons.busy),
            sequencer.last_row.eq(registers["last_row"]),
            sequencer.last_neuron.eq(registers["last_neuron"]),
            sequencer.wanted.eq(self.bus.valid),
            sequencer.for_memory.eq(host.for_memory),
            sequencer.writing.eq(self.bus.write),
            sequencer.finished.eq(host.finished),
            host.granted.eq(sequencer.granted),
            self.idle.eq(sequencer.idle),
            registers.ticked.eq(sequencer.ticked),
            registers.add["ticks"].eq(sequencer.ticked),
            registers.add["cycles"].eq(sequencer.ticking),
            registers.add["saturations"].eq(neurons.saturations),
            registers.add["rejected"].eq(arrivals.rejected),
        ]
        return m
