"""The order of things in the core, and its two streams of address events."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.data import StructLayout
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from .shape import CoreShape

EVENT = StructLayout({"address": 16, "last": 1})
"""A spike of the unit at `address`; or, with `last`, the end of a tick, which has no address."""

SHORTEST_QUEUE = 4  # one of two words cannot be written on consecutive clocks


def visit_signature(shape: CoreShape, **more: Any) -> wiring.Signature:
    """A unit on its way down the pipelines. Nothing stalls, so there is no `ready`."""
    return wiring.Signature({"valid": Out(1), "unit": Out(shape.unit_bits)} | {k: Out(v) for k, v in more.items()})


class Sequencer(wiring.Component):
    """A tick sweeps the rows, waits until nothing is `busy`, and does the same `by_column`.

    Input spikes are taken, and shown in `spike`, up to an event with `last`. Those of the next tick are taken once
    the rows are done. A tick begins only when all of the one before has left on `o`, and the queue behind `o` holds
    a spike of every neuron. So a tick never stalls, and nothing is dropped.

    The host is `granted` between ticks. Before it sees a memory, a sweep that is not `ticking` settles the leak
    that is owed; and after it has written one, another brings the delay elements' samples up to date.
    """

    i: Any
    o: Any
    spike: Any
    fired: Any
    sweep: Any
    last_row: Signal
    last_neuron: Signal
    busy: Signal
    wanted: Signal
    for_memory: Signal
    writing: Signal
    finished: Signal
    granted: Signal
    by_column: Signal
    ticking: Signal
    ticked: Signal
    idle: Signal

    def __init__(self, shape: CoreShape) -> None:
        super().__init__(
            {"i": In(stream.Signature(EVENT)), "o": Out(stream.Signature(EVENT))}
            | {"spike": Out(wiring.Signature({"valid": Out(1), "address": Out(16)}))}
            | {"fired": In(visit_signature(shape)), "sweep": Out(visit_signature(shape))}
            | {name: In(shape.unit_bits) for name in ("last_row", "last_neuron")}
            | {name: In(1) for name in ("busy", "wanted", "for_memory", "writing", "finished")}
            | {name: Out(1) for name in ("by_column", "ticking", "ticked", "idle")}
            | {"granted": Out(1, init=1)}
        )
        # The proofs look at these.
        self.queue = SyncFIFOBuffered(width=max(shape.neuron_bits, 1), depth=max(shape.neurons, SHORTEST_QUEUE))
        self.pending = Signal()  # a tick's input is complete, and its rows are not yet done
        self.ending = Signal()  # a tick is done, and its last event has not yet left
        self.draining = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._streams(m)
        sweep, pending, draining = self.sweep, self.pending, self.draining
        owing, edited, was_busy = Signal(), Signal(init=1), Signal()
        m.d.sync += [was_busy.eq(self.busy | sweep.valid), self.ticked.eq(0)]

        with m.If(self.granted):
            with m.If(self.finished):
                m.d.sync += self.granted.eq(0)
        with m.Elif(sweep.valid):
            m.d.sync += sweep.unit.eq(sweep.unit + 1)
            with m.If(sweep.unit == Mux(self.by_column, self.last_neuron, self.last_row)):
                m.d.sync += [sweep.valid.eq(0), sweep.unit.eq(0), draining.eq(1)]
        with m.Elif(draining):
            with m.If(~was_busy):
                m.d.sync += [draining.eq(0), self.by_column.eq(~self.by_column), sweep.valid.eq(~self.by_column)]
                with m.If(self.by_column):
                    m.d.sync += [self.ticking.eq(0), self.ticked.eq(self.ticking), owing.eq(self.ticking), edited.eq(0)]
                with m.If(self.ticking):
                    m.d.sync += [self.ending.eq(self.by_column), pending.eq(self.by_column & self._completing)]
        with m.Elif(self.wanted):
            with m.If(self.for_memory & owing):
                m.d.sync += sweep.valid.eq(1)
            with m.Else():
                m.d.sync += [self.granted.eq(1), edited.eq(edited | self.writing)]
        with m.Elif(pending & ~self.ending):
            m.d.sync += [sweep.valid.eq(1), self.ticking.eq(~edited)]
        m.d.comb += self.idle.eq(~(self.granted | sweep.valid | draining | pending | self.ending))
        return m

    @property
    def _completing(self) -> Any:
        return self.pending | (self.i.valid & self.i.ready & self.i.payload.last)

    def _streams(self, m: Module) -> None:
        i, o = self.i, self.o
        m.submodules.queue = queue = self.queue
        # A spike is stored two clocks after it is taken, through a port that the host and the neurons also use.
        m.d.comb += i.ready.eq(~(self.pending | self.granted | self.wanted | self.fired.valid))
        m.d.comb += [self.spike.valid.eq(i.valid & i.ready & ~i.payload.last), self.spike.address.eq(i.payload.address)]
        m.d.sync += self.pending.eq(self._completing)

        last = self.ending & (queue.level == 0)
        m.d.comb += [
            queue.w_en.eq(self.fired.valid),
            queue.w_data.eq(self.fired.unit),
            queue.r_en.eq(o.ready),
            o.valid.eq(queue.r_rdy | last),
            o.payload.address.eq(Mux(queue.r_rdy, queue.r_data, 0)),
            o.payload.last.eq(~queue.r_rdy),
        ]
        with m.If(last & o.ready):
            m.d.sync += self.ending.eq(0)
