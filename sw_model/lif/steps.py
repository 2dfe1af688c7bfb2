"""The leaky integrate-and-fire neuron's arithmetic, as scalar steps in 32 bits."""

from typing import Any

from numpy import int32

from ..compiled import shifted, step
from .record import DITHER_STEPS, DROPPED_BITS, LIMIT

_FIRST_STEP, _SECOND_STEP = DITHER_STEPS.values()


@step
def dither(tick: int, shift: int) -> tuple[Any, Any, Any]:
    """What is added in this tick before the dropped bits, and before `shift` more, are cut off; and `shift`.

    Any fixed rounding would bias a slow decay, which takes less than a level a tick. These two sequences (Roberts's
    R2) cover their ranges evenly, so the decay is right on average at every size, and reaches 0.
    """
    first, second = tick * _FIRST_STEP & 0xFFFFFFFF, tick * _SECOND_STEP & 0xFFFFFFFF
    return int32(first >> 32 - DROPPED_BITS), int32(second >> 32 - shift), int32(shift)


@step
def lost(size: Any, rate: Any, rounding: Any) -> Any:
    """What one tick takes from a value that is not negative."""
    first, second, shift = rounding
    return min(size, shifted(int32((int32(size + first) >> DROPPED_BITS) * rate + second), shift))


@step
def decay(value: Any, rate: Any, rounding: Any) -> Any:
    """The same, for either sign."""
    taken = lost(int32(abs(value)), rate, rounding)
    return int32(-taken) if value < 0 else taken


@step
def driven(drive: Any, rounding: Any) -> Any:
    """The levels that the bias adds in this tick. `drive` has the dropped bits below its point."""
    return int32(int32(drive + rounding[0]) >> DROPPED_BITS)


@step
def saturate(total: Any) -> tuple[Any, bool]:
    value = max(min(total, int32(LIMIT)), int32(-LIMIT))
    return value, value != total


@step
def synaptic_current(pending: Any, arriving: Any, rate: Any, rounding: Any) -> tuple[Any, Any, bool]:
    """`pending` is weight that has yet to reach the membrane. What decays from it flows in, so none is lost.

    Returns what is still pending, the flow, and whether it saturated.
    """
    flow = decay(pending, rate, rounding)
    pending, saturated = saturate(int32(pending - flow + arriving))
    return pending, flow, saturated


@step
def membrane(
    v: Any, held: Any, inflow: Any, rate: Any, rounding: Any, threshold: Any, reset: Any, hold: Any
) -> tuple[Any, Any, bool, bool]:
    """Leak, add the tick's `inflow`, clamp once, and fire at `>=`. A neuron that is `held` stays at reset.

    Returns v, the ticks that it is still held for, whether it fired, and whether it saturated.
    """
    v, saturated = saturate(int32(v - decay(v, rate, rounding) + inflow))
    free = held <= 0
    fired = free & (v >= threshold)
    held = hold if fired else max(int32(held - 1), int32(0))
    return (v if free & ~fired else reset), held, fired, saturated & free
