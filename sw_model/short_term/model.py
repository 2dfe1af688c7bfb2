"""Short-term plasticity's bit-exact model. `record.py` says what the numbers mean."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..compiled import kernel, step
from ..errors import InputError
from ..trace.steps import half_lives, power_of_two, product
from .record import ShortTermRecord

_USE, _BITS, _INDEX_BITS, _BETWEEN_BITS, _RECOVERY, _FACILITATION, _POWERS = range(7)


def pack(record: ShortTermRecord) -> NDArray[np.int64]:
    """The record as the steps take it."""
    decay = record.recovery
    sizes = record.use, record.bits, decay.index_bits, decay.between_bits
    return np.array([*sizes, decay.rate, record.facilitation.rate, *decay.powers(-1)], np.int64)


@step
def _left(rule: Any, rate: int, ticks: int) -> int:
    halvings, phase = half_lives(ticks, 0, rate)
    return power_of_two(rule[_POWERS:], phase, rule[_INDEX_BITS], rule[_BETWEEN_BITS]) >> halvings if rate else 0


@step
def release(rule: Any, ticks: int, use: int, resources: int) -> tuple[int, int, int]:
    """From u and R at one spike, those at a spike `ticks` later, and its efficacy."""
    bits = rule[_BITS]
    one, spent, facilitated = 1 << bits, _left(rule, rule[_RECOVERY], ticks), _left(rule, rule[_FACILITATION], ticks)
    resources = one - spent + product(resources, product(one - use, spent, bits), bits)
    use = rule[_USE] + product(use, product(one - rule[_USE], facilitated, bits), bits)
    return use, resources, product(use, resources, bits)


@kernel
def _train(rule: Any, intervals: Any, efficacies: Any) -> None:
    use = resources = 0
    for spike in range(len(intervals)):
        use, resources, efficacies[spike] = release(rule, intervals[spike], use, resources)


def efficacies(record: ShortTermRecord, ticks: ArrayLike) -> NDArray[np.int64]:
    """Of one axon's spikes, in levels: 2^bits is 1."""
    times = np.ravel(ticks)
    if len(times) and (times.dtype.kind not in "iu" or (np.diff(times.astype(np.int64)) <= 0).any()):
        raise InputError("ticks must be whole numbers, in rising order")
    intervals = np.diff(times.astype(np.int64), prepend=times[:1].astype(np.int64) - record.horizon)
    _train(pack(record), intervals, levels := np.empty(len(times), np.int64))
    return levels
