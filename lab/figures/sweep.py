"""Columns of a sweep's table, against the first name that was swept."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...sw_model.errors import InputError, unknown
from .style import page, series_colours, styled

_LABELS = {"error": "error against the formula", "luts": "LUTs", "ram_blocks": "RAM blocks"}


@styled()
def sweep_figure(rows: list[dict[str, Any]], names: Sequence[str], columns: Sequence[str]) -> Figure:
    """Each row is a dot. Each combination of the other names has a line, through the means over seeds."""
    across, others = names[0], [name for name in names[1:] if name != "seed"]
    series = defaultdict(list)
    for row in rows:
        series[", ".join(f"{name} {row[name]}" for name in others)].append(row)
    numeric = not any(isinstance(row[across], str) for row in rows)
    figure = page(2.4, width=min(7.0, 3.2 * len(columns)))
    for axes, column in zip(figure.subplots(1, len(columns), squeeze=False)[0], columns, strict=True):
        if column not in rows[0]:
            raise unknown("column", column, rows[0])
        if any(isinstance(row[column], str) for row in rows):
            raise InputError(f"the column {column} is text, so it cannot be drawn")
        for (label, own), colour in zip(series.items(), series_colours(len(series)), strict=True):
            places = np.array([row[across] if numeric else str(row[across]) for row in own])
            values = np.array([row[column] for row in own], float)
            steps = np.unique(places[known := ~np.isnan(values)])
            axes.plot(places, values, ".", color=colour)
            axes.plot(steps, [values[known & (places == step)].mean() for step in steps], color=colour, label=label)
        axes.set_xlabel(across.replace("_", " "), parse_math=False)
        axes.set_ylabel(_LABELS.get(column, column), parse_math=False)
        if all(isinstance(row[across], int) for row in rows):
            axes.xaxis.set_major_locator(MaxNLocator(9, integer=True, steps=[1, 2, 5, 10]))
        if sizes := [row[column] for row in rows if row[column]]:
            if min(sizes) > 0 and max(sizes) > 50 * min(sizes):
                axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(min(sizes))))
            if min(sizes) > 0:
                axes.set_ylim(0, max(sizes) * (1.1 if axes.get_yscale() == "linear" else 2))
    if others:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
