"""Short-term plasticity on a projection's axons."""

from typing import Any

from numpy import int32, int64, uint32

from ...sw_model.compiled import routine
from ...sw_model.short_term.model import release
from .machine import ENDLESS, view


@routine
def release_all(projection: Any, now: int) -> None:
    """Work out the efficacy of each spike that has arrived."""
    rule, arrived = view(projection.short_term, ENDLESS, int64), view(projection.arrived, projection.count, uint32)
    efficacies = view(projection.efficacies, projection.count, int32)
    for place in range(len(arrived)):
        axon = view(projection.released + 24 * arrived[place], 3, int64)
        axon[1], axon[2], efficacies[place] = release(rule, now - axon[0], axon[1], axon[2])
        axon[0] = now
