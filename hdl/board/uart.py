"""Bytes on a wire: 8 bits, no parity and one stop bit, each `divisor` clocks long."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out


class Receiver(wiring.Component):
    """`pin` may be asynchronous. Each bit is read in its middle. A wire cannot wait, so `o` is always ready."""

    pin: Signal
    o: Any

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"pin": In(1, init=1), "o": Out(stream.Signature(8, always_ready=True))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line, wait, bits_left = Signal(init=1), Signal(range(self._divisor)), Signal(range(11))
        m.submodules.synchroniser = FFSynchronizer(self.pin, line, init=1)
        m.d.sync += [self.o.valid.eq(0), wait.eq(wait - 1)]
        with m.If(bits_left == 0):
            with m.If(~line):
                m.d.sync += [bits_left.eq(10), wait.eq(self._divisor // 2 - 1)]
        with m.Elif(wait == 0):
            m.d.sync += [bits_left.eq(bits_left - 1), wait.eq(self._divisor - 1)]
            with m.If(bits_left == 1):
                m.d.sync += self.o.valid.eq(line)
            with m.Elif((bits_left == 10) & line):  # a glitch, and no start bit
                m.d.sync += bits_left.eq(0)
            with m.Else():
                m.d.sync += self.o.payload.eq(Cat(self.o.payload[1:], line))
        return m


class Transmitter(wiring.Component):
    i: Any
    pin: Signal

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"i": In(stream.Signature(8)), "pin": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits, wait, bits_left = Signal(8), Signal(range(self._divisor)), Signal(range(11))
        m.d.comb += self.i.ready.eq(bits_left == 0)
        m.d.sync += wait.eq(wait - 1)
        with m.If(self.i.ready):
            with m.If(self.i.valid):
                m.d.sync += [self.pin.eq(0), bits.eq(self.i.payload), bits_left.eq(10), wait.eq(self._divisor - 1)]
        with m.Elif(wait == 0):
            m.d.sync += [Cat(self.pin, bits).eq(Cat(bits, 1)), bits_left.eq(bits_left - 1), wait.eq(self._divisor - 1)]
        return m
