"""The delay element for a window of any shape: a counter and a ROM."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...sw_model.binary import HalfRecord


class TableDelayElement(wiring.Component):
    """value = table[age], for `window` ticks after a spike; then, and before any, 0.

    The ports and their timing are those of `DelayElement`. The counter runs down to 0 and stays there. The ROM is
    read a tick ahead, so that it can be a block RAM.
    """

    tick: Signal
    start: Signal
    value: Signal
    earlier: Signal

    def __init__(self, half: HalfRecord) -> None:
        self._table = half.table
        self.left = Signal(range(half.window + 1))  # ticks of the window still to come
        width = max(half.table).bit_length()
        super().__init__({"tick": In(1), "start": In(1), "value": Out(width), "earlier": Out(width)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        window = len(self._table)
        m.submodules.rom = rom = Memory(shape=len(self.value), depth=window + 1, init=[0, *reversed(self._table)])
        read = rom.read_port()
        running = self.left != 0

        m.d.comb += [
            read.en.eq(self.tick & (self.start | running)),
            read.addr.eq(Mux(self.start, window - 1, self.left - 1)),
            self.earlier.eq(Mux(running, read.data, 0)),  # the ROM's output is unknown until its first read
            self.value.eq(Mux(self.start, self._table[0], self.earlier)),
        ]
        with m.If(read.en):
            m.d.sync += self.left.eq(read.addr)
        return m
