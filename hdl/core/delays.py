"""The binary rule's part that belongs to a row or to a column, and not to a synapse."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..binary.lane import BinaryLane
from ..stages import Stages
from .host import Host, Store
from .register_file import RegisterFile
from .sequencer import visit_signature


class Delays(wiring.Component):
    """Each unit's delay element, and the leak that its line of integrators is owed. It takes a unit every clock.

    A delay element is a count of the ticks `left`, and a table. The leak is lazy: all the LTD integrators of a row
    are brought up to date together, when the row spikes, and all the LTP ones of a column. `owed` saturates.

    `line` shows the units whose lines are to be done: those that spiked, or all if the sweep is not `ticking`.
    `partner` shows every unit's sample: a row's for this tick's post spikes, a column's for the next tick's pre spikes.
    """

    i: Any
    line: Any
    partner: Any
    by_column: Signal
    ticking: Signal
    busy: Signal

    def __init__(self, host: Host, registers: RegisterFile, windows: Sequence[int]) -> None:
        self._host, self._registers, self._windows = host, registers, windows
        shape = host.addresses.shape
        self.lanes = [BinaryLane(shape.integrator_bits, latency=1 + shape.deep) for _ in range(shape.lanes)]
        super().__init__(
            {
                "i": In(visit_signature(shape, spiked=1)),
                "line": Out(visit_signature(shape, own=self.lanes[0].own.shape())),
                "partner": Out(visit_signature(shape, partner=self.lanes[0].partner.shape())),
                "by_column": In(1),
                "ticking": In(1),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        registers, by_column, shape = self._registers, self.by_column, self._host.addresses.shape
        delays, windows = Store(m, self._host, "delays"), Store(m, self._host, "windows", init=self._windows)
        leaks = {half: Signal(shape.integrator_bits + 1, name=f"{half}_due") for half in ("ltp", "ltd")}
        for half, due in leaks.items():
            carry = Signal(name=f"{half}_carry")
            m.d.sync += [carry.eq(registers.following(f"{half}_phase")[-1]), due.eq(registers[f"{half}_leak"] + carry)]
        learning, leak = Signal(), Signal.like(leaks["ltp"])
        window, threshold = Signal(shape.window_bits), Signal(shape.integrator_bits)
        m.d.sync += [
            learning.eq(self.ticking & registers["learning"]),
            leak.eq(Mux(learning, Mux(by_column, leaks["ltp"], leaks["ltd"]), 0)),
            window.eq(Mux(by_column, registers["ltd_window"], registers["ltp_window"])),
            threshold.eq(Mux(by_column, registers["ltp_threshold"], registers["ltd_threshold"])),
        ]
        m.d.comb += [lane.threshold.eq(threshold) for lane in self.lanes]

        with Stages(m, valid=self.i.valid, unit=self.i.unit, spiked=self.i.spiked) as s:
            m.d.comb += delays.address.eq(Cat(s.unit, by_column))
            s.cut(delays.latency)

            s.learns = delays.data.learns | by_column
            owed = delays.data.owed + leak
            s.owed = Mux(owed[shape.integrator_bits :].any(), -1, owed)[: shape.integrator_bits]
            s.left = Mux(s.spiked, window, delays.data.left)
            s.left_next = (s.left - (self.ticking & s.left.any()))[: shape.window_bits]
            s.due = s.spiked | ~self.ticking
            s.cut()

            m.d.comb += [
                delays.write.eq(s.valid),
                delays.write_address.eq(Cat(s.unit, by_column)),
                delays.new.learns.eq(s.learns),
                delays.new.left.eq(s.left_next),
                delays.new.owed.eq(Mux(s.due, 0, s.owed)),
                self.line.valid.eq(s.valid & s.due),
                self.line.unit.eq(s.unit),
                self.line.own.leak.eq(s.owed),
                self.line.own.learns.eq(s.learns),
                windows.address.eq(Cat(Mux(by_column, s.left_next, s.left), by_column)),
            ]
            s.cut(windows.latency)

            m.d.comb += [
                self.partner.valid.eq(s.valid),
                self.partner.unit.eq(s.unit),
                self.partner.partner.sample.eq(windows.data.sample),
                self.partner.partner.learns.eq(s.learns),
                self.busy.eq(s.busy),
            ]
        return m
