"""A population of leaky integrate-and-fire neurons, from physical units to integers.

    tau dv/dt = rest + bias - v        a spike adds its weight to v, at once or through a synaptic current

The membrane is 24 bits, counted from rest. A decay is a 16 × 16-bit product, which fits an FPGA's smallest DSP.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import as_written, per_unit
from ..errors import InputError
from ..quantities import show, whole
from ..ticks import to_ticks

LIMIT = 2**23 - 1
"""The membrane and the current saturate at plus and minus this many levels."""

DROPPED_BITS = 8
"""A decay multiplies only the bits above these."""

DITHER_STEPS = {"first_dither": 0xC13FA9A9, "second_dither": 0x91E10DA5}
"""A decay's rounding follows the ticks so far times these, in 32 bits."""

_RATE_BITS = 15
_LEAST_RATE = 100  # so that every time constant is within 0.5%


@dataclass(frozen=True)
class Decay:
    """Each tick takes about rate / 2^(shift + DROPPED_BITS) of what is left."""

    rate: NDArray[np.int64]
    shift: int

    @classmethod
    def of(cls, tau_ms: NDArray[np.float64], tick_ms: Fraction, name: str, longest_ticks: int = 100_000) -> "Decay":
        if (tau_ms <= 0).any():
            raise InputError(f"{name} must be greater than 0")
        share = -np.expm1(-float(tick_ms) / tau_ms)
        bits = min(_RATE_BITS + max(math.floor(-math.log2(share.max())), 0), 30 + DROPPED_BITS)
        rate = np.rint(share * 2.0**bits).astype(np.int64)
        if rate.min() < _LEAST_RATE or share.min() < 0.9999 / longest_ticks:
            raise InputError(
                f"{name} = {show(tau_ms.max())} is too long: the limits are {longest_ticks:,} ticks, and about "
                "150 times the shortest in its population"
            )
        return cls(rate, bits - DROPPED_BITS)

    @property
    def share(self) -> NDArray[np.float64]:
        return self.rate / 2.0 ** (self.shift + DROPPED_BITS)

    @property
    def tau_ticks(self) -> NDArray[np.float64]:
        return -1 / np.log1p(-np.minimum(self.share, 1 - 1e-15))


NO_DECAY = Decay(np.zeros(1, np.int64), 0)


@dataclass(frozen=True, kw_only=True, eq=False)
class Levels:
    """What every neuron's record has: `scale` is the levels in one unit of what its synapses add to."""

    scale: float

    def levels(self, values: ArrayLike, name: str) -> NDArray[np.int32]:
        """Weights, or differences of v. They are refused if one would saturate, or all round to 0."""
        given = as_written(values, name)
        levels = np.rint(given * self.scale)
        if not (np.abs(levels) <= LIMIT).all():
            raise InputError(f"{name} must be finite, and within {show(LIMIT / self.scale)}, the neuron's range")
        if given.any() and not levels.any():
            raise InputError(f"{name} rounds to nothing: one level of the neuron is {show(1 / self.scale)}")
        return levels.astype(np.int32)


@dataclass(frozen=True, kw_only=True, eq=False)
class LifRecord(Levels):
    """Each array has one value for all neurons, or one for each."""

    rest: NDArray[np.float64]
    threshold: NDArray[np.int64]
    reset: NDArray[np.int64]
    hold: NDArray[np.int64]  # ticks after a spike's own in which the membrane stays at reset
    leak: Decay
    current: Decay | None

    def drive(self, bias: NDArray[np.float64]) -> NDArray[np.int32]:
        """The levels a tick that hold the membrane at `bias`, with DROPPED_BITS below the point."""
        if bias.any() and not self.leak.rate.any():
            raise InputError("a bias is where the leak takes the membrane, so it needs a tau_ms")
        each_tick = bias * self.leak.share
        if (np.abs(each_tick) * self.scale > LIMIT).any():
            raise InputError(f"a bias of {show(np.abs(bias).max())} would cross the membrane's range in one tick")
        return np.rint(each_tick * self.scale * 2**DROPPED_BITS).astype(np.int32)


def quantise_lif(
    size: int,
    tick_ms: Fraction,
    *,
    tau_ms: ArrayLike | None,
    tau_syn_ms: ArrayLike | None,
    threshold: ArrayLike,
    reset: ArrayLike | None,
    rest: ArrayLike,
    refractory_ms: ArrayLike,
    headroom: int = 8,
) -> LifRecord:
    resting = per_unit(rest, "rest", size)
    height = per_unit(threshold, "threshold", size) - resting
    depth = np.zeros(1) if reset is None else per_unit(reset, "reset", size) - resting
    if (height <= 0).any() or (depth >= height).any():
        raise InputError("threshold must be above both rest and reset")
    # A round scale keeps short decimals exact, and leaves room for `headroom` thresholds either way.
    room = (LIMIT + 1) / whole(headroom, "headroom", 2, 4096) / max(height.max(), np.abs(depth).max())
    decade = 10.0 ** math.floor(math.log10(room))
    scale = next(digit * decade for digit in (5, 2, 1, 0.5) if digit * decade <= room)
    if height.min() * scale < 100:
        raise InputError("a threshold is far smaller than another, or than a reset; split the population")

    refractory = per_unit(refractory_ms, "refractory_ms", size)
    if not ((refractory >= 0) & (refractory < 2**30 * float(tick_ms))).all():
        raise InputError("refractory_ms must be 0 or more, and under 2^30 ticks")
    return LifRecord(
        scale=scale,
        rest=resting,
        threshold=np.rint(height * scale).astype(np.int64),
        reset=np.rint(depth * scale).astype(np.int64),
        hold=np.maximum(to_ticks(refractory, tick_ms) - 1, 0),
        leak=NO_DECAY if tau_ms is None else Decay.of(per_unit(tau_ms, "tau_ms", size), tick_ms, "tau_ms"),
        current=None
        if tau_syn_ms is None
        else Decay.of(per_unit(tau_syn_ms, "tau_syn_ms", size), tick_ms, "tau_syn_ms"),
    )
