"""Plain accounts of the delay element and the integrator, for proofs to hold the gateware to.

They use multipliers, and arithmetic that cannot overflow. They also assert what the gateware's registers hold,
since induction cannot see how those came about.
"""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.hdl import Assert

from ...sw_model.binary import HalfRecord
from ..formal import later, lookup
from .synapse import LATENCY


def hold_delay(m: Module, delay: Any, half: HalfRecord, window: Any = None) -> Signal:
    """Assert that the element shows its function of the ticks `left` in the window, and return those."""
    window = half.window if window is None else window
    left = Signal(range(half.window + 1))
    with m.If(delay.tick):
        m.d.sync += left.eq(Mux(delay.start, window - 1, Mux(left == 0, 0, left - 1)))
    m.d.comb += [
        Assert(left < window),
        Assert(delay.earlier == sample(m, half, left)),
        Assert(delay.value == sample(m, half, Mux(delay.start, window, left))),
    ]
    if half.table:
        m.d.comb += Assert(delay.left == left)
        return left
    rounding = 1 << half.shift >> 1
    with m.If(left == 0):
        m.d.comb += Assert((delay.step >= 0) & (delay.height <= rounding))
    with m.Else():
        m.d.comb += Assert(
            (delay.height == half.gain * (left * left) + rounding) & (delay.step == half.gain * (1 - 2 * left))
        )
        if "gain" in delay.signature.members:
            m.d.comb += Assert(delay.started_gain == half.gain)
    return left


def sample(m: Module, half: HalfRecord, left: Value) -> Value:
    if half.table:
        return lookup(m, [0, *reversed(half.table)], left)
    return (half.gain * (left * left) + (1 << half.shift >> 1)) >> half.shift


def hold_integrator(m: Module, integrator: Any, half: HalfRecord, threshold: Any, leak: Any) -> tuple[Value, Value]:
    """Assert the level in arithmetic that cannot overflow. Returns it, and whether this tick reaches the threshold."""
    if half.leak_shift:
        phase, begun = Signal(half.leak_shift), Signal()
        leak = (phase + half.leak) >> half.leak_shift
        with m.If(integrator.tick):
            m.d.sync += [begun.eq(1), phase.eq(Mux(begun, phase + half.leak, phase))]
        m.d.comb += Assert((integrator.phase == phase) & (integrator.begun == begun))
    level = Signal(half.bits)
    total = Mux(level > leak, level - leak, 0) + Mux(integrator.add, integrator.sample, 0)
    learning = integrator.tick & ~integrator.freeze
    reached = learning & integrator.add & (total >= threshold)
    with m.If(learning):
        m.d.sync += level.eq(Mux(reached, 0, total))
        m.d.comb += Assert(reached | (total < threshold))  # so the assignment above drops no bit
    m.d.comb += [Assert(level < threshold), Assert(integrator.level == later(m, level, LATENCY))]
    return level, reached
