"""Projections: the synapses from one group to another."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.arrays import as_written
from ...sw_model.conductance import RECEPTORS
from ...sw_model.errors import InputError
from ...sw_model.quantities import switch
from .axons import Axons
from .part import Clock, Group, Part, frozen
from .populations import Population
from .release import Release
from .wiring import Branched, Dense


class Projection(Part):
    """`weights` can be read and set between runs: a matrix [pre][post] if dense, else flat in the order of `pairs`."""

    kind = "projection"
    release: Release | None = None
    receptor: str | None = None
    _events = 0

    def __init__(self, name: str, clock: Clock, pre: Group, post: Group, wiring: Dense, axons: Axons) -> None:
        self.name, self.pre, self.post = name, pre, post
        self._clock, self._wiring, self.axons = clock, wiring, axons

    def __len__(self) -> int:
        return int(np.prod(self._wiring.shape))

    @property
    def pairs(self) -> tuple[NDArray, NDArray]:
        """Each synapse's pre unit, and its post unit."""
        return self._wiring.pairs()

    @property
    def delays_ms(self) -> NDArray[np.float64]:
        """Each synapse's whole delay, in the order of `weights`."""
        ticks = np.broadcast_to(self.axons.trunks, len(self.pre))[self.pairs[0]].reshape(self._wiring.shape)
        return self._clock.ms(ticks + self._wiring.ticks if isinstance(self._wiring, Branched) else ticks)

    @property
    def events(self) -> int:
        """Synapses touched so far: by pre spikes, and while learning by post spikes."""
        return self._events

    @cached_property
    def _weights(self) -> NDArray:
        raise NotImplementedError

    def _fitted(self, values: NDArray, name: str) -> NDArray:
        """One value, or one for each synapse, by rows."""
        if values.ndim and values.shape != self._wiring.shape:
            raise InputError(f"{name} must be one number, or of shape {self._wiring.shape}, and not {values.shape}")
        return self._wiring.by_rows(values) if values.ndim else values

    def variables(self) -> dict[str, NDArray]:
        return {"weights": self._weights}

    def places(self, variable: str, synapses: NDArray) -> NDArray:
        return self._wiring.places(synapses)

    def most_input(self) -> int:
        """A bound on what one tick can add to one neuron."""
        raise NotImplementedError

    def rows(self, threads: int) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """For the engine: the projection, and its rows and columns."""
        wiring = self._wiring
        side = {
            "transmitting": True,
            "breadth": wiring.columns,
            "typical": len(self) // max(wiring.rows, 1),
        } | wiring.row_arrays()
        receptor = RECEPTORS.index(self.receptor) * len(self.post) if self.receptor else 0
        return self.axons.row() | {"weights": self._weights, "receptor": receptor} | (
            self.release.row() if self.release else {}
        ), [side, {}]

    def collect(self, row: Any, sides: Any) -> None:
        self.count(int(row["events"]))

    def count(self, events: int) -> None:
        self._events += events

    def transmission(self) -> tuple[NDArray[np.int64], ...]:
        """In the order of `state`: each synapse's pre unit, its post unit, and the levels that it adds if it is set."""
        pre, post = (self._wiring.by_rows(units) for units in self.pairs)
        return tuple(each.astype(np.int64) for each in np.broadcast_arrays(pre, post, self._transmitted()))

    def _transmitted(self) -> ArrayLike:
        return self._weights

    def definition(self) -> dict[str, Any]:
        ends = {"pre": self.pre.name, "post": self.post.name, "delay_ms": self._clock.ms(self.axons.trunks)}
        if isinstance(self._wiring, Branched):
            ends["synapse_delay_ms"] = self._clock.ms(self._wiring.ticks)
        ends |= {"receptor": self.receptor} if self.receptor else {}
        return ends | self._wiring.definition() | ({"short_term": self.release.definition()} if self.release else {})

    def state(self) -> dict[str, NDArray[np.integer]]:
        state = {"weights": self._weights, "in_flight": self.axons.in_flight()}
        return state | ({"short_term": self.release.state()} if self.release else {})

    def restore(self, state: dict[str, NDArray[np.integer]]) -> None:
        self._weights[:] = state["weights"]
        self.axons.restore(state["in_flight"])
        if self.release:
            self.release.restore(state["short_term"])

    def reset(self) -> None:
        self.axons.restore(np.zeros((0, 2), np.int64))
        if self.release:
            self.release.reset()


class Static(Projection):
    """Signed weights that do not learn, in the units of the post neurons' v."""

    def __init__(
        self, name: str, clock: Clock, pre: Group, post: Population, wiring: Dense, axons: Axons, weight: ArrayLike
    ):
        super().__init__(name, clock, pre, post, wiring, axons)
        self._target = post
        self._first = self._fitted(self._target.levels(weight, "weight"), "weight")
        self._largest: int | None = None
        self.bytes = wiring.expected * (4 + wiring.bytes_each + wiring.bytes_to_save) + axons.bytes

    @cached_property
    def _weights(self) -> NDArray:
        return np.require(np.broadcast_to(self.__dict__.pop("_first"), len(self)), np.int32, ["C", "W"])

    @property
    def weights(self) -> NDArray[np.float64]:
        return frozen(self._wiring.for_user(self._weights) / self._target.record.scale)

    @weights.setter
    def weights(self, values: ArrayLike) -> None:
        self._weights[:], self._largest = self._fitted(self._target.levels(values, "weights"), "weights"), None

    def in_units(self, variable: str, levels: NDArray, synapses: Any) -> NDArray:
        return levels / self._target.record.scale

    def most_input(self) -> int:
        if self._largest is None:
            self._largest = max(int(self._weights.max(initial=0)), -int(self._weights.min(initial=0)))
        return self._largest * self._wiring.fan_in

    def definition(self) -> dict[str, Any]:
        return super().definition() | {"weight": 0}

    def restore(self, state: dict[str, NDArray[np.integer]]) -> None:
        super().restore(state)
        self._largest = None


class Plastic(Projection):
    """Synapses that learn by the rule in `record`."""

    def __init__(
        self,
        name: str,
        clock: Clock,
        pre: Group,
        post: Group,
        wiring: Dense,
        axons: Axons,
        weight: ArrayLike,
        record: Any,
    ) -> None:
        super().__init__(name, clock, pre, post, wiring, axons)
        if np.ndim(weight):
            raise InputError("plastic synapses share one weight; set what each has learned with `weights`")
        self.record, self._weight, self._learning = record, as_written(weight, "weight"), True
        self._prepare()

    @abstractmethod
    def _prepare(self) -> None:
        """Work out what follows from the rule, and the `bytes` that it will take."""

    @property
    def weight(self) -> float:
        """As it was given to `connect`: what a spike adds to v through a synapse whose own weight is 1."""
        return float(self._weight)

    @property
    def learning(self) -> bool:
        return self._learning

    @learning.setter
    def learning(self, on: bool) -> None:
        self._learning = switch(bool(on) if on in (0, 1) else on, "learning")  # NumPy's booleans too

    @property
    def learns_at_post(self) -> bool:
        return self._learning

    def rows(self, threads: int) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        (row, sides), wiring = super().rows(threads), self._wiring
        sides[1] = {"breadth": wiring.rows, "typical": len(self) // max(wiring.columns, 1)} | wiring.column_arrays()
        return row | {"learning": self._learning}, sides

    def definition(self) -> dict[str, Any]:
        return super().definition() | {"weight": self._weight, "learning": self._learning}
