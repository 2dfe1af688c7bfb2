"""Heterosynaptic plasticity: bursts alone move weights both ways, and it gives one neuron a second stable rate."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Network, ShortTerm, Spikes
from ...sw_model.trace import presets
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SYNAPSES, TDIFFS_MS, PAIRINGS, PAIRING_HZ = 400, np.arange(-24, 25, 3), 60, 20
STARTS, INPUTS, INPUT_HZ, SAMPLES = np.linspace(0.2, 0.7, 16), 80, 10, 60
# Three trains, a minute apart, of ten bursts a second apart, each of five spikes at 100 Hz.
TETANUS_MS = (60_000 * np.arange(3)[:, None, None] + 1000 * np.arange(10)[:, None] + 10 * np.arange(5)).ravel()


def tetanus(seed: int, **rule: Any) -> NDArray[np.float64]:
    """Of synapses whose pre units are silent: the reference weight, and the weight before and after."""
    network, (references, before) = Network(), np.random.default_rng(seed).normal(0.3, 0.2, (2, SYNAPSES, 1)).clip(0)
    ends = network.poisson(SYNAPSES, rate_hz=0), network.given(Spikes(TETANUS_MS, time_unit="ms"))
    synapses = network.connect(*ends, rule=presets.orchestrated(homeostasis=False, **rule))
    synapses.weights, synapses.references = before, references
    before = synapses.weights
    network.run(seconds=130)
    return np.array([references, before, synapses.weights])[..., 0]


def pairing(**rule: Any) -> NDArray[np.float64]:
    """The weight's change for each tdiff."""
    network, every = Network(), np.arange(len(TDIFFS_MS))
    ends = (network.periodic(len(every), rate_hz=PAIRING_HZ, first_ms=50 + lag) for lag in (0, TDIFFS_MS))
    synapses = network.connect(
        *ends, pairs=(every, every), rule=presets.orchestrated(homeostasis=False, weight=0.5, **rule)
    )
    network.run(seconds=PAIRINGS / PAIRING_HZ)
    return synapses.weights - 0.5


def one_neuron(seed: int, seconds: int, **rule: Any) -> NDArray[np.float64]:
    """A copy of it for each of STARTS, which is its first weight: [rate, mean weight][time][copy]."""
    network = Network(seed=seed)
    inputs, cells = network.poisson(INPUTS, rate_hz=INPUT_HZ), network.conductance(len(STARTS))
    plastic = presets.orchestrated(homeostasis=False, consolidation=False, **rule)
    short_term = ShortTerm(use=0.2, recovery_ms=200, facilitation_ms=600)
    synapses = network.connect(inputs, cells, weight=1, rule=plastic, short_term=short_term)
    synapses.weights = np.broadcast_to(STARTS, (INPUTS, len(STARTS)))
    spikes, weights = (
        network.record_spikes(cells),
        network.record(synapses, "weights", every_ms=1000 * seconds / SAMPLES),
    )
    network.run(seconds=seconds)
    counts = np.histogram2d(
        spikes.times_ms, spikes.ids, (SAMPLES, len(STARTS)), [(0, 1000 * seconds), (0, len(STARTS))]
    )[0]
    return np.array([counts * SAMPLES / seconds, weights.values.reshape(SAMPLES, INPUTS, -1).mean(axis=1)])


def experiment(*, quick: bool, seed: int) -> Findings:
    (references, before, after), unmoved = (moved := tetanus(seed)), tetanus(seed, beta=0)
    curves, seconds = np.array([pairing(), pairing(beta=0)]), 900 if quick else 1800
    course, alone = one_neuron(seed, seconds), one_neuron(seed, 120, beta=0, delta=0)
    last = np.sort(course[0, -SAMPLES // 6 :].mean(axis=0))
    low, high = np.split(last, [np.diff(last).argmax() + 1])
    checks = [
        Check.at_least("tetanus: share of weights that rise by over 0.02", (after - before > 0.02).mean(), 0.3),
        Check.at_least("tetanus: share that fall by over 0.02", (after - before < -0.02).mean(), 0.3),
        Check.at_least(
            "correlation of the change with w_ref - w", np.corrcoef(after - before, references - before)[0, 1], 0.95
        ),
        Check.under("the largest change with no heterosynaptic term", np.abs(unmoved[2] - unmoved[1]).max(), 1e-9),
        Check.under(
            "pairing: that term's effect, of the largest change",
            np.abs(np.diff(curves, axis=0)).max() / np.abs(curves).max(),
            0.02,
        ),
        Check.under("one neuron: the highest rate in the low state (Hz)", low.max(), 3),
        Check.at_least("the lowest rate in the high state (Hz)", high.min(), 15),
        Check.under("the spread of the high state, of its mean", np.ptp(high) / high.mean(), 0.1),
        Check.at_least("the highest rate under the triplet rule alone, of that mean", alone[0].max() / high.mean(), 2),
    ]
    return Findings("tetanus", {"seed": seed, "quick": quick}, checks, partial(_figure, moved, curves, course, seconds))


def _figure(moved: NDArray, curves: NDArray, course: NDArray, seconds: int) -> "Figure":
    from ..figures.style import COLOURS, page, styled

    with styled():
        figure, (references, before, after), (rates, weights) = page(4.6), moved, course
        (bursts, pairs), (diagram, times) = figure.subplots(2, 2)
        dots = bursts.scatter(before, after - before, c=references, s=4)
        figure.colorbar(dots, label="reference weight")
        bursts.set(xlabel="weight before", ylabel="change", title="postsynaptic bursts alone")
        pairs.plot(TDIFFS_MS, curves[1], color="black", label="no heterosynaptic term")
        pairs.plot(TDIFFS_MS, curves[0], "o", color=COLOURS[1], markersize=3, label="the whole rule")
        pairs.set(xlabel="tdiff (ms)", ylabel="change", title=f"{PAIRINGS} pairings at {PAIRING_HZ} Hz")
        pairs.legend(loc="upper right", fontsize=7)
        for axes in bursts, pairs:
            axes.axhline(0, color="black", linewidth=0.5)
        for rate, weight in zip(rates.T, weights.T, strict=True):
            colour = COLOURS[int(rate[-1] > 10)]
            diagram.plot(weight, rate, color=colour, linewidth=0.6, alpha=0.6)
            diagram.plot(weight[0], rate[0], "o", color=colour, markerfacecolor="white", markersize=3)
            diagram.plot(weight[-1], rate[-1], "o", color="black", markersize=3, zorder=3)
            times.plot((np.arange(SAMPLES) + 0.5) * seconds / SAMPLES, rate, color=colour, linewidth=0.6)
        diagram.set(xlabel="mean weight", ylabel="rate (Hz)", title="one neuron, from each start (○) to its end (●)")
        times.set(xlabel="time (s)", ylabel="rate (Hz)", title="its two stable states")
    return figure
