"""The delay element: a quadratic decay with no multiplier."""

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...sw_model.binary import HalfRecord


def delay_values(half: HalfRecord) -> dict[str, int]:
    """What the delay element starts from. The peak holds half a level more, so that the shift rounds."""
    if half.table:
        return {}
    return {
        "peak": half.gain * half.window**2 + (1 << half.shift >> 1),
        "slope": half.gain * (2 * half.window - 1),
        "gain": half.gain,
    }


class DelayElement(wiring.Component):
    """value = gain (window - age)^2 / 2^shift, for `window` ticks after a spike; then, and before any, 0.

    Successive squares differ by the odd numbers. So each tick adds a negative step to the height, and 2 gain
    to that step. When the step is no longer negative the element rests: there is no counter to wrap around.

    Inputs, read when `tick` is high:
        start: a spike, which restarts the decay.
        peak, slope, gain: only if `tunable`; see `delay_values`. A decay keeps those that it started with.
    Outputs, for the tick that the next edge takes:
        value: the output with this tick's spike.
        earlier: the output from the spikes of earlier ticks alone.
    """

    tick: Signal
    start: Signal
    value: Signal
    earlier: Signal

    def __init__(self, half: HalfRecord, *, tunable: bool = False) -> None:
        self._shift, self._tunable = half.shift, tunable
        self._values = delay_values(half)
        width = self._values["peak"].bit_length() - half.shift
        members = {"tick": In(1), "start": In(1), "value": Out(width), "earlier": Out(width)}
        if tunable:
            members |= {name: In(value.bit_length()) for name, value in self._values.items()}
        super().__init__(members)
        # The registers, for the next tick. The proofs look at them.
        self.height = Signal(self._values["peak"].bit_length())
        self.step = Signal(signed(self._values["slope"].bit_length() + 1))
        self.started_gain = Signal(half.gain.bit_length())

    def elaborate(self, platform: object) -> Module:
        m = Module()
        peak, slope, gain = (getattr(self, name) if self._tunable else value for name, value in self._values.items())
        height, step, running = self.height, self.step, self.step[-1]
        started_gain = self.started_gain if self._tunable else gain
        with m.If(self.tick & (self.start | running)):
            m.d.sync += [
                height.eq(Mux(self.start, peak - slope, height + step)),
                step.eq(Mux(self.start, (gain << 1) - slope, step + (started_gain << 1))),
            ]

        if self._tunable:
            with m.If(self.tick & self.start):
                m.d.sync += self.started_gain.eq(gain)
            # Constants land exactly on zero. Ports can be given values that would overshoot it, or stop short.
            with m.If(self.tick & Mux(self.start, slope > peak, ~running | (height + step < 0))):
                m.d.sync += height.eq(0)

        m.d.comb += [
            self.value.eq(Mux(self.start, peak, height) >> self._shift),
            self.earlier.eq(height >> self._shift),
        ]
        return m
