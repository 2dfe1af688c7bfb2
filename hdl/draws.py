"""Random numbers in gateware: a hash of a salt and the time, with no state but a counter."""

from amaranth import Const, Module, Signal, Value

from .flow import Flow, Timed


def counter(m: Module, tick: Value, step: int, *, name: str, init: int = 0) -> Signal:
    """`init` + `step` × the ticks so far, in 32 bits."""
    count = Signal(32, init=init, name=name)
    with m.If(tick):
        m.d.sync += count.eq(count + step)
    return count


def hashed(flow: Flow, word: Timed) -> Timed:
    for shift, multiplier in (16, 0x7FEB352D), (15, 0x846CA68B):
        folded = flow.apply("folded", lambda each, shift=shift: each[:32] ^ each[shift:32], word)
        word = flow.product("mixed", folded, Timed(Const(multiplier)), 0, 31)
    return flow.apply("random", lambda each: each[:32] ^ each[16:32], word)
