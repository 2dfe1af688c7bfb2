"""A projection's axons: their delays, and the spikes that are on their way."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.errors import InputError
from ...sw_model.lif.record import per_unit
from ...sw_model.quantities import show
from ...sw_model.ticks import to_ticks
from .part import Clock

MAX_DELAY_TICKS = 2**16


class Axons:
    """`least` is the shortest delay allowed, in ticks, and the default."""

    def __init__(self, clock: Clock, size: int, delay_ms: ArrayLike | None, least: int) -> None:
        self._clock, self._size = clock, size
        ms = (
            clock.ms(np.array([least])) if delay_ms is None else per_unit(delay_ms, "delay_ms (of each pre unit)", size)
        )
        self.delays = to_ticks(ms, clock.tick_ms)
        if (ms < 0).any() or (self.delays > MAX_DELAY_TICKS).any():
            raise InputError(f"delay_ms must be from 0 to {show(MAX_DELAY_TICKS * clock.tick_ms)}, which is 2^16 ticks")
        if (self.delays < least).any():
            raise InputError(
                f"a neuron's spike takes at least a tick, so delay_ms must be {show(clock.tick_ms)} or more"
            )
        longest = int(self.delays.max(initial=0))
        self._slots, self._words = longest and 1 << longest.bit_length(), -(-size // 64)
        self.bytes = self._slots * (8 * self._words + 4) + 8 * size

    @cached_property
    def _arrays(self) -> dict[str, NDArray]:
        return {
            "wheel": np.zeros((self._slots, self._words), np.uint64),
            "waiting": np.zeros(self._slots, np.int32),
            "arrived": np.zeros(self._size, np.int32),
            "delays": np.broadcast_to(self.delays, self._size).astype(np.int32),
        }

    def row(self) -> dict[str, Any]:
        return self._arrays | {"slots": self._slots, "in_flight": self._arrays["waiting"].sum()}

    def in_flight(self) -> NDArray[np.int64]:
        """Rows of (ticks from now until it arrives, axon), in order."""
        slots, words = np.nonzero(self._arrays["wheel"])
        bits = self._arrays["wheel"][slots, words][:, None] >> np.arange(64, dtype=np.uint64) & np.uint64(1)
        which, bit = np.nonzero(bits)
        spikes = np.column_stack([(slots[which] - self._clock.now) % max(self._slots, 1), 64 * words[which] + bit])
        return spikes[np.lexsort(spikes.T[::-1])]

    def restore(self, in_flight: NDArray) -> None:
        wheel, (ahead, axons) = self._arrays["wheel"], in_flight.reshape(-1, 2).T
        if (
            ((axons < 0) | (axons >= self._size)).any()
            or (ahead >= self._arrays["delays"][axons]).any()
            or (ahead < 0).any()
        ):
            raise InputError("a spike in flight is on no axon")
        wheel[:] = 0
        slots = (self._clock.now + ahead) % max(self._slots, 1)
        np.bitwise_or.at(wheel, (slots, axons // 64), np.uint64(1) << (axons % 64).astype(np.uint64))
        self._arrays["waiting"][:] = np.bitwise_count(wheel).sum(axis=1)
