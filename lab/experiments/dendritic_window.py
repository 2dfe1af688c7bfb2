"""A learning window that depends on where the synapse is on the dendrite, from noisy samples to hardware.

The surface that is sampled is our own. Far from the soma, potentiation is weaker and depression broader.
"""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...emulator.cosim.outcome import Score
from ...hdl.synthesis import ice40_cost
from ...hdl.trace.windows import WindowElement
from ...hdl.verilog import Export, convert
from ...sw_model.trace import TraceRule, Window, quantise
from ..fit.surface import Surface, fit_surface
from ..protocols import Point, by_model
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LENGTH_UM, WINDOW_MS, TICK_MS, NOISE, SAMPLES = 200, 60, 0.5, 0.001, 1500
AGES = np.arange(0, WINDOW_MS + TICK_MS, TICK_MS)
TDIFFS = np.arange(-57, 60, 6)
COST_BITS = 10


def true_window(x_um: NDArray | float, tdiff_ms: NDArray) -> NDArray[np.float64]:
    far = x_um / LENGTH_UM
    up, down = (
        0.01 * (1 - 0.6 * far) * np.exp(-abs(tdiff_ms) / 15),
        -0.005 * np.exp(-abs(tdiff_ms) / (15 + 35 * far**2)),
    )
    return np.where(tdiff_ms >= 0, up, down)


def taylor(surface: Surface, x_um: float, order: int) -> NDArray[np.float64]:
    """About the middle of the window's area. It ends where it would cross zero, or grow again."""
    middle = float(np.average(AGES, weights=abs(surface(x_um, AGES))))
    series = sum(surface(x_um, middle, n) * (AGES - middle) ** n / math.factorial(n) for n in range(order + 1))
    size = series * np.sign(surface(x_um, middle))
    return series * np.cumprod((middle >= AGES) | ((size > 0) & (np.gradient(size) < 0)))


def experiment(*, quick: bool, seed: int, sim: str = "icarus") -> Findings:
    random, surfaces = np.random.default_rng(seed), []
    for sign in 1, -1:  # one surface for post spikes, and one for pre spikes
        x, age = random.uniform(0, LENGTH_UM, SAMPLES), random.uniform(0, WINDOW_MS, SAMPLES)
        samples = true_window(x, sign * age) + random.normal(0, NOISE, SAMPLES)
        surfaces.append(fit_surface(x, age, samples, spans=(LENGTH_UM, WINDOW_MS)))

    def fitted(x_um: float, tdiff_ms: NDArray) -> NDArray:
        return np.where(tdiff_ms >= 0, *(surface(x_um, abs(tdiff_ms)) for surface in surfaces))

    positions, models, rtl = np.linspace(0, LENGTH_UM, 3 if quick else 5), [], Score()
    for x_um in positions:
        up, down = (Window(np.c_[AGES, surface(x_um, AGES)].tolist()) for surface in surfaces)
        record = quantise(TraceRule(pre={"up": up}, post={"down": down}, on_pre="down", on_post="up"), tick_ms=TICK_MS)
        changes, outcome = by_model(record, [Point("pair", tdiff, 0, 0, 1, 1, 0, 1) for tdiff in TDIFFS.tolist()], sim)
        models.append(changes)
        rtl += outcome.score if outcome else Score()
    fits, truths = (np.array([window(x_um, TDIFFS) for x_um in positions]) for window in (fitted, true_window))

    forms = {}
    for name, order in ("table", None), ("first order", 1), ("second order", 2):
        shapes = [[taylor(each, x, order) if order else each(x, AGES) for x in positions] for each in surfaces]
        exact = np.array([[true_window(x, sign * (AGES + 1e-9)) for x in positions] for sign in (1, -1)])
        element = WindowElement(np.trim_zeros(shapes[0][0], "b") / 0.01 * 2**COST_BITS, order)
        cost = ice40_cost(Export("window", convert(element, "window"), {}, {}), seeds=[1], block_ram=False)
        forms[name] = _rms(shapes - exact) / _rms(exact), cost.cells, shapes[0][0]
    checks = [
        Check.under("the fit's error, of the samples' noise", _rms(fits - truths) / NOISE, 0.3),
        Check.under("the model's largest error from the fit, of the peak", np.abs(models - fits).max() / 0.01, 0.001),
        *([Check.agrees(rtl)] if sim != "none" else []),
        Check.under(f"relative error of the table ({forms['table'][1]} iCE40 cells)", forms["table"][0], 0.1),
        *(
            Check.at_least(f"of Taylor's {name} ({forms[name][1]} cells)", forms[name][0], round(forms["table"][0], 3))
            for name in ("first order", "second order")
        ),
    ]
    curves = [
        (x_um, true_window(x_um, fine), fitted(x_um, fine), model)
        for x_um, model in zip(positions, models, strict=True)
        for fine in [np.arange(-60, 60, 0.25)]
    ]
    costs = {name: {"relative_error": error, "ice40_cells": cells} for name, (error, cells, _) in forms.items()}
    parameters = {"seed": seed, "quick": quick, "sim": sim, "forms": costs}
    return Findings("dendritic-window", parameters, checks, partial(_figure, curves, forms))


def _rms(values: NDArray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def _figure(curves: list, forms: dict) -> "Figure":
    from ..figures.style import COLOURS, GREY, page, series_colours, styled

    with styled():
        figure, fine = page(2.6), np.arange(-60, 60, 0.25)
        left, right = figure.subplots(1, 2, width_ratios=[3, 2])
        for (x_um, truth, fit, model), colour in zip(curves, series_colours(len(curves)), strict=True):
            left.plot(fine, truth, ":", color=colour, linewidth=0.7)
            left.plot(fine, fit, color=colour, label=f"{x_um:g} µm")
            left.plot(TDIFFS, model, "o", color=colour, markersize=2.5)
        left.set(xlabel="tdiff (ms)", ylabel="weight change", title="truth (dotted), fit (lines) and model (dots)")
        for (name, (error, cells, shape)), colour in zip(forms.items(), (GREY, *COLOURS[3:]), strict=False):
            right.plot(AGES, shape, color=colour, label=f"{name}: {error:.0%} off, {cells} cells")
        right.set(xlabel="tdiff (ms)", title="potentiation at the soma", ylim=(-0.005, 0.016))
        left.legend()
        right.legend()
    return figure
