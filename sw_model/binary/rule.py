"""The binary rule as a user states it, in physical units."""

import math
from dataclasses import dataclass
from fractions import Fraction

from ..quantities import Number, exact, non_negative, positive, whole
from .formula import Formula

DIRECTIONS = ("ltp", "ltd")
MAX_BITS = 60  # so that a level, a sample and a leak add up inside 64 bits


@dataclass(frozen=True, init=False)
class Half:
    """One direction of the rule: a delay element, and the leaky integrator that samples it.

    `window_ms` is t_e. `threshold` and `leak_per_s` are in units of Decay[0] = 1.
    """

    window_ms: Fraction
    threshold: Fraction
    leak_per_s: Fraction

    def __init__(self, *, window_ms: Number = 20, threshold: Number = 4, leak_per_s: Number = 0.5) -> None:
        object.__setattr__(self, "window_ms", positive(window_ms, "window_ms"))
        object.__setattr__(self, "threshold", positive(threshold, "threshold"))
        object.__setattr__(self, "leak_per_s", non_negative(leak_per_s, "leak_per_s"))

    def decay(self, tdiff_ms: Number) -> Fraction:
        """The delay element's output: (1 - |tdiff|/t_e)^2 inside the window, and 0 outside."""
        return max(1 - abs(exact(tdiff_ms, "tdiff_ms")) / self.window_ms, Fraction(0)) ** 2

    def formula(self, rate_hz: Number) -> Formula:
        leak_per_pairing = self.leak_per_s / positive(rate_hz, "rate_hz")
        return Formula(threshold=self.threshold, leak_per_pairing=leak_per_pairing)

    def usable_window_ms(self, rate_hz: Number) -> float:
        """How far apart the spikes of a pairing can be and still flip the bit: t_e (1 - sqrt(L_int))."""
        return float(self.window_ms) * max(1 - math.sqrt(self.formula(rate_hz).least_decay), 0)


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
