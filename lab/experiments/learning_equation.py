"""Slow learning follows its own average: the mean weight settles, and correlated inputs win."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Network, SpikeHistory
from ...sw_model.trace import presets
from ...sw_model.trace.averaged import LearningEquation, learning_equation
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INPUTS, COPIES, RATE_HZ, FREQUENCY_HZ, EPSP_MS, START = 50, 8, 10, 40, 10, 0.05
MODULATION_HZ = np.repeat([0, 10], INPUTS // 2)
SAMPLE_S, SETTLED_S, EARLY_S = 50, (1500, 5000), 5000


def learn(seed: int, seconds: int) -> tuple[NDArray, NDArray]:
    """Times in seconds, and weights as [time][input][copy]. Each copy of the neuron has inputs of its own."""
    network, cycle = (
        Network(tick_ms=1, seed=seed),
        np.cos(2 * np.pi * np.arange(1000 // FREQUENCY_HZ) * FREQUENCY_HZ / 1000),
    )
    inputs = network.poisson(
        INPUTS * COPIES, rate_hz=RATE_HZ + cycle[:, None] * MODULATION_HZ.repeat(COPIES), every_ms=1
    )
    neuron = SpikeHistory(size=COPIES, nonlinearity="linear", bias=0, tau_rise_ms=EPSP_MS, tau_syn_ms=EPSP_MS)
    pairs, one_spike = (np.arange(len(inputs)), np.arange(len(inputs)) % COPIES), -np.expm1(-1 / EPSP_MS)
    rule = presets.learning_equation(weight=START)
    synapses = network.connect(inputs, network.spike_history(neuron), pairs=pairs, weight=one_spike, rule=rule)
    course = network.record(synapses, "weights", every_ms=1000 * SAMPLE_S)
    network.run(seconds=seconds + 0.001)
    return course.times_ms / 1000, course.values.reshape(-1, INPUTS, COPIES)


def by_group(weights: NDArray) -> NDArray[np.float64]:
    """The mean of the steady inputs, and of the modulated ones: [group][time]."""
    return weights.reshape(len(weights), 2, -1).mean(axis=2).T


def experiment(*, quick: bool, seed: int) -> Findings:
    inputs = {"rate_hz": RATE_HZ, "epsp": EPSP_MS, "modulation_hz": MODULATION_HZ, "frequency_hz": FREQUENCY_HZ}
    equation = learning_equation(presets.learning_equation(), INPUTS, **inputs)  # type: ignore[arg-type]
    times, weights = learn(seed, 20_000 if quick else 70_000)
    groups, expected = by_group(weights), by_group(equation.trajectory(START, times))
    mean, settled, early = groups.mean(axis=0), (times >= SETTLED_S[0]) & (times <= SETTLED_S[1]), times <= EARLY_S
    last = weights[-1].reshape(2, -1, COPIES).mean(axis=1)
    checks = [
        Check.near("the equation's J*", equation.mean_fixed_point, 0.0203, 0.005),
        Check.near("the mean weight, once it has settled", mean[settled].mean(), equation.mean_fixed_point, 0.05),
        Check.under("its worst error on the way there", np.abs(mean / expected.mean(axis=0) - 1)[early].max(), 0.05),
        Check.at_least("at the end: the modulated group's mean, of the other's", groups[1, -1] / groups[0, -1], 1.5),
        Check.at_least(f"share of {COPIES} neurons in which it is ahead", (last[1] > last[0]).mean(), 0.75),
    ]
    figure = partial(_figure, equation, times, groups, expected)
    return Findings("learning-equation", {"seed": seed, "quick": quick}, checks, figure)


def _figure(equation: LearningEquation, times: NDArray, groups: NDArray, expected: NDArray) -> "Figure":
    from ...sw_model.trace.averaged import window
    from ..figures.style import COLOURS, page, styled

    with styled():
        figure, tdiffs, early = page(2.4), np.linspace(-60, 40, 501), times <= 1500
        shape, mean, both = figure.subplots(1, 3)
        shape.plot(tdiffs, 1e5 * window(presets.learning_equation(), tdiffs), color="black")
        shape.set(xlabel="tdiff (ms)", ylabel="W / eta", title="the learning window")
        mean.plot(times[early], expected.mean(axis=0)[early], color="black", label="averaged equation")
        mean.plot(
            times[early], groups.mean(axis=0)[early], "o", color=COLOURS[2], markersize=2.5, label="bit-exact spikes"
        )
        mean.axhline(equation.mean_fixed_point, color="black", linestyle=":", label="J*")
        mean.set(xlabel="time (s)", ylabel="weight", title="the mean settles", ylim=0)
        for name, run, formula, colour in zip(("steady", "modulated"), groups, expected, COLOURS, strict=False):
            both.plot(times / 1000, run, color=colour, label=name)
            both.plot(times / 1000, formula, "--", color=colour)
        both.set(xlabel="time (1,000 s)", ylabel="mean weight", title="groups (dashed: equation)", ylim=0)
        for axes in mean, both:
            axes.legend(fontsize=7)
    return figure
