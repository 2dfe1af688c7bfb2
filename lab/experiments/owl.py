"""A barn owl's neuron keeps only the inputs whose delays agree, and then tells time differences of microseconds."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Network
from ...sw_model.trace import presets
from ..hearing import best_itds, population_vector, train, tuning_curves, vector_strength
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INPUTS, TICK_MS, TAU_MS, TRAINED_MS = 600, 0.005, 0.1, 0.1
WEIGHT = np.e / (36 * 3)  # an EPSP peaks at its weight over e, and 36 of the largest reach the threshold
CELLS, TRIALS, TRIAL_MS = 100, 400, 100
PUBLISHED = {2000: (105, 0.97), 5000: (154, 0.75)}  # survivors, and vector strength


@dataclass(frozen=True)
class Learned:
    """`phases` are those of the neuron's spikes in cycles, before learning and after it."""

    network: Network
    phases: list[NDArray[np.float64]]

    @property
    def survivors(self) -> NDArray[np.bool_]:
        return self.network["synapses"].levels[:, 0] > 0

    def strength(self, when: int = 1) -> float:
        return vector_strength(self.phases[when], 1000)


def owl_network(seed: int, frequency_hz: int, *, eps: float = 0.002, two_ears: bool = False) -> Network:
    network, delays = Network(tick_ms=TICK_MS, seed=seed), np.random.default_rng(seed).normal(2.5, 0.3, INPUTS)
    ears = {"ear": np.arange(INPUTS) % 2, "itd_ms": TRAINED_MS} if two_ears else {}
    tone = network.tone(INPUTS, frequency_hz=frequency_hz, **ears)  # type: ignore[arg-type]
    cell = network.lif(1, tau_ms=TAU_MS, tau_syn_ms=TAU_MS, name="cell")
    network.connect(tone, cell, weight=WEIGHT, rule=presets.owl(eps=eps), delay_ms=delays, name="synapses")
    return network


def learn(seed: int, frequency_hz: int, *, quick: bool, two_ears: bool = False) -> Learned:
    """A quick run learns ten times as fast."""
    network, phases = owl_network(seed, frequency_hz, eps=0.02 if quick else 0.002, two_ears=two_ears), []
    naive = network.copy()
    naive["synapses"].learning = False
    train(network, network["synapses"], seconds=290 if quick else 2990)
    for listener, seconds in (naive, 2), (network, 10):
        spikes = listener.record_spikes(listener["cell"])
        listener.run(seconds=seconds)
        phases.append(spikes.times_ms * frequency_hz / 1000 % 1)
    return Learned(network, phases)


def read_out(seed: int, curve: NDArray, frequency_hz: int) -> NDArray[np.float64]:
    """In each trial, the error of Poisson cells that each have this `curve` over a period, with evenly spread peaks."""
    network, cycles = Network(tick_ms=0.1, seed=seed), np.arange(CELLS) / CELLS
    rates = np.interp(-cycles, np.arange(len(curve)) / len(curve), curve, period=1)
    spikes = network.record_spikes(network.poisson(CELLS, rate_hz=rates))
    network.run(ms=TRIALS * TRIAL_MS)
    counts = np.histogram2d(spikes.times_ms, spikes.ids, (TRIALS, CELLS), [(0, TRIALS * TRIAL_MS), (0, CELLS)])[0]
    period = 1000 / frequency_hz
    peak = best_itds(curve, period * np.arange(len(curve)) / len(curve), frequency_hz)
    return population_vector(counts, peak + period * cycles, frequency_hz)


def experiment(*, quick: bool, seed: int) -> Findings:
    low, high, both = (
        learn(seed, hz, quick=quick, two_ears=two) for hz, two in ((2000, False), (5000, False), (2000, True))
    )
    itds = TRAINED_MS + np.arange(20) / 40
    curve = tuning_curves(both.network, both.network["cell"], itds, seconds=2)[:, 0]
    errors = read_out(seed, curve, 2000)
    published = read_out(seed, 164 + 36 * np.cos(2 * np.pi * np.arange(100) / 100), 5000)
    checks = [
        Check.under("2 kHz: vector strength at the start", low.strength(0), 0.5),
        Check.at_least("2 kHz: vector strength (published: 0.97)", low.strength(), 0.95),
        Check.between("2 kHz: survivors (published: 105)", low.survivors.sum(), 85, 125),
        Check.under(
            "two ears: best time difference, from the trained one (µs)",
            abs(1000 * (best_itds(curve, itds, 2000)[0] - TRAINED_MS)),
            25,
        ),
        Check.under("100 cells tuned like it, in 100 ms: their error (µs)", 1000 * np.sqrt((errors**2).mean()), 6),
        Check.near("the same, with the published tuning at 5 kHz", 1000 * np.sqrt((published**2).mean()), 5, 0.15),
    ]
    (survivors, strength) = PUBLISHED[5000]
    beside = {
        "5 kHz: vector strength": (high.strength(), strength),
        "5 kHz: survivors": (int(high.survivors.sum()), survivors),
    }
    return Findings(
        "owl", {"seed": seed, "quick": quick}, checks, partial(_figure, low, high, itds, curve, errors), beside
    )


def _figure(low: Learned, high: Learned, itds: NDArray, curve: NDArray, errors: NDArray) -> "Figure":
    from ..figures.style import COLOURS, GREY, page, styled

    with styled():
        figure = page(4.2)
        rows = figure.subplots(2, 3, width_ratios=[1.5, 1, 1])
        for (delays, phases, _), (hz, published), run in zip(rows, PUBLISHED.items(), (low, high), strict=True):
            ms, bins = run.network["synapses"].delays_ms[:, 0], np.arange(1.5, 3.5, 0.025) + TICK_MS / 2
            delays.hist(ms, bins, color=GREY, alpha=0.35)
            delays.hist(ms[run.survivors], bins, color=COLOURS[0])
            delays.set(
                xlabel="delay (ms)",
                ylabel="synapses",
                title=f"{hz // 1000} kHz: {run.survivors.sum()} survive (published: {published[0]})",
            )
            edges = np.linspace(0, 1, round(1000 / hz / TICK_MS) // 2 + 1) - 1e-3
            for cycles, colour, label in zip(run.phases, (GREY, COLOURS[0]), ("before", "after"), strict=True):
                phases.hist((cycles + 1e-3) % 1 - 1e-3, edges, density=True, histtype="step", color=colour, label=label)
            phases.set(
                xlabel="phase (cycles)",
                ylabel="density of spikes",
                title=f"vector strength {run.strength():.2f} ({published[1]})",
            )
        rows[0, 1].legend(fontsize=7)
        (tuning, reading), shown = rows[:, 2], np.roll(np.arange(len(itds)), len(itds) // 2)
        tuning.plot(1000 * (itds - 0.25), curve[shown], "o-", color=COLOURS[1], markersize=2.5)
        tuning.axvline(1000 * TRAINED_MS, color="black", linestyle=":")
        tuning.set(xlabel="time difference (µs)", ylabel="rate (Hz)", title="two ears (dotted: trained)", ylim=0)
        reading.hist(1000 * errors, 20, color=COLOURS[1])
        reading.set(xlabel="error (µs)", ylabel="trials", title=f"{CELLS} such cells, for {TRIAL_MS} ms")
    return figure
