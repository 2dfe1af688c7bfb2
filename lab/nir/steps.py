"""NIR's equations are continuous. This is what one tick makes of a time constant."""

import numpy as np
from numpy.typing import NDArray

from ...sw_model.errors import InputError


def tau_ms_of(tau_s: NDArray[np.float64], tick_ms: float, euler: bool) -> NDArray[np.float64]:
    """The time constant whose exact decay is that of NIR's, or of Euler's method on NIR's."""
    if (tau_s <= 0).any():
        raise InputError("its time constants must be greater than 0")
    if not euler:
        return 1000 * tau_s
    if ((taken := tick_ms / 1000 / tau_s) > 1 + 1e-6).any():
        raise InputError(f"Euler's method overshoots: a time constant of {1000 * tau_s.min():.4g} ms is under a tick")
    return -tick_ms / np.log1p(-taken.clip(max=1 - 1e-12))


def tau_s_of(tau_ms: NDArray[np.float64], tick_ms: float, euler: bool) -> NDArray[np.float64]:
    """The inverse of `tau_ms_of`."""
    return (tick_ms / share(tau_ms, tick_ms) if euler else tau_ms) / 1000


def share(tau_ms: NDArray[np.float64], tick_ms: float) -> NDArray[np.float64]:
    """How far v goes towards R I in a tick. A spike is a current of its weight that lasts one tick."""
    return -np.expm1(-tick_ms / tau_ms)
