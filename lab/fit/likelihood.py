"""The likelihood of one neuron's counts under a weighted sum of lagged signals, and its maximum.

The design matrix is never made. Its columns are shifted views of a few signals, so its products with a vector are
convolutions. Only the Hessian needs its rows, and for a long recording a sample of them steers the search well enough.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view
from numpy.typing import NDArray
from scipy import optimize, special
from threadpoolctl import ThreadpoolController

from ...sw_model.errors import InputError

Floats = NDArray[np.float64]
_PIECE, _SAMPLED_PIECE, _BLOCK = 2**15, 2**10, 64  # in bins
_SETTLED = 3e-4  # a further step would change no weight by more
_NEAR = 0.2
_KNEE = 0.05  # of the mean rate: the width over which the linear fit's rectifier bends


class Lagged(NamedTuple):
    """Columns that are the `signal`, so many bins ago."""

    name: str
    signal: Floats
    lags: range
    penalty: float  # each of their weights costs this times its square

    @property
    def width(self) -> int:
        return min(len(self.lags), _BLOCK)

    def blocks(self, bins: range) -> Floats:
        """A row for each `width` of the bins, with all of the signal that those see."""
        seen = np.r_[self.signal[bins.start - self.lags[-1] : bins.stop - self.lags[0]], np.zeros(self.width - 1)]
        shape = -(-len(bins) // self.width), self.width + len(self.lags) - 1
        return as_strided(seen, shape, (8 * self.width, 8)).copy()


@dataclass(frozen=True)
class Likelihood:
    """Of `counts` in the `bins`. The first weight is the bias, which has no penalty."""

    columns: Sequence[Lagged]
    counts: Floats
    bins: range
    nonlinearity: str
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
        return np.concatenate([y for _, y, _ in self._convolved(weights)])

    def cost(self, weights: Floats) -> tuple[float, Floats]:
        """Minus the log likelihood plus the penalty, and its gradient."""
        value, sums, bias = 0.0, [0.0 * weights[:1]] * len(self.columns), 0.0
        for piece, y, blocks in self._convolved(weights):
            cost, first, _ = self.terms(y, self.counts[piece.start : piece.stop])
            value, bias, padded = value + cost.sum(), bias + first.sum(), np.r_[first, np.zeros(_BLOCK)]
            for number, (block, each) in enumerate(zip(blocks, self.columns, strict=True)):
                sums[number] = sums[number] + padded[: len(block) * each.width].reshape(len(block), -1).T @ block
        lagged = (_diagonals(total, len(each.lags)).sum(axis=0) for total, each in zip(sums, self.columns, strict=True))
        ridge = self.ridge
        return float(self.every * value + ridge @ weights**2 / 2), self.every * np.r_[bias, *lagged] + ridge * weights

    def hessian(self, weights: Floats) -> Floats:
        total, buffer = np.zeros((len(weights), len(weights))), np.empty((len(weights), _SAMPLED_PIECE))
        windows = [sliding_window_view(each.signal, len(each.lags)).T[::-1] for each in self.columns]
        for piece in self._pieces(_SAMPLED_PIECE):
            design, row = buffer[:, : len(piece)], 1
            design[0] = 1
            for window, (_, _, lags, _) in zip(windows, self.columns, strict=True):
                design[row : (row := row + len(lags))] = window[:, piece.start - lags[-1] : piece.stop - lags[-1]]
            design *= np.sqrt(self.terms(weights @ design, self.counts[piece.start : piece.stop])[2])
            total += design @ design.T
        return self.every * total + np.diag(self.ridge)

    @property
    def ridge(self) -> Floats:
        """The penalty's second derivative, for each weight."""
        return np.r_[0.0, *(np.full(len(each.lags), 2 * each.penalty) for each in self.columns)]

    def _pieces(self, length: int) -> Iterator[range]:
        return (range(start, min(start + length, self.bins.stop)) for start in self.bins[:: length * self.every])

    def _convolved(self, weights: Floats) -> Iterator[tuple[range, Floats, list[Floats]]]:
        """Each piece, y in it, and each signal's blocks. A convolution is a band of weights times those."""
        bands, first = [], 1
        for each in self.columns:
            bands.append(np.zeros((each.width, each.width + len(each.lags) - 1)))
            _diagonals(bands[-1], len(each.lags))[:] = weights[first : (first := first + len(each.lags))]
        for piece in self._pieces(_PIECE if self.every == 1 else _SAMPLED_PIECE):
            y, blocks = np.full(len(piece), weights[0]), [each.blocks(piece) for each in self.columns]
            for block, band in zip(blocks, bands, strict=True):
                y += (block @ band.T).ravel()[: len(piece)]
            yield piece, y, blocks


