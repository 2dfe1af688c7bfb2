"""What is done to every trace synapse now and then: consolidation, and spreading along the axon."""

from typing import Any

from numpy import int32, int64, uint32, uint64

from ...sw_model.compiled import routine
from ...sw_model.trace.steps import (
    changed,
    consolidated,
    spread_change,
)
from .machine import ENDLESS, view


@routine
def consolidate(projection: Any, columns: Any) -> int:
    """Step every reference weight, and return how many that is."""
    projection.due += projection.every
    count, rows = columns.synapses if projection.learning else 0, uint64(columns.breadth)
    weights, references = view(projection.weights, count, int32), view(projection.references, count, int32)
    rule, places = view(projection.consolidation, 6, int64), view(columns.places, count, uint32)
    up, top, cubic = projection.reference_shift, (1 << projection.weight_bits) - 1, (rule[0], rule[1], rule[2], rule[3])
    follow, shift = rule[4], rule[5]
    for synapse in range(count):
        place = (
            places[synapse]
            if columns.offsets
            else uint64(synapse) % rows * (uint64(count) // rows) + uint64(synapse) // rows
        )
        references[synapse] = consolidated(
            references[synapse], min(weights[place], top) << up, follow, cubic, shift, top << up
        )
    return count


@routine
def spread_out(projection: Any, rows: Any) -> int:
    """Give each synapse its share of its axon's changes, and return how many that is."""
    projection.spread_due += projection.spread_every
    if not projection.learning:
        return 0
    weights, offsets = view(projection.weights, ENDLESS, int32), view(rows.offsets, ENDLESS, int64)
    roots, unspread = view(projection.roots, projection.axons, int64), view(projection.unspread, ENDLESS, int64)
    top, prune = (1 << projection.weight_bits) - 1, projection.prune != 0
    for row in range(len(roots)):
        change = spread_change(unspread[roots[row]], projection.spread)
        first, last = (
            (offsets[row], offsets[row + 1]) if rows.offsets else (row * rows.breadth, (row + 1) * rows.breadth)
        )
        for place in range(first, last):
            weights[place] = changed(weights[place], change, 0, top, prune)
    for root in roots:
        unspread[root] = 0
    return rows.synapses
