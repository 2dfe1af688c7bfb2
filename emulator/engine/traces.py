"""Trace synapses: their traces from tick to tick, and what a spike does along its row or column of weights.

The weights are stored by rows. A rule is a table of terms, so a user's own runs as fast as a preset.

A stored weight may be over the top level, and then means the top level. So changes that can only add need no clamp.
"""

from typing import Any

from numpy import int32, int64, uint32

from ...sw_model.compiled import routine, step
from ...sw_model.trace.record import SALT_STEPS
from ...sw_model.trace.steps import bump, changed, half_lives, power_of_two, product, random_offset, transmitted
from .layout import ROWS, SCRATCH_WORDS, TERM, TRACE
from .machine import ENDLESS, at, view


@routine
def decay(projection: Any, now: int) -> None:
    """Bring the traces up to `now`. Mostly that changes only the two scales that all units share."""
    traces, elapsed = view(projection.traces, projection.trace_count, TRACE), now - projection.last
    projection.last = now
    for index in range(len(traces)):
        trace = traces[index]
        stored = view(trace.stored, trace.size, int32)
        if trace.left:
            left, table = view(trace.left, trace.size, int32), view(trace.growths, ENDLESS, int64)
            for unit in range(trace.size):
                left[unit] = max(left[unit] - elapsed, 0)
                stored[unit] = table[uint32(left[unit])]
            continue
        halvings, trace.phase = half_lives(elapsed, trace.phase, trace.rate)
        growth = power_of_two(view(trace.growths, ENDLESS, int64), trace.phase, trace.index_bits, trace.between_bits)
        trace.growth = product(growth, 1, trace.precision - trace.point)
        trace.decay = power_of_two(
            view(trace.decays, ENDLESS, int64), trace.phase, trace.index_bits, trace.between_bits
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
                stored[unit] = view(trace.growths, ENDLESS, int64)[trace.most]
            else:
                stored[unit], saturated = bump(stored[unit], trace.growth, trace.nearest != 0, trace.most)
                projection.saturations += saturated


@step
def transmit_levels(projection: Any, targets: Any, first: int, inputs: Any, base: int, gain: Any, part: int) -> None:
    gain = int64(int32(gain))  # so that the product is of 32-bit numbers
    levels = view(projection.weights + 4 * first, len(targets), int32)
    bits, top = projection.weight_bits, int32((1 << projection.weight_bits) - 1)
    amounts = view(projection.scratch + SCRATCH_WORDS * 8 * projection.stride * part, len(targets), int32)
    for synapse in range(len(targets)):  # on its own, this loop vectorises
        amounts[synapse] = transmitted(int64(min(levels[synapse], top)), base, gain, bits)
    for synapse in range(len(targets)):
        inputs[targets[synapse]] += amounts[synapse]


@step
def _own(term: Any, traces: Any, line: int) -> int:
    """`products` lists, for each, its coefficient, how many traces it has, and those."""
    listed, place, total = view(term.products, ENDLESS, int64), 0, 0
    for _ in range(term.product_count):
        value, count = listed[place], listed[place + 1]
        for factor in range(place + 2, place + 2 + count):
            trace = traces[listed[factor]]
            stored = view(trace.stored, trace.size, int32)[0 if trace.sharers else line]
            value = product(value, product(stored, trace.decay, trace.precision), trace.point)
        total, place = total + value, place + 2 + count
    partners = view(term.partners, term.partner_count, int64)
    for factor in range(len(partners)):
        total = product(total, traces[partners[factor]].decay, traces[partners[factor]].precision)
    return total


@routine
def learn_line(projection: Any, side: Any, along: int, line: int, first: int, partners: Any, part: int) -> None:
    """Terms with no partner are one number, and one plain term is a 32-bit product in the loop that stores the weights.

    That is all that most rules have. Any other terms are added up first, in `totals`.
    """
    length, stride, guard, top = len(partners), projection.stride, projection.guard, (1 << projection.weight_bits) - 1
    traces, terms = view(projection.traces, projection.trace_count, TRACE), view(side.terms, side.term_count, TERM)
    scratch = projection.scratch + SCRATCH_WORDS * 8 * stride * part
    totals, values = view(scratch, length, int64), view(scratch + 8 * stride, length, int64)
    gathered, levels = view(scratch + 16 * stride, length, int32), view(scratch + 20 * stride, length, int32)
    owns = view(scratch + 28 * stride, len(terms), int64)  # of the other terms

    constant, plain_own, plain_shift, stored = 0, 0, 0, view(scratch, ENDLESS, int32)
    summing, plain_most = projection.stochastic != 0 or projection.noise != 0, 0
    only_adds = not summing
    for index in range(len(terms)):
        term, own = terms[index], _own(terms[index], traces, line)
        if not (term.weighted or term.partner_count):
            constant, own = constant + product(own, 1, term.shift), 0
        elif not (term.weighted or plain_own) and term.partner_count == 1 and abs(own) < 1 << 31:
            trace = traces[view(term.partners, 1, int64)[0]]
            stored, plain_most = view(trace.stored, ENDLESS, int32), product(own, trace.most, term.shift)
            only_adds &= own >= 0 and not trace.left
            plain_own, plain_shift, own = own, term.shift, 0
        owns[index] = own
        only_adds &= not own
    constant += 0 if summing else 1 << guard >> 1

    weights = view(projection.weights, ENDLESS, int32)
    places = view(side.places + 4 * first if side.offsets else scratch + 24 * stride, length, uint32)
    if along == ROWS:
        levels = view(projection.weights + 4 * first, length, int32)
        for synapse in range(length):
            gathered[synapse] = stored[partners[synapse]]
    else:  # its weights are scattered, and a loop that only fetches keeps the most cache misses under way
        for synapse in range(0 if side.offsets else length):
            places[synapse] = partners[synapse] * (side.synapses // side.breadth) + line
        if only_adds and constant >= 0 and (constant + plain_most) >> guard < 1 << 30:
            _add(weights, places, stored, partners, constant, plain_own, plain_shift, guard, top)
            return
        for synapse in range(length):
            levels[synapse], gathered[synapse] = weights[places[synapse]], stored[partners[synapse]]

    if summing:
        salt, now = projection.key + line * SALT_STEPS[along], projection.last
        stochastic, noise, other_step = projection.stochastic != 0, projection.noise, SALT_STEPS[1 - along]
        for synapse in range(length):
            totals[synapse] = random_offset(salt + partners[synapse] * other_step, now, along, guard, stochastic, noise)
    for index in range(len(terms)):
        if owns[index]:
            if not summing:
                totals[:], summing = 0, True
            _add_term(terms[index], owns[index], traces, levels, top, partners, totals, values)
    if summing:
        _store(levels, gathered, totals, constant, plain_own, plain_shift, guard, top)
    else:
        _store(levels, gathered, 0, constant, plain_own, plain_shift, guard, top)
    for synapse in range(0 if along == ROWS else length):
        weights[places[synapse]] = levels[synapse]


@step
def _add_term(term: Any, own: int, traces: Any, levels: Any, top: int, partners: Any, totals: Any, values: Any) -> None:
    factors, shifts = view(term.partners, term.partner_count, int64), view(term.partner_shifts, ENDLESS, int64)
    values[:] = 1
    for factor in range(len(factors)):
        stored, dropped = view(traces[factors[factor]].stored, ENDLESS, int32), shifts[factor - 1] if factor else 0
        for synapse in range(len(partners)):
            values[synapse] = product(values[synapse], stored[partners[synapse]], dropped)
    shift, weight_shift = term.shift, term.weight_shift
    if term.weighted:
        for synapse in range(len(partners)):
            totals[synapse] += product(product(own, values[synapse], shift), min(levels[synapse], top), weight_shift)
    else:
        for synapse in range(len(partners)):
            totals[synapse] += product(own, values[synapse], shift)


@step
def _store(levels: Any, gathered: Any, totals: Any, constant: int, own: int, shift: int, guard: int, top: int) -> None:
    for synapse in range(len(levels)):
        total = at(totals, synapse) + constant + product(int64(int32(own)), int64(gathered[synapse]), shift)
        levels[synapse] = changed(min(levels[synapse], top), total, guard, top)


@step
def _add(
    weights: Any, places: Any, stored: Any, partners: Any, constant: int, own: int, shift: int, guard: int, top: int
) -> None:
    """Adding in place, with no clamp, overlaps the arithmetic with the cache misses."""
    for synapse in range(len(places)):
        place = places[synapse]
        level = int32(weights[place] + ((constant + product(own, stored[partners[synapse]], shift)) >> guard))
        weights[place] = level
        if level < 0:  # it passed 2^31
            weights[places[synapse]] = top
