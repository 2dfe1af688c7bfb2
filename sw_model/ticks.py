"""Times as ticks (timing rule 1): the nearest one, and the later one if the decimal value is halfway."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .quantities import MAX_TICKS, show


def to_ticks(times: NDArray[np.float64], tick: Fraction, origin: Fraction = Fraction(0)) -> NDArray[np.int64]:
    """`times`, counted from `origin`, in units of `tick`. All three are in one unit."""
    guess = np.floor((times - float(origin)) / float(tick))
    if guess.size and np.abs(guess).max() >= MAX_TICKS - 1:
        raise InputError(f"a time is {show(np.abs(guess).max())} ticks from the origin, and the limit is 2^47")
    # One division of whole numbers gives the double nearest to the halfway point. That is the very double that
    # a time written as that decimal was read into, so the comparison is the comparison of the decimals.
    scale = math.lcm((tick / 2).denominator, origin.denominator)
    halfway = (float(origin * scale) + (2 * guess + 1) * float(tick / 2 * scale)) / float(scale)
    return (guess + (times >= halfway)).astype(np.int64)
