"""Trace synapses: their traces from tick to tick, and what a spike does along its row or column of weights.

The weights are stored by rows. A rule is a table of terms, so a user's own runs as fast as a preset.

A stored weight may be over the top level, and then means the top level. So changes that can only add need no clamp.
"""

from typing import Any

from numpy import int32, int64, uint32

from ...sw_model.compiled import routine, step
from ...sw_model.trace.record import SALT_STEPS
from ...sw_model.trace.steps import (
    bump,
    changed,
    consolidated,
    gap,
    half_lives,
    power_of_two,
    product,
    random_offset,
    transmitted,
)
from .layout import ROWS, SCRATCH_WORDS, TERM, TRACE
from .machine import ENDLESS, at, prefetch, view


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
            projection.stale = True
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
            projection.stale = True
    for term in view(projection.all_terms, projection.all_term_count if projection.stale else 0, TERM):
        for unit in range(traces[view(term.partners, 1, int64)[0]].size if term.combined else 0):
            _combine(term, traces, unit)
    projection.stale = False


@step
def _combine(term: Any, traces: Any, unit: Any) -> None:
    factors, shifts, value = (
        view(term.partners, term.partner_count, int64),
        view(term.partner_shifts, ENDLESS, int64),
        1,
    )
    for factor in range(len(factors)):
        value = product(
            value, view(traces[factors[factor]].stored, ENDLESS, int32)[unit], shifts[factor - 1] if factor else 0
        )
    view(term.combined, ENDLESS, int64)[unit] = value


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
    for term in view(projection.all_terms, projection.all_term_count, TERM):
        if term.combined and traces[view(term.partners, 1, int64)[0]].side == along:
            for place in range(len(units)):
                _combine(term, traces, int64(units[place]))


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
    """Terms with no partner are one number, and one plain term and one `pull` on the weight are 32-bit products.

    That is all that most rules have, and goes in the loop that stores the weights. Other terms are added up first.
    """
    length, stride, guard, top = len(partners), projection.stride, projection.guard, (1 << projection.weight_bits) - 1
    traces, terms = view(projection.traces, projection.trace_count, TRACE), view(side.terms, side.term_count, TERM)
    scratch = projection.scratch + SCRATCH_WORDS * 8 * stride * part
    totals, gaps = view(scratch, length, int64), view(scratch + 8 * stride, length, int32)
    gathered, levels = view(scratch + 16 * stride, length, int32), view(scratch + 20 * stride, length, int32)
    owns = view(scratch + 28 * stride, len(terms), int64)  # of the other terms

    constant, plain_own, plain_shift, stored = 0, 0, 0, view(scratch, ENDLESS, int32)
    summing, plain_most = projection.stochastic != 0 or projection.noise != 0, 0
    only_adds, relative, pull, pull_shift, pulls_gap = not summing, False, 0, 0, False
    for index in range(len(terms)):
        term, own = terms[index], _own(terms[index], traces, line)
        relative |= term.relative != 0 and own != 0
        if not (term.weighted or term.partner_count):
            constant, own = constant + product(own, 1, term.shift), 0
        elif not (term.weighted or plain_own) and term.partner_count == 1 and abs(own) < 1 << 31:
            trace = traces[view(term.partners, 1, int64)[0]]
            stored, plain_most = view(trace.stored, ENDLESS, int32), product(own, trace.most, term.shift)
            only_adds &= own >= 0 and not trace.left
            plain_own, plain_shift, own = own, term.shift, 0
        elif not (term.partner_count or pull) and abs(product(own, 1, term.shift)) < 1 << 31:
            pull, pull_shift, pulls_gap, own = product(own, 1, term.shift), term.weight_shift, term.relative != 0, 0
        owns[index] = own
        only_adds &= not (own or pull)
    constant += 0 if summing else 1 << guard >> 1

    weights, references = view(projection.weights, ENDLESS, int32), view(projection.references, ENDLESS, int32)
    places = view(side.places + 4 * first if side.offsets or along == ROWS else scratch + 24 * stride, length, uint32)
    if along == ROWS:
        levels = view(projection.weights + 4 * first, length, int32)
        for synapse in range(length if plain_own else 0):
            gathered[synapse] = stored[partners[synapse]]
        for synapse in range(length if relative else 0):
            gaps[synapse] = references[places[synapse]]
        references = gaps
    else:  # its weights are scattered, and a loop that only fetches keeps the most cache misses under way
        for synapse in range(0 if side.offsets else length):
            places[synapse] = partners[synapse] * (side.synapses // side.breadth) + line
        if only_adds and constant >= 0 and (constant + plain_most) >> guard < 1 << 30:
            _add(weights, places, stored, partners, constant, plain_own, plain_shift, guard, top)
            return
        references = view(projection.references + 4 * first, length, int32)
        prefetch(projection.references + 4 * first, 4 * length * relative)
        for synapse in range(length):
            levels[synapse], gathered[synapse] = weights[places[synapse]], stored[partners[synapse]]
    for synapse in range(length):
        levels[synapse] = min(levels[synapse], int32(top))
    up = projection.reference_shift
    for synapse in range(length if relative else 0):
        gaps[synapse] = gap(levels[synapse], references[synapse], up)

    if summing:
        salt, now = projection.key + line * SALT_STEPS[along], projection.last
        stochastic, noise, other_step = projection.stochastic != 0, projection.noise, SALT_STEPS[1 - along]
        for synapse in range(length):
            totals[synapse] = random_offset(salt + partners[synapse] * other_step, now, along, guard, stochastic, noise)
    for index in range(len(terms)):
        if owns[index]:
            if not summing:
                totals[:], summing = 0, True
            term, weight = terms[index], gaps if terms[index].relative else levels
            if term.combined:
                _add_term(term, owns[index], view(term.combined, ENDLESS, int64), partners, weight, totals)
            elif term.partner_count:
                trace = traces[view(term.partners, 1, int64)[0]]
                _add_term(term, owns[index], view(trace.stored, ENDLESS, int32), partners, weight, totals)
            else:
                _add_term(term, owns[index], 1, partners, weight, totals)
    plain, pulled = (gathered, plain_own, plain_shift), (gaps if pulls_gap else levels, pull, pull_shift)
    if pull and summing:
        _store(levels, totals, constant, plain, pulled, guard, top)
    elif pull:
        _store(levels, 0, constant, plain, pulled, guard, top)
    elif summing:
        _store(levels, totals, constant, plain, (0, 0, 0), guard, top)
    else:
        _store(levels, 0, constant, plain, (0, 0, 0), guard, top)
    for synapse in range(0 if along == ROWS else length):
        weights[places[synapse]] = levels[synapse]


@step
def _add_term(term: Any, own: int, values: Any, partners: Any, weight: Any, totals: Any) -> None:
    shift, weight_shift = term.shift, term.weight_shift
    if term.weighted:
        for synapse in range(len(partners)):
            totals[synapse] += product(
                product(own, at(values, partners[synapse]), shift), weight[synapse], weight_shift
            )
    else:
        for synapse in range(len(partners)):
            totals[synapse] += product(own, at(values, partners[synapse]), shift)


@step
def _store(levels: Any, totals: Any, constant: int, plain: Any, pulled: Any, guard: int, top: int) -> None:
    for synapse in range(len(levels)):
        total = at(totals, synapse) + constant + _narrow_product(plain, synapse) + _narrow_product(pulled, synapse)
        levels[synapse] = changed(levels[synapse], total, guard, top)


@step
def _narrow_product(term: Any, synapse: int) -> Any:
    values, own, shift = term
    return product(int64(int32(own)), int64(at(values, synapse)), shift)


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


@routine
def consolidate(projection: Any, columns: Any) -> int:
    """Step every reference weight, and return how many that is."""
    projection.due += projection.every
    count, rows = columns.synapses if projection.learning else 0, columns.breadth
    weights, references = view(projection.weights, count, int32), view(projection.references, count, int32)
    rule, places = view(projection.consolidation, 6, int64), view(columns.places, count, uint32)
    up, top, cubic = projection.reference_shift, (1 << projection.weight_bits) - 1, (rule[0], rule[1], rule[2], rule[3])
    follow, shift = rule[4], rule[5]
    for synapse in range(count):
        place = places[synapse] if columns.offsets else synapse % rows * (count // rows) + synapse // rows
        references[synapse] = consolidated(
            references[synapse], min(weights[place], top) << up, follow, cubic, shift, top << up
        )
    return count
