"""Projections: the synapses from one group to another."""

from abc import abstractmethod
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.binary import BinaryRecord
from ...sw_model.binary.model import pack
from ...sw_model.conductance import RECEPTORS
from ...sw_model.errors import InputError, unknown
from ...sw_model.ticks import as_written
from ..engine import layout
from .axons import Axons
from .part import Clock, Group, Part, frozen, tally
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
        if on not in (True, False):
            raise InputError(f"learning must be true or false, not {on!r}")
        self._learning = bool(on)

    @property
    def learns_at_post(self) -> bool:
        return self._learning

    def rows(self, threads: int) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        (row, sides), wiring = super().rows(threads), self._wiring
        sides[1] = {"breadth": wiring.rows, "typical": len(self) // max(wiring.columns, 1)} | wiring.column_arrays()
        return row | {"learning": self._learning}, sides

    def definition(self) -> dict[str, Any]:
        return super().definition() | {"weight": self._weight, "learning": self._learning}


class Binary(Plastic):
    """Binary STDP synapses. Their `weights` are the state bits, and a set bit transmits the projection's weight.

    While `learning` is False the bits and the integrators hold, and spikes still flow.
    """

    record: BinaryRecord

    def _prepare(self) -> None:
        clock, post, record, wiring, axons = self._clock, self.post, self.record, self._wiring, self.axons
        self._gain = int(post.levels(self._weight, "weight")) if isinstance(post, Population) else 0
        self._rule = pack([record.ltd, record.ltp])  # in the order of the rows and the columns
        # 32 bits must hold a level, a sample and the leak of a good many ticks.
        self._wide = any(
            max(2**half.bits, half.peak << half.shift) > 2**28 or half.leak >> half.leak_shift > 2**14
            for half in record.halves.values()
        )
        self._reached: dict[str, int | None] = {"ltd": 0, "ltp": 0}
        self._leaked, self._epoch, self._scratch = [0, 0], clock.now, np.zeros(0, np.uint8)
        level = 8 if self._wide else 4  # two are held, and saving copies three
        self.bytes = wiring.expected * (1 + 5 * level + 3 * wiring.bytes_each + wiring.bytes_to_save) + axons.bytes

    @cached_property
    def _weights(self) -> NDArray:
        return np.full(len(self), self.record.weight, np.uint8)

    @cached_property
    def _stored(self) -> list[NDArray]:
        return layout.aligned_zeros(2, len(self), np.int64 if self._wide else np.int32)

    @cached_property
    def _starts(self) -> list[NDArray]:
        return [np.full(size, layout.NEVER, np.int32) for size in (self._wiring.columns, self._wiring.rows)]

    @property
    def weights(self) -> NDArray[np.uint8]:
        return frozen(self._wiring.for_user(self._weights.copy()))

    @weights.setter
    def weights(self, bits: ArrayLike) -> None:
        if not np.isin(bits if isinstance(bits, np.ndarray) else as_written(bits, "weights"), (0, 1)).all():
            raise InputError("the weights of binary synapses are their bits, 0 or 1")
        self._weights[:] = self._fitted(np.asarray(bits), "weights")

    @property
    def reached(self) -> dict[str, int | None]:
        """How often an "ltp" and an "ltd" integrator reached its threshold. None if a core counted for several."""
        return dict(self._reached)

    def levels(self, direction: str) -> NDArray:
        """The integrators, in levels, in the order of `weights`."""
        if direction not in self._reached:
            raise unknown("direction", direction, self._reached)
        return frozen(self._wiring.for_user(self._levels(direction)))

    def _levels(self, direction: str) -> NDArray:
        side = ("ltd", "ltp").index(direction)
        levels = self._stored[side] - self._leaked[side]
        np.maximum(levels, 0, out=levels)
        return self._wiring.columns_by_rows(levels) if side == layout.COLUMNS else levels

    def in_units(self, variable: str, levels: NDArray, synapses: Any) -> NDArray:
        return levels

    def most_input(self) -> int:
        return abs(self._gain) * self._wiring.fan_in

    def _transmitted(self) -> ArrayLike:
        return self._gain

    @property
    def _last(self) -> int:
        return max(self._clock.now - 1, 0)

    def rows(self, threads: int) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        row, sides = super().rows(threads)
        wiring, (halves, tables) = self._wiring, self._rule
        for index, (side, half) in enumerate(zip(sides, halves, strict=True)):
            side.update(zip(halves.dtype.names or (), half.item(), strict=True))
            side |= {"stored": self._stored[index], "leaked": self._leaked[index], "starts": self._starts[index]}
            side |= {"synapses": len(self), "phase": self._last * side["leak"] % 2 ** side["leak_shift"]}
        stride = (max(wiring.rows, wiring.columns) + 128) // 64 * 64
        if len(self._scratch) < 5 * stride * threads:
            self._scratch = np.zeros(5 * stride * threads, np.uint8)
        row |= {"rule": layout.BINARY, "gain": self._gain, "wide": self._wide, "tables": tables}
        return row | {"last": self._last, "epoch": self._epoch, "scratch": self._scratch, "stride": stride}, sides

    def collect(self, row: Any, sides: Any) -> None:
        super().collect(row, sides)
        self._leaked, self._epoch = sides["leaked"].tolist(), int(row["epoch"])
        self.count_reached(dict(zip(self._reached, sides["reached"], strict=True)))

    def count_reached(self, counts: dict[str, int | None]) -> None:
        self._reached = {direction: tally(total, counts[direction]) for direction, total in self._reached.items()}

    def definition(self) -> dict[str, Any]:
        record = {direction: asdict(half) for direction, half in self.record.halves.items()}
        return super().definition() | {"rule": record}

    def state(self) -> dict[str, NDArray[np.integer]]:
        state = super().state()
        for direction, starts in zip(("ltd", "ltp"), self._starts, strict=True):
            ages = self._clock.now - self._epoch - starts.astype(np.int64)
            state[f"{direction}_age"] = np.minimum(ages, self.record.halves[direction].window)
            state[f"{direction}_level"] = self._levels(direction)
        return state

    def restore(self, state: dict[str, NDArray[np.integer]]) -> None:
        super().restore(state)
        self._stored[0][:], self._stored[1][:] = state["ltd_level"], self._wiring.rows_by_columns(state["ltp_level"])
        self._starts[0][:], self._starts[1][:] = (-state[f"{half}_age"].clip(1, 2**16) for half in ("ltd", "ltp"))
        self._leaked, self._epoch = [0, 0], self._clock.now

    def reset(self) -> None:
        super().reset()
        for stored, starts in zip(self._stored, self._starts, strict=True):
            stored[:], starts[:] = 0, layout.NEVER
