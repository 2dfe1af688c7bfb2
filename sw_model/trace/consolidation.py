"""From consolidation in physical units to its integers."""

import math
from fractions import Fraction

import numpy as np

from ..errors import InputError
from ..quantities import nearest, show
from .expression import add, multiply
from .record import REFERENCE_BITS, Consolidating
from .rule import TraceRule

LEAST_TICKS = 16
"""Between two steps. The gateware works out the cubic meanwhile."""


def quantise_consolidation(
    rule: TraceRule, tick_ms: Fraction, level: Fraction
) -> tuple[Consolidating | None, list[tuple[str, str, str, str]]]:
    """`level` is the weight in one level of the reference. Also returns rows of asked against achieved."""
    if not (asked := rule.consolidation):
        return None, []
    if not LEAST_TICKS <= (every := nearest(asked.every_ms / tick_ms)) < 2**32:
        raise InputError(f"every_ms is {every:,} ticks, and must be from {LEAST_TICKS} to 2^32")
    if not 2 <= 1 / (share := every * tick_ms / 1000 / asked.tau_s) <= 10**5:
        raise InputError(f"tau_s is {show(1 / share)} times every_ms, and must be from 2 to 100,000 times")

    # x is the reference as a share of its range.
    span = level * 2**REFERENCE_BITS
    distances = ({(): zero - rule.weight_min, ("x",): -span} for zero in (0, asked.well / 2, asked.well))
    drift = add(multiply({(): asked.strength / level}, *distances), {("x",): Fraction(-(2**REFERENCE_BITS))})
    cubic = [share * drift.get(("x",) * power, 0) for power in (3, 2, 1, 0)]
    # The reference goes no further than to where a weight at either bound would hold it.
    pulls = [float(each) / 2**REFERENCE_BITS for each in cubic]
    rests = [
        root.real
        for weight in (0, 1)
        for root in np.roots(np.add(pulls, [0, 0, 0, share * weight]).astype(float))
        if not root.imag
    ]
    reach = np.clip([*rests, float((asked.start - rule.weight_min) / span)], 0, 1)
    shift = min(math.floor(math.log2(2**32 / sum(map(abs, cubic)))), 16)
    if (excess := max(np.abs(np.polyval(np.polyder(pulls), reach)).max(), 2.0**-shift)) > 1:
        raise InputError(f"a step would be too large beside the weight's range; divide every_ms by {math.ceil(excess)}")
    follow = nearest(share * 2 ** (REFERENCE_BITS + shift))
    start = nearest((asked.start - rule.weight_min) / level)
    integers = tuple(nearest(each * 2**shift) for each in cubic)
    achieved_s = every * tick_ms / 1000 * 2 ** (REFERENCE_BITS + shift) / follow
    return Consolidating(every=every, start=start, follow=follow, cubic=integers, shift=shift), [
        ("w_ref tau_s", show(asked.tau_s), f"{float(achieved_s):.7g}", f"{REFERENCE_BITS} bits"),
        ("w_ref every_ms", show(asked.every_ms), show(every * tick_ms), f"{every} ticks"),
    ]
