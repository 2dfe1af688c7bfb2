"""How many regular pairings flip the bit, in exact arithmetic.

    level after n pairings = n Decay - (n - 1) L_int
    n = (v_th - L_int) / (Decay - L_int)        1/n = alpha Decay - beta

Floating point is not enough. With the defaults and tdiff = 15 ms, pairing 316 lands exactly on the threshold,
and floats say 317.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from ..quantities import Number, exact, non_negative, positive


@dataclass(frozen=True, init=False)
class Formula:
    """One direction at one pairing rate: the threshold v_th, and the leak L_int in one pairing cycle."""

    threshold: Fraction
    leak_per_pairing: Fraction

    def __init__(self, *, threshold: Number, leak_per_pairing: Number) -> None:
        object.__setattr__(self, "threshold", positive(threshold, "threshold"))
        object.__setattr__(self, "leak_per_pairing", non_negative(leak_per_pairing, "leak_per_pairing"))

    @classmethod
    def from_alpha_beta(cls, alpha: Number, beta: Number) -> "Formula":
        alpha, beta = positive(alpha, "alpha"), non_negative(beta, "beta")
        return cls(threshold=(1 + beta) / alpha, leak_per_pairing=beta / alpha)

    @property
    def alpha(self) -> Fraction | None:
        """None if one cycle leaks a whole threshold away. Then nothing adds up, and 1/n has no curve."""
        headroom = self.threshold - self.leak_per_pairing
        return 1 / headroom if headroom > 0 else None

    @property
    def beta(self) -> Fraction | None:
        return None if self.alpha is None else self.alpha * self.leak_per_pairing

    @property
    def least_decay(self) -> Fraction:
        """The edge of the usable window: a smaller sample of the delay element never flips the bit."""
        return min(self.threshold, self.leak_per_pairing)

    def n(self, decay: Number) -> Fraction | None:
        """The real number of pairings that each add `decay`, or None for never."""
        decay = exact(decay, "decay")
        if self.threshold <= self.leak_per_pairing:
            return Fraction(1) if decay >= self.threshold else None
        if decay <= self.leak_per_pairing:
            return None
        return (self.threshold - self.leak_per_pairing) / (decay - self.leak_per_pairing)

    def count(self, decay: Number) -> int | None:
        """The pairing on which the bit flips, or None for never."""
        n = self.n(decay)
        return None if n is None else math.ceil(n)
