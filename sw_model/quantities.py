"""Users' numbers as exact fractions, and the limits on them."""

import math
from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from itertools import pairwise
from numbers import Integral
from typing import Any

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


def as_seed(value: object) -> int:
    return whole(value, "seed", 0, 2**63)


def switch(value: object, name: str) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {value!r}")
    return value


def curve(points: Any, name: str, read_value: Callable[[Number, str], Fraction]) -> list[tuple[Fraction, Fraction]]:
    """Points of (ms, value) from 0 ms on, in order."""
    given = list(points) if isinstance(points, Iterable) else []
    if len(given) < 2 or not all(hasattr(point, "__len__") and len(point) == 2 for point in given):
        raise InputError(f"{name} needs two or more points, each as [ms, value]")
    table = sorted((non_negative(ms, "a point's time"), read_value(value, "a point's value")) for ms, value in given)
    if table[0][0] != 0 or any(left[0] == right[0] for left, right in pairwise(table)):
        raise InputError(f"{name} must start at 0 ms, and have one point for each time")
    return table


def nearest(value: Fraction) -> int:
    """The nearest integer. Halfway goes up, so that a time goes to the later tick."""
    return math.floor(value + Fraction(1, 2))


def show(value: Fraction | float) -> str:
    """A number as a message or a table gives it."""
    return f"{float(value):.10g}"
