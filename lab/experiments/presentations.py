"""Showing images to the assembly network at random, and what its excitatory cells did."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Network
from ...emulator.network.recorders import SpikeRecorder
from ..resumable import Resumable
from .assemblies import Image, Parameters

DELAY_MS, KEPT_MS = (500, 3000), 20_000
ASSEMBLY_HZ = 20


class Phase(NamedTuple):
    """Mean lengths in seconds: on-times are Gaussian, and off-times exponential."""

    seconds: int
    on_s: float
    off_s: float
    pause_s: float
    least_off_s: float = 0


@dataclass(frozen=True)
class Shown:
    """For each presentation: which image, when, and each cell's spikes during it and in the delay after it.

    `spikes` are the times and cells of the phase's last seconds.
    """

    images: NDArray[np.int64]
    edges_ms: NDArray[np.float64]  # [presentation]: on, off, and the delay's start and end
    counts: NDArray[np.uint16]  # [presentation][during, delay][cell]
    spikes: NDArray[np.float64]

    def __getitem__(self, which: NDArray | slice) -> "Shown":
        return Shown(self.images[which], self.edges_ms[which], self.counts[which], self.spikes)

    @property
    def lengths_s(self) -> NDArray[np.float64]:
        """[presentation][during, delay]"""
        return np.diff(self.edges_ms)[:, ::2] / 1000

    def late(self, share: float) -> "Shown":
        return self[round((1 - share) * len(self.images)) :]

    def rates(self, image: int) -> NDArray[np.float64]:
        """Each cell's, over all of that image's presentations: [during, delay][cell]."""
        own = self[self.images == image]
        return own.counts.sum(axis=0) / np.maximum(own.lengths_s.sum(axis=0), 1e-9)[:, None]

    def assemblies(self, count: int) -> NDArray[np.bool_]:
        """The cells that answer each image strongly: [image][cell]."""
        return np.array([self.rates(image)[0] > ASSEMBLY_HZ for image in range(count)])

    def delay_rates(self, assemblies: NDArray[np.bool_]) -> NDArray[np.float64]:
        """[presentation][assembly]"""
        return mean_over(self.counts[:, 1], assemblies) / np.maximum(self.lengths_s[:, 1:], 1e-9)


def mean_over(values: NDArray, assemblies: NDArray[np.bool_]) -> NDArray[np.float64]:
    """From [...][cell] to [...][assembly]. An empty assembly has 0."""
    return values @ (assemblies / np.maximum(assemblies.sum(axis=1, keepdims=True), 1)).T


def present(
    runs: Resumable, network: Network, given: Parameters, phase: Phase, images: list[Image], extra_hz: float
) -> tuple[Network, Shown]:
    """While an image is on, its pixels fire `extra_hz` above the background."""
    random, most = (
        np.random.default_rng([network.clock.seed, network.clock.now]),
        int(2 * phase.seconds / phase.off_s) + 20,
    )
    lengths = np.c_[
        random.normal(phase.on_s, phase.on_s / 3, most).clip(0),
        phase.least_off_s + random.exponential(phase.off_s, most),
    ]
    switches = np.round(1000 * (phase.pause_s + np.r_[0, lengths.cumsum()]))
    count = np.searchsorted(switches[1::2], 1000 * phase.seconds)
    on, off, following = (
        switches[:-1:2][:count],
        switches[1::2][:count],
        switches[2::2][:count].clip(max=1000 * phase.seconds),
    )
    chosen = random.integers(len(images), size=count)

    rate_hz = given.background_hz + extra_hz * np.array([0 * images[0], *images]).reshape(len(images) + 1, -1)
    network["input"].play(rate_hz, (np.r_[0, np.c_[on, off].ravel()], np.r_[0, np.c_[1 + chosen, 0 * chosen].ravel()]))
    edges = network.time_ms + np.c_[on, off, np.minimum(off[:, None] + DELAY_MS, following[:, None])]
    network.notes = {"counts": np.zeros((count, 2, len(network["e"])), np.uint16), "spikes": np.zeros((2, 0))}
    observe = partial(_observe, edges.ravel(), network.time_ms + 1000 * phase.seconds - KEPT_MS)
    network = runs.run(network, seconds=phase.seconds, group="e", observe=observe)
    return network, Shown(chosen, edges, **network.notes)


def _observe(edges_ms: NDArray, keep_from_ms: float, notes: dict, spikes: SpikeRecorder) -> None:
    window = np.searchsorted(edges_ms, spikes.times_ms, "right") - 1
    inside, counts = window % 2 == 0, notes["counts"]
    np.add.at(counts.reshape(-1), window[inside] // 2 * counts.shape[2] + spikes.ids[inside], np.uint16(1))
    notes["spikes"] = np.c_[
        notes["spikes"], np.array([spikes.times_ms, spikes.ids])[:, spikes.times_ms >= keep_from_ms]
    ]
