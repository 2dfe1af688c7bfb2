"""Short-term plasticity in integers. All shares have `bits` below the point, and products are rounded to the nearest.

What is left after some ticks is 2^-h, where h = ticks × rate is in half-lives: 2^-f for its fraction, from the table
that traces use, shifted down by its whole part. With a for facilitation's and b for depression's,

    u' = U + u × ((1 - U) × a)        R' = (1 - b) + R × ((1 - u) × b)        efficacy = u' × R'
"""

from dataclasses import dataclass
from fractions import Fraction

from ..errors import InputError, located
from ..quantities import Number, nearest, positive, show
from ..trace.record import PHASE_BITS, Stored, achieved_tau_ms, half_life_rate
from .rule import ShortTerm

GONE = 32
"""Half-lives after which nothing is left."""


@dataclass(frozen=True, kw_only=True)
class ShortTermRecord:
    """A decay with the rate 0 is switched off: it leaves nothing."""

    use: int
    recovery: Stored
    facilitation: Stored
    tick_ms: Fraction
    asked: ShortTerm

    @property
    def bits(self) -> int:
        return self.asked.bits

    @property
    def horizon(self) -> int:
        """Ticks after which an axon is as if it had never spiked."""
        rates = [each.rate for each in (self.recovery, self.facilitation) if each.rate]
        return (GONE << PHASE_BITS) // min(rates, default=GONE << PHASE_BITS) + 1

    def comparison(self) -> list[tuple[str, str, str, str]]:
        """Asked against achieved, as rows of (parameter, asked, achieved, in hardware)."""
        rows = [("use", show(self.asked.use), f"{self.use / 2**self.bits:.7g}", f"{self.bits} bits below the point")]
        for decay in self.recovery, self.facilitation:
            achieved = achieved_tau_ms(decay.rate, self.tick_ms) if decay.rate else 0
            table = f"a table of {2**decay.index_bits} words" if decay.rate else "off"
            rows.append((f"{decay.name}_ms", show(getattr(self.asked, f"{decay.name}_ms")), f"{achieved:.7g}", table))
        return rows


def quantise(rule: ShortTerm, *, tick_ms: Number = 0.1) -> ShortTermRecord:
    tick, bits = positive(tick_ms, "tick_ms"), rule.bits

    def decay(name: str, tau_ms: Fraction) -> Stored:
        with located(f"{name}_ms"):
            rate = half_life_rate(tau_ms, tick) if tau_ms else 0
        return Stored(name=name, side=0, bits=bits + 1, point=bits, precision=bits, rate=rate)

    if (use := nearest(rule.use * 2**bits)) < 4:
        raise InputError(f"use = {show(rule.use)} is too small for {bits} bits; the least is {4 / 2**bits:.2g}")
    return ShortTermRecord(
        use=use,
        recovery=decay("recovery", rule.recovery_ms),
        facilitation=decay("facilitation", rule.facilitation_ms),
        tick_ms=tick,
        asked=rule,
    )
