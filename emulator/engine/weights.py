"""What a spike does along its row or column of trace synapses.

The weights are stored by rows. A rule is a table of terms, so a user's own runs as fast as a preset.

A stored weight may be over the top level, and then means the top level. So changes that can only add need no clamp.
"""

from typing import Any

from numpy import int32, int64, uint32, uint64

from ...sw_model.compiled import routine, step
from ...sw_model.trace.record import SALT_STEPS
from ...sw_model.trace.steps import (
    changed,
    gap,
    local_change,
    product,
    random_offset,
    transmitted,
)
from .layout import ROWS, SCRATCH_WORDS, TERM, TRACE
from .machine import ENDLESS, at, prefetch, view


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


@step
def short_rows(projection: Any, side: Any, post: Any) -> int:
    """Rows of a synapse or two, under a rule whose pre terms have only a post trace each, or none.

    Setting up `learn_line`'s loops would cost far more than they do. Here the terms are worked out once for all rows.
    """
    lines, offsets = view(side.arrived, side.count, uint32), view(side.offsets, ENDLESS, int64)
    weights, partners = view(projection.weights, ENDLESS, int32), view(side.partners, ENDLESS, uint32)
    bits, guard, prune, breadth = projection.weight_bits, projection.guard, projection.prune != 0, side.breadth
    top, constant, count, touched = (1 << bits) - 1, 1 << guard >> 1, 0, 0
    traces, listed = view(projection.traces, ENDLESS, TRACE), view(projection.scratch, ENDLESS, int64)
    for term in view(side.terms, side.term_count if side.learning else 0, TERM):
        own = _own(term, traces, 0)
        if term.partner_count:
            listed[count], listed[count + 1] = own, term.shift
            listed[count + 2], count = traces[view(term.partners, 1, int64)[0]].stored, count + 3
        else:
            constant += product(own, 1, term.shift)

    inputs, transmitting = view(post.input + 4 * projection.receptor, ENDLESS, int32), side.transmitting and post.input
    roots, unspread = view(projection.roots, ENDLESS, int64), view(projection.unspread, ENDLESS, int64)
    for index in range(len(lines) if side.learning or side.transmitting else 0):
        line = lines[index]
        first, last = (
            (offsets[line], offsets[line + uint32(1)]) if side.offsets else (line * breadth, (line + 1) * breadth)
        )
        place, touched = first, touched + last - first
        while place < last:
            partner, level = (
                partners[uint64(place if side.offsets else place - first)],
                min(weights[uint64(place)], top),
            )
            if transmitting:
                inputs[partner] += transmitted(level, projection.base, projection.gain, bits)
            if side.learning:
                total, number = constant, uint64(0)
                while number < count:
                    own, shift, stored = listed[number], listed[number + uint64(1)], listed[number + uint64(2)]
                    total, number = (
                        total + product(own, view(stored, ENDLESS, int32)[partner], shift),
                        number + uint64(3),
                    )
                if projection.spread:
                    unspread[uint64(roots[line])] += local_change(level, total, guard, top, prune)
                weights[uint64(place)] = changed(level, total, guard, top, prune)
            place += 1
    projection.events += touched
    return touched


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
    summing, plain_most, prune = projection.stochastic != 0 or projection.noise != 0, 0, projection.prune != 0
    only_adds, relative, pull, pull_shift, pulls_gap = not (summing or prune or projection.spread), False, 0, 0, False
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
    if projection.spread:
        roots, unspread = view(projection.roots, ENDLESS, int64), view(projection.unspread, ENDLESS, int64)
        for synapse in range(length):
            total = _total(totals[synapse] if summing else 0, constant, plain, pulled, synapse)
            unspread[roots[partners[synapse] if along else line]] += local_change(
                levels[synapse], total, guard, top, prune
            )
    if pull and summing:
        _store(levels, totals, constant, plain, pulled, guard, top, prune)
    elif pull:
        _store(levels, 0, constant, plain, pulled, guard, top, prune)
    elif summing:
        _store(levels, totals, constant, plain, (0, 0, 0), guard, top, prune)
    else:
        _store(levels, 0, constant, plain, (0, 0, 0), guard, top, prune)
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
def _store(levels: Any, totals: Any, constant: int, plain: Any, pulled: Any, guard: int, top: int, prune: bool) -> None:
    for synapse in range(len(levels)):
        levels[synapse] = changed(levels[synapse], _total(totals, constant, plain, pulled, synapse), guard, top, prune)


@step
def _total(totals: Any, constant: int, plain: Any, pulled: Any, synapse: int) -> Any:
    return at(totals, synapse) + constant + _narrow_product(plain, synapse) + _narrow_product(pulled, synapse)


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
