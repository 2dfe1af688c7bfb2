"""Fitting the triplet rule to measured weight changes.

With its time constants fixed the rule is linear in its four amplitudes, which are then a non-negative least-squares
problem. Each triplet term has one time constant of its own, and those two are searched.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize
from scipy.interpolate import CubicSpline

from ...sw_model.errors import InputError, unknown
from ...sw_model.quantities import Number, as_seed, positive
from ...sw_model.trace import Trace, TraceRule, presets, quantise
from ...sw_model.trace.formula import trace_at
from ..files import Output
from ..protocols import Point, by_model, error

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MODELS = {"full": (0, 1, 2, 3), "minimal": (0, 1, 2), "pair": (0, 2)}  # of AMPLITUDES, those that may be above 0
_TAUS_MS = np.geomspace(5, 5000, 61)
_RESAMPLES = 200


@dataclass(frozen=True)
class TripletFit:
    """`intervals` hold 95% of the fits to tables that were drawn again from the SEMs."""

    points: Sequence[Point]
    model: str
    parameters: dict[str, Any]
    intervals: dict[str, tuple[float, float]]
    predicted: NDArray[np.float64]
    bit_exact: NDArray[np.float64]

    @property
    def error(self) -> float:
        return error(self.points, self.predicted)

    @property
    def bounds(self) -> dict[str, Any]:
        return _bounds(self.predicted)

    def rule(self) -> TraceRule:
        return presets.triplet(**self.parameters, **self.bounds)

    def notes(self) -> list[str]:
        loose = [name for name, (low, high) in self.intervals.items() if name.startswith("tau") and high > 30 * low]
        return [f"The data hardly fix {name}." for name in loose] + [
            f"E is {self.error:.3g}, where a rule that fits has about 1 or less."
        ] * (self.error > 2)

    def configuration(self) -> str:
        values = {"rule": "triplet", **self.parameters, **self.bounds}
        lines = [
            f'{key} = "{value}"' if isinstance(value, str) else f"{key} = {value:.7g}" for key, value in values.items()
        ]
        return "\n".join(["[synapse]", *lines, ""])

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "error": self.error,
            "bit_exact_error": error(self.points, self.bit_exact),
            "model": self.model,
            "parameters": self.parameters,
            "intervals": self.intervals,
            "predicted": self.predicted,
            "notes": self.notes(),
            "configuration": self.configuration(),
        }

    def figure(self) -> "Figure":
        from ..figures.protocols import protocols_figure

        return protocols_figure([("", self.points, {f"{self.model} rule": (self.predicted, self.bit_exact)})])

    def save(self, out: Output) -> None:
        rows = (
            ["" if each != each else each for each in (*vars(point).values(), *predicted)]
            for point, *predicted in zip(self.points, self.predicted, self.bit_exact, strict=True)
        )
        out.table("fit", [*vars(self.points[0]), "formula", "model"], rows)
        out.file("synapse.toml", self.configuration())
        out.figure("fit", self.figure())
        out.record("fit", self.summary())


def fit_triplet(
    points: Sequence[Point],
    *,
    model: str = "full",
    interaction: str = "all-to-all",
    tau_plus_ms: Number = 16.8,
    tau_minus_ms: Number = 33.7,
    seed: int = 0,
    resamples: int = _RESAMPLES,
) -> TripletFit:
    """The pair terms' time constants are not fitted. By default they are Bi and Poo's, as in the article."""
    if model not in MODELS:
        raise unknown("model", model, MODELS)
    free, interaction = list(MODELS[model]), Trace(1, interaction).interaction
    if len(points) < (unknowns := len(free) + (1 in free) + (3 in free)):
        raise InputError(
            f"the {model} rule has {unknowns} unknowns, and there are only {len(points)} rows; try --model pair"
        )
    fixed = {
        "tau_plus_ms": float(positive(tau_plus_ms, "tau_plus_ms")),
        "tau_minus_ms": float(positive(tau_minus_ms, "tau_minus_ms")),
    }
    effects = _Effects(points, interaction, *fixed.values())
    sems = np.array([point.dw_sem for point in points])
    data = np.array([point.dw_mean for point in points]) / sems
    search = _Search([effects(tau, tau) / sems[:, None] for tau in _TAUS_MS], free)
    start = search.best_on_grid(data)
    taus = search.refined(data, start)
    amplitudes = search.solve(effects(*taus) / sems[:, None], data)[0]
    if not amplitudes.any():
        raise InputError(
            "no amplitude above 0 fits better than no learning; check the signs, where dt = t_post - t_pre"
        )

    random, draws = np.random.default_rng(as_seed(seed)), []
    for target in data + random.normal(size=(resamples, len(data))):
        drawn_taus = search.refined(target, search.descended(target, start))
        drawn = search.between(np.log(drawn_taus), target)[0]
        # A term that is not there has no time constant.
        draws.append([*drawn, *np.where(drawn[[3, 1]], drawn_taus, random.choice(_TAUS_MS, 2))])
    names, values = [*presets.AMPLITUDES, "tau_x_ms", "tau_y_ms"], [*amplitudes.tolist(), *taus.tolist()]
    fitted = [*free, *[4] * (3 in free), *[5] * (1 in free)] if draws else []
    intervals = {names[n]: tuple(np.percentile(np.array(draws)[:, n], [2.5, 97.5]).tolist()) for n in fitted}
    parameters = {"interaction": interaction, **dict(zip(names, values, strict=True)), **fixed}

    predicted = effects(*taus) @ amplitudes
    record = quantise(presets.triplet(**parameters, **_bounds(predicted)))
    return TripletFit(points, model, parameters, intervals, predicted, by_model(record, points)[0])


def _bounds(changes: NDArray) -> dict[str, Any]:
    """The changes are relative, so the weight starts at 1. It has room for them all."""
    return {
        "weight": 1,
        "weight_min": min(0, np.floor(1 + 1.2 * changes.min())),
        "weight_max": max(4, np.ceil(1 + 1.2 * changes.max())),
    }


class _Search:
    """For tau_x and tau_y. `grid` has the effects at each of _TAUS_MS, and they are smooth in between."""

    def __init__(self, grid: list[NDArray], free: list[int]) -> None:
        self._grid, self._free, self._smooth = grid, free, CubicSpline(np.log(_TAUS_MS), grid)
        self._xs, self._ys = (range(len(grid)) if term in free else [len(grid) // 2] for term in (3, 1))

    def solve(self, columns: NDArray, target: NDArray) -> tuple[NDArray, float]:
        amplitudes = np.zeros(4)
        amplitudes[self._free], norm = optimize.nnls(columns[:, self._free], target)
        return amplitudes, norm

    def between(self, logs: NDArray, target: NDArray) -> tuple[NDArray, float]:
        at_x, at_y = self._smooth(logs)
        return self._mixed(at_x, at_y, target)

    def best_on_grid(self, target: NDArray, xs: Any = None, ys: Any = None) -> tuple[int, int]:
        places = product(xs or self._xs, ys or self._ys)
        return min(places, key=lambda each: self._mixed(self._grid[each[0]], self._grid[each[1]], target)[1])

    def descended(self, target: NDArray, place: tuple[int, int]) -> tuple[int, int]:
        """Along each in turn, which is far quicker than trying every pair."""
        for _ in range(2):
            place = self.best_on_grid(target, ys=[self.best_on_grid(target, xs=[place[0]])[1]])
        return place

    def refined(self, target: NDArray, place: tuple[int, int]) -> NDArray[np.float64]:
        logs, limits = np.log(_TAUS_MS[list(place)]), [np.log(_TAUS_MS[[0, -1]])] * 2
        return np.exp(optimize.minimize(lambda each: self.between(each, target)[1] ** 2, logs, bounds=limits).x)

    def _mixed(self, at_x: NDArray, at_y: NDArray, target: NDArray) -> tuple[NDArray, float]:
        return self.solve(np.column_stack([at_y[:, :3], at_x[:, 3]]), target)


class _Effects:
    """What each protocol's change would be if one amplitude were 1 and the others 0: [point][amplitude]."""

    def __init__(self, points: Sequence[Point], interaction: str, tau_plus_ms: float, tau_minus_ms: float) -> None:
        self._interaction, self._trains = (
            interaction,
            [np.round(each, 9) for point in points for each in point.spikes_ms()],
        )
        plus, minus = Trace(tau_plus_ms, interaction), Trace(tau_minus_ms, interaction)
        self._pairs = [
            (pre, post, trace_at(plus, pre, post, with_own=True), -trace_at(minus, post, pre))
            for pre, post in zip(self._trains[::2], self._trains[1::2], strict=True)
        ]

    def __call__(self, tau_x_ms: float, tau_y_ms: float) -> NDArray[np.float64]:
        x, y = Trace(tau_x_ms, self._interaction), Trace(tau_y_ms, self._interaction)
        return np.array(
            [
                [up.sum(), up @ trace_at(y, post, post), down.sum(), down @ trace_at(x, pre, pre)]
                for pre, post, up, down in self._pairs
            ]
        )
