"""The binary rule as a user states it, in physical units."""

import math
from dataclasses import dataclass
from fractions import Fraction

from ..errors import InputError
from ..quantities import Number, exact, non_negative, positive, show, whole
from .formula import Formula
from .shapes import Shape

DIRECTIONS = ("ltp", "ltd")
MAX_BITS = 60  # so that a level, a sample and a leak add up inside 64 bits
_SEARCH_STEPS = 1000


@dataclass(frozen=True, init=False)
class Half:
    """One direction of the rule: a delay element, and the leaky integrator that samples it.

    `window_ms` is t_e: 20 by default. `threshold` and `leak_per_s` are in units of Decay[0] = 1. A `shape` takes
    the quadratic's place inside the window, and becomes a table in hardware.
    """

    window_ms: Fraction
    threshold: Fraction
    leak_per_s: Fraction
    shape: Shape | None

    def __init__(
        self,
        *,
        window_ms: Number | None = None,
        threshold: Number = 4,
        leak_per_s: Number = 0.5,
        shape: Shape | None = None,
    ) -> None:
        if shape is not None and not callable(shape):
            raise InputError(f"shape must be a function of tdiff in ms, not {shape!r}")
        window = getattr(shape, "window_ms", 20) if window_ms is None else window_ms
        object.__setattr__(self, "window_ms", positive(window, "window_ms"))
        object.__setattr__(self, "threshold", positive(threshold, "threshold"))
        object.__setattr__(self, "leak_per_s", non_negative(leak_per_s, "leak_per_s"))
        object.__setattr__(self, "shape", shape)

    def decay(self, tdiff_ms: Number) -> Fraction:
        """The delay element's output: (1 - |tdiff|/t_e)^2, or the shape, inside the window; and 0 outside."""
        gap = abs(exact(tdiff_ms, "tdiff_ms"))
        if gap >= self.window_ms:
            return Fraction(0)
        if self.shape is None:
            return (1 - gap / self.window_ms) ** 2
        value = self.shape(gap)
        # A bell's far tail is as good as 0, and `exact` would find it out of range.
        return non_negative(round(value, 15) if isinstance(value, float) else value, f"the decay at {show(gap)} ms")

    def formula(self, rate_hz: Number) -> Formula:
        leak_per_pairing = self.leak_per_s / positive(rate_hz, "rate_hz")
        return Formula(threshold=self.threshold, leak_per_pairing=leak_per_pairing)

    def usable_window_ms(self, rate_hz: Number) -> float:
        """How far apart the spikes of a pairing can be and still flip the bit: t_e (1 - sqrt(L_int)) if quadratic."""
        formula = self.formula(rate_hz)
        if self.shape is None:
            return float(self.window_ms) * max(1 - math.sqrt(formula.least_decay), 0)
        step = self.window_ms / _SEARCH_STEPS
        edge = next((n * step for n in reversed(range(_SEARCH_STEPS)) if formula.n(self.decay(n * step))), None)
        if edge is None:
            return 0
        for _ in range(30):
            step /= 2
            edge += step if formula.n(self.decay(edge + step)) else 0
        return float(edge)


@dataclass(frozen=True, init=False)
class BinaryRule:
    """Two halves and a state bit, which starts at `weight`.

    `ltd` is the same as `ltp` unless it is given. Without `integrator_bits`, each integrator is as wide as it
    takes to be exact.
    """

    ltp: Half
    ltd: Half
    weight: int
    integrator_bits: int | None

    def __init__(
        self,
        ltp: Half | None = None,
        ltd: Half | None = None,
        *,
        weight: int = 0,
        integrator_bits: int | None = None,
    ) -> None:
        if integrator_bits is not None:
            integrator_bits = whole(integrator_bits, "integrator_bits", 1, MAX_BITS)
        object.__setattr__(self, "ltp", ltp or Half())
        object.__setattr__(self, "ltd", ltd or self.ltp)
        object.__setattr__(self, "weight", whole(weight, "weight", 0, 1))
        object.__setattr__(self, "integrator_bits", integrator_bits)

    @property
    def halves(self) -> dict[str, Half]:
        return {"ltp": self.ltp, "ltd": self.ltd}
