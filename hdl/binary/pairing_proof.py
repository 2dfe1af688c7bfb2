"""The proof that under regular pairing the bit flips on exactly pairing n of the formula.

It has two parts, which meet in a tally that starts at Decay and gains Decay - L_int with each further pairing. The
gateware flips when the tally reaches the threshold; and the tally reaches it on pairing n. Only the second part
multiplies, and only the first has a pipeline. A solver is many times slower when it is given both at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.hdl import Assert, Assume, Cover

from ...sw_model.binary import BinaryRecord, HalfRecord
from ..formal import any_constant, later, lookup
from .accounts import hold_delay, hold_integrator, sample
from .synapse import LATENCY, BinarySynapse

SYMBOLIC_BITS = {"window": 3, "threshold": 7, "leak": 3, "period": 4}
SYMBOLIC_HALF = HalfRecord(
    bits=SYMBOLIC_BITS["threshold"], window=2 ** SYMBOLIC_BITS["window"] - 1, gain=1, threshold=1, leak=1
)


@dataclass(frozen=True)
class Protocol:
    """Constants, or values that the solver chooses. `count` is the formula's, with 0 for never."""

    half: HalfRecord
    window: Any
    threshold: Any
    leak: Any
    period: Any
    gap: Signal
    count: Value

    @property
    def symbolic(self) -> bool:
        return isinstance(self.threshold, Value)


def with_constants(m: Module, half: HalfRecord, period: int, counts: Sequence[int]) -> Protocol:
    """Any gap between the two spikes. `counts` has the formula's count for each gap in the window."""
    gap = any_constant(m, "gap", (period - 1).bit_length())
    count = Mux(gap < len(counts), lookup(m, counts, gap), 0)
    return Protocol(half, half.window, half.threshold, half.leak, period, gap, count)


def with_symbols(m: Module) -> Protocol:
    """Any gap, and any window, threshold, leak and period that fit in `SYMBOLIC_BITS`."""
    window, threshold, leak, period = (any_constant(m, name, bits) for name, bits in SYMBOLIC_BITS.items())
    gap = any_constant(m, "gap", len(period))
    m.d.comb += Assume((window != 0) & (threshold != 0))
    # The formula: 1 if one sample is enough; else never if it leaks away; else the ceiling of n.
    left, cycle_leak = Mux(gap < window, window - gap, 0)[: len(window)], leak * period
    excess = (left * left - cycle_leak)[: 2 * len(window)]
    ceiling = (threshold - cycle_leak + excess - 1)[: len(threshold) + 1] // excess
    count = Mux(left * left >= threshold, 1, Mux(left * left <= cycle_leak, 0, ceiling))
    return Protocol(SYMBOLIC_HALF, window, threshold, leak, period, gap, count)


