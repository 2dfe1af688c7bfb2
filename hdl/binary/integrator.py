"""The leaky integrator with its threshold."""

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...sw_model.binary import HalfRecord


def integrator_values(half: HalfRecord) -> dict[str, int]:
    return {"threshold": half.threshold, "leak": half.leak}


def leak_and_add(level: Value, leak: Value, sample: Value, discard: Value | int = 0) -> Value:
    """max(level - leak, 0) + sample, with a bit to spare. With `discard` the level counts as 0."""
    drained = level - leak
    return Mux(discard | drained[-1], sample, drained[: len(level)] + sample)


def reaches(total: Value, threshold: Value) -> Value:
    return total >= threshold


class LeakyIntegrator(wiring.Component):
    """level = max(level - leak, 0) + sample. A sample that takes it to the threshold returns it to 0.

    The sum has a spare bit and the leak stops at zero, so nothing wraps. Edge 0 takes the tick, edge 1 forms
    the sum, and edge 2 shows the level. The threshold is tested beside the next tick's sum, so that a tick
    can come on every clock.

    Inputs, read when `tick` is high:
        add, sample: add `sample` in this tick, after the leak.
        freeze: neither leak nor add.
        threshold, leak: only if `tunable`. The leak is in levels / 2^leak_shift a tick.
    Outputs:
        reached: high between edges 1 and 2.
        level: from edge 2.
    """

    tick: Signal
    add: Signal
    sample: Signal
    freeze: Signal
    threshold: Signal
    leak: Signal
    reached: Signal
    level: Signal

    def __init__(self, half: HalfRecord, *, sample_bits: int, tunable: bool = False) -> None:
        self._half, self._tunable = half, tunable
        members = {"tick": In(1), "add": In(1), "sample": In(sample_bits), "freeze": In(1)}
        if tunable:
            leak_bits = max(half.bits + half.leak_shift, half.leak.bit_length())
            members |= {"threshold": In(half.bits), "leak": In(leak_bits)}
        super().__init__(members | {"reached": Out(1), "level": Out(half.bits)})
        # The leak's registers, which the proofs look at.
        self.phase = Signal(half.leak_shift)
        self.begun = Signal()  # no time has passed at tick 0

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits = self._half.bits

        def carried(value: Value, name: str) -> Value:
            """`value` a clock later. A constant needs no register."""
            if isinstance(value, Const):
                return value
            register = Signal(len(value), name=name, reset_less=True)
            m.d.sync += register.eq(value)
            return register

        # Edge 0. With `If`, a `freeze` that is left unconnected simulates as low, and not as X.
        learning = Signal()
        m.d.comb += learning.eq(self.tick)
        with m.If(self.freeze):
            m.d.comb += learning.eq(0)
        live, add = Signal(), Signal()
        m.d.sync += [live.eq(learning), add.eq(learning & self.add)]
        sample = carried(Mux(learning & self.add, self.sample, 0), "sample_0")
        leak = carried(self._leak_in_tick(m), "leak_0")
        threshold = self.threshold if self._tunable else Const(self._half.threshold)
        threshold = carried(carried(threshold, "threshold_0"), "threshold_1")

        # Edge 1.
        total = Signal(max(bits, len(sample)) + 1)
        added = Signal()
        m.d.sync += added.eq(add)
        with m.If(live | self.reached):
            m.d.sync += total.eq(leak_and_add(total[:bits], leak, sample, self.reached))

        # Edge 2.
        m.d.comb += self.reached.eq(added & reaches(total, threshold))
        m.d.sync += self.level.eq(Mux(self.reached, 0, total))
        return m

    def _leak_in_tick(self, m: Module) -> Value:
        """Whole levels. The fraction left over is carried on, so that the total by tick t is floor(rate t)."""
        leak = self.leak if self._tunable else Const(self._half.leak)
        if not self._half.leak_shift:
            return leak
        phase, begun = self.phase, self.begun
        due = phase + leak
        with m.If(self.tick):
            m.d.sync += begun.eq(1)
            with m.If(begun):
                m.d.sync += phase.eq(due)
        return due[len(phase) :]
