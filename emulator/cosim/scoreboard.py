"""The scoreboard: what the RTL showed, against what the model expects."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .design import Bus
from .outcome import Mismatch, Score


def score(
    bus: Bus, readings: Sequence[str], expected: Mapping[str, NDArray] | NDArray[np.void], ticks: ArrayLike
) -> Score:
    """Compare every port of `bus`, in every reading, with its column of `expected`."""
    words = bus.pack({name: expected[name].astype(object) for name in bus.fields})
    compared, mismatches, first = len(readings) * len(bus.fields), 0, None
    for reading, (bits, word) in enumerate(zip(readings, words, strict=True)):
        if bits != f"{word:0{bus.width}b}":
            for signal, actual in bus.unpack(bits).items():
                if actual != (wanted := int(expected[signal][reading])):
                    mismatches += 1
                    first = first or Mismatch(int(np.asarray(ticks)[reading]), signal, wanted, actual, reading)
    return Score(compared, mismatches, first)
