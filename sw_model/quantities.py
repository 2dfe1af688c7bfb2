"""Users' numbers as exact fractions, and the limits on them."""

import math
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from numbers import Integral

from .errors import InputError

Number = int | float | str | Decimal | Fraction

MAX_TICKS = 2**47
MAX_WINDOW_TICKS = 2**16
MAX_NEURONS = 2**24
MAX_SYNAPSES = 2**31
_MAX_EXPONENT = 30


def exact(value: Number, name: str) -> Fraction:
    """The number as it was written: 0.1 is one tenth, not the float nearest to it."""
    if isinstance(value, Fraction):
        return value
    try:
        decimal = Decimal(str(value))
    except InvalidOperation:
        raise InputError(f"{name} must be a number, not {value!r}") from None
    if not decimal.is_finite():
        raise InputError(f"{name} must be a finite number, not {value}")
    if decimal and abs(decimal.adjusted()) > _MAX_EXPONENT:
        raise InputError(f"{name} = {value} is out of range (1e-{_MAX_EXPONENT} to 1e{_MAX_EXPONENT})")
    return Fraction(decimal) if decimal else Fraction(0)


def positive(value: Number, name: str) -> Fraction:
    number = exact(value, name)
    if number <= 0:
        raise InputError(f"{name} must be greater than 0, not {show(number)}")
    return number


def non_negative(value: Number, name: str) -> Fraction:
    number = exact(value, name)
    if number < 0:
        raise InputError(f"{name} must be 0 or more, not {show(number)}")
    return number


def whole(value: object, name: str, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        shown = repr(value) if isinstance(value, str) else value
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {shown}")
    return int(value)


def nearest(value: Fraction) -> int:
    """The nearest integer. Halfway goes up, so that a time goes to the later tick."""
    return math.floor(value + Fraction(1, 2))


def show(value: Fraction | float) -> str:
    """A number as a message or a table gives it."""
    return f"{float(value):.10g}"
