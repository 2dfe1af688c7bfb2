"""Additive pair STDP makes a neuron's inputs compete, and their weights split in two (Song, Miller and Abbott 2000).

The article's neuron has conductances. Ours has a synaptic current, and its constants are our own.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Network
from ...sw_model.trace import presets
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INPUTS, INPUT_HZ, LARGEST_MV = 1000, 15, 0.25


def experiment(*, quick: bool, seed: int) -> Findings:
    seconds, courses, rates = 800 if quick else 2000, {}, {}
    for name in "additive", "multiplicative":
        network = Network(seed=seed)
        cell = network.lif(1, tau_ms=10, tau_syn_ms=5, rest=-74, threshold=-54, reset=-60)
        rule = presets.pair(weight=1, multiplicative=name == "multiplicative")
        synapses = network.connect(network.poisson(INPUTS, rate_hz=INPUT_HZ), cell, rule=rule, weight=LARGEST_MV)
        weights, spikes = network.record(synapses, "weights", every_ms=2000), network.record_spikes(cell)
        network.run(seconds=seconds)
        courses[name], rates[name] = weights.values, (spikes.times_ms > 900 * seconds).sum() / (seconds / 10)

    final = courses["additive"][-1]
    checks = [
        Check.at_least("share of weights in the lowest fifth", (final < 0.2).mean(), 0.3),
        Check.at_least("share in the highest fifth", (final > 0.8).mean(), 0.3),
        Check.under("share in the middle fifth", (abs(final - 0.5) < 0.1).mean(), 0.1),
        Check.at_least(
            "the same, if the rule is multiplicative", (abs(courses["multiplicative"][-1] - 0.5) < 0.1).mean(), 0.9
        ),
        Check.at_least("the neuron's rate at the end (Hz)", rates["additive"], 5),
    ]
    return Findings("song-miller-abbott", {"seed": seed, "quick": quick}, checks, partial(_figure, courses))


def _figure(courses: dict[str, NDArray]) -> "Figure":
    from ..figures.style import COLOURS, GREY, page, styled

    with styled():
        figure, additive = page(2.4), courses["additive"]
        left, right = figure.subplots(1, 2, sharey=True, width_ratios=[2, 1])
        left.plot(2 * np.arange(len(additive)), additive[:, :40], color=COLOURS[0], linewidth=0.4, alpha=0.7)
        left.set(xlabel="time (s)", ylabel="weight", title="40 of the weights, under the additive rule")
        for (name, course), colour in zip(courses.items(), (COLOURS[0], GREY), strict=True):
            right.hist(course[-1], np.linspace(0, 1, 26), orientation="horizontal", color=colour, alpha=0.7, label=name)
        right.set(xlabel="synapses", title="at the end")
        right.legend()
    return figure
