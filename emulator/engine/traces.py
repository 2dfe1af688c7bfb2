"""Trace synapses: their traces from tick to tick, and what a spike does along its row or column of weights.

The weights are stored by rows. A rule is a table of terms, so a user's own runs as fast as a preset.
"""

from typing import Any

from numpy import int32, int64, uint32

from ...sw_model.compiled import routine, step
from ...sw_model.trace.record import SALT_STEPS
from ...sw_model.trace.steps import bump, changed, half_lives, power_of_two, product, random_offset, transmitted
from .layout import ROWS, TERM, TRACE
from .machine import at, view

_ENDLESS = 1 << 40


@routine
def decay(projection: Any, now: int) -> None:
    """Bring the traces up to `now`. Mostly that changes only the two scales that all units share."""
    traces, elapsed = view(projection.traces, projection.trace_count, TRACE), now - projection.last
    projection.last = now
    for index in range(len(traces)):
        trace = traces[index]
        stored = view(trace.stored, trace.size, int32)
        if trace.left:
            left, table = view(trace.left, trace.size, int32), view(trace.growths, _ENDLESS, int64)
            for unit in range(trace.size):
                left[unit] = max(left[unit] - elapsed, 0)
                stored[unit] = table[uint32(left[unit])]
            continue
        halvings, trace.phase = half_lives(elapsed, trace.phase, trace.rate)
        trace.growth = power_of_two(
            view(trace.growths, _ENDLESS, int64), trace.phase, trace.index_bits, trace.between_bits
        )
        trace.decay = power_of_two(
            view(trace.decays, _ENDLESS, int64), trace.phase, trace.index_bits, trace.between_bits
        )
        if trace.sharers:
            trace.total >>= halvings
            stored[0] = trace.total // trace.sharers
        elif halvings:
            for unit in range(trace.size):
                stored[unit] >>= min(halvings, 31)


@routine
def add_spikes(projection: Any, side: Any, along: int) -> None:
    traces, units = view(projection.traces, projection.trace_count, TRACE), view(side.arrived, side.count, uint32)
    for index in range(len(traces)):
        trace = traces[index]
        stored = view(trace.stored, trace.size, int32)
        if trace.side != along:
            continue
        if trace.sharers:
            trace.total, saturated = bump(trace.total, trace.growth * len(units), False, trace.most * trace.sharers)
            stored[0] = trace.total // trace.sharers
            projection.saturations += saturated
            continue
        for place in range(len(units)):
            unit = units[place]
            if trace.left:
                view(trace.left, trace.size, int32)[unit] = trace.most
                stored[unit] = view(trace.growths, _ENDLESS, int64)[trace.most]
            else:
                stored[unit], saturated = bump(stored[unit], trace.growth, trace.nearest != 0, trace.most)
                projection.saturations += saturated


@step
def transmit_levels(projection: Any, targets: Any, first: int, inputs: Any) -> None:
    levels, base, gain = view(projection.weights + 4 * first, len(targets), int32), projection.base, projection.gain
    bits = projection.weight_bits
    for synapse in range(len(targets)):
        inputs[targets[synapse]] += transmitted(levels[synapse], base, gain, bits)


@step
def _own(term: Any, traces: Any, line: int) -> int:
    """`products` lists, for each, its coefficient, how many traces it has, and those."""
    listed, place, total = view(term.products, _ENDLESS, int64), 0, 0
    for _ in range(term.product_count):
        value, count = listed[place], listed[place + 1]
        for factor in range(place + 2, place + 2 + count):
            trace = traces[listed[factor]]
            stored = view(trace.stored, trace.size, int32)[0 if trace.sharers else line]
            value = product(value, product(stored, trace.decay, trace.point), trace.point)
        total, place = total + value, place + 2 + count
    partners = view(term.partners, term.partner_count, int64)
    for factor in range(len(partners)):
        total = product(total, traces[partners[factor]].decay, traces[partners[factor]].point)
    return total


