"""One look for every figure: sized for a journal's page, and readable by the colour-blind."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
DIRECTION_COLOURS = {"ltp": COLOURS[1], "ltd": COLOURS[0]}
GREY = "#666666"

_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "hebbit",  # or its ids are random
    "agg.path.chunksize": 10_000,
}


@contextmanager
def styled() -> Iterator[None]:
    """Also a decorator, for a function that draws."""
    with matplotlib.rc_context(_STYLE):
        yield


def page(height: float, width: float = 7.0) -> Figure:
    """In inches. The default width is two columns."""
    return Figure(figsize=(width, height), layout="constrained")


def series_colours(count: int) -> list[str]:
    """Distinct colours for a few series, and a gradient for many."""
    if count <= len(COLOURS):
        return list(COLOURS[:count])
    return [to_hex(matplotlib.colormaps["viridis"](0.9 * index / count)) for index in range(count)]
