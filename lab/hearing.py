"""Time differences between the ears, and measures of what neurons have learned about them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..emulator.network import Network
from ..emulator.network.part import Group
from ..emulator.network.projections import Plastic
from ..emulator.network.tone import Tone
from ..emulator.network.traced import Traced
from ..sw_model.arrays import as_written
from ..sw_model.errors import InputError
from ..sw_model.quantities import Number, positive, whole

Floats = NDArray[np.float64]
SOUND_M_PER_S = 330
_STRETCH_S = 5


def itd_ms(azimuth_deg: ArrayLike, head_cm: Number) -> Floats:
    """By how much the right ear leads, round a sphere of that diameter. The azimuth is 0 ahead, and 90 to the right."""
    lateral = np.arcsin(np.sin(np.radians(as_written(azimuth_deg, "azimuth_deg"))))
    return 10 * float(positive(head_cm, "head_cm")) / (2 * SOUND_M_PER_S) * (lateral + np.sin(lateral))


def mean_phasor(times_ms: ArrayLike, frequency_hz: Number, weights: ArrayLike = 1, axis: int | None = None) -> NDArray:
    """The weighted mean of exp(i omega t). It is 0 where there is nothing to take the mean of."""
    turns = np.exp(1j * _omega(frequency_hz) * as_written(times_ms, "times_ms"))
    turns, shares = np.broadcast_arrays(turns, as_written(weights, "weights"))
    return (turns * shares).sum(axis) / np.maximum(np.abs(shares).sum(axis), 1e-300)


def vector_strength(times_ms: ArrayLike, frequency_hz: Number) -> float:
    """1 if all spikes are at one phase of the tone, and 0 if no phase is favoured."""
    return float(np.abs(mean_phasor(times_ms, frequency_hz)))


def order(weights: ArrayLike, delays_ms: ArrayLike, frequency_hz: Number) -> tuple[float, float]:
    """From weights as [axon][neuron]: how well the delays' phases agree, within a neuron and over all."""
    shares, delays = (np.column_stack([as_written(each, "weights and delays_ms")]) for each in (weights, delays_ms))
    if delays.shape not in (shares.shape, (len(shares), 1)):
        raise InputError(
            f"give a delay for each axon or for each weight; the shapes are {shares.shape} and {delays.shape}"
        )
    local, together = (np.abs(mean_phasor(delays, frequency_hz, shares, axis)) for axis in (0, None))
    return float(local.mean()), float(together)


def tuning_curves(network: Network, cells: Group, itds_ms: ArrayLike, *, seconds: Number = 1) -> Floats:
    """Rates in Hz as [itd][cell], from so long at each. They are of a copy of the network that does not learn."""
    copy, itds = network.copy(), np.ravel(as_written(itds_ms, "itds_ms"))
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
    """For curves as [itd][cell]: the peak of the cosine that fits each best, within half a period of 0."""
    rates, itds, omega = (
        np.column_stack([as_written(curves, "curves")]),
        np.ravel(as_written(itds_ms, "itds_ms")),
        _omega(frequency_hz),
    )
    if len(rates) != len(itds):
        raise InputError(f"there are {len(itds)} time differences, and the curves have {len(rates)} values")
    (_, cosine, sine), _, rank, _ = np.linalg.lstsq(
        np.c_[np.ones(len(itds)), np.cos(omega * itds), np.sin(omega * itds)], rates
    )
    if rank < 3:
        raise InputError("the time differences must be at three or more phases of the tone")
    return np.arctan2(sine, cosine) / omega


def population_vector(counts: ArrayLike, preferred_ms: ArrayLike, frequency_hz: Number) -> Floats:
    """The time difference that cells with these preferences vote for, from counts as [trial][cell].

    Where the preferences are not spread evenly, that is allowed for.
    """
    return best_itds(np.transpose(counts), preferred_ms, frequency_hz)


def _omega(frequency_hz: Number) -> float:
    """Radians a millisecond."""
    return 2 * np.pi * float(positive(frequency_hz, "frequency_hz")) / 1000


def train(network: Network, synapses: Traced, *, seconds: int) -> None:
    """Run, and meanwhile silence the units whose synapses are all pruned, if that changes nothing."""
    tone, pre = synapses.pre, synapses.pairs[0]
    if not isinstance(tone, Tone) or not isinstance(synapses, Traced):
        raise InputError("train is for trace synapses from a tone; otherwise use network.run")
    alone, rate_hz = sum(each.pre is tone for each in network.projections) == 1, tone.rate_hz
    done, seconds = 0, whole(seconds, "seconds", 0, 10**9)
    try:
        while done < seconds:
            if alone and synapses.record.prune and not synapses.record.weight_min:
                tone.rate_hz = rate_hz * (np.bincount(pre, synapses.levels.ravel(), len(tone)) > 0)
            # Pruning slows down, and new rates throw away the spikes that were drawn ahead.
            stretch = min(max(_STRETCH_S, done // 10), seconds - done)
            network.run(seconds=stretch)
            done += stretch
    finally:
        tone.rate_hz = rate_hz
