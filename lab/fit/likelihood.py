"""The likelihood of one neuron's counts under a weighted sum of lagged signals, and its maximum.

The design matrix is never held whole. Its columns are shifted views of a few signals, so it is made a piece at a
time, in the processor's cache, and each piece gives its share of the value, the gradient and the Hessian at once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import linalg, optimize, special

from ...sw_model.errors import InputError

Floats = NDArray[np.float64]
_PIECE = 1024
_SETTLED = 1e-4  # a further step would change no weight by more
_NEAR = 0.1
_KNEE = 0.05  # of the mean rate: the width over which the linear fit's rectifier bends


class Lagged(NamedTuple):
    """Columns that are the `signal`, so many bins ago."""

    name: str
    signal: Floats
    lags: range


@dataclass(frozen=True)
class Likelihood:
    """Of `counts` in the `bins`. The first weight is the bias, and the others each cost `penalty` × their square."""

    columns: Sequence[Lagged]
    counts: Floats
    bins: range
    nonlinearity: str
    penalty: float
    mean: float  # count in a bin
    every: int = 1  # only one piece in so many is looked at

    @property
    def names(self) -> list[str]:
        lagged = (
            f"{each.name} at lag {lag}" if len(each.lags) > 1 else each.name
            for each in self.columns
            for lag in each.lags
        )
        return ["the bias", *lagged]

    @property
    def constant(self) -> Floats:
        """The weights of the best constant rate."""
        bias = {"exponential": np.log, "sigmoid": special.logit, "linear": np.ones_like}[self.nonlinearity](self.mean)
        return np.r_[bias, np.zeros(len(self.names) - 1)]

    def rates(self, y: Floats) -> Floats:
        """Spikes a bin. Under the linear nonlinearity, y is in mean rates."""
        if self.nonlinearity == "linear":
            return self.mean * _KNEE * np.logaddexp(0, np.maximum(y / _KNEE, -100))
        return np.exp(np.minimum(y, 100)) if self.nonlinearity == "exponential" else special.expit(y)

    def terms(self, y: Floats, counts: Floats) -> tuple[Floats, Floats, Floats]:
        """For each bin: minus the log likelihood, and its first and second derivatives."""
        rate = self.rates(y)
        if self.nonlinearity == "exponential":
            return rate * np.maximum(y - 99, 1) - counts * y, rate - counts, rate
        if self.nonlinearity == "sigmoid":
            return np.logaddexp(0, y) - counts * y, rate - counts, rate * (1 - rate)
        slope = self.mean * special.expit(bent := np.maximum(y / _KNEE, -100))
        bend, ratio = special.expit(-bent) / _KNEE, slope / rate
        cost = rate - counts * (np.log(rate) + y / _KNEE - bent)
        return cost, slope - counts * ratio, np.maximum(slope * bend + counts * ratio * (ratio - bend), 0)

    def potentials(self, weights: Floats) -> Floats:
        return np.concatenate([weights @ design for design, _ in self._pieces()])

    def at(self, weights: Floats, hessian: Floats | None = None) -> tuple[float, Floats, Floats]:
        """Minus the log likelihood plus the penalty, its gradient, and its Hessian unless that is given."""
        ridge = np.r_[0, np.full(len(weights) - 1, 2 * self.penalty / self.every)]
        value, gradient, curvature = ridge @ weights**2 / 2, ridge * weights, np.diag(ridge)
        for design, counts in self._pieces():
            cost, first, second = self.terms(weights @ design, counts)
            value += cost.sum()
            gradient += design @ first
            if hessian is None:
                design *= np.sqrt(second)
                curvature += design @ design.T
        return value, gradient, curvature if hessian is None else hessian

    def _pieces(self) -> Iterator[tuple[Floats, Floats]]:
        """Each as [column][bin], in a buffer that the next overwrites."""
        buffer = np.empty((1 + sum(len(each.lags) for each in self.columns), _PIECE))
        windows = [sliding_window_view(each.signal, len(each.lags)).T[::-1] for each in self.columns]
        for start in self.bins[:: _PIECE * self.every]:
            stop, row = min(start + _PIECE, self.bins.stop), 1
            design = buffer[:, : stop - start]
            design[0] = 1
            for window, (_, _, lags) in zip(windows, self.columns, strict=True):
                design[row : (row := row + len(lags))] = window[:, start - lags[-1] : stop - lags[-1]]
            yield design, self.counts[start:stop]


def maximise(likelihood: Likelihood, start: Floats) -> tuple[Floats, Floats]:
    """The best weights, and their standard errors. A long recording is first fitted on a sample of itself."""
    every = int(min(len(likelihood.bins) / 50_000, likelihood.mean * len(likelihood.bins) / 20 / len(start)))
    if every > 3:
        start = _descend(replace(likelihood, every=every), start, settled=0.03, steps=20)[0]
    weights, step, hessian = _descend(likelihood, start, settled=_SETTLED, steps=100)
    if not np.abs(step).max() < 10 * _SETTLED:
        raise InputError(
            f"the fit does not converge: the data give no finite best weight for "
            f"{likelihood.names[np.argmax(np.abs(step))]}; raise the penalty, or use fewer lags"
        )
    return weights - step, np.sqrt(np.diag(linalg.pinvh(hessian)))


def _descend(likelihood: Likelihood, start: Floats, *, settled: float, steps: int) -> tuple[Floats, Floats, Floats]:
    """By Newton's method in a trust region. Returns the weights, the step that is still to go, and the Hessian."""
    seen, anchor, hessian = dict[bytes, tuple[float, Floats, Floats]](), start + np.inf, None

    def at(weights: Floats) -> tuple[float, Floats, Floats]:
        """The Hessian is most of the work, so it is kept while the weights stay near where it was worked out."""
        nonlocal anchor, hessian
        if (key := weights.tobytes()) not in seen:
            if len(seen) > 3:
                del seen[next(iter(seen))]
            if np.linalg.norm(weights - anchor) > _NEAR:
                anchor, hessian = weights.copy(), None
            hessian = seen.setdefault(key, likelihood.at(weights, hessian))[2]
        return seen[key]

    def to_go(weights: Floats) -> Floats:
        """It is huge along a direction in which the likelihood is flat, since no weight there is the best."""
        _, gradient, hessian = at(weights)
        sizes, directions = linalg.eigh(hessian)
        flat = sizes <= 1e-13 * sizes[-1]
        return directions @ np.where(flat, 1e6, gradient @ directions / np.where(flat, 1, sizes))

    def stop_if_settled(weights: Floats) -> None:
        if np.abs(to_go(weights)).max() < settled:
            raise StopIteration

    best = optimize.minimize(
        lambda weights: at(weights)[:2],
        start,
        jac=True,
        hess=lambda weights: at(weights)[2],
        method="trust-exact",
        callback=stop_if_settled,
        options={"gtol": 1e-12, "maxiter": steps, "initial_trust_radius": 10},
    ).x
    return best, to_go(best), at(best)[2]
