"""Pairs of spikes cannot explain how plasticity depends on rate, and triplets can (Pfister and Gerstner 2006)."""

from functools import partial
from typing import TYPE_CHECKING

from ...emulator.cosim.outcome import Score
from ...sw_model.trace import presets, quantise
from ..fit.triplet import fit_triplet
from ..protocols import DATA, by_formula, by_model, error, shortened
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUICK_REPEATS = 3


def experiment(*, quick: bool, seed: int, sim: str = "verilator") -> Findings:
    """Only the RTL's run is shorter when it is `quick`."""
    checks, panels, rtl = [], [], Score()
    for data, points in DATA.items():
        for interaction in "all-to-all", "nearest":
            pair = fit_triplet(points, model="pair", interaction=interaction, resamples=0)
            checks.append(Check.at_least(f"{data}-{interaction}: E of the best pair rule", pair.error, 5))
            predictions = {"best pair rule": (pair.predicted, pair.bit_exact)}
            for model in "minimal", "full":
                rule = presets.triplet(preset=(name := f"{data}-{interaction}-{model}"))
                record, formula = quantise(rule), by_formula(rule, points)
                predictions[f"{model} triplet rule"] = formula, (exact := by_model(record, points)[0])
                checks += [
                    Check.near(
                        f"{name}: the model's E, by the formula", error(points, exact), error(points, formula), 0.01
                    ),
                    Check.near(f"{name}: as published", error(points, exact), presets.PUBLISHED_ERRORS[name], 0.1),
                ]
                if outcome := by_model(record, shortened(points, QUICK_REPEATS) if quick else points, sim)[1]:
                    rtl += outcome.score
            panels.append((f"{data}, {interaction}", points, predictions))
    if sim != "none":
        checks.append(Check.agrees(rtl))
    return Findings("triplet", {"quick": quick, "sim": sim}, checks, partial(_figure, panels))


def _figure(panels: list) -> "Figure":
    from ..figures.protocols import protocols_figure

    return protocols_figure(panels)
