"""Under Poisson trains the triplet rule is the BCM rule, and with a sliding threshold it makes a neuron selective."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Network, Trace
from ...sw_model.trace import presets
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PRE_HZ, POST_HZ = 10, np.arange(0, 45, 5)
SETS = ("visual-all-to-all-full", "visual-all-to-all-minimal", "visual-nearest-minimal")
PATTERNS, INPUTS_EACH, SHOWN_MS = 4, 50, 500


def closed_form(preset: str, pre_hz: float, post_hz: NDArray) -> NDArray[np.float64]:
    """The weight's drift in a second."""
    p = presets.TRIPLET_SETS[preset]

    def mean(rate: NDArray | float, tau: str) -> NDArray | float:
        level = rate * p[f"tau_{tau}_ms"] / 1000
        return level / (1 + level) if p["interaction"] == "nearest" else level

    up = post_hz * mean(pre_hz, "plus") * (p["a2_plus"] + p["a3_plus"] * mean(post_hz, "y"))
    return up - pre_hz * mean(post_hz, "minus") * (p["a2_minus"] + p["a3_minus"] * mean(pre_hz, "x"))


def drift(preset: str, seed: int, seconds: int, synapses: int = 500) -> NDArray[np.float64]:
    network, every = Network(seed=seed), np.arange(synapses * len(POST_HZ))
    ends = (
        network.poisson(len(every), rate_hz=PRE_HZ),
        network.poisson(len(every), rate_hz=np.repeat(POST_HZ, synapses)),
    )
    rule = presets.triplet(preset=preset, weight=0, weight_min=-20, weight_max=20)
    plastic = network.connect(*ends, pairs=(every, every), rule=rule)
    network.run(seconds=1)  # while the traces fill
    before = plastic.weights
    network.run(seconds=seconds)
    return (plastic.weights - before).reshape(-1, synapses).mean(axis=1) / seconds


def responses(seed: int, seconds: int, *, sliding: bool) -> NDArray[np.float64]:
    """One neuron's rate under each pattern in turn: [round][pattern]."""
    network = Network(seed=seed)
    rates = 1 + 19 * np.repeat(np.eye(PATTERNS), INPUTS_EACH, axis=1)
    inputs, cell = network.poisson(rates.shape[1], rate_hz=rates, every_ms=SHOWN_MS), network.lif(1, refractory_ms=2)
    rule = presets.triplet(
        preset="visual-all-to-all-minimal", weight=0.5, weight_max=1, a3_plus=1.3e-3, a2_minus=1.42e-3
    )
    if sliding:  # depression grows with the square of the neuron's rate over the last ten seconds
        slow = Trace(10_000, jump=0.1, start=10)
        rule = replace(rule, post={**rule.post, "rate": slow}, on_pre=f"{rule.on_pre} * (rate / 9)^2")
    network.connect(inputs, cell, rule=rule, weight=0.11)
    spikes = network.record_spikes(cell)
    network.run(seconds=seconds)
    return (
        np.diff(spikes.counts_before(np.arange(0, 1000 * seconds + 1, SHOWN_MS))).reshape(-1, PATTERNS)
        * 1000
        / SHOWN_MS
    )


def selectivity(rates: NDArray) -> float:
    """1 - mean / best, over the last rounds. With four patterns it is at most 0.75."""
    last = rates[-20:].mean(axis=0)
    return float(1 - last.mean() / last.max()) if last.any() else 0


def experiment(*, quick: bool, seed: int) -> Findings:
    drifts, checks = {preset: drift(preset, seed, 10 if quick else 40) for preset in SETS}, []
    for preset, measured in drifts.items():
        expected = closed_form(preset, PRE_HZ, POST_HZ)
        worst = np.abs(measured - expected).max() / np.abs(expected).max()
        checks.append(Check.under(f"{preset}: drift's error, of its largest", worst, 0.05))
    for preset, published in zip(SETS, (18.72, 19.22), strict=False):
        slope, intercept = np.polyfit(POST_HZ[1:], drifts[preset][1:] / POST_HZ[1:], 1)
        checks.append(Check.near(f"{preset}: threshold (Hz)", -intercept / slope, published, 0.03))

    seconds = 1200 if quick else 2400
    sliding, fixed = (responses(seed, seconds, sliding=each) for each in (True, False))
    checks += [
        Check.at_least("selectivity, with a sliding threshold", selectivity(sliding), 0.65),
        Check.under("selectivity at the start", selectivity(sliding[:10]), 0.3),
        Check.under("selectivity, with a fixed threshold", selectivity(fixed), 0.3),
    ]
    return Findings("bcm", {"seed": seed, "quick": quick}, checks, partial(_figure, drifts, sliding, fixed))


def _figure(drifts: dict[str, NDArray], *courses: NDArray) -> "Figure":
    from ..figures.style import COLOURS, page, styled

    with styled():
        figure, fine = page(2.5), np.linspace(0, POST_HZ[-1])
        left, *others = figure.subplots(1, 3, width_ratios=[1.4, 1, 1])
        for (preset, measured), colour in zip(drifts.items(), COLOURS, strict=False):
            left.plot(fine, closed_form(preset, PRE_HZ, fine), color=colour, label=preset.removeprefix("visual-"))
            left.plot(POST_HZ, measured, "o", color=colour, markersize=3)
        left.axhline(0, color="black", linewidth=0.5)
        left.set(xlabel="post rate (Hz)", ylabel="drift (1/s)", title="closed form (lines), and model")
        left.legend(fontsize=7)
        for axes, title, rates in zip(others, ("sliding threshold", "fixed threshold"), courses, strict=True):
            smooth = rates.reshape(-1, 5, PATTERNS).mean(axis=1)
            axes.set_prop_cycle(color=COLOURS)
            axes.plot((np.arange(len(smooth)) + 0.5) * 5 * PATTERNS * SHOWN_MS / 1000, smooth)
            axes.set(xlabel="time (s)", ylabel="rate under each pattern (Hz)", title=title, ylim=-1)
    return figure
