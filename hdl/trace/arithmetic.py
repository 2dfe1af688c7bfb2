"""The trace rule's arithmetic, which the single synapse and the core share. `TraceRecord` says what it must give."""

from collections.abc import Callable
from itertools import pairwise

from amaranth import Const, Mux, Value

from ...sw_model.trace.record import NOISE_POINT, PHASE_BITS, Stored, Term, TraceRecord
from ..draws import hashed
from ..flow import Flow, Timed, rounded

Traces = Callable[[int], Timed]
"""Gives something about the trace with that number."""


def kept_bits(trace: Stored) -> int:
    return (len(trace.table) - 1).bit_length() if trace.table else trace.bits


def power_of_two(flow: Flow, trace: Stored, phase: Timed, sign: int) -> Timed:
    """2^f at the trace's point, or 2^-f at its precision, where f is the `phase`."""
    dropped = trace.precision - trace.point if sign > 0 else 0
    name, powers = f"{trace.name}_{'growth' if sign > 0 else 'decay'}", trace.powers(sign)
    top = phase.value[PHASE_BITS - trace.index_bits - trace.between_bits :]
    index, between = Timed(top[trace.between_bits :], phase.at), Timed(top[: trace.between_bits], phase.at)
    slopes = [after - before for before, after in pairwise(powers)]
    slope = flow.lookup(f"{name}_slope", slopes, index)
    rise = flow.product(f"{name}_rise", slope, between, trace.between_bits, len(slope.value))
    return flow.apply(
        name,
        lambda a, b: rounded(a + b, dropped, trace.precision - dropped + 2)[:-1],
        flow.lookup(f"{name}_step", powers[:-1], index),
        rise,
    )


def halvings(trace: Stored, phase: Value) -> Value:
    """From the tick with this phase to the next."""
    return (phase + trace.rate)[PHASE_BITS:]


def spiked(trace: Stored, kept: Value, spike: Value, growth: Value) -> tuple[Value, Value]:
    """What is kept after this tick's `spike`, and whether it saturated."""
    if trace.table or trace.nearest:
        return Mux(spike, len(trace.table) - 1 if trace.table else growth, kept)[: len(kept)], Const(0)
    total = kept + Mux(spike, growth, 0)
    over = total[len(kept) :].any()
    return Mux(over, -1, total)[: len(kept)], over


def aged(trace: Stored, kept: Value, halved: Value, ticking: Value) -> Value:
    """What the next tick finds."""
    return (kept - (ticking & kept.any()) if trace.table else kept >> Mux(ticking, halved, 0))[: len(kept)]


def stored_value(flow: Flow, trace: Stored, kept: Timed) -> Timed:
    return flow.lookup(trace.name, trace.table, kept) if trace.table else kept


def own_factor(flow: Flow, record: TraceRecord, term: Term, stored: Traces, decay: Traces) -> Timed:
    def decayed(value: Timed, number: int, bits: int) -> Timed:
        trace = record.traces[number]
        return value if trace.table else flow.product(f"with_{trace.name}", value, decay(number), trace.precision, bits)

    products = []
    for coefficient, numbers in term.products:
        value = Timed(Const(coefficient))
        for number in numbers:
            trace = record.traces[number]
            bits = min(len(value.value) + trace.bits - trace.point, term.own_bits)
            value = flow.product("product", value, decayed(stored(number), number, trace.bits), trace.point, bits)
        products.append(value)
    own = flow.total("own", products)
    for number in term.partners:
        own = decayed(own, number, term.own_bits)
    return own


def partner_factor(flow: Flow, term: Term, stored: Traces) -> Timed:
    value = stored(term.partners[0]) if term.partners else Timed(Const(1))
    for number, shift in zip(term.partners[1:], term.partner_shifts, strict=True):
        other = stored(number)
        value = flow.product("partner", value, other, shift, len(value.value) + len(other.value) - shift)
    return value


def offset(flow: Flow, record: TraceRecord, seed: Timed) -> Timed:
    """What is added to the terms: half a level, or random numbers made from the sum of the salt and the clock."""
    parts = [Timed(Const(1 << record.guard >> 1))]
    if record.random:
        word = hashed(flow, seed)
        if record.stochastic:
            parts = [Timed(word.value[-record.guard :], word.at)]
    if record.noise:
        centred = flow.apply(
            "bytes", lambda each: sum(each.word_select(n, 8) for n in range(4)) - 510, hashed(flow, word)
        )
        parts.append(
            flow.product("noise", centred, Timed(Const(record.noise)), NOISE_POINT, record.noise.bit_length() + 2)
        )
    return flow.total("offset", parts)


def changed(record: TraceRecord, level: Value, total: Value) -> Value:
    """The level after an update, within its bounds. One that is pruned stays at 0."""
    moved = level + total.shift_right(record.guard) + Const(0, range(-1, 1))
    lowest = moved[-1] | ~level.any() if record.prune else moved[-1]
    return Mux(lowest, 0, Mux(moved[len(level) :].any(), -1, moved))[: len(level)]
