"""A trace rule in integers. The model and the gateware are both made from this, and share nothing else.

Every product is rounded to the nearest: a × b / 2^shift is (a b + 2^shift / 2) >> shift.
"""

import hashlib
import math
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from typing import Any

from ..errors import InputError
from ..quantities import show
from .rule import TraceRule

PHASE_BITS = 40
"""Time is counted in half-lives of each trace, with this many bits below the point."""

REFERENCE_BITS = 30
"""A reference weight has this many, so it is a level with REFERENCE_BITS - weight_bits more below the point."""

SPREAD_POINT, MOST_UNSPREAD = 20, 2**41

NOISE_POINT = 8
NOISE_DEVIATION = ((256**2 - 1) / 3) ** 0.5
"""Of the sum of four random bytes."""

SALT_STEPS = (0x85EBCA6B, 0xC2B2AE35)
"""A synapse's salt is the key, plus its pre unit and its post unit times these."""

TICK_STEP = 0x9E3779B9


def half_life_rate(tau_ms: Fraction, tick_ms: Fraction) -> int:
    """The half-lives in a tick."""
    if not 0.1 <= (ticks := float(tau_ms / tick_ms)) <= 10**8:
        raise InputError(f"tau_ms = {show(tau_ms)} is {show(ticks)} ticks, and must be from 0.1 to 10^8")
    return round(2**PHASE_BITS / (ticks * math.log(2)))


def achieved_tau_ms(rate: int, tick_ms: Fraction) -> float:
    return 2**PHASE_BITS / (rate * math.log(2)) * float(tick_ms)


@dataclass(frozen=True, kw_only=True)
class Stored:
    """A trace as it is kept: `bits` wide, with `point` of them below the point.

    A decaying trace x is kept as x 2^f, where f is the fraction of t × `rate`. So it does not change from tick to
    tick, and is halved, rounding down, whenever t × `rate` passes a whole number. A spike adds 2^f.
    2^f and 2^-f are worked out to `precision` bits, which for a slow trace is more than its `point`.

    With a `table`, what is kept is the ticks left of it, and the trace is table[left].
    """

    name: str
    side: int  # 0 for pre and 1 for post
    bits: int
    point: int
    precision: int
    rate: int = 0
    nearest: bool = False
    shared: bool = False  # by all the post units
    start: int = 0
    table: tuple[int, ...] = ()

    @property
    def index_bits(self) -> int:
        """Of f, those that pick two entries of `powers`. The next ones choose a point on the line between them."""
        return (self.precision - 3) // 2

    @property
    def between_bits(self) -> int:
        return self.precision + 1 - self.index_bits

    def powers(self, sign: int) -> list[int]:
        """2^f, or with a `sign` of -1, 2^-f."""
        steps = 2**self.index_bits
        return [round(2 ** (self.precision + sign * step / steps)) for step in range(steps + 1)]


@dataclass(frozen=True, kw_only=True)
class Term:
    """own × partner / 2^shift, and with a `weight_shift`, that × the weight's level / 2^weight_shift.

    If it is `relative`, the level is less the reference weight's nearest.
    `own` is worked out once for a spike. It is the sum of `products`, each a coefficient times some traces of the side
    that spiked, and then × 2^-f for each of `partners`. The partner is the product of those as they are kept, with
    `partner_shifts` after each but the first; or 1. All widths are without the sign.
    """

    products: tuple[tuple[int, tuple[int, ...]], ...]
    partners: tuple[int, ...]
    partner_shifts: tuple[int, ...]
    shift: int
    weight_shift: int | None
    own_bits: int
    partner_bits: int
    bits: int  # of own × partner / 2^shift
    relative: bool = False


@dataclass(frozen=True, kw_only=True)
class Consolidating:
    """At the end of `every` ticks, the reference r changes by (follow × w + cubic(r)) / 2^shift, and is clamped.

    w and r both have REFERENCE_BITS. The cubic's coefficients are from the highest power down. It is worked out by
    Horner's rule, and each of its products, and follow × w, is shifted down by REFERENCE_BITS.
    """

    every: int
    start: int
    follow: int
    cubic: tuple[int, ...]
    shift: int


@dataclass(frozen=True, kw_only=True)
class TraceRecord:
    """A quantised trace rule. The weight is a level from 0 to `top`, spread evenly between its bounds.

    A spike adds up its side's `terms`, which have `guard` bits below a level. Half a level, or if it is `stochastic` a
    random share of one, is added before those are cut off. So is (the sum of four random bytes - 510) × `noise` / 2^8.

    With `prune`, level 0 never changes again. With `spread`, each axon adds up its synapses' changes, each within
    ±`top`. At the end of `spread_every` ticks, that sum × `spread` / 2^SPREAD_POINT is added to each of them.
    """

    traces: tuple[Stored, ...]
    terms: tuple[tuple[Term, ...], tuple[Term, ...]]
    delays: tuple[int, int]
    weight_bits: int
    guard: int
    stochastic: bool
    noise: int
    level: int  # after reset
    weight_min: Fraction
    weight_max: Fraction
    tick_ms: Fraction
    prune: bool = False
    spread: int = 0
    spread_every: int = 0
    consolidation: Consolidating | None = None
    asked: TraceRule | None = field(default=None, compare=False)
    report: tuple[tuple[str, str, str, str], ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, integers: dict[str, Any]) -> "TraceRecord":
        """From `integers()`, as a stored file has them."""

        def frozen(value: Any) -> Any:
            if isinstance(value, dict):
                kind = Term if "products" in value else Consolidating if "cubic" in value else Stored
                return kind(**{key: frozen(each) for key, each in value.items()})
            return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value

        return cls(**{key: frozen(value) for key, value in integers.items()})

    def integers(self) -> dict[str, Any]:
        return {
            key: value for key, value in asdict(replace(self, asked=None)).items() if key not in ("asked", "report")
        }

    @property
    def fingerprint(self) -> int:
        """32 bits, not 0, that stand for all that a core compiles in."""
        compiled = replace(self, level=0, weight_min=Fraction(0), weight_max=Fraction(0), tick_ms=Fraction(0))
        return int.from_bytes(hashlib.sha256(repr(compiled.integers()).encode()).digest()[:4]) or 1

    @property
    def top(self) -> int:
        return 2**self.weight_bits - 1

    @property
    def step(self) -> Fraction:
        """The weight in one level."""
        return (self.weight_max - self.weight_min) / self.top

    @property
    def reference_shift(self) -> int:
        return REFERENCE_BITS - self.weight_bits

    @property
    def random(self) -> bool:
        return self.stochastic or bool(self.noise)

    def in_units(self, levels: Any) -> Any:
        return float(self.weight_min) + float(self.weight_max - self.weight_min) * (levels / self.top)

    def comparison(self) -> list[tuple[str, str, str, str]]:
        """Asked against achieved, as rows of (parameter, asked, achieved, in hardware)."""
        return list(self.report)
