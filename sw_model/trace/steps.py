"""The trace rule's arithmetic, as scalar steps that know no memory layout. `record.py` says what the numbers mean.

`hebbit.hdl.trace` states the same rule a second time.
"""

from typing import Any

from ..binary.steps import leak_over
from ..compiled import like, shifted, step
from ..draws import hashed
from .record import MOST_UNSPREAD, NOISE_POINT, PHASE_BITS, REFERENCE_BITS, SPREAD_POINT, TICK_STEP

_WORD = 0xFFFFFFFF


@step
def product(a: Any, b: Any, shift: int) -> Any:
    return (a * b + (1 << shift >> 1)) >> shift


@step
def half_lives(ticks: int, phase: int, rate: int) -> tuple[int, int]:
    """How often a trace is halved in `ticks`, up to a count that leaves nothing; and the phase after them."""
    count, phase = leak_over(ticks, phase, rate, PHASE_BITS, 6)
    return min(count, 63), phase


@step
def power_of_two(powers: Any, phase: int, index_bits: int, between_bits: int) -> int:
    """On the line between two entries of `Stored.powers`."""
    index = phase >> PHASE_BITS - index_bits
    between = phase >> PHASE_BITS - index_bits - between_bits & (1 << between_bits) - 1
    return powers[index] + product(powers[index + 1] - powers[index], between, between_bits)


@step
def bump(stored: int, growth: int, nearest: bool, most: int) -> tuple[int, bool]:
    """A trace after a spike, and whether it saturated."""
    total = growth if nearest else stored + growth
    return min(total, most), total > most


@step
def random_offset(salt: int, tick: int, side: int, guard: int, stochastic: bool, noise: int) -> int:
    """What a random rule adds to a sum of terms. Any other adds half a level."""
    word = hashed(salt + (2 * tick + side & _WORD) * TICK_STEP)
    offset = word >> 32 - guard if stochastic else 1 << guard >> 1
    if noise:
        word = hashed(word)
        offset += product(
            (word & 255) + (word >> 8 & 255) + (word >> 16 & 255) + (word >> 24) - 510, noise, NOISE_POINT
        )
    return offset


@step
def changed(level: Any, total: Any, guard: int, top: int, prune: bool) -> Any:
    """The level after a spike whose terms and offset add up to `total`. A synapse that is pruned stays at 0."""
    return min(max(level + (total >> guard), 0), 0 if prune and not level else top)


@step
def local_change(level: Any, total: Any, guard: int, top: int, prune: bool) -> Any:
    """What that spike adds to its axon's changes. The weight's bounds do not cut it."""
    return 0 if prune and not level else min(max(total >> guard, -top), top)


@step
def spread_change(changes: int, spread: int) -> int:
    return product(min(max(changes, -MOST_UNSPREAD), MOST_UNSPREAD), spread, SPREAD_POINT)


@step
def gap(level: Any, reference: Any, shift: int) -> Any:
    """A level less the reference weight's nearest, in their own type."""
    return level - shifted(like(level, reference + like(level, 1 << shift >> 1)), shift)


@step
def consolidated(reference: int, weight: int, follow: int, cubic: Any, shift: int, top: int) -> int:
    """The reference weight after a step. It, the `weight` and their `top` all have REFERENCE_BITS."""
    drift = cubic[0]
    for power in range(1, 4):
        drift = product(drift, reference, REFERENCE_BITS) + cubic[power]
    return min(max(reference + product(drift + product(follow, weight, REFERENCE_BITS), 1, shift), 0), top)


@step
def transmitted(level: Any, base: int, gain: int, weight_bits: int) -> Any:
    """The levels of the membrane that a spike adds."""
    return base + product(level, gain, weight_bits)