@routine
def learn_line(projection: Any, side: Any, along: int, line: int, first: int, partners: Any, part: int) -> None:
    length, scratch = len(partners), projection.scratch + 24 * projection.stride * part
    if along == ROWS:
        _update(projection, side, line, view(projection.weights + 4 * first, length, int32), None, partners, scratch)
        return
    places = view(side.places + 4 * first if side.offsets else scratch + 16 * projection.stride, length, uint32)
    if not side.offsets:
        columns = side.synapses // side.breadth
        for synapse in range(length):
            places[synapse] = partners[synapse] * columns + line
    _update(projection, side, line, view(projection.weights, _ENDLESS, int32), places, partners, scratch)


@routine
def _update(projection: Any, side: Any, line: int, levels: Any, places: Any, partners: Any, scratch: int) -> None:
    """A row has no `places`, since its weights lie together.

    Terms with no partner are one number, and one plain term is done in the loop that stores the weights. That is all
    that most rules have. Any others are added up first, in `totals`.
    """
    length, guard, top = len(partners), projection.guard, (1 << projection.weight_bits) - 1
    traces, terms = view(projection.traces, projection.trace_count, TRACE), view(side.terms, side.term_count, TERM)
    totals, values = view(scratch, length, int64), view(scratch + 8 * projection.stride, length, int64)
    constant, summing = 1 << guard >> 1, projection.stochastic != 0 or projection.noise != 0
    if summing:
        along = 0 if places is None else 1
        salt, now, constant = projection.key + line * SALT_STEPS[along], projection.last, 0
        stochastic, noise, other_step = projection.stochastic != 0, projection.noise, SALT_STEPS[1 - along]
        for synapse in range(length):
            totals[synapse] = random_offset(salt + partners[synapse] * other_step, now, along, guard, stochastic, noise)

    plain_own, plain_shift, plain_stored = 0, 0, scratch
    for index in range(len(terms)):
        term = terms[index]
        own, factors = _own(term, traces, line), view(term.partners, term.partner_count, int64)
        if not own or not (term.weighted or len(factors)):
            constant += product(own, 1, term.shift)
        elif not (term.weighted or plain_own) and len(factors) == 1:
            plain_own, plain_shift, plain_stored = own, term.shift, traces[factors[0]].stored
        else:
            if not summing:
                totals[:], summing = 0, True
            _add_term(term, own, traces, levels, places, partners, totals, values)

    plain = plain_own, view(plain_stored, _ENDLESS, int32), plain_shift
    if summing:
        _store(levels, places, partners, totals, constant, plain, guard, top)
    else:
        _store(levels, places, partners, 0, constant, plain, guard, top)


@step
def _add_term(
    term: Any, own: int, traces: Any, levels: Any, places: Any, partners: Any, totals: Any, values: Any
) -> None:
    factors, shifts = view(term.partners, term.partner_count, int64), view(term.partner_shifts, _ENDLESS, int64)
    values[:] = 1
    for factor in range(len(factors)):
        stored, dropped = view(traces[factors[factor]].stored, _ENDLESS, int32), shifts[factor - 1] if factor else 0
        for synapse in range(len(partners)):
            values[synapse] = product(values[synapse], stored[partners[synapse]], dropped)
    shift, weight_shift = term.shift, term.weight_shift
    if term.weighted:
        for synapse in range(len(partners)):
            level = levels[synapse] if places is None else levels[places[synapse]]
            totals[synapse] += product(product(own, values[synapse], shift), level, weight_shift)
    else:
        for synapse in range(len(partners)):
            totals[synapse] += product(own, values[synapse], shift)


@step
def _store(
    levels: Any, places: Any, partners: Any, totals: Any, constant: int, plain: Any, guard: int, top: int
) -> None:
    own, stored, shift = plain
    for synapse in range(len(partners)):
        total = at(totals, synapse) + constant + product(own, stored[partners[synapse]], shift)
        if places is None:
            levels[synapse] = changed(levels[synapse], total, guard, top)
        else:
            levels[places[synapse]] = changed(levels[places[synapse]], total, guard, top)
