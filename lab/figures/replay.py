"""What a replay did: to one synapse over time, or to the weights of many."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...emulator.network.replaying import replay_network
from ...sw_model.binary import BinaryRecord
from ...sw_model.binary.model import BinarySynapse, merge_trains
from ...sw_model.trace import TraceRecord, formula
from .style import COLOURS, DIRECTION_COLOURS, GREY, page, styled

if TYPE_CHECKING:
    from ..replay import Replay

_POINTS = 20_000  # spent on the delay elements' curves, over all spikes
_MOST_PIXELS = 1000  # along one side of the weight matrix


@styled()
def synapse_figure(result: "Replay", record: BinaryRecord) -> Figure:
    pre, post = result.pre.ticks, result.post.ticks
    spikes, last = np.r_[pre, post], max(result.pre.last_tick, result.post.last_tick, 1)
    window = max(half.window for half in record.halves.values())
    ages = np.linspace(0, window, np.clip(_POINTS // (len(spikes) + 1), 2, 50)).astype(int)
    looks = np.r_[np.add.outer(spikes, np.r_[-1, ages]).ravel(), np.linspace(0, last, 2000).astype(int)]
    ticks, *spiked = merge_trains(pre, post, also=looks.clip(0, last))
    trace = BinarySynapse(record).run(ticks, *spiked)

    def seconds(ticks: np.ndarray) -> np.ndarray:
        return (ticks * float(record.tick_ms) + result.origin_ms) / 1000

    figure = page(4.6)
    raster, delays, levels, state = figure.subplots(4, sharex=True, height_ratios=[1, 2, 3, 1])
    for height, train, colour in (1, pre, DIRECTION_COLOURS["ltp"]), (0, post, DIRECTION_COLOURS["ltd"]):
        raster.plot(
            seconds(train),
            np.full(len(train), height),
            "|",
            color=colour,
            markersize=8,
            rasterized=len(train) > _POINTS,
        )
    raster.set(
        ylim=(-0.6, 1.6),
        yticks=[0, 1],
        yticklabels=[f"post {result.post.units[0]}", f"pre {result.pre.units[0]}"],
    )
    for direction, half in record.halves.items():
        colour, unit = DIRECTION_COLOURS[direction], float(half.unit)
        delays.plot(seconds(ticks), trace[f"{direction}_delay"] / unit, color=colour, linewidth=0.7)
        # A level that reaches the threshold is drawn at its peak, and is 0 from there.
        peaks = np.flatnonzero(trace[f"{direction}_reached"])
        level = np.insert(trace[f"{direction}_level"], peaks, trace[f"{direction}_total"][peaks])
        levels.plot(
            seconds(np.insert(ticks, peaks, ticks[peaks])),
            level / unit,
            color=colour,
            label=direction.upper(),
        )
        levels.axhline(half.threshold / unit, color=colour, linewidth=0.7, linestyle=(4 * (direction == "ltd"), (4, 4)))
    levels.plot([], [], "k--", linewidth=0.7, label="threshold")
    state.step(seconds(ticks), trace["state"], where="post", color="black")
    delays.set(ylabel="delay elements")
    levels.set(ylabel="integrators")
    state.set(ylabel="state", ylim=(-0.2, 1.2), yticks=[0, 1], xlabel="time (s)")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


@styled()
def trace_figure(results: Mapping[str, "Replay"]) -> Figure:
    """A column for each, under its name. The traces are the formula's."""
    figure = page(3.6)
    columns = figure.subplots(2, len(results), sharex=True, sharey="row", squeeze=False).T
    for (title, result), (traces, weight) in zip(results.items(), columns, strict=True):
        _draw_traces(result, result.record, traces, weight)
        traces.set_title(title)
        weight.set_xlabel("time (s)")
    for axes, label in zip(columns[0], ("traces", "weight"), strict=True):
        axes.set_ylabel(label)
    figure.legend(handles=[line for axes in columns[0] for line in axes.lines], loc="outside upper center", ncols=7)
    return figure


def _draw_traces(result: "Replay", record: Any, traces: Axes, weight: Axes) -> None:
    tick_ms, (network, synapse, ticks) = float(record.tick_ms), replay_network(record, result.pre, result.post)
    course = network.record(synapse, "weights", every_ms=(ticks // _POINTS + 1) * record.tick_ms)
    network.run(ms=ticks * record.tick_ms)

    times = np.r_[course.times_ms, (ticks - 1) * tick_ms]
    if rule := record.asked:
        trains = [each.ticks * tick_ms for each in (result.pre, result.post)]
        traces.set_prop_cycle(color=COLOURS)
        for name in sorted({name for change in rule.changes for names in change for name in names} & {*rule.traces}):
            side = int(name not in rule.pre)
            values = formula.trace_at(
                rule.trace(name), trains[side] + float(rule.delays_ms[side]), times, with_own=True
            )
            traces.plot((times + result.origin_ms) / 1000, values, linewidth=0.7, label=name)
        at, exact = formula.weights(rule, *trains)
        weight.step(
            (np.r_[0, at] + result.origin_ms) / 1000,
            np.r_[float(rule.weight), exact],
            where="post",
            color=GREY,
            linewidth=3,
            alpha=0.4,
            label="formula",
        )
    weight.step(
        (times + result.origin_ms) / 1000,
        np.r_[course.values[:, 0], result.weights[0]],
        where="post",
        color="black",
        label="model",
    )


@styled()
def weights_figure(result: "Replay") -> Figure:
    figure = page(3.6, width=4.0)
    axes = figure.subplots()
    rows, columns = result.weights.shape
    if result.weights.size:
        shown = result.weights[:: rows // _MOST_PIXELS + 1, :: columns // _MOST_PIXELS + 1]
        extent = (-0.5, columns - 0.5, rows - 0.5, -0.5)
        image = axes.imshow(shown, aspect="auto", extent=extent, interpolation="nearest")
        if isinstance(result.record, TraceRecord):
            figure.colorbar(image, label="weight")
        else:
            image.set(cmap=ListedColormap(["0.92", "0.1"]), clim=(0, 1))
            handles = [Patch(color="0.92", label="state 0"), Patch(color="0.1", label="state 1")]
            figure.legend(handles=handles, loc="outside upper center", ncols=2)
    for axis, units in (axes.xaxis, result.post.units), (axes.yaxis, result.pre.units):
        axis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        axis.set_major_formatter(
            FuncFormatter(lambda at, _, units=units: units[int(at)] if 0 <= at < len(units) else "")
        )
    axes.set(xlabel="post unit", ylabel="pre unit")
    return figure
