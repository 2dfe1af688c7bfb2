"""Windows other than the quadratic. A shape is any function from |tdiff| in ms to the delay element's output."""

import bisect
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ..quantities import Number, curve, non_negative, positive

Shape = Callable[[Fraction], Number]


@dataclass(frozen=True, init=False)
class Exponential:
    """exp(-tdiff / tau). Unless a window is given, it ends after 7 tau, where it is under 0.1%."""

    tau_ms: Fraction

    def __init__(self, tau_ms: Number) -> None:
        object.__setattr__(self, "tau_ms", positive(tau_ms, "tau_ms"))

    @property
    def window_ms(self) -> Fraction:
        return 7 * self.tau_ms

    def __call__(self, tdiff_ms: Fraction) -> float:
        return round(math.exp(-tdiff_ms / self.tau_ms), 15)


@dataclass(frozen=True, init=False)
class Tabulated:
    """Straight lines between `points` of (tdiff_ms, decay), from tdiff 0.

    If the last point is not 0, the line falls to 0 one step further on. Unless a window is given, it ends there.
    """

    points: tuple[tuple[Fraction, Fraction], ...]

    def __init__(self, points: Iterable[Sequence[Number]]) -> None:
        table = curve(points, "a tabulated decay", non_negative)
        if table[-1][1]:
            table.append((2 * table[-1][0] - table[-2][0], Fraction(0)))
        object.__setattr__(self, "points", tuple(table))

    @property
    def window_ms(self) -> Fraction:
        return self.points[-1][0]

    def __call__(self, tdiff_ms: Fraction) -> Fraction:
        if tdiff_ms >= self.window_ms:
            return Fraction(0)
        after = bisect.bisect_right(self.points, tdiff_ms, key=lambda point: point[0])
        (start, low), (end, high) = self.points[after - 1 : after + 1]
        return low + (high - low) * (tdiff_ms - start) / (end - start)
