"""The spike-history neuron in integers. The model and the gateware are both made from this.

The nonlinearity is never worked out. A neuron fires if y is above a threshold that is drawn for each bin, as the
inverse of f at a random 32-bit word r: log2(r), log2(r) - log2(2^32 - 1 - r), or the top bits of r. So nothing slow
lies between one spike and the next, and y is counted in doublings of the chance, or of the odds.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..lif.record import LIMIT, Decay, Levels
from ..quantities import show
from .neuron import SpikeHistory

Integers = NDArray[np.int64]
STIMULUS_BITS, POTENTIAL_BITS, MANTISSA_BITS = 16, 32, 9
_STIMULUS_TOP = 2 ** (STIMULUS_BITS - 1) - 1
_POINTS = {"exponential": (8, 14), "sigmoid": (8, 14), "linear": (16, 22)}


@dataclass(frozen=True, kw_only=True, eq=False)
class HistoryRecord(Levels):
    """Arrays are shaped as in `SpikeHistory`, and y has `point` bits below the point.

    y = bias + (filter × stimulus) / 2^filter_shift + what `kernel` has left for this bin + the traces + the input.
    A spike adds `amplitudes` to the traces, which have 24 bits and decay as a LIF neuron's membrane does.
    """

    point: int
    bias: Integers
    filter: Integers
    filter_shift: int
    kernel: Integers
    amplitudes: Integers
    decays: tuple[Decay, ...]
    input_decay: Decay | None
    input_rise: Decay | None
    asked: SpikeHistory

    @property
    def tick_ms(self) -> Fraction:
        """The gateware takes a bin for each tick."""
        return self.asked.bin_ms

    @property
    def logarithms(self) -> Integers:
        """log2 of a word is the place of its top bit, less 32, plus the entry for the MANTISSA_BITS below that."""
        middles = 1 + (np.arange(2**MANTISSA_BITS) + 0.5) / 2**MANTISSA_BITS
        return np.floor(np.log2(middles) * 2**self.point).astype(np.int64)

    def stimulus_levels(self, stimulus: ArrayLike) -> NDArray[np.int16]:
        """As [bin][channel]. 0 is the mean, and 2^15 - 1 the end of the range."""
        shares = self.asked.centred(stimulus) / self.asked.stimulus_range
        if len(beyond := np.flatnonzero((np.abs(shares) > 1).any(axis=1))):
            raise InputError(
                f"bin {beyond[0]:,} of the stimulus is further from stimulus_mean than stimulus_range, which would "
                f"have to be {np.abs(shares).max():.3g} times as large"
            )
        return np.rint(shares * _STIMULUS_TOP).astype(np.int16, order="C")

    def comparison(self) -> list[tuple[str, str, str, str]]:
        """Asked against achieved, as rows of (parameter, asked, achieved, in hardware)."""
        asked = self.asked
        achieved = {name: getattr(self, name) / self.scale for name in ("bias", "filter", "kernel", "amplitudes")}
        achieved["filter"] *= _STIMULUS_TOP / asked.stimulus_range[:, None] / 2**self.filter_shift
        rows = [("y", asked.nonlinearity, "", f"{self.scale:.7g} levels to a unit")]
        for name, values in achieved.items():
            if values.size:
                error, bits = np.abs(values - getattr(asked, name)).max(), 24 if name == "bias" else asked.bits
                largest = f"up to {np.abs(getattr(asked, name)).max():.4g}"
                rows.append((name, largest, f"within {error:.2g}", f"{values.size:,} of {bits} bits"))
        taus: list[tuple] = [("tau_ms", *each) for each in zip(asked.taus_ms, self.decays, strict=True)]
        taus += [
            ("tau_syn_ms", asked.tau_syn_ms, self.input_decay),
            ("tau_rise_ms", asked.tau_rise_ms, self.input_rise),
        ]
        for name, tau, decay in filter(lambda each: each[2], taus):
            rows.append((name, show(tau), f"{decay.tau_ticks[0] * float(asked.bin_ms):.5g}", "a trace of 24 bits"))
        return rows


def quantise(neuron: SpikeHistory) -> HistoryRecord:
    unit = 1 if neuron.nonlinearity == "linear" else 1 / math.log(2)
    decays = tuple(Decay.of(np.array([tau]), neuron.bin_ms, "taus_ms") for tau in neuron.taus_ms)
    filters = neuron.filter * neuron.stimulus_range[:, None]

    def onto_one(kernels: NDArray) -> NDArray:
        return np.abs(kernels).sum(axis=0) if kernels.shape[1] > 1 else np.abs(kernels[:, 0])

    # Nothing but a trace may ever overflow, and if it can be, nor may a trace with a spike in every bin.
    sums = np.abs(filters).sum(axis=(1, 2)).max() + onto_one(neuron.kernel).sum(axis=1).max()
    fixed = max(sums / 64, np.abs(neuron.bias).max(), np.abs(neuron.amplitudes).max(initial=0), 1e-9)
    traces = (onto_one(neuron.amplitudes) / [each.share[0] for each in decays]).max(initial=1e-9)
    (least, most), room = _POINTS[neuron.nonlinearity], 0.9 * LIMIT / unit
    if fixed * 2**least > room:
        raise InputError(f"the bias or the weights are {fixed * 2**least / room:.3g} times too large for y's range")
    point = min(max(math.floor(math.log2(room / max(fixed, traces))), least), most)
    scale = unit * 2**point

    def spare_bits(levels: NDArray) -> int:
        """How far they can be shifted up, or must be shifted down, to fill `bits`."""
        return math.floor(math.log2((2 ** (neuron.bits - 1) - 1) / np.abs(levels).max(initial=1e-9)))

    def rounded(levels: NDArray, shift: int) -> Integers:
        dropped = max(shift - spare_bits(levels), 0)
        return np.rint(levels * 2.0 ** (shift - dropped)).astype(np.int64, order="C") << dropped

    filter_shift = min(max(spare_bits(filters := filters * scale / _STIMULUS_TOP), 0), 30)
    input_decay, input_rise = (
        getattr(neuron, key) and Decay.of(np.array([float(getattr(neuron, key))]), neuron.bin_ms, key)
        for key in ("tau_syn_ms", "tau_rise_ms")
    )
    return HistoryRecord(
        scale=scale,
        point=point,
        bias=np.rint(np.broadcast_to(neuron.bias, neuron.size) * scale).astype(np.int64),
        filter=rounded(filters, filter_shift),
        filter_shift=filter_shift,
        kernel=rounded(neuron.kernel * scale, 0),
        amplitudes=rounded(neuron.amplitudes * scale, 0),
        decays=decays,
        input_decay=input_decay,
        input_rise=input_rise,
        asked=neuron,
    )
