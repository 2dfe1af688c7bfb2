"""The traces of trace synapses, from tick to tick."""

from typing import Any

from numpy import int32, int64, uint32

from ...sw_model.compiled import routine, shifted, step
from ...sw_model.trace.steps import (
    bump,
    half_lives,
    power_of_two,
    product,
)
from .layout import TERM, TRACE
from .machine import ENDLESS, view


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
                stored[unit] = shifted(stored[unit], min(halvings, 31))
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
