"""The conductance-based neuron's arithmetic, as scalar steps in 32 bits. `record.py` says what the numbers mean."""

from typing import Any

from numpy import int32

from ..compiled import like, shifted, step
from ..lif.record import DROPPED_BITS, LIMIT
from ..lif.steps import lost
from .record import SHARE_BITS


@step
def refilled(conductance: Any, arriving: Any, rate: Any, rounding: Any) -> Any:
    return min(int32(conductance - lost(conductance, rate, rounding) + arriving), int32(LIMIT))


@step
def _top(value: Any, first: Any) -> Any:
    return shifted(int32(value + first), DROPPED_BITS)


@step
def excitation(ampa: Any, nmda: Any, ampa_share: Any, first: Any) -> Any:
    return int32(nmda + shifted(int32(_top(ampa - nmda, first) * ampa_share), SHARE_BITS - DROPPED_BITS))


@step
def membrane(
    v: Any, excitatory: Any, inhibitory: Any, rest: Any, span: Any, rate: Any, shift: Any, rounding: Any
) -> Any:
    """One step of Euler's method. `rounding` is the dither for SHARE_BITS."""
    first, second, _ = rounding
    half = shifted(like(rate, 1 << shift), 1)
    up, down = _top(excitatory, first) * _top(span - v, first), _top(inhibitory, first) * _top(v, first)
    pull = shifted(int32(rest - v + up - down + second), SHARE_BITS)
    moved = shifted(int32(int32(pull * rate) + half), shift)
    return min(max(int32(v + moved), int32(0)), span)
