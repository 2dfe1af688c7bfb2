"""A synapse for a board: it makes its own ticks, and takes spikes straight from pins."""

from fractions import Fraction

from amaranth import Module, Mux, Signal
from amaranth.lib import cdc, wiring
from amaranth.lib.wiring import In, Out

from ..sw_model.errors import InputError
from ..sw_model.quantities import Number, positive, show

PORTS = {
    "tick": "time advances one tick on this edge",
    "pre": "a presynaptic spike",
    "post": "a postsynaptic spike",
    "overrun": "two edges of one input fell in one tick and were merged; stays high until reset",
}


def clocks_per_tick(clock_mhz: Fraction, tick_ms: Fraction) -> Fraction:
    if clock_mhz > 10_000:
        raise InputError(f"clock_mhz = {show(clock_mhz)} is faster than any FPGA; give it in MHz")
    if (clocks := clock_mhz * 1000 * tick_ms) < 1:
        raise InputError(f"a tick would be {show(clocks)} clocks; use a faster clock or a longer tick")
    return clocks


class Ticker(wiring.Component):
    """`tick` is high for one clock in every `clocks`.

    If that is not a whole number, ticks jitter by less than a clock, and never drift.
    """

    tick: Signal

    def __init__(self, clocks: Fraction) -> None:
        self._clocks = clocks
        super().__init__({"tick": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        tick_length, clock_length = self._clocks.as_integer_ratio()
        left = Signal(range(-clock_length, tick_length), init=tick_length - clock_length - 1)
        m.d.comb += self.tick.eq(left[-1])
        m.d.sync += left.eq(left + Mux(self.tick, tick_length - clock_length, -clock_length))
        return m


class SpikeCatcher(wiring.Component):
    """Each rising edge of the asynchronous `pin` is a `spike` in the next tick, however long the pulse is.

    A pulse, and the gap after it, must each last two clocks. A second edge within one tick is merged with the
    first, and sets `overrun` until reset.
    """

    pin: Signal
    tick: Signal
    spike: Signal
    overrun: Signal

    def __init__(self) -> None:
        super().__init__({"pin": In(1), "tick": In(1), "spike": Out(1), "overrun": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        level = Signal()
        before = Signal(reset_less=True)  # so that a pin that stays high through reset is no spike
        m.submodules.synchroniser = cdc.FFSynchronizer(self.pin, level)
        m.d.sync += before.eq(level)
        rose, waiting = level & ~before, self.spike & ~self.tick
        m.d.sync += [self.spike.eq(rose | waiting), self.overrun.eq(self.overrun | (rose & waiting))]
        return m


class Standalone(wiring.Component):
    """`synapse` with a `Ticker` on its `tick`, and a `SpikeCatcher` on `pre` and `post`.

    Its other ports pass through, and belong to the clock.
    """

    overrun: Signal

    def __init__(self, synapse: wiring.Component, clocks: Fraction) -> None:
        self._ticker = Ticker(clocks)
        self._synapse = synapse
        self._ports = {name: member for name, member in synapse.signature.members.items() if name != "tick"}
        super().__init__(self._ports | {"overrun": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ticker = ticker = self._ticker
        m.submodules.synapse = self._synapse
        m.d.comb += self._synapse.tick.eq(ticker.tick)
        catchers = {"pre": SpikeCatcher(), "post": SpikeCatcher()}
        for name, member in self._ports.items():
            outer, inner = getattr(self, name), getattr(self._synapse, name)
            if name in catchers:
                m.submodules[f"{name}_catcher"] = catcher = catchers[name]
                m.d.comb += [catcher.pin.eq(outer), catcher.tick.eq(ticker.tick), inner.eq(catcher.spike)]
            else:
                m.d.comb += inner.eq(outer) if member.flow == In else outer.eq(inner)
        m.d.comb += self.overrun.eq(catchers["pre"].overrun | catchers["post"].overrun)
        return m


def on_a_clock(
    synapse: wiring.Component, tick_ms: Fraction, clock_mhz: Number | None
) -> tuple[wiring.Component, list[str]]:
    """The synapse, wrapped if there is a `clock_mhz`; and what a header says of its timing."""
    if clock_mhz is None:
        return synapse, [
            f"  A rising edge of clk with tick high is {show(tick_ms)} ms of the synapse's time. On that edge, pre and",
            "  post say who spiked; they are ignored otherwise. tick may be high on every clock.",
        ]
    clock_mhz = positive(clock_mhz, "clock_mhz")
    clocks = clocks_per_tick(clock_mhz, tick_ms)
    return Standalone(synapse, clocks), [
        f"  clk runs at {show(clock_mhz)} MHz, and a tick of {show(tick_ms)} ms is made every {show(clocks)} clocks.",
        "  pre and post may be asynchronous. Each rising edge is one spike, in the first tick that is",
        "  3 clocks or more after it. A pulse, and the gap after it, must each last 2 clocks.",
    ]
