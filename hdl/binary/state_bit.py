"""The state bit."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class StateBit(wiring.Component):
    """The bit that says whether the synapse transmits. It is `init` after reset, and changes on the next edge.

    `set` beats `clear`, since a tick's post spike comes after its pre spike. `load` beats both.
    """

    set: Signal
    clear: Signal
    load: Signal
    load_state: Signal
    state: Signal

    def __init__(self, *, init: int = 0) -> None:
        inputs = {name: In(1) for name in ("set", "clear", "load", "load_state")}
        super().__init__(inputs | {"state": Out(1, init=init)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        with m.If(self.load):
            m.d.sync += self.state.eq(self.load_state)
        with m.Elif(self.set):
            m.d.sync += self.state.eq(1)
        with m.Elif(self.clear):
            m.d.sync += self.state.eq(0)
        return m
