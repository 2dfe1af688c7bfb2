"""Random draws as a hash of (seed, stream, unit, tick). With no shared sequence, order and threads cannot matter."""

import hashlib
import math
from typing import Any

from numpy import uint64

from .compiled import step


def stream_key(seed: int, name: str) -> int:
    """One number for a seed and a named stream."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode()).digest()[:8]) >> 1


@step
def _mixed(word: Any) -> Any:
    """Steele, Lea and Flood's SplitMix64 finaliser."""
    word = (word ^ (word >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> uint64(27))) * uint64(0x94D049BB133111EB)
    return word ^ (word >> uint64(31))


@step
def hashed(number: int) -> int:
    """The draw that gateware can afford: the low 32 bits, twice multiplied and folded, with Wellons's constants."""
    word = number & 0xFFFFFFFF
    word = (word ^ word >> 16) * 0x7FEB352D & 0xFFFFFFFF
    word = (word ^ word >> 15) * 0x846CA68B & 0xFFFFFFFF
    return word ^ word >> 16


@step
def uniform(key: int, unit: int, tick: int) -> float:
    """In (0, 1]."""
    golden = uint64(0x9E3779B97F4A7C15)
    word = _mixed(_mixed(uint64(key) + uint64(unit) * golden) + uint64(tick) * golden)
    return (int(word >> uint64(11)) + 1) * 2.0**-53


@step
def next_success(key: int, unit: int, start: int, log_miss: float) -> int:
    """The first trial from `start` that succeeds, where each fails with the chance exp(`log_miss`) < 1."""
    return start + int(min(math.log(uniform(key, unit, start)) / log_miss, 2.0**60))
