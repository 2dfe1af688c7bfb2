"""STDP switches on the synapses from early neurons to late ones, which then fire earlier: the pattern synchronises."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .chip import CYCLE_MS, Chip
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEST_CYCLES = 10


def experiment(*, quick: bool, seed: int, small: bool = False, backend: Any = "native") -> Findings:
    cycles = 50 if quick else 150
    phases = {}
    for name, learning in ("learning", True), ("control", False):
        chip = Chip(seed, small=small, backend=backend)
        pattern = chip.patch(chip.side / 2 - 0.6, chip.side / 2 - 0.3)
        stages = (TEST_CYCLES, False), (cycles, learning), (TEST_CYCLES, False)
        phases[name] = np.vstack([chip.present(pattern, count, learning=on) for count, on in stages])[:, pattern]

    spreads = {name: np.nanstd(each, axis=1) for name, each in phases.items()}
    ratios = {name: each[-TEST_CYCLES:].mean() / each[:TEST_CYCLES].mean() for name, each in spreads.items()}
    checks = [
        Check.under("spread of phase, after learning / before", ratios["learning"], 0.5),
        Check.at_least("the same, with learning off", ratios["control"], 0.9),
        Check.at_least(
            "share of the pattern that fires in a cycle", np.isfinite(phases["learning"][-TEST_CYCLES:]).mean(), 0.95
        ),
    ]
    parameters = {"seed": seed, "quick": quick, "small": small, "learning_cycles": cycles}
    return Findings("synchrony", parameters, checks, partial(_figure, phases["learning"], spreads))


def _figure(phases: NDArray, spreads: dict[str, NDArray]) -> "Figure":
    from ..figures.network import raster
    from ..figures.style import COLOURS, GREY, page, styled

    with styled():
        figure = page(2.4)
        before, after, course = figure.subplots(1, 3)
        order = np.argsort(np.argsort(np.nanmean(np.nan_to_num(phases[:TEST_CYCLES], nan=CYCLE_MS), axis=0)))
        for axes, title, shown in (
            (before, "before learning", phases[:TEST_CYCLES]),
            (after, "after", phases[-TEST_CYCLES:]),
        ):
            raster(axes, shown.ravel(), np.tile(order, TEST_CYCLES), COLOURS[0])
            axes.set(title=title, xlim=(0, CYCLE_MS), xlabel="time in the theta cycle (ms)")
        before.set(ylabel="neuron, from early to late")
        for (name, spread), colour in zip(spreads.items(), (COLOURS[0], GREY), strict=True):
            course.plot(np.arange(len(spread)) - TEST_CYCLES, spread, color=colour, label=name)
        course.set(xlabel="cycles of learning", ylabel="spread of phase (ms)", ylim=0)
        course.legend()
    return figure
