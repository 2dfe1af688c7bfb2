"""Estimating alpha, beta and t_e of one direction from whole-number counts.

A count c says only that the real n lies in (c - 1, c], so that 1/n = alpha (1 - tdiff/t_e)^2 - beta lies in
[1/c, 1/(c - 1)). Least squares on 1/c would be biased for small counts. So each count is kept as that interval.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special, stats

_LONGEST_WINDOW = 100  # times the largest tdiff that flipped
_STRAYS = 0.002
_WALKERS, _STEPS = 64, 2000


@dataclass(frozen=True)
class Bounds:
    """At `gap_ms[k]`, `weight[k]` runs found that low[k] <= 1/n < high[k]. An open end is infinite."""

    gap_ms: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    weight: NDArray[np.int64]
    of_run: NDArray[np.int64]  # for each run, its k

    @classmethod
    def of(cls, tdiff_ms: NDArray, least: NDArray, most: NDArray) -> "Bounds":
        """From counts that are known to lie from `least` to `most`, which may be infinite."""
        with np.errstate(divide="ignore"):
            rows = np.column_stack([np.abs(tdiff_ms), np.where(np.isinf(most), -np.inf, 1 / most), 1 / (least - 1)])
        distinct, of_run, weight = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
        return cls(distinct[:, 0], distinct[:, 1], distinct[:, 2], weight, of_run)

    @cached_property
    def reach_ms(self) -> float:
        """The largest gap that flipped the bit."""
        return float(self.gap_ms[self.low > 0].max())


def inverse_n(gap_ms: NDArray, alpha: ArrayLike, beta: ArrayLike, window_ms: ArrayLike) -> NDArray:
    return np.asarray(alpha) * np.maximum(1 - gap_ms / np.asarray(window_ms), 0) ** 2 - np.asarray(beta)


class ExactFit:
    """The parameters that give every count back. For each window they are a polygon in alpha and beta."""

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        grid = bounds.reach_ms * (1 + np.geomspace(1e-4, _LONGEST_WINDOW, 40))
        best = int(np.argmax([self.centre(window)[2] for window in grid]))
        around = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        search = optimize.minimize_scalar(
            lambda window: -self.centre(window)[2], bounds=around, options={"xatol": 1e-8}
        )
        self.window_ms, self.exists = float(search.x), -search.fun > 1e-7
        self._limits = grid[0], grid[-1]

    def centre(self, window_ms: float) -> tuple[float, float, float]:
        """The alpha and beta that are furthest inside every interval, and that margin as a part of an interval."""
        alpha, beta, margin = self._solve(window_ms, (0, 0, -1), (None, 0.5))
        return alpha, beta, margin

    @cached_property
    def windows_ms(self) -> tuple[float, float]:
        """The shortest and the longest."""

        def edge(limit: float) -> float:
            if self.centre(limit)[2] > 0:
                return limit
            return float(optimize.brentq(lambda window: self.centre(window)[2], self.window_ms, limit, xtol=1e-9))

        return edge(self._limits[0]), edge(self._limits[1])

    @property
    def bounded(self) -> bool:
        return self.windows_ms[1] < self._limits[1]

    def outline(self) -> NDArray[np.float64]:
        """Rows of (alpha, beta, window) at the corners of the polygons."""
        windows = np.linspace(*self.windows_ms, 17)
        windows[[0, -1]] += np.array([1e-4, -1e-4]) * np.ptp(windows)
        corners = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]
        return np.array(
            [(*self._solve(window, corner, (0, 0))[:2], window) for window in windows for corner in corners]
        )

    def thresholds(self, window_ms: float, leak_per_pairing: float) -> tuple[float, float]:
        """With these two fixed, the threshold must be above the first value, and at most the second."""
        gap, low, high = self._bounds.gap_ms, self._bounds.low, self._bounds.high
        excess = inverse_n(gap, 1, leak_per_pairing, window_ms)
        return leak_per_pairing + (excess / high).max(initial=0), leak_per_pairing + (excess / low)[low > 0].min()

    def _solve(self, window_ms: float, cost: tuple[int, ...], margin: tuple[float | None, float]) -> list[float]:
        gap, low, high = self._bounds.gap_ms, self._bounds.low, self._bounds.high
        decay = inverse_n(gap, 1, 0, window_ms)
        # An interval that is open at one end counts as wide as a count's interval at its other end.
        width = np.where(np.isinf(high), 1, np.where(np.isinf(low), high**2 / (1 + high.clip(max=1)), high - low))
        rows = np.r_[np.c_[-decay, np.ones_like(gap), width], np.c_[decay, -np.ones_like(gap), width]]
        limits, scale = np.r_[-low, high], np.r_[width, width]
        finite = np.isfinite(limits)
        result = optimize.linprog(
            cost, (rows / scale[:, None])[finite], (limits / scale)[finite], bounds=[(0, 1e6), (0, 1e6), margin]
        )
        return result.x.tolist() if result.success else [np.nan, np.nan, -np.inf]


def noisy_fit(bounds: Bounds, seed: int) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.bool_]]:
    """The likeliest (alpha, beta, window, scatter), samples from the posterior as rows, and which bounds are strays.

    The scatter is the relative noise of a middling count.

    The noise is normal in asinh(1/n / knee): relative for large 1/n, and additive where 1/n is near 0, so that a
    run near the edge of the window may or may not flip. The knee is fitted too. Priors are flat in beta, and in
    the logarithms of the others. A small share of the runs may be strays, whose count could be anything.
    """
    flipped, reach = bounds.low > 0, bounds.reach_ms
    least = np.log([1e-9, 1, reach / 20, 1e-3, bounds.low[flipped].min() / 100]) * [1, 0, 1, 1, 1]
    most = np.log([1e6, np.e, reach * _LONGEST_WINDOW, 3, 1]) * [1, 1e6, 1, 1, 1]

    def natural(points: NDArray) -> NDArray:
        return np.where(np.arange(5) == 1, points, np.exp(points.clip(max=50)))

    # A stray's count is spread evenly over its logarithm.
    stray = np.log(_STRAYS * np.where(flipped, bounds.low / 10, 0.3))

    def log_chances(points: NDArray) -> NDArray:
        alpha, beta, window, noise, knee = natural(points.clip(least, most)).T[:, :, None]
        mean = np.arcsinh(inverse_n(bounds.gap_ms, alpha, beta, window) / knee)
        low, high = ((np.arcsinh(edge / knee) - mean) / noise for edge in (bounds.low, bounds.high))
        low, high = np.where(low > 0, (-high, -low), (low, high))  # the left tail is the one that keeps its digits
        upper = special.log_ndtr(high)
        return upper + np.log(1e-300 - np.expm1(special.log_ndtr(low) - upper))

    def log_likelihood(points: NDArray) -> NDArray:
        total = np.logaddexp(log_chances(points), stray) @ bounds.weight
        return np.where(((points >= least) & (points <= most)).all(axis=1), total, -np.inf)

    # Start from a straight line through sqrt(1/n), which the curve is if there is no leak.
    some = np.flatnonzero(flipped)[:: flipped.sum() // 500 + 1]
    slope, height = stats.theilslopes(np.sqrt(bounds.low[some]), bounds.gap_ms[some], method="joint")[:2]
    window = np.clip(height / max(-slope, 1e-9), reach / 10, 10 * reach)
    best = np.log([max(height, 0.01) ** 2, 1, window, 0.3, bounds.low[flipped].min()]).clip(least, most)

    def climb(start: NDArray) -> NDArray:
        limits = optimize.Bounds(least, most)
        return optimize.minimize(
            lambda point: -log_likelihood(point[None])[0], start, method="Nelder-Mead", bounds=limits
        ).x

    best = climb(best + np.array([0, bounds.low[flipped].min() / 2, 0, 0, 0]))
    random = np.random.default_rng(seed)
    spread = np.array([0.02, 0.1 * bounds.low[flipped].min(), 0.02, 0.1, 0.5])
    walkers = np.abs(best + spread * random.standard_normal((_WALKERS, 5)) - least).clip(0, most - least) + least
    scores, samples = log_likelihood(walkers), []
    for step in range(_STEPS):  # Goodman and Weare's stretch move, on one half of the walkers at a time
        moving, resting = np.roll(np.arange(_WALKERS).reshape(2, -1), step, axis=0)
        anchors, stretch = walkers[random.choice(resting, len(moving))], (1 + random.random(len(moving))) ** 2 / 2
        proposed = anchors + stretch[:, None] * (walkers[moving] - anchors)
        proposed_scores = log_likelihood(proposed)
        taken = np.log(random.random(len(moving))) < 4 * np.log(stretch) + proposed_scores - scores[moving]
        walkers[moving[taken]], scores[moving[taken]] = proposed[taken], proposed_scores[taken]
        if step > _STEPS // 2:
            samples.append(walkers.copy())
    best = climb(walkers[scores.argmax()])
    *curve, noise, knee = natural(best)
    scatter = noise * np.hypot(1, knee / np.median(bounds.low[flipped]))
    return np.array([*curve, scatter]), natural(np.concatenate(samples))[:, :4], log_chances(best[None])[0] < stray
