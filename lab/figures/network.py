"""A network's run: raster, rates and weights."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .style import page, series_colours, styled

if TYPE_CHECKING:
    from ..run import Run

_RASTER_UNITS, _RASTER_SPIKES, _RASTER_MS = 200, 200_000, 2000
_RATE_BINS, _MOST_TRACES, _MOST_SAMPLES = 100, 8, 20_000


def raster(axes: Axes, times: NDArray, rows: NDArray, colour: str, size: float = 1) -> None:
    axes.plot(times, rows, "|", color=colour, markersize=size * 1.5, markeredgewidth=size * 0.6, rasterized=True)


@styled()
def run_figure(run: "Run") -> Figure:
    start, end = run.start_ms, max(run.network.time_ms, run.start_ms + float(run.network.clock.tick_ms))
    panels = 2 + bool(run.weights) + len(run.states)
    figure = page(1.3 + 1.25 * panels)
    top, rates, *rest = figure.subplots(panels, height_ratios=[2] + [1] * (panels - 1))
    colours = dict(zip([*run.spikes, *run.weights], series_colours(len(run.spikes) + len(run.weights)), strict=True))

    # The raster shows the end of the run, and the first units of each group: more would be a smear.
    since = max(
        start,
        end - _RASTER_MS,
        *(each.times_ms[-_RASTER_SPIKES] for each in run.spikes.values() if len(each) > _RASTER_SPIKES),
    )
    bin_ms = max(round((end - start) / _RATE_BINS / float(run.network.clock.tick_ms)), 1) * float(
        run.network.clock.tick_ms
    )
    edges = np.r_[np.arange(start, end - bin_ms / 2, bin_ms), end]
    base, middles = 0, []
    for name, recorder in run.spikes.items():
        before = recorder.counts_before(np.r_[edges - float(run.network.clock.tick_ms) / 2, since])
        late, shown = recorder.rows[before[-1] :], np.sort(recorder.group.ids)[:_RASTER_UNITS]
        late = late[np.isin(late["id"], shown)]
        raster(top, late["time_ms"] / 1000, base + np.searchsorted(shown, late["id"]), colours[name])
        middles.append(base + len(shown) / 2)
        base += len(shown) + 5
        rate = np.diff(before[:-1]) / np.diff(edges) * 1000 / max(len(recorder.group), 1)
        rates.stairs(rate, edges / 1000, color=colours[name], label=name, linewidth=0.8, baseline=None)
    top.set(xlim=(since / 1000, end / 1000), ylim=(-3, base), yticks=middles, yticklabels=list(run.spikes))
    rates.set(ylabel="rate (Hz)")

    if run.weights:
        for name, bits in run.weights.items():
            rest[0].plot(bits.times_ms / 1000, bits.values.mean(axis=1), color=colours[name], label=name)
        binary = all(each.values.dtype == np.uint8 for each in run.weights.values())
        rest[0].set(**{"ylabel": "share of bits set", "ylim": (-0.03, 1.03)} if binary else {"ylabel": "mean weight"})
    for axes, states in zip(rest[bool(run.weights) :], run.states.values(), strict=True):
        some = slice(None, None, len(states.times_ms) // _MOST_SAMPLES + 1)
        for unit, values in zip(states.only[:_MOST_TRACES], states.values[some].T, strict=False):
            axes.plot(states.times_ms[some] / 1000, values, linewidth=0.6, label=str(unit))
        axes.set(ylabel=f"{states.part.name} {states.variable}")
    for axes in rates, *rest:
        axes.set_xlim(start / 1000, end / 1000)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.supxlabel("time (s)", size="medium")
    return figure
