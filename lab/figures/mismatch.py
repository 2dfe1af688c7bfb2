"""The spread of pairing counts over mismatched synapses."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from .pairing import Curves
from .style import DIRECTION_COLOURS, GREY, styled

if TYPE_CHECKING:
    from ..mismatch import Spread


@styled()
def spread_figure(result: "Spread") -> Figure:
    curves, rows = Curves(result.max_pairings), sorted(result.rows(), key=lambda row: row["tdiff_ms"])
    curves.inverse.set_ylabel("share of synapses that flip")
    for direction, colour in DIRECTION_COLOURS.items():
        side = [row for row in rows if row["direction"] == direction]
        if not side:
            continue
        curves.title(direction)
        tdiffs = [row["tdiff_ms"] for row in side]
        n = {key: np.array([row[key] or np.nan for row in side]) for key in side[0] if key[0] in "pn"}
        for low, high, alpha in ("p5", "p95", 0.15), ("p25", "p75", 0.3):
            top = np.nan_to_num(n[high], nan=10 * result.max_pairings)  # "never" runs off the top
            curves.counts.fill_between(tdiffs, n[low], top, color=colour, alpha=alpha, linewidth=0)
            curves.label(f"{low[1:]} to {high[1:]}%", color=GREY, alpha=alpha * 1.5, linewidth=6)
        curves.counts.plot(tdiffs, n["p50"], color=colour)
        curves.counts.plot(tdiffs, n["nominal"], ".", color="black", markersize=2.5)
        curves.inverse.plot(tdiffs, [row["flipped"] for row in side], color=colour)
        curves.inverse.plot(tdiffs, np.isfinite(n["nominal"]), ".", color="black", markersize=2.5)
    curves.label("median", color=GREY)
    curves.label("no mismatch", color="black", marker=".", markersize=2.5, linestyle="none")
    return curves.finish()
