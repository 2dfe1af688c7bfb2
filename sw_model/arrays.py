"""Users' numbers as arrays of doubles."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError


def as_written(values: ArrayLike, name: str) -> NDArray[np.float64]:
    """Doubles. Narrower floats go by their decimal form, so that float32(0.35) stays 0.35."""
    try:
        array = np.asarray(values)
        if array.dtype in (np.float16, np.float32):
            array = array.astype(str)
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers") from None


def per_unit(values: ArrayLike, name: str, size: int) -> NDArray[np.float64]:
    """A copy of one finite number for all units, or of one for each."""
    array = np.array(as_written(values, name), ndmin=1)
    if array.shape not in ((1,), (size,)):
        raise InputError(f"{name} must be one number or {size:,}, one for each, and not of shape {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite")
    return array


def finite(values: ArrayLike, name: str) -> NDArray[np.float64]:
    """A copy in doubles."""
    array = np.where(np.ma.getmask(values), np.nan, as_written(values, name))
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]
        raise InputError(f"{name}{place.tolist()} is missing or infinite")
    return array
