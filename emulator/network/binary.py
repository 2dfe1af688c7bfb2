"""A projection of binary synapses."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.arrays import as_written
from ...sw_model.binary import BinaryRecord
from ...sw_model.binary.model import pack
from ...sw_model.errors import InputError, unknown
from ..engine import layout
from .part import frozen, tally
from .populations import Population
from .projections import Plastic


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
