"""A smooth surface through noisy samples: a tensor product of P-splines (Eilers and Marx 2003)."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import BSpline, NdBSpline

_DEGREE, _SEGMENTS = 3, (6, 12)
_PENALTIES = np.logspace(-3, 4, 8)


@dataclass(frozen=True)
class Surface:
    spline: NdBSpline

    def __call__(self, x: NDArray | float, t: NDArray | float, derivative: int = 0) -> NDArray[np.float64]:
        """The `derivative` is by t."""
        return self.spline(np.stack(np.broadcast_arrays(x, t), axis=-1), nu=(0, derivative))


def fit_surface(x: NDArray, t: NDArray, values: NDArray, *, spans: tuple[float, float]) -> Surface:
    """Over x and t from 0 to their `spans`. Second differences are penalised each way, by cross-validation (GCV)."""
    knots = [
        span * np.arange(-_DEGREE, count + _DEGREE + 1) / count for span, count in zip(spans, _SEGMENTS, strict=True)
    ]
    across, along = (
        BSpline.design_matrix(each, own, _DEGREE).toarray() for each, own in zip((x, t), knots, strict=True)
    )
    basis, sizes = (across[:, :, None] * along[:, None, :]).reshape(len(values), -1), (across.shape[1], along.shape[1])
    bend_x, bend_t = (np.diff(np.eye(size), 2, axis=0) for size in sizes)
    rough = np.kron(bend_x.T @ bend_x, np.eye(sizes[1])), np.kron(np.eye(sizes[0]), bend_t.T @ bend_t)
    gram = basis.T @ basis

    def fitted(penalties: tuple[float, float]) -> tuple[float, NDArray]:
        inverse = np.linalg.inv(gram + penalties[0] * rough[0] + penalties[1] * rough[1])
        weights = inverse @ (basis.T @ values)
        return float(np.sum((values - basis @ weights) ** 2) / (len(values) - np.sum(inverse * gram)) ** 2), weights

    best = min(product(_PENALTIES.tolist(), _PENALTIES.tolist()), key=lambda each: fitted(each)[0])
    return Surface(NdBSpline(tuple(knots), fitted(best)[1].reshape(sizes), _DEGREE))
