"""Populations of neurons."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.arrays import per_unit
from ...sw_model.lif.record import LIMIT, NO_DECAY, Levels, LifRecord, quantise_lif
from ..engine import layout
from .part import Clock, Group, frozen, tally


class Population(Group):
    """Neurons of any kind, on which synapses can end."""

    record: Levels
    receptors: tuple[str, ...] = ()  # that a projection must choose from
    _scratch: dict[str, NDArray]
    _state: dict[str, NDArray]
    _saturations: int | None = 0

    @property
    def saturations(self) -> int | None:
        """How often a value was clamped. None if a core counted that for several populations."""
        return self._saturations

    def levels(self, weights: ArrayLike, name: str) -> NDArray[np.int32]:
        """What synapses of these weights add."""
        return self.record.levels(weights, name)

    def _inputs(self, most_input: int) -> dict[str, NDArray]:
        """The scratch arrays, with 64-bit sums if 32 could overflow."""
        if most_input >= 2**31 - 4 * LIMIT and "wide_input" not in self._scratch:
            self._scratch["wide_input"] = np.zeros(len(self._scratch["input"]), np.int64)
        return self._scratch

    @abstractmethod
    def row(self, most_input: int) -> dict[str, Any]:
        """For the engine. `most_input` bounds the sum of one neuron's inputs in a tick."""

    def collect(self, row: Any) -> None:
        super().collect(row)
        self._saturations = tally(self._saturations, row["saturations"])

    def state(self) -> dict[str, NDArray[np.integer]]:
        return dict(self._state)

    def restore(self, state: dict[str, NDArray[np.integer]]) -> None:
        for name, values in self._state.items():
            values[:] = state[name]

    def reset(self) -> None:
        for values in self._state.values():
            values[:] = 0


class Lif(Population):
    """Leaky integrate-and-fire neurons; see `Network.lif`. `v` and `bias` can be read and set between runs."""

    kind = "lif"
    record: LifRecord

    def __init__(
        self,
        name: str,
        clock: Clock,
        size: int,
        *,
        bias: ArrayLike,
        v: ArrayLike | None,
        headroom: int,
        **parameters: Any,
    ):
        self.name, self.size, self._headroom = name, size, headroom
        self.record = quantise_lif(size, clock.tick_ms, headroom=headroom, **parameters)
        self._given = {key: None if value is None else per_unit(value, key, size) for key, value in parameters.items()}
        names = ("v", "held", "current") if self.record.current else ("v", "held")
        arrays = layout.aligned_zeros(len(names) + 3, size, np.int32)
        self._state = dict(zip(names, arrays[3:], strict=True))
        self._scratch = dict(zip(("input", "fired", "flags"), arrays[:3], strict=True))
        self.bias = bias
        if v is not None:
            self.v = v

    @property
    def v(self) -> NDArray[np.float64]:
        return frozen(self.in_units("v", self._state["v"], slice(None)))

    @v.setter
    def v(self, values: ArrayLike) -> None:
        self._state["v"][:] = self.record.levels(per_unit(values, "v", self.size) - self.record.rest, "v - rest")

    @property
    def bias(self) -> NDArray[np.float64]:
        return np.broadcast_to(self._bias, self.size)

    @bias.setter
    def bias(self, values: ArrayLike) -> None:
        bias, record = per_unit(values, "bias", self.size), self.record
        rows = (
            record.drive(bias),
            record.leak.rate,
            record.threshold,
            record.reset,
            record.hold,
            (record.current or NO_DECAY).rate,
        )
        self._bias, self._parameters = bias, np.array(np.broadcast_arrays(*rows), np.int32)

    @property
    def drive(self) -> NDArray[np.int32]:
        """The bias, in the levels of `LifRecord.drive`."""
        return np.broadcast_to(self._parameters[0], self.size)

    def variables(self) -> dict[str, NDArray]:
        """What can be recorded, as the engine holds it."""
        return {name: values for name, values in self._state.items() if name != "held"}

    def in_units(self, variable: str, levels: NDArray, units: Any) -> NDArray[np.float64]:
        rest = np.broadcast_to(self.record.rest, self.size)[units] if variable == "v" else 0
        return levels / self.record.scale + rest

    def row(self, most_input: int) -> dict[str, Any]:
        shape = {"kind": layout.LIF, "size": self.size, "uniform": self._parameters.shape[1] == 1}
        shifts = {"shift": self.record.leak.shift, "current_shift": (self.record.current or NO_DECAY).shift}
        return shape | shifts | self._state | self._inputs(most_input) | {"parameters": self._parameters}

    def definition(self) -> dict[str, Any]:
        return {"size": self.size, "bias": self._bias, "headroom": int(self._headroom), **self._given}
