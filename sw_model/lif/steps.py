"""The leaky integrate-and-fire neuron's arithmetic, as scalar steps in 32 bits."""

from typing import Any

from numpy import int32

from ..compiled import shifted, step
from .record import DROPPED_BITS, LIMIT


@step
def decay(value: Any, rate: Any, shift: Any) -> Any:
    """What one tick takes from `value`. It is the same for both signs and at least one level, so 0 is reached."""
    size = int32(abs(value))
    product = int32((int32(size + (1 << DROPPED_BITS >> 1)) >> DROPPED_BITS) * rate)
    lost = min(size, int32(shifted(product, shift) + (rate > 0)))
    return int32(-lost) if value < 0 else lost


@step
def saturate(total: Any) -> tuple[Any, bool]:
    value = max(min(total, int32(LIMIT)), int32(-LIMIT))
    return value, value != total


@step
def synaptic_current(pending: Any, arriving: Any, rate: Any, shift: Any) -> tuple[Any, Any, bool]:
    """`pending` is weight that has yet to reach the membrane. What decays from it flows in, so none is lost.

    Returns what is still pending, the flow, and whether it saturated.
    """
    flow = decay(pending, rate, shift)
    pending, saturated = saturate(int32(pending - flow + arriving))
    return pending, flow, saturated


@step
def membrane(
    v: Any, held: Any, inflow: Any, rate: Any, shift: Any, threshold: Any, reset: Any, hold: Any
) -> tuple[Any, Any, bool, bool]:
    """Leak, add the tick's `inflow`, clamp once, and fire at `>=`. A neuron that is `held` stays at reset.

    Returns v, the ticks that it is still held for, whether it fired, and whether it saturated.
    """
    v, saturated = saturate(int32(v - decay(v, rate, shift) + inflow))
    free = held <= 0
    fired = free & (v >= threshold)
    held = hold if fired else max(int32(held - 1), int32(0))
    return (v if free & ~fired else reset), held, fired, saturated & free
