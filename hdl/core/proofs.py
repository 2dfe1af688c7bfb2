"""The rules of the core's streams, proved for a whole small core whose ports are all left free."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.hdl import Assert, Cover

from ..formal import Obligation, later
from .core import Core
from .shape import CoreShape

SHAPE = CoreShape(inputs=4, neurons=4, lanes=4, integrator_bits=2, window_bits=1, compact=True)
_NEURON_CLOCKS = 6


def _streams(m: Module) -> list[Signal]:
    m.submodules.core = core = Core(SHAPE)
    i, o, sequencer, host = core.i, core.o, core.sequencer, core.host
    taken, given = i.valid & i.ready, o.valid & o.ready
    sweep, queue, ticking, by_column = sequencer.sweep, sequencer.queue, sequencer.ticking, sequencer.by_column

    # An event that is offered stays, unchanged, until it is taken.
    stalled, offered = later(m, o.valid & ~o.ready, 1), later(m, o.payload.as_value(), 1)
    m.d.comb += Assert(~stalled | (o.valid & (o.payload.as_value() == offered)))

    # Every neuron that fires leaves once, before its tick's last event.
    fired, owed = core.neurons.o.valid & core.neurons.o.spiked, Signal(4)
    m.d.sync += owed.eq(owed + fired - (given & ~o.payload.last))
    m.d.comb += [Assert(owed == queue.level), Assert(~(o.valid & o.payload.last) | ((owed == 0) & ~fired))]

    # Every tick that comes in is answered once.
    unanswered = Signal(3)
    m.d.sync += unanswered.eq(unanswered + (taken & i.payload.last) - (given & o.payload.last))
    m.d.comb += Assert(unanswered == sequencer.pending + (ticking & by_column) + sequencer.ending)
    m.d.comb += Assert(~core.idle | (unanswered == 0))

    # An input spike finds the flags' port free, so it is stored, and for its own tick.
    spike = taken & ~i.payload.last
    m.d.comb += [Assert(~spike | ~fired), Assert(~spike | (unanswered == (ticking & by_column) + sequencer.ending))]
    m.d.comb += Assert(~later(m, spike, 2) | ~(host.active | (sweep.valid & ticking & ~by_column)))

    # What the induction needs to know: who is at work, and that a tick visits each neuron once.
    firing, visits = ticking & by_column, Signal(_NEURON_CLOCKS)
    m.d.sync += visits.eq(Cat(sweep.valid & firing, visits))
    begun = Mux(sweep.valid, sweep.unit, SHAPE.neurons)
    m.d.comb += [
        Assert(sequencer.granted + sweep.valid + sequencer.draining <= 1),
        Assert(sweep.valid | sequencer.draining | ~(ticking | by_column)),
        Assert(sequencer.granted | (host.waiting & ~host.finished)),
        Assert(
            Mux(sweep.valid, sweep.unit <= Mux(by_column, sequencer.last_neuron, sequencer.last_row), ~sweep.unit.any())
        ),
        Assert(~ticking | (~sequencer.ending & (by_column | sequencer.pending))),
        Assert(core.neurons.o.valid == visits[-1]),
        Assert(Mux(firing, owed + sum(visits) <= begun, ~visits.any() & (owed <= sequencer.ending * SHAPE.neurons))),
        Cover(sequencer.pending & sweep.valid),
    ]
    bus = core.bus
    return [i.valid, i.payload.as_value(), o.ready, bus.valid, bus.write, bus.address, bus.data]


STREAMS = Obligation(
    "core-streams",
    "For any traffic on the streams and the bus, an event that is offered stays until it is taken; every spike that "
    "a neuron fires leaves once, before its tick's last event; every tick is answered once; and every input spike "
    "has its flag to itself, in its own tick.",
    [_streams],
    induction_depth=_NEURON_CLOCKS + 3,
    free="*neurons.spiked_5",  # whether a neuron fires
)
