"""A spike-history fit: filters, kernels, the nonlinearity and the predicted rate."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .style import COLOURS, GREY, page, series_colours, styled

if TYPE_CHECKING:
    from ..fit.glm import GlmFit

_MOST_NEURONS, _SHOWN_BINS, _GROUPS = 4, 400, 15


@styled()
def glm_figure(fit: "GlmFit") -> Figure:
    """Two rows for each of the first neurons."""
    shown = min(fit.neuron.size, _MOST_NEURONS)
    figure = page(3.4 * shown)
    grid = figure.add_gridspec(2 * shown, 3, height_ratios=[3, 2] * shown)
    for unit in range(shown):
        for column, draw in enumerate((_filters, _kernels, _nonlinearity)):
            draw(figure.add_subplot(grid[2 * unit, column]), fit, unit)
        _prediction(figure.add_subplot(grid[2 * unit + 1, :]), fit, unit)
    return figure


def _text(name: str) -> str:
    """A user's name for a column, as it is: Matplotlib would take $ for mathematics, and hide a leading _."""
    return " " * name.startswith("_") + name.replace("$", r"\$")


def _filters(axes: Axes, fit: "GlmFit", unit: int) -> None:
    lags = np.arange(fit.neuron.filter.shape[2]) * float(fit.neuron.bin_ms)
    for channel, colour in enumerate(series_colours(fit.neuron.channels)):
        values, errors, sta = (each[unit, channel] for each in (fit.neuron.filter, fit.errors["filter"], fit.sta))
        axes.fill_between(lags, values - 2 * errors, values + 2 * errors, color=colour, alpha=0.2, linewidth=0)
        axes.plot(lags, values, color=colour, label=_text(fit.data.channels[channel]))
        scale = np.abs(values).max() / max(np.abs(sta).max(), 1e-300)
        axes.plot(lags, sta * scale, ":", color=colour, label=None if channel else "spike-triggered\naverage, scaled")
    axes.axhline(0, color="black", linewidth=0.5)
    axes.set(xlabel="lag (ms)", ylabel="y for a unit of stimulus", title="filter, ± 2 standard errors")
    if 0 < fit.neuron.channels <= len(COLOURS):
        axes.legend(fontsize=6)


def _kernels(axes: Axes, fit: "GlmFit", unit: int) -> None:
    neuron = fit.neuron
    kernels, lags = neuron.kernels(neuron.reach)[:, unit], np.arange(1, neuron.reach + 1) * float(neuron.bin_ms)
    for pre, (values, colour) in enumerate(zip(kernels, series_colours(neuron.size), strict=True)):
        axes.plot(lags, values, color=colour, label="itself" if pre == unit else _text(fit.data.neurons[pre]))
        if neuron.kernel.size:
            errors = 2 * fit.errors["kernel"][pre, unit]
            axes.fill_between(lags, values - errors, values + errors, color=colour, alpha=0.2, linewidth=0)
    axes.axhline(0, color="black", linewidth=0.5)
    axes.set(xlabel="time since a spike (ms)", ylabel="y", title=f"kernels onto {_text(fit.data.neurons[unit])}")
    if 1 < neuron.size <= len(COLOURS):
        axes.legend(fontsize=6)


def _nonlinearity(axes: Axes, fit: "GlmFit", unit: int) -> None:
    """The held-out bins are sorted by y, into groups that should each have as many spikes."""
    order, to_hz = np.argsort(fit.potentials[:, unit]), 1000 / float(fit.neuron.bin_ms)
    y, rates = fit.potentials[order, unit], fit.rates[order, unit]
    y = y * (fit.likelihoods[unit].mean if fit.neuron.nonlinearity == "linear" else 1)
    counts, expected = fit.data.spikes[fit.held_out.start :, unit][order], np.cumsum(rates)
    shares = np.r_[0.01, np.arange(1, _GROUPS) / _GROUPS]
    groups = [
        each for each in np.split(np.arange(len(y)), np.searchsorted(expected, shares * expected[-1])) if len(each)
    ]
    middles = np.array([np.interp(rates[each].mean(), rates, y) for each in groups])
    seen, sizes = np.array([(counts[each].sum(), len(each)) for each in groups]).T
    within = (y >= middles[0]) & (y <= middles[-1])
    axes.plot(y[within], to_hz * rates[within], color=COLOURS[1], label=f"fitted: {fit.neuron.nonlinearity}")
    errors = to_hz * np.sqrt(seen) / sizes
    axes.errorbar(
        middles, to_hz * seen / sizes, errors, fmt="o", color="black", markersize=2.5, label="held-out spikes"
    )
    axes.set(xlabel="y", ylabel="rate (Hz)", title="nonlinearity")
    axes.legend(fontsize=6)


def _prediction(axes: Axes, fit: "GlmFit", unit: int) -> None:
    bin_ms, first = float(fit.neuron.bin_ms), fit.held_out.start
    rates = fit.rates[: max(_SHOWN_BINS, round(15 / fit.likelihoods[unit].mean)), unit] * 1000 / bin_ms
    times = (float(fit.data.start_ms) + (first + np.arange(len(rates))) * bin_ms) / 1000
    spikes = times[fit.data.spikes[first : first + len(rates), unit] > 0]
    axes.plot(times, rates, color=COLOURS[1], linewidth=0.7)
    axes.plot(spikes, np.full(len(spikes), 1.1 * rates.max()), "|", color=GREY, markersize=5)
    axes.set(xlabel="time (s)", ylabel="rate (Hz)", title="held out: the recorded spikes, and the predicted rate")
    axes.margins(x=0.005)