def _diagonals(band: Floats, lags: int) -> Floats:
    """A view of it as [row][lag]."""
    return as_strided(band[:, lags - 1 :], (len(band), lags), (sum(band.strides), -band.itemsize))


# NumPy and SciPy each bring a pool of threads, and with matrices this small the two only wait for one another.
@ThreadpoolController().wrap(limits=1)
def maximise(likelihood: Likelihood, start: Floats) -> Floats:
    """The best weights. A long recording is first fitted on a sample of itself, whose Hessian then serves for all."""
    every = int(
        min(len(likelihood.bins) / 100, likelihood.counts[likelihood.bins.start : likelihood.bins.stop].sum() / 5)
        / len(start)
    )
    if (every := min(every, len(likelihood.bins) // _SAMPLED_PIECE // 20)) > 2:
        sample = replace(likelihood, every=every)
        start, step = _descend(sample, sample, start, settled=0.1, steps=20)
        start, step = _descend(likelihood, sample, start - step.clip(-0.1, 0.1), settled=_SETTLED, steps=20)
        if np.abs(step).max() < _SETTLED:
            return start - step
    weights, step = _descend(likelihood, likelihood, start, settled=_SETTLED, steps=100)
    if not np.abs(step).max() < 10 * _SETTLED:
        raise InputError(
            f"the fit does not converge: the weight of {likelihood.names[np.argmax(np.abs(step))]} does not "
            "settle, and may have no finite best value; raise the penalty, or use fewer lags"
        )
    return weights - step


def maximise_with_evidence(likelihood: Likelihood, start: Floats, chosen: list[bool]) -> tuple[Likelihood, Floats]:
    """Also raise the penalty of the `chosen` columns to where the data make it most probable, which is its evidence.

    That is worked out on the parabola about the best weights, and then those are found again.
    """
    inside = np.r_[False, np.repeat(chosen, [len(each.lags) for each in likelihood.columns])]
    weights, least = maximise(likelihood, start), likelihood.ridge[inside].min()
    for _ in range(2):
        hessian, ridge = likelihood.hessian(weights), likelihood.ridge[inside].min()
        # With the other weights left to follow, the chosen ones have this much information from the data.
        information = np.linalg.inv(np.linalg.inv(hessian)[np.ix_(inside, inside)]) - ridge * np.eye(inside.sum())
        sizes, directions = np.linalg.eigh(information)
        pulls = (sizes + ridge) * (weights[inside] @ directions)
        ridges = least * np.geomspace(1, 1e6, 61)[:, None]
        evidence = (pulls**2 / (sizes.clip(0) + ridges) - np.log1p(sizes.clip(0) / ridges)).sum(axis=1)
        penalty = ridges[evidence.argmax(), 0] / 2
        columns = [
            each._replace(penalty=penalty) if pick else each
            for each, pick in zip(likelihood.columns, chosen, strict=True)
        ]
        weights = maximise(likelihood := replace(likelihood, columns=columns), weights)
    return likelihood, weights


def _descend(
    likelihood: Likelihood, guide: Likelihood, start: Floats, *, settled: float, steps: int
) -> tuple[Floats, Floats]:
    """By Newton's method in a trust region, with the `guide`'s Hessian. Returns the weights, and the step to go."""
    anchor, hessian, gradients = start + np.inf, np.empty(0), {}

    def cost(weights: Floats) -> tuple[float, Floats]:
        value, gradients[weights.tobytes()] = likelihood.cost(weights)
        return value, gradients[weights.tobytes()]

    def curvature(weights: Floats) -> Floats:
        """It is kept while the weights stay near where it was worked out, unless the nonlinearity has a knee."""
        nonlocal anchor, hessian
        if np.abs(weights - anchor).max() > _NEAR * (guide.nonlinearity != "linear"):
            anchor, hessian = weights.copy(), guide.hessian(weights)
        return hessian

    def to_go(weights: Floats) -> Floats:
        """It is huge along a direction in which the likelihood is flat, since no weight there is the best."""
        matrix = curvature(weights)
        return np.linalg.solve(
            matrix + 1e-14 * matrix.trace() * np.eye(len(start)), gradients[weights.tobytes()] + 1e-15 * matrix.trace()
        )

    def stop_if_settled(weights: Floats) -> None:
        if np.abs(to_go(weights)).max() < settled:
            raise StopIteration

    options = {"gtol": 1e-12, "maxiter": steps, "initial_trust_radius": 10}
    best = optimize.minimize(
        cost, start, jac=True, hess=curvature, method="trust-exact", callback=stop_if_settled, options=options
    ).x
    return best, to_go(best)
