"""A projection's short-term plasticity: what each of its axons has spent."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...sw_model.errors import InputError
from ...sw_model.short_term import ShortTerm, quantise
from ...sw_model.short_term.model import pack
from .part import Clock


class Release:
    def __init__(self, clock: Clock, axons: int, rule: ShortTerm | str) -> None:
        if not isinstance(rule, ShortTerm | str):
            raise InputError("short_term must be a ShortTerm, or the name of one of its presets")
        self.record = quantise(ShortTerm(rule) if isinstance(rule, str) else rule, tick_ms=clock.tick_ms)
        self._clock, self._rule, self._efficacies = clock, pack(self.record), np.zeros(axons, np.int32)
        self._released = np.zeros((axons, 3), np.int64)  # the tick of its last spike, and u and R at that
        self.reset()

    def row(self) -> dict[str, Any]:
        arrays = {"short_term": self._rule, "released": self._released, "efficacies": self._efficacies}
        return arrays | {"efficacy_bits": self.record.bits}

    def definition(self) -> dict[str, Any]:
        return asdict(self.record.asked)

    def state(self) -> NDArray[np.int64]:
        """With the ticks since each axon's last spike, in place of its time."""
        ages = np.minimum(self._clock.now - self._released[:, 0], self.record.horizon)
        return np.column_stack([ages, self._released[:, 1:]])

    def restore(self, state: NDArray[np.integer]) -> None:
        self._released[:] = state.clip(0, [self.record.horizon, 2**self.record.bits, 2**self.record.bits])
        self._released[:, 0] = self._clock.now - self._released[:, 0]

    def reset(self) -> None:
        self._released[:] = self._clock.now - self.record.horizon, 0, 0
