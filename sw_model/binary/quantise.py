"""From the rule in physical units to its integer record. Every rounding is made here, once."""

import math
from dataclasses import replace
from fractions import Fraction

from ..errors import InputError, located
from ..quantities import MAX_WINDOW_TICKS, Number, nearest, positive, show
from .record import BinaryRecord, HalfRecord
from .rule import MAX_BITS, BinaryRule, Half

_MAX_EXACT_GAIN = 10**10  # a larger one means that the decimals were not short
_MAX_EXACT_BASE = 10**6
_LEAST_LEVELS = 1000  # rounding to one part in this many keeps threshold and leak within 0.05%
_GAIN_BITS = 4  # significant bits: enough to use 8/9 of a narrow integrator, with a small delay element
_LEAK_BITS = 12  # significant bits of a narrow integrator's leak


def quantise(rule: BinaryRule | None = None, *, tick_ms: Number = 0.1) -> BinaryRecord:
    """The integer form of `rule` (by default, of the default rule)."""
    rule = rule or BinaryRule()
    tick_ms = positive(tick_ms, "tick_ms")
    halves = {}
    for direction, half in rule.halves.items():
        with located(direction):
            halves[direction] = _quantise_half(half, tick_ms, rule.integrator_bits)
    return BinaryRecord(**halves, tick_ms=tick_ms, asked=rule)


def _quantise_half(half: Half, tick_ms: Fraction, bits: int | None) -> HalfRecord:
    window = _window_ticks(half, tick_ms)
    # In units of 1/base the delay element is a whole number, such as (window - age)^2, or close to one.
    decays = [half.decay(age * tick_ms) for age in range(window)] if half.shape else []
    base = _table_base(decays) if decays else window**2
    threshold, leak = half.threshold * base, half.leak_per_s * tick_ms / 1000 * base

    record = _wide(window, threshold, leak, peak=max(decays, default=1) * base)
    if bits is not None:
        record = replace(record, bits=bits) if record.bits <= bits else _narrow(window, threshold, leak, bits)
    if decays:
        unit = Fraction(record.gain * base, 2**record.shift)
        record = replace(record, gain=1, shift=0, table=tuple(nearest(each * unit) for each in decays), table_unit=unit)
    if not record.peak:
        enough = math.ceil(half.threshold / max(decays, default=1)).bit_length()
        raise InputError(
            f"with integrator_bits = {bits} every sample rounds to 0, so nothing is learned; use at least {enough} bits"
        )
    if (needed := _widest(record, record.peak << record.shift)) > MAX_BITS:
        raise InputError(
            f"threshold = {show(half.threshold)} with leak_per_s = {show(half.leak_per_s)} and tick_ms = "
            f"{show(tick_ms)} needs {needed}-bit arithmetic, and the limit is {MAX_BITS} bits; bring the "
            "threshold closer to 1 and to the leak in one tick, or set the leak to 0"
        )
    return record


def _window_ticks(half: Half, tick_ms: Fraction) -> int:
    window = nearest(half.window_ms / tick_ms)
    asked = f"window_ms = {show(half.window_ms)} with tick_ms = {show(tick_ms)}"
    if window < 1:
        raise InputError(f"{asked} rounds to 0 ticks; use a longer window or a shorter tick")
    if window > MAX_WINDOW_TICKS:
        raise InputError(
            f"{asked} is {show(window)} ticks, and the limit is {MAX_WINDOW_TICKS:,}; "
            "use a shorter window or a longer tick"
        )
    return window


def _table_base(decays: list[Fraction]) -> int:
    """A denominator that makes every decay whole, or else one that gives the largest five digits or more."""
    if not any(decays):
        raise InputError("the decay is 0 at every tick of the window, so nothing is learned")
    base = 1
    for decay in decays:
        if (base := math.lcm(base, decay.denominator)) > _MAX_EXACT_BASE:
            return 10 ** max(4 - math.floor(math.log10(max(decays))), 0)
    return base


def _wide(window: int, threshold: Fraction, leak: Fraction, peak: Fraction | int) -> HalfRecord:
    """Scale the levels until threshold and leak are whole numbers, or failing that, close to them."""

    def scaled(gain: int) -> HalfRecord:
        levels = nearest(threshold * gain)
        return HalfRecord(
            bits=levels.bit_length(), window=window, gain=gain, threshold=levels, leak=nearest(leak * gain)
        )

    record = scaled(math.lcm(threshold.denominator, leak.denominator))
    if record.gain <= _MAX_EXACT_GAIN and _widest(record, math.ceil(peak * record.gain)) <= MAX_BITS:
        return record
    return scaled(math.ceil(_LEAST_LEVELS / min(threshold, leak or threshold)))


def _narrow(window: int, threshold: Fraction, leak: Fraction, bits: int) -> HalfRecord:
    """Put the threshold near the top of `bits`. Samples are rounded, and the leak is a fraction of a level."""
    gain, shift = _binary_fraction((2**bits - 1) / threshold, _GAIN_BITS)
    scale = Fraction(gain, 2**shift)
    rate, leak_shift = _binary_fraction(leak * scale, _LEAK_BITS)
    return HalfRecord(
        bits=bits,
        shift=shift,
        leak_shift=leak_shift,
        window=window,
        gain=gain,
        threshold=nearest(threshold * scale),
        leak=rate,
    )


def _binary_fraction(value: Fraction, significant_bits: int) -> tuple[int, int]:
    """`value`, rounded down, as numerator / 2^shift with the smallest shift that keeps those bits."""
    shift = 0
    while 0 < value * 2**shift < 2 ** (significant_bits - 1):
        shift += 1
    rounded = Fraction(math.floor(value * 2**shift), 2**shift)
    return rounded.numerator, rounded.denominator.bit_length() - 1


def _widest(half: HalfRecord, peak: int) -> int:
    return max(half.bits + half.leak_shift, peak.bit_length(), half.leak.bit_length())
