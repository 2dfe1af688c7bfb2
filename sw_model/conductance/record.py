"""The conductance-based neuron in integers. The model and the gateware are both made from this.

v is counted up from the inhibitory reversal potential, in 23 bits. A conductance has 23 bits, 16 of them below the
point, or for the slow adaptation 20. Each decays as a LIF neuron's membrane does, and every product is of two
16-bit numbers. With top(x) for (x + first) >> 8, where `first` and `second` are the tops of the tick's two
dithers, a tick does this:

    ampa, gaba = what is left + what arrives        nmda += what would decay from (ampa - nmda)
    exc = top(nmda + ((top(ampa - nmda) × ampa_share) >> 7))        inh = top(gaba + adaptation + slow / 16, clamped)
    pull = rest - v + exc × top(span - v) - inh × top(v)
    v += ((pull + second) >> 15) × rate / 2^shift, to the nearest, and within [0, span]
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..errors import InputError
from ..lif.record import DROPPED_BITS, LIMIT, Decay, Levels
from ..quantities import Number, nearest, positive, show
from .neuron import Conductance

POINT, SLOW_BITS, SHARE_BITS = 16, 4, 15
DECAYING = ("ampa", "nmda", "gaba", "threshold", "adaptation", "slow_adaptation")
JUMP_SCALES = {"adaptation": 2.0**POINT, "slow_adaptation": 2.0 ** (POINT + SLOW_BITS)}
_LONGEST_TICKS = 10**6


@dataclass(frozen=True, kw_only=True, eq=False)
class ConductanceRecord(Levels):
    """`scale` is the levels in a unit of conductance, and `per_mv` those of v in a millivolt.

    Excitation and inhibition each saturate at `most`, below which Euler's method is stable.
    """

    per_mv: Fraction
    span: int
    rest: int
    reset: int
    threshold: int
    threshold_rise: int
    most: int
    ampa_share: int
    adaptation: int
    slow_adaptation: int
    rate: int
    shift: int
    decays: dict[str, Decay]
    tick_ms: Fraction
    asked: Conductance

    def comparison(self) -> list[tuple[str, str, str, str]]:
        """Asked against achieved, as rows of (parameter, asked, achieved, in hardware)."""
        low, tick = self.asked.inhibitory_mv, float(self.tick_ms)
        rows = [("tau_ms", tick * 2 ** (self.shift + SHARE_BITS) / self.rate, "by Euler's method")]
        rows += [
            (
                f"{name}_mv",
                float(getattr(self, name) / self.per_mv + (0 if "rise" in name else low)),
                f"{getattr(self, name)} levels",
            )
            for name in ("rest", "reset", "threshold", "threshold_rise")
        ]
        rows += [("ampa_share", self.ampa_share / 2**SHARE_BITS, "")]
        rows += [
            (name, getattr(self, name) / scale, f"{getattr(self, name)} levels") for name, scale in JUMP_SCALES.items()
        ]
        rows += [(f"tau_{name}_ms", each.tau_ticks[0] * tick, "") for name, each in self.decays.items()]
        return [(name, show(getattr(self.asked, name)), f"{value:.6g}", note) for name, value, note in rows]


def quantise(neuron: Conductance, *, tick_ms: Number = 0.1) -> ConductanceRecord:
    tick, low = positive(tick_ms, "tick_ms"), neuron.inhibitory_mv
    if not 10 <= neuron.tau_ms / tick <= _LONGEST_TICKS:
        raise InputError(f"tau_ms is {show(neuron.tau_ms / tick)} ticks, and Euler's method needs 10 to 10^6")
    span = LIMIT + 1 - 2**DROPPED_BITS
    per_mv, share = span / (neuron.excitatory_mv - low), tick / neuron.tau_ms
    shift = math.floor(-math.log2(share))
    taus = {name: getattr(neuron, f"tau_{name}_ms") for name in DECAYING}
    if not neuron.slow_adaptation:
        del taus["slow_adaptation"]
    return ConductanceRecord(
        scale=2.0**POINT,
        per_mv=per_mv,
        span=span,
        most=min(math.floor(2**POINT / share * Fraction(2, 3)), LIMIT),
        **{name: nearest((getattr(neuron, f"{name}_mv") - low) * per_mv) for name in ("rest", "reset", "threshold")},
        **{
            name: int(Levels(scale=scale).levels(float(getattr(neuron, name)), name))
            for name, scale in JUMP_SCALES.items()
        },
        threshold_rise=nearest(neuron.threshold_rise_mv * per_mv),
        ampa_share=nearest(neuron.ampa_share * 2**SHARE_BITS),
        rate=nearest(share * 2 ** (shift + SHARE_BITS)),
        shift=shift,
        decays={
            name: Decay.of(np.array([float(tau)]), tick, f"tau_{name}_ms", _LONGEST_TICKS) for name, tau in taus.items()
        },
        tick_ms=tick,
        asked=neuron,
    )
