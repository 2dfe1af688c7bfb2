"""Short-term plasticity in physical units, and its formula.

A spike has the efficacy u R. At the first, u = U and R = 1. After an interval d,

    u' = U + u (1 - U) exp(-d / F)        R' = 1 - (1 - R (1 - u)) exp(-d / D)
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import as_written
from ..errors import InputError, choice
from ..quantities import Number, non_negative, positive, show, whole

# U, D and F: Tsodyks, Pawelzik and Markram 1998, and Maass, Natschläger and Markram 2002.
SHORT_TERM_SETS = {
    "depressing": (0.5, 800, 0),
    "facilitating": (0.03, 130, 530),
    "e-to-e": (0.5, 1100, 50),
    "e-to-i": (0.05, 125, 1200),
    "i-to-e": (0.25, 700, 20),
    "i-to-i": (0.32, 144, 60),
}


@dataclass(frozen=True, init=False)
class ShortTerm:
    """`use` is U, the share of the resources that a rested synapse spends. `recovery_ms` is D and `facilitation_ms` F.

    A time of 0 switches that effect off. A `preset` is one of `SHORT_TERM_SETS`, and gives what no keyword does.
    The integer form has `bits` below the point.
    """

    use: Fraction
    recovery_ms: Fraction
    facilitation_ms: Fraction
    bits: int

    def __init__(
        self,
        preset: str | None = None,
        *,
        use: Number | None = None,
        recovery_ms: Number | None = None,
        facilitation_ms: Number | None = None,
        bits: int = 20,
    ) -> None:
        if preset is None and use is None:
            raise InputError(f"give use, recovery_ms and facilitation_ms, or a preset: {', '.join(SHORT_TERM_SETS)}")
        base = (0, 0, 0) if preset is None else SHORT_TERM_SETS[choice("preset", preset, SHORT_TERM_SETS)]
        given = {"use": use, "recovery_ms": recovery_ms, "facilitation_ms": facilitation_ms}
        for (name, value), default in zip(given.items(), base, strict=True):
            vars(self)[name] = non_negative(default if value is None else value, name)
        vars(self)["bits"] = whole(bits, "bits", 8, 24)
        if not 0 < self.use <= 1:
            raise InputError(f"use is a share, above 0 and at most 1, not {show(self.use)}")

    def responses(self, times_ms: ArrayLike) -> NDArray[np.float64]:
        """The efficacy of each spike of one train."""
        times = np.ravel(as_written(times_ms, "spike times"))
        if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
            raise InputError("spike times must be finite, and in rising order")
        first, use, resources, responses = float(self.use), 0.0, 1.0, []
        for interval in np.diff(times, prepend=-math.inf).tolist():
            spent, facilitated = self._left(interval)
            use, resources = first + use * (1 - first) * facilitated, 1 - (1 - resources * (1 - use)) * spent
            responses.append(use * resources)
        return np.array(responses)

    def steady(self, rate_hz: Number) -> float:
        """The efficacy that a regular train settles at."""
        spent, facilitated = self._left(float(1000 / positive(rate_hz, "rate_hz")))
        use = float(self.use) / (1 - float(1 - self.use) * facilitated)
        return use * (1 - spent) / (1 - (1 - use) * spent)

    def _left(self, interval_ms: float) -> list[float]:
        return [math.exp(-interval_ms / tau) if tau else 0 for tau in (self.recovery_ms, self.facilitation_ms)]
