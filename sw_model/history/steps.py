"""The spike-history neuron's random threshold. `record.py` says what the numbers mean."""

from typing import Any

from ..compiled import highest_bit, step
from .record import MANTISSA_BITS

EXPONENTIAL, SIGMOID, LINEAR = range(3)
_WORD = 0xFFFFFFFF


@step
def _log2(word: int, point: int, logarithms: Any) -> int:
    top = highest_bit(word | 1)
    return (top - 32 << point) + logarithms[word << MANTISSA_BITS >> top & (1 << MANTISSA_BITS) - 1]


@step
def threshold(word: int, nonlinearity: int, point: int, logarithms: Any) -> int:
    """It never falls as the random `word` rises. The neuron fires if y is above it."""
    if nonlinearity == LINEAR:
        return word >> 32 - point
    return _log2(word, point, logarithms) - (_log2(_WORD - word, point, logarithms) if nonlinearity == SIGMOID else 0)
