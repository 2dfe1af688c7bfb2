"""Which rows spike in the coming tick."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..stages import Stages
from .host import Host, Store
from .register_file import RegisterFile
from .sequencer import visit_signature


class Arrivals(wiring.Component):
    """A flag for each row, which an input `spike` sets, or the neuron that `fired` a tick before.

    A `sweep` that is `ticking` reads the flags out to `o`, and clears them. Any other shows no spikes. The flags
    have one port, so the three never come together. A spike that names no input, or an input that has already
    spiked, is `rejected`.
    """

    spike: Any
    fired: Any
    sweep: Any
    o: Any
    ticking: Signal
    rejected: Signal
    busy: Signal

    def __init__(self, host: Host, registers: RegisterFile) -> None:
        self._host, self._registers, shape = host, registers, host.addresses.shape
        super().__init__(
            {"spike": In(wiring.Signature({"valid": Out(1), "address": Out(16)}))}
            | {name: In(visit_signature(shape)) for name in ("fired", "sweep")}
            | {"o": Out(visit_signature(shape, spiked=1)), "ticking": In(1)}
            | {name: Out(1) for name in ("rejected", "busy")}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        registers, spike, sweep = self._registers, self.spike, self.sweep
        flags = Store(m, self._host, "arriving", checked=True)
        taking = sweep.valid & self.ticking

        with Stages(m, valid=Cat(spike.valid, self.fired.valid), address=spike.address) as setting:
            s = setting
            s.row = Mux(spike.valid, spike.address, registers["inputs"] + self.fired.unit)
            s.cut()
            s.known = Mux(s.valid[0], s.row < registers["inputs"], s.valid[1] & (s.row <= registers["last_row"]))
            s.cut()
            place = Mux(taking, sweep.unit, s.row)
            m.d.comb += [flags.address.eq(place), flags.write_address.eq(place)]
            m.d.comb += [flags.write.eq(taking | s.known), flags.new.spike.eq(~taking)]
            s.cut(flags.latency)
            m.d.comb += self.rejected.eq(s.valid[0] & (~s.known | flags.data.spike))

        with Stages(m, valid=sweep.valid, unit=sweep.unit) as s:
            s.cut(flags.latency)
            m.d.comb += [self.o.valid.eq(s.valid), self.o.unit.eq(s.unit), self.busy.eq(s.busy | setting.busy.any())]
            m.d.comb += self.o.spiked.eq(self.ticking & flags.data.spike)
        return m
