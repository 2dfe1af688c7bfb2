"""Measured weight changes, beside what rules predict."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..protocols import Point
from .style import COLOURS, page, styled

Predictions = Mapping[str, tuple[NDArray, NDArray]]
"""For each rule, the formula's changes and the bit-exact model's."""


@styled()
def protocols_figure(panels: Sequence[tuple[str, Sequence[Point], Predictions]]) -> Figure:
    columns = min(len(panels), 2)
    figure = page(0.3 + 2.6 * len(panels) / columns)
    grid = figure.subplots(len(panels) // columns, columns, squeeze=False)
    for axes, (title, points, predictions) in zip(grid.flat, panels, strict=True):
        _panel(axes, points, predictions)
        axes.set(title=title)
    for axes in grid[:, 0]:
        axes.set(ylabel="weight change")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


def _panel(axes: Axes, points: Sequence[Point], predictions: Predictions) -> None:
    places, width = np.arange(len(points)), 0.8 / len(predictions)
    for number, (name, (formula, model)) in enumerate(predictions.items()):
        at = places - 0.4 + width * (number + 0.5)
        axes.bar(at, formula, width, color=COLOURS[number], label=name)
        axes.plot(at, model, "_", color="0.25", markersize=3, label="bit-exact model" if not number else None)
    means, sems = np.transpose([(point.dw_mean, point.dw_sem) for point in points])
    axes.errorbar(places, means, sems, fmt="o", color="black", markersize=2.5, linewidth=0.8, label="data, with SEM")
    axes.axhline(0, color="black", linewidth=0.5)
    one_rate = len({point.rate_hz for point in points}) == 1
    if len(points) <= 40:
        axes.set_xticks(places, [_label(point, one_rate) for point in points], rotation=90, fontsize=6)


def _label(point: Point, one_rate: bool) -> str:
    times = {"pair": f"{point.dt1_ms:+g}", "quadruplet": f"T = {point.t_ms:g}"}.get(
        point.protocol, f"{point.dt1_ms:+g}, {point.dt2_ms:+g}"
    )
    return f"{point.protocol.replace('_', '-')} {times} ms" + ("" if one_rate else f", {point.rate_hz:g} Hz")
