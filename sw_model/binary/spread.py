"""Pairing counts of many synapses that each have values of their own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from .steps import drain, integrate


def first_flips(samples: NDArray, thresholds: NDArray, leaks: NDArray, most: int) -> NDArray[np.int64]:
    """The pairing on which each synapse flips, or 0. All is in levels, and the leak is that of one cycle."""
    counts = np.zeros(len(samples), np.int64)
    samples, thresholds, leaks = (
        np.rint(each).clip(0, 2**61).astype(np.int64) for each in (samples, thresholds, leaks)
    )
    _first_flips(samples, thresholds, leaks, most, counts)
    return counts


@kernel
def _first_flips(samples: Any, thresholds: Any, leaks: Any, most: int, counts: Any) -> None:
    for synapse in range(len(samples)):
        level = 0
        for pairing in range(1, most + 1):
            before = level
            level, reached = integrate(drain(level, leaks[synapse]), samples[synapse], thresholds[synapse])
            if reached:
                counts[synapse] = pairing
            if reached or level == before:
                break
