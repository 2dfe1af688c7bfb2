"""Maximum likelihood finds the filters and kernels of two coupled neurons, and the spike-triggered average does not."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Network, SpikeHistory
from ..binned import Binned
from ..fit.glm import GlmFit, fit_glm
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LAGS, TAUS_MS = np.arange(20), [2, 6, 25]
FILTERS = 0.5 * np.array([np.sin(LAGS / 2.5), -np.sin(LAGS / 1.5)]) * np.exp(-LAGS / 6)
# From neuron to neuron. 0 depresses itself and excites 1; 1 is refractory, then facilitates itself, and inhibits 0.
AMPLITUDES = [[[0, -3, -0.8], [-1.5, 2.5, 0]], [[1, -2.5, 0], [-6, 1.5, -0.3]]]
TRUE = SpikeHistory(size=2, bias=[-2.5, -3.5], filter=FILTERS, taus_ms=TAUS_MS, amplitudes=AMPLITUDES)
REACH = 60


def recording(neuron: SpikeHistory, seed: int, bins: int) -> Binned:
    """The bit-exact neurons' answer to white noise."""
    stimulus, network = np.random.default_rng(seed).normal(size=bins), Network(tick_ms=1, seed=seed)
    spikes = network.record_spikes(network.spike_history(neuron, stimulus=stimulus))
    network.run(ms=bins)
    return Binned.of(stimulus, spikes.spikes())


def error(found: NDArray, true: NDArray) -> NDArray[np.float64]:
    """Of each row, as a share of its length."""
    return np.linalg.norm(found - true, axis=-1) / np.linalg.norm(true, axis=-1)


def best_scaled(sta: NDArray) -> NDArray[np.float64]:
    """So that only an error of shape counts against the spike-triggered average."""
    return sta * ((sta * FILTERS).sum(axis=1) / (sta**2).sum(axis=1))[:, None]


def experiment(*, quick: bool, seed: int) -> Findings:
    bins = 500_000 if quick else 2_000_000
    data = recording(TRUE, seed, bins)
    few, free = fit_glm(data, taus_ms=TAUS_MS), fit_glm(data, history_lags=REACH)
    plain = fit_glm(recording(SpikeHistory(size=2, bias=-3.5, filter=FILTERS), seed, bins), history_lags=0)
    checks = [
        Check.under(f"{name}: the worst error of {what}", error(found, true).max(), bound)
        for name, what, found, true, bound in [
            ("three exponentials", "a kernel", few.neuron.kernels(REACH), TRUE.kernels(REACH), 0.1),
            ("free kernels", "a kernel", free.neuron.kernels(REACH), TRUE.kernels(REACH), 0.25),
            ("maximum likelihood", "a filter", few.neuron.filter[:, 0], FILTERS, 0.1),
            ("the average, of neurons with no kernels", "a filter", best_scaled(plain.sta[:, 0]), FILTERS, 0.1),
        ]
    ]
    bias = error(best_scaled(few.sta[:, 0]), FILTERS).min()
    checks.append(Check.at_least("the average, of the coupled neurons: the least error of a filter", bias, 0.15))
    return Findings("spike-history", {"seed": seed, "quick": quick, "bins": bins}, checks, partial(_figure, few, free))


def _figure(few: GlmFit, free: GlmFit) -> "Figure":
    from ..figures.style import COLOURS, page, styled

    with styled():
        figure, lags = page(3.8), np.arange(1, REACH + 1)
        rows, truth = figure.subplots(2, 3), {"color": "black", "linewidth": 2.5, "alpha": 0.3, "label": "true"}
        for post, (left, *others) in enumerate(rows):
            left.plot(LAGS, FILTERS[post], **truth)
            left.plot(LAGS, few.neuron.filter[post, 0], color=COLOURS[0], label="maximum likelihood")
            left.plot(LAGS, best_scaled(few.sta[:, 0])[post], "--", color=COLOURS[1], label="spike-triggered average")
            left.set(title=f"filter of {post}", ylabel="y", xlabel="lag (ms)")
            for pre, axes in enumerate(others):
                axes.plot(lags, TRUE.kernels(REACH)[pre, post], **truth)
                axes.plot(lags, few.neuron.kernels(REACH)[pre, post], color=COLOURS[0], label="three exponentials")
                axes.plot(lags, free.neuron.kernel[pre, post], ".", color=COLOURS[2], markersize=2, label="free")
                axes.set(title=f"kernel from {pre} to {post}", xlabel="lag (ms)")
        for axes in rows[1, 0], rows[0, 1]:
            axes.legend(fontsize=6, loc="lower right")
    return figure
