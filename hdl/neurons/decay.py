"""A 24-bit value that decays in every tick, with dithered rounding."""

from amaranth import Const, Module, Mux, Signal, Value, signed

from ...sw_model.lif.record import DITHER_STEPS, DROPPED_BITS, LIMIT, Decay
from ..draws import counter


class Decaying:
    """Combinational arithmetic, and the two counters that dither it. They advance with `ticking`."""

    def __init__(self, m: Module, ticking: Value) -> None:
        self._m = m
        self.first, self.second = (counter(m, ticking, step, name=name) for name, step in DITHER_STEPS.items())

    def named(self, name: str, value: Value) -> Signal:
        """An expression is written out each time that it is used, and a signal only once."""
        signal = Signal(value.shape(), name=name)
        self._m.d.comb += signal.eq(value)
        return signal

    def lost(self, value: Value, decay: Decay) -> Value:
        """What this tick takes from `value`."""
        size = self.named("size", abs(value))
        top = (size + self.first[-DROPPED_BITS:])[DROPPED_BITS:]
        share = self.named("share", (top * int(decay.rate[0]) + self.second[32 - decay.shift :])[decay.shift :])
        lost = self.named("lost", Mux(share > size, size, share)[: len(size)])
        return Mux(value[-1], -lost, lost) if value.shape().signed else lost

    def clamped(self, total: Value) -> Value:
        total = self.named("total", total + Const(0, signed(LIMIT.bit_length() + 1)))
        return Mux(total > LIMIT, LIMIT, Mux(total < -LIMIT, -LIMIT, total))[: LIMIT.bit_length() + 1].as_signed()
