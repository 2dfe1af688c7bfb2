"""The pairing curve: n and 1/n against tdiff."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from ...sw_model.binary import BinaryRule
from ...sw_model.quantities import Number, show
from .style import DIRECTION_COLOURS, GREY, page, series_colours, styled

if TYPE_CHECKING:
    from ..fit.pairing import PairingFit
    from ..measurements import Counts
    from ..pairing import Pairing

_MOST_MARKS = 2000  # of one kind, in one direction: more would hide each other
_TITLES = {"ltp": "LTP: 0 → 1", "ltd": "LTD: 1 → 0"}
_MARKS: dict[str, dict[str, Any]] = {
    "model": {"marker": "o", "markersize": 5, "markerfacecolor": "none", "markeredgewidth": 0.8},
    "RTL": {"marker": "+", "markersize": 3.5, "markeredgewidth": 0.8},
    "flips back": {
        "marker": "s",
        "markersize": 8,
        "markerfacecolor": "none",
        "markeredgewidth": 0.4,
    },
    "disagrees": {"marker": "x", "markersize": 9, "color": "red"},
}


class Curves:
    """The two panels. Whatever is drawn goes on both, and "never" is 1/n = 0."""

    def __init__(self, most: int) -> None:
        self.figure = page(2.9)
        self.counts: Axes
        self.counts, self.inverse = self.figure.subplots(1, 2, sharex=True)
        self._legend: dict[str, Line2D] = {}
        self.counts.set(ylabel="pairings to flip, $n$", yscale="log", ylim=(0.8, most * 1.3))
        self.counts.yaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
        self.inverse.set(ylabel="$1/n$")
        for axes in self.counts, self.inverse:
            axes.axvline(0, color=GREY, linewidth=0.5, linestyle=":")
            axes.set_xlabel(r"$t_\mathrm{diff} = t_\mathrm{post} - t_\mathrm{pre}$ (ms)")

    def draw(self, label: str, tdiffs: Sequence[float], counts: Sequence[float | None], **style: Any) -> None:
        if len(tdiffs):
            n = np.array([count or np.inf for count in counts], float)
            self.counts.plot(tdiffs, np.where(np.isfinite(n), n, np.nan), **style)
            self.inverse.plot(tdiffs, 1 / n, **style)
            self.label(label, **style | ({} if style["color"] in ("red", "black") else {"color": GREY}))

    def label(self, label: str, **style: Any) -> None:
        self._legend.setdefault(label, Line2D([], [], **style))

    def title(self, direction: str) -> None:
        for axes in self.counts, self.inverse:
            axes.set_title(_TITLES[direction], loc="right" if direction == "ltp" else "left")

    def formula(self, rule: BinaryRule, rate_hz: Number, direction: str, reach_ms: float, colour: str) -> None:
        """The real n, from tdiff = 0 out to `reach_ms`. It stops at 1, since no fewer pairings can be made."""
        self.title(direction)
        half = rule.halves[direction]
        formula, edge = half.formula(rate_hz), half.usable_window_ms(rate_hz)
        # Close to the edge of the usable window, n climbs without bound.
        gaps = np.unique(np.r_[np.linspace(0, reach_ms, 150), edge * (1 - np.geomspace(1e-9, 1, 150))])
        gaps = gaps[gaps <= reach_ms]
        counts = [formula.n(half.decay(gap)) for gap in gaps]
        tdiffs = gaps if direction == "ltp" else -gaps
        self.draw("formula", tdiffs.tolist(), [max(float(n), 1) if n else None for n in counts], color=colour)

    def measured(self, counts: "Counts") -> None:
        n = [None if np.isnan(count) else count for count in counts.n]
        self.draw("measured", counts.tdiff_ms.tolist(), n, color="black", linestyle="none", marker=".", markersize=3.5)

    def finish(self) -> Figure:
        self.figure.legend(
            self._legend.values(), self._legend, loc="outside upper center", ncols=min(len(self._legend), 7)
        )
        return self.figure


@styled()
def pairing_figure(result: "Pairing") -> Figure:
    curves = Curves(result.max_pairings)
    colours = series_colours(len(result.rates))
    for index, (rate, achieved_rate) in enumerate(result.rates.items()):
        for direction, colour in DIRECTION_COLOURS.items():
            rows = [row for row in result.rows if row.rate_hz == float(rate) and row.direction == direction]
            if not rows:
                continue
            if len(result.rates) > 1:
                colour = colours[index]
            reach_ms = max(abs(row.achieved_tdiff_ms) for row in rows)
            curves.formula(result.record.achieved, achieved_rate, direction, reach_ms, colour)
            marked = {
                "model": rows,
                "RTL": rows if result.rtl else [],
                "flips back": [row for row in rows if row.flips_back_at],
                "disagrees": [row for row in rows if not row.agree],
            }
            for label, chosen in marked.items():
                chosen = chosen[:: len(chosen) // _MOST_MARKS + 1]
                counts = [row.rtl if label == "RTL" else row.model for row in chosen]
                style = {"color": colour, "linestyle": "none"} | _MARKS[label]
                curves.draw(label, [row.achieved_tdiff_ms for row in chosen], counts, **style)
    if len(result.rates) > 1:
        for index, rate in list(enumerate(result.rates))[:: len(result.rates) // 11 + 1]:
            curves.label(f"{show(rate)} Hz", color=colours[index], linewidth=3)
    if result.measured:
        curves.measured(result.measured)
        if len(result.rates) == 1:
            curves.counts.set_title(f"{show(*result.rates)} Hz")
    if not any(row.model for row in result.rows):
        why = "\n\n".join(textwrap.fill(note, 50) for note in result.notes()[:2])
        box = {"facecolor": "white", "edgecolor": "none"}
        curves.counts.text(0.5, 0.5, why, transform=curves.counts.transAxes, ha="center", va="center", size=7, bbox=box)
    return curves.finish()


@styled()
def fit_figure(result: "PairingFit") -> Figure:
    curves = Curves(int(np.nanmax(result.counts.n, initial=10)) * 2)
    for direction in result.fits:
        reach_ms = np.abs(result.counts.of(direction).tdiff_ms).max()
        curves.formula(result.record.asked, result.rate_hz, direction, reach_ms, DIRECTION_COLOURS[direction])
    curves.measured(result.counts)
    return curves.finish()
