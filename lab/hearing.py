"""Time differences between the ears, and measures of what neurons have learned about them."""

from copy import deepcopy

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..emulator.network import Network
from ..emulator.network.part import Group
from ..emulator.network.projections import Plastic
from ..emulator.network.tone import Tone
from ..emulator.network.traced import Traced
from ..sw_model.errors import InputError
from ..sw_model.quantities import Number, positive, whole
from ..sw_model.ticks import as_written

Floats = NDArray[np.float64]
SOUND_M_PER_S = 330
_STRETCH_S = 5


def itd_ms(azimuth_deg: ArrayLike, head_cm: Number) -> Floats:
    """By how much the right ear leads, round a sphere of that diameter. The azimuth is 0 ahead, and 90 to the right."""
    lateral = np.arcsin(np.sin(np.radians(as_written(azimuth_deg, "azimuth_deg"))))
    return 10 * float(positive(head_cm, "head_cm")) / (2 * SOUND_M_PER_S) * (lateral + np.sin(lateral))


def mean_phasor(times_ms: ArrayLike, frequency_hz: Number, weights: ArrayLike = 1, axis: int | None = None) -> NDArray:
    """The weighted mean of exp(i omega t). It is 0 where there is nothing to take the mean of."""
    turns = np.exp(2j * np.pi * float(positive(frequency_hz, "frequency_hz")) / 1000 * as_written(times_ms, "times_ms"))
    turns, shares = np.broadcast_arrays(turns, as_written(weights, "weights"))
    return (turns * shares).sum(axis) / np.maximum(np.abs(shares).sum(axis), 1e-300)


def vector_strength(times_ms: ArrayLike, frequency_hz: Number) -> float:
    """1 if all spikes are at one phase of the tone, and 0 if no phase is favoured."""
    return float(np.abs(mean_phasor(times_ms, frequency_hz)))


def order(weights: ArrayLike, delays_ms: ArrayLike, frequency_hz: Number) -> tuple[float, float]:
    """From weights as [axon][neuron]: how well the delays' phases agree, within a neuron and over all."""
    delays = as_written(delays_ms, "delays_ms").reshape(-1, 1)
    local, whole = (np.abs(mean_phasor(delays, frequency_hz, weights, axis)) for axis in (0, None))
    return float(local.mean()), float(whole)


def tuning_curves(network: Network, cells: Group, itds_ms: ArrayLike, *, seconds: Number = 1) -> Floats:
    """Rates in Hz as [itd][cell], from so long at each. They are of a copy of the network that does not learn."""
    copy, itds = deepcopy(network), np.ravel(as_written(itds_ms, "itds_ms"))
    if not (tones := [each for each in copy.groups if isinstance(each, Tone)]):
        raise InputError("the network has no tone")
    for each in copy.projections:
        if isinstance(each, Plastic):
            each.learning = False
    spikes, edges = copy.record_spikes(copy[cells.name]), [copy.time_ms]
    for itd in itds:
        for tone in tones:
            tone.play(itd)
        copy.run(seconds=seconds)
        edges.append(copy.time_ms)
    return (
        np.histogram2d(spikes.times_ms, spikes.ids, (edges, np.arange(len(cells) + 1)))[0]
        / np.diff(edges)[:, None]
        * 1000
    )


def best_itds(curves: ArrayLike, itds_ms: ArrayLike, frequency_hz: Number) -> Floats:
    """The peak of each curve's fundamental, within half a period of 0. The `itds_ms` must cover one period evenly."""
    phasors = mean_phasor(
        np.reshape(itds_ms, (-1, 1)), frequency_hz, np.reshape(curves, (np.size(itds_ms), -1)), axis=0
    )
    return np.angle(phasors) / (2 * np.pi) * 1000 / float(frequency_hz)


def population_vector(counts: ArrayLike, preferred_ms: ArrayLike, frequency_hz: Number) -> Floats:
    """The time difference that cells with these evenly spread preferences vote for, from counts as [trial][cell]."""
    return best_itds(np.transpose(counts), preferred_ms, frequency_hz)


def train(network: Network, synapses: Traced, *, seconds: int) -> None:
    """Run, and silence each unit of the synapses' tone once all of its own are pruned. That only saves time.

    The tone must have no other projection.
    """
    tone, pre = synapses.pre, synapses.pairs[0]
    if (
        not isinstance(tone, Tone)
        or not synapses.record.prune
        or sum(each.pre is tone for each in network.projections) > 1
    ):
        raise InputError(
            "train is for the one projection of a tone, under a rule that prunes; otherwise use network.run"
        )
    for start in range(0, whole(seconds, "seconds", 0, 10**9), _STRETCH_S):
        network.run(seconds=min(_STRETCH_S, seconds - start))
        tone.rate_hz = tone.rate_hz * (np.bincount(pre, synapses.levels.ravel(), len(tone)) > 0)
