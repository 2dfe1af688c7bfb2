"""What is proved about the binary synapse's gateware. Each function adds one claim to a module."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.hdl import Assert, Assume, Cover

from ...sw_model.binary import BinaryRecord, HalfRecord
from ..formal import COVER_DEPTH, any_constant, later, lookup
from .accounts import hold_delay, hold_integrator, sample
from .synapse import LATENCY, BinarySynapse

SYMBOLIC_BITS = {"window": 3, "threshold": 7, "leak": 3, "period": 4}


def delay_elements(m: Module, record: BinaryRecord) -> list[Signal]:
    """Whatever the inputs do, each delay element shows the quadratic (or table) of the ticks since its spike."""
    synapse, inputs = _synapse(m, record)
    for direction, (delay, _) in synapse.halves.items():
        left = hold_delay(m, delay, record.halves[direction])
        m.d.comb += Cover(left == max(record.halves[direction].window - 3, 0))
    return inputs


def integrators(m: Module, record: BinaryRecord) -> list[Signal]:
    """Whatever the inputs do, each level is what unbounded integers give, and is under its threshold."""
    synapse, inputs = _synapse(m, record)
    for direction, (_, integrator) in synapse.halves.items():
        half = record.halves[direction]
        level, reached = hold_integrator(m, integrator, half, half.threshold, half.leak)
        m.d.comb += Cover((level != 0) | reached if _early_sample(half) else integrator.add)
    return inputs


def state_bit(m: Module, record: BinaryRecord) -> list[Signal]:
    """The bit follows a load; else is set if LTP reached its threshold; else is cleared if LTD did; else holds."""
    synapse, inputs = _synapse(m, record)
    reached = {}
    for direction, half in record.halves.items():
        _, reached[direction] = hold_integrator(m, synapse.halves[direction][1], half, half.threshold, half.leak)
        if (_early_sample(half) - (half.leak >> half.leak_shift) - 1) * (COVER_DEPTH // 2) >= half.threshold:
            m.d.comb += Cover(reached[direction])
    state = Signal(init=record.weight)
    m.d.sync += state.eq(Mux(synapse.load, synapse.load_state, reached["ltp"] | (state & ~reached["ltd"])))
    m.d.comb += [
        Assert(synapse.state == later(m, state, LATENCY, init=record.weight)),
        Cover(synapse.state != record.weight),
    ]
    return inputs


def _early_sample(half: HalfRecord) -> int:
    """The sample one tick after a spike. It says which events come soon enough for a cover to reach."""
    return [*half.table, 0][1] if half.table else half.gain * (half.window - 1) ** 2 >> half.shift


def pairing(m: Module, record: BinaryRecord, direction: str, period: int, counts: Sequence[int]) -> list[Signal]:
    """With constants, at every gap between the two spikes, the bit first flips on pairing `counts[gap]` (0: never).

    `counts` covers the window, and comes from the formula. `record.weight` must be opposite to `direction`.
    """
    half = record.halves[direction]
    synapse, _ = _synapse(m, record)
    gap = any_constant(m, "gap", (period - 1).bit_length())
    count = Mux(gap < len(counts), lookup(m, counts, gap), 0)
    return _pair(m, synapse, direction, half, half.window, half.threshold, half.leak, period, gap, count)


def symbolic_pairing(m: Module, record: BinaryRecord, direction: str) -> list[Signal]:
    """The same for every window, threshold, leak and period that fit in `SYMBOLIC_BITS`, given through ports."""
    synapse, _ = _synapse(m, record, tunable=True)
    window, threshold, leak, period = (any_constant(m, name, bits) for name, bits in SYMBOLIC_BITS.items())
    gap = any_constant(m, "gap", len(period))
    m.d.comb += Assume((window != 0) & (threshold != 0))
    ports = {"peak": window * window, "slope": 2 * window - 1, "gain": 1, "threshold": threshold, "leak": leak}
    m.d.comb += [
        getattr(synapse, f"{name}_{port}").eq(value) for name in record.halves for port, value in ports.items()
    ]

    # The formula: 1 if one sample is enough; else never if it leaks away; else the ceiling of n.
    decay, cycle_leak = Mux(gap < window, (window - gap)[:3] * (window - gap)[:3], 0), leak * period
    excess = (decay - cycle_leak).as_unsigned()[:6]
    ceiling = (threshold - cycle_leak + excess - 1).as_unsigned()[:8] // excess
    count = Mux(decay >= threshold, 1, Mux(decay <= cycle_leak, 0, ceiling))
    flipped = synapse.state != record.weight
    m.d.comb += [Cover(flipped & (count == 1)), Cover(flipped & (count == 3) & (leak != 0))]
    m.d.comb += Cover((count == 0) & (getattr(synapse, f"{direction}_level") != 0))
    return _pair(m, synapse, direction, record.halves[direction], window, threshold, leak, period, gap, count)


def _pair(
    m: Module,
    synapse: BinarySynapse,
    direction: str,
    half: HalfRecord,
    window: Any,
    threshold: Any,
    leak: Any,
    period: Any,
    gap: Value,
    count: Value,
) -> list[Signal]:
    """Pair with any gaps between strobes, and any junk in them, and assert that the bit flips on pairing `count`."""
    delay, integrator = synapse.halves[direction]
    tick, junk = synapse.tick, Signal(2)
    phase = Signal.like(gap)  # of the next tick, in the period
    begun, done = Signal(), Signal()
    samples = Signal(range(2 ** len(count) + 1))
    m.d.comb += [
        Assume((gap < period) & ((gap != 0) | (direction == "ltp"))),
        _starter(synapse, direction).eq(Mux(tick, phase == 0, junk[0])),
        _starter(synapse, "ltd" if direction == "ltp" else "ltp").eq(Mux(tick, phase == gap, junk[1])),
    ]
    with m.If(tick):
        m.d.sync += [phase.eq(Mux(phase == period - 1, 0, phase + 1)), begun.eq(1)]
        with m.If((phase == gap) & ~done):
            m.d.sync += [samples.eq(Mux(count == 0, 1, samples + 1)), done.eq(samples + 1 == count)]

    # The claim: the bit is as it began until pairing `count`, and flips then.
    finished = later(m, done, LATENCY)
    with m.If(~later(m, finished, clocks=1)):
        m.d.comb += Assert(synapse.state == (finished if direction == "ltp" else ~finished))
    m.d.comb += Cover(integrator.tick & integrator.add & (gap <= 1))

    # Why it holds: after k samples the level is k Decay - (k - 1) L_int, less the leak since.
    left = hold_delay(m, delay, half, window)
    level, _ = hold_integrator(m, integrator, half, threshold, leak)
    age = Mux(phase == 0, period, phase)
    decay = sample(m, half, Mux(gap < window, window - gap, 0).as_unsigned()[: len(left)])
    excess = Signal.like(decay)
    m.d.comb += excess.eq(Mux(decay > leak * period, decay - leak * period, 0))
    peak = Signal(half.bits)  # the level just after the last sample
    ebb = Signal(len(Value.cast(leak * period)))  # the leak since then
    with m.If(tick & ~done):
        m.d.sync += ebb.eq(Mux(phase == gap, 0, Mux(samples == 0, 0, ebb + leak)))
        with m.If(phase == gap):
            m.d.sync += peak.eq(Mux(samples == 0, decay, peak + excess))
    since = Mux(phase > gap, phase - gap - 1, phase + period - gap - 1).as_unsigned()[: len(phase)]
    m.d.comb += [
        Assert(phase < period),
        Assert(begun | ((phase == 0) & (samples == 0))),
        Assert(left == Mux(begun & (age < window), window - age, 0)),
        Assert(~done | (count != 0)),
    ]
    with m.If(~done):
        m.d.comb += [
            Assert(Mux(count == 0, samples <= 1, samples < count)),
            Assert(level == Mux(peak > ebb, peak - ebb, 0)),
        ]
        with m.If(samples == 0):
            m.d.comb += Assert((phase <= gap) & (peak == 0) & (ebb == 0))
        with m.Else():
            m.d.comb += [
                Assert(ebb == leak * since),
                Assert(peak == decay + (samples - 1).as_unsigned()[: len(count)] * excess),
                Assert(peak < threshold),
            ]
    return [tick, junk]


def _starter(synapse: BinarySynapse, direction: str) -> Signal:
    """The spike that starts this direction's delay element."""
    return synapse.pre if direction == "ltp" else synapse.post


def _synapse(m: Module, record: BinaryRecord, *, tunable: bool = False) -> tuple[BinarySynapse, list[Signal]]:
    m.submodules.synapse = synapse = BinarySynapse(record, tunable=tunable)
    return synapse, [synapse.tick, synapse.pre, synapse.post, synapse.freeze, synapse.load, synapse.load_state]
