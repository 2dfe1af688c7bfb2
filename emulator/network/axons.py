"""A projection's axons: their delays, and the spikes that are on their way."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.arrays import as_written, per_unit
from ...sw_model.errors import InputError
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
        self.trunks, self._branches = self.delays, dict[str, NDArray]()

    @property
    def has_branches(self) -> bool:
        """Whether its synapses have delays of their own."""
        return bool(self._branches)

    @property
    def _slots(self) -> int:
        longest = int(self.delays.max(initial=0))
        return 1 << longest.bit_length() if longest or self._branches else 0

    @property
    def bytes(self) -> int:
        return self._slots * (self._size // 7 + 16) + 8 * self._size

    def more_delays(self, delay_ms: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.int64]:
        """Of each synapse, in ticks."""
        ms = as_written(delay_ms, "synapse_delay_ms")
        if ms.shape != shape or not ((ms >= 0) & (ms <= MAX_DELAY_TICKS * float(self._clock.tick_ms))).all():
            raise InputError(f"synapse_delay_ms must be of shape {shape}, and each from 0 to 2^16 ticks")
        return to_ticks(ms, self._clock.tick_ms)

    def branched(self, roots: NDArray, delays: NDArray) -> "Axons":
        """With a branch for each of `roots`, which takes so many ticks more. The branches are then its axons."""
        total = np.broadcast_to(self.delays, self._size)[roots] + delays
        branches = Axons(self._clock, len(roots), self._clock.ms(total), least=0)
        branches.trunks, branches._branches = (
            self.delays,
            {"branches": np.searchsorted(roots, np.arange(self._size + 1))},
        )
        return branches

    @cached_property
    def _arrays(self) -> dict[str, NDArray]:
        return {
            "wheel": np.zeros((self._slots, -(-self._size // 64)), np.uint64),
            "summary": np.zeros((self._slots, -(-self._size // 4096)), np.uint64),
            "arrived": np.zeros(self._size, np.int32),
            "delays": np.broadcast_to(self.delays, self._size).astype(np.int32),
        }

    def row(self) -> dict[str, Any]:
        wheel, summary = self._arrays["wheel"], self._arrays["summary"]
        in_flight = np.bitwise_count(wheel[summary.any(axis=1)]).sum() if len(wheel) else 0
        return self._arrays | self._branches | {"axons": self._size, "slots": len(wheel), "in_flight": in_flight}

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
        slots = (self._clock.now + ahead) % max(self._slots, 1)
        for words, bits in (wheel, axons), (self._arrays["summary"], axons // 64):
            words[:] = 0
            np.bitwise_or.at(words, (slots, bits // 64), np.uint64(1) << (bits % 64).astype(np.uint64))
