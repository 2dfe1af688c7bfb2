"""A window alone, as a table or as a polynomial, for comparing what they cost."""

from collections.abc import Sequence

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..flow import Flow, Timed

_POINT = 16


class WindowElement(wiring.Component):
    """After `start`, `value` goes through the `samples`, one a tick, and is then 0. It is read a clock after each tick.

    With an `order`, the samples must be a polynomial of that order. It is then made by adding up its differences, with
    no table and no multiplier, and is within one level.
    """

    tick: Signal
    start: Signal
    value: Signal

    def __init__(self, samples: Sequence[float], order: int | None = None) -> None:
        self._samples, self._order = list(samples), order
        bits = round(max(map(abs, samples)) + 1).bit_length() + 1
        super().__init__({"tick": In(1), "start": In(1), "value": Out(signed(bits))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        left = Signal(range(len(self._samples) + 1))
        with m.If(self.tick):
            m.d.sync += left.eq(Mux(self.start, len(self._samples), left - left.any()))
        if self._order is None:
            table = [0, *map(round, reversed(self._samples))]
            m.d.comb += self.value.eq(Flow(m, deep=0).lookup("window", table, Timed(left)).value)
            return m

        rows = [[each * 2**_POINT for each in self._samples]]
        for _ in range(self._order):
            rows.append([after - before for before, after in zip(rows[-1], rows[-1][1:], strict=False)])
        rows[0] = [each + 2**_POINT / 2 for each in rows[0]]
        following: Signal | int = round(rows.pop()[0])
        for row in reversed(rows):
            register = Signal(signed(round(max(map(abs, row))).bit_length() + 2), reset_less=True)
            with m.If(self.tick):
                m.d.sync += register.eq(Mux(self.start, round(row[0]), register + following))
            following = register
        m.d.sync += self.value.eq(Mux(left.any(), register >> _POINT, 0))
        return m
