"""The leaky integrate-and-fire neurons: one pipeline, which takes a neuron every clock."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...sw_model.lif.record import DROPPED_BITS, LIMIT
from ..stages import Stages
from .host import Host, Store
from .register_file import RegisterFile
from .registers import MEMBRANE_BITS, SHARE_BITS
from .sequencer import visit_signature
from .sums import Sums

_POINT = SHARE_BITS - DROPPED_BITS
_DECAYING = ("v", "current")


class Neurons(wiring.Component):
    """v = clamp(v - decay(v) + drive + inflow), and a spike at v >= threshold.

    The inflow is the tick's `arriving` sum, or what decays from the current that this sum feeds. A decay is
    min(|x|, ((|x| + first) / 2^8 × share + second) / 2^23), with the sign of x, where `first` and `second` are the
    tops of the two dithers. It takes two 16 × 16-bit products. The clamps are counted in `saturations`.
    """

    i: Any
    o: Any
    saturations: Signal
    busy: Signal

    def __init__(self, host: Host, registers: RegisterFile, sums: Sums) -> None:
        self._host, self._registers, self._sums = host, registers, sums
        shape = host.addresses.shape
        super().__init__(
            {
                "i": In(visit_signature(shape)),
                "o": Out(visit_signature(shape, spiked=1)),
                "saturations": Out(2),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        registers, sums, deep = self._registers, self._sums, self._host.addresses.shape.deep
        membranes, drives = Store(m, self._host, "membranes"), Store(m, self._host, "drives")
        first, second = registers["first_dither"][-DROPPED_BITS:], registers["second_dither"][-_POINT:]
        has_current = Signal()
        m.d.sync += has_current.eq(registers["current_share"].any())

        with Stages(m, valid=self.i.valid, unit=self.i.unit) as s:
            m.d.comb += [sums.take.valid.eq(s.valid), sums.take.unit.eq(s.unit)]
            s.expect(sums.taken_after, arriving=sums.taken)
            m.d.comb += membranes.address.eq(s.unit)
            s.cut(membranes.latency)

            s.v, s.current, s.held = membranes.data.v, membranes.data.current, membranes.data.held
            for x in _DECAYING:
                negative = s[x][-1]
                size = s[x].as_unsigned() ^ negative.replicate(MEMBRANE_BITS)
                s[f"{x}_top"] = (size + first + negative)[DROPPED_BITS:MEMBRANE_BITS]
            s.cut()

            for x in _DECAYING:
                share = registers[f"{x}_share"]
                s[f"{x}_low"], s[f"{x}_high"] = s[f"{x}_top"] * share[:16], s[f"{x}_top"] * share[16:]
            m.d.comb += drives.address.eq(s.unit)
            s.expect(drives.latency, drive=drives.data.drive)
            s.cut()

            for x in _DECAYING:
                s[f"{x}_lost"] = (s[f"{x}_high"] + (s[f"{x}_low"] + second)[16:])[_POINT - 16 :][: MEMBRANE_BITS + 1]
            s.cut(deep)

            for x in _DECAYING:
                positive = ~s[x][-1]
                towards_zero = (s[f"{x}_lost"] ^ positive.replicate(MEMBRANE_BITS + 1)) + s[x] + positive
                crossed = towards_zero[MEMBRANE_BITS] == positive
                s[f"{x}_kept"] = Mux(crossed, 0, towards_zero[:MEMBRANE_BITS]).as_signed()
            s.driven = (s.drive + first)[DROPPED_BITS:].as_signed()
            s.cut(max(sums.taken_after - s.clocks, 1))

            s.inflow = Mux(has_current, s.current - s.current_kept, s.arriving)
            s.current = s.current_kept + s.arriving
            s.v = s.v_kept + s.driven
            s.cut(deep)

            s.v = s.v + s.inflow
            s.current, s.current_clamped = _clamp(s.current)
            s.free = ~s.held.any()
            s.cut()

            s.spiked = s.free & (s.v >= registers["threshold"])
            s.v, s.v_clamped = _clamp(s.v)
            s.cut(deep)

            m.d.comb += [
                membranes.write.eq(s.valid),
                membranes.write_address.eq(s.unit),
                membranes.new.v.eq(Mux(s.free & ~s.spiked, s.v, registers["reset"])),
                membranes.new.held.eq(Mux(s.spiked, registers["hold"], s.held - ~s.free)),
                membranes.new.current.eq(Mux(has_current, s.current, 0)),
            ]
            s.saturations = (s.free & s.v_clamped) + (has_current & s.current_clamped)
            s.cut()

            m.d.comb += [
                self.o.valid.eq(s.valid),
                self.o.unit.eq(s.unit),
                self.o.spiked.eq(s.spiked),
                self.saturations.eq(Mux(s.valid, s.saturations, 0)),
                self.busy.eq(s.busy),
            ]
        return m


def _clamp(total: Value) -> tuple[Value, Value]:
    """To plus or minus LIMIT, and whether that changed it."""
    low, high = total[: MEMBRANE_BITS - 1], total[MEMBRANE_BITS - 1 :]
    beyond = Mux(total[-1], ~high.all() | ~low.any(), high.any())
    return Mux(beyond, Mux(total[-1], -LIMIT, LIMIT), total)[:MEMBRANE_BITS].as_signed(), beyond