def gateware_follows_the_tally(
    m: Module, protocol: Callable[[Module], Protocol], record: BinaryRecord, direction: str
) -> list[Signal]:
    """Pair with any gaps between strobes, and any junk in them. `record.weight` is opposite to `direction`."""
    p = protocol(m)
    m.submodules.synapse = synapse = BinarySynapse(record, tunable=p.symbolic)
    if p.symbolic:
        ports = {
            "peak": p.window * p.window,
            "slope": 2 * p.window - 1,
            "gain": 1,
            "threshold": p.threshold,
            "leak": p.leak,
        }
        m.d.comb += [
            getattr(synapse, f"{half}_{name}").eq(value) for half in record.halves for name, value in ports.items()
        ]

    tick, junk = synapse.tick, Signal(2)
    phase, begun = Signal.like(p.gap), Signal()  # the next tick's place in the period
    first, second = (synapse.pre, synapse.post) if direction == "ltp" else (synapse.post, synapse.pre)
    m.d.comb += [
        Assume((p.gap < p.period) & ((p.gap != 0) | (direction == "ltp"))),
        first.eq(Mux(tick, phase == 0, junk[0])),
        second.eq(Mux(tick, phase == p.gap, junk[1])),
    ]
    with m.If(tick):
        m.d.sync += [phase.eq(Mux(phase == p.period - 1, 0, phase + 1)), begun.eq(1)]
    tally = _Tally(m, p, paired=tick & (phase == p.gap))

    # The claim: the bit is as it began until the tally is done, and flips then.
    finished = later(m, tally.done, LATENCY)
    with m.If(~later(m, finished, 1)):
        m.d.comb += Assert((synapse.state != record.weight) == finished)
    m.d.comb += Cover(tally.started)
    if p.symbolic:
        m.d.comb += [Cover(finished & (p.count == 1)), Cover(finished & (p.count == 3) & (p.leak != 0))]
        m.d.comb += Cover((p.count == 0) & (getattr(synapse, f"{direction}_level") != 0))

    # Why it holds: the level is the tally, less what has leaked since the last pairing.
    delay, integrator = synapse.halves[direction]
    left = hold_delay(m, delay, p.half, p.window)
    level, _ = hold_integrator(m, integrator, p.half, p.threshold, p.leak)
    leaked = Signal(len(Value.cast(p.leak * p.period)))
    with m.If(tick):
        m.d.sync += leaked.eq(Mux(tally.started & (phase != p.gap), leaked + p.leak, 0))
    age = Mux(phase == 0, p.period, phase)
    since = Mux(phase > p.gap, phase - p.gap - 1, phase + p.period - p.gap - 1)[: len(phase)]
    m.d.comb += [
        Assert(phase < p.period),
        Assert(begun | ((phase == 0) & ~tally.started)),
        Assert(left == Mux(begun & (age < p.window), p.window - age, 0)),
        Assert(Mux(tally.started, leaked == p.leak * since, (leaked == 0) & (phase <= p.gap))),
        Assert(tally.done | (level == Mux(tally.sum > leaked, tally.sum - leaked, 0))),
    ]
    return [tick, junk]


def tally_follows_the_formula(m: Module, protocol: Callable[[Module], Protocol]) -> list[Signal]:
    p, paired = protocol(m), Signal()
    m.d.comb += Assume(p.gap < p.period)
    tally = _Tally(m, p, paired)
    further = Signal(len(p.count))  # pairings after the first; not counted if they never end
    with m.If(paired & tally.started & ~tally.done & (p.count != 0)):
        m.d.sync += further.eq(further + 1)
    m.d.comb += [Assert(tally.done == (tally.started & (further + 1 == p.count))), Cover(tally.started)]
    with m.If(~tally.started | (p.count == 0)):
        m.d.comb += Assert(further == 0)
    with m.Elif(~tally.done):
        m.d.comb += [Assert(further < p.count), Assert(tally.sum == tally.decay + further * tally.excess)]
    return [paired]


class _Tally:
    """`sum` is k Decay - (k - 1) L_int after k pairings, until it is `done`, having reached the threshold."""

    def __init__(self, m: Module, p: Protocol, paired: Value) -> None:
        self.decay = sample(m, p.half, Mux(p.gap < p.window, p.window - p.gap, 0)[: p.half.window.bit_length()])
        self.excess = Signal(len(self.decay))
        m.d.comb += self.excess.eq(Mux(self.decay > p.leak * p.period, self.decay - p.leak * p.period, 0))
        self.sum, self.started, self.done = Signal(p.half.bits), Signal(), Signal()
        grown = Mux(self.started, self.sum + self.excess, self.decay)
        with m.If(paired & ~self.done):
            m.d.sync += [self.sum.eq(grown), self.started.eq(1), self.done.eq(grown >= p.threshold)]
        with m.If(~self.started):
            m.d.comb += Assert((self.sum == 0) & ~self.done)
        with m.Elif(~self.done):
            m.d.comb += Assert((self.sum >= self.decay) & (self.sum < p.threshold))
            m.d.comb += Assert((self.excess != 0) | (self.sum == self.decay))
