"""Recorders, which keep what they see in memory or stream it to a file."""

import bisect
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

from ...sw_model.errors import InputError, unknown
from ...sw_model.quantities import Number
from ..spikes import Spikes, as_ids
from .part import Clock, Group, frozen

_TAPE_BYTES = 2**22
_SPIKE = np.dtype([("time_ms", np.float64), ("id", np.int64)])


class Store:
    """Rows that are added over time. A file of them is a `.npy` array, and is whole after every addition."""

    def __init__(self, dtype: np.dtype, path: str | Path | None) -> None:
        self._dtype, self._path, self._length = dtype, None if path is None else Path(path).absolute(), 0
        self._chunks = [np.zeros(0, dtype)]
        if self._path:
            self._write("xb", self._chunks[0])

    def add(self, rows: NDArray) -> None:
        if self._path:
            self._write("r+b", rows)
        else:
            self._chunks.append(rows)

    def rows(self) -> NDArray:
        """From a file, they are mapped and not read."""
        if self._path and self._length:
            return np.load(self._path, mmap_mode="r")
        if len(self._chunks) > 1:
            self._chunks = [np.concatenate(self._chunks)]
        return frozen(self._chunks[0])

    def _write(self, mode: str, rows: NDArray) -> None:
        header = {
            "descr": npy.dtype_to_descr(self._dtype),
            "fortran_order": False,
            "shape": (self._length + len(rows),),
        }
        try:
            with Path(self._path or "").open(mode) as file:
                file.seek(0, 2)
                file.write(rows.tobytes())
                file.seek(0)
                npy.write_array_header_1_0(file, header)  # NumPy pads it, so that the length can grow in place
        except OSError as error:
            raise InputError(f"{self._path}: cannot record to it: {error.strerror}") from None
        self._length += len(rows)


class SpikeRecorder:
    """`rows` has the `time_ms` and `id` of each spike, in order."""

    def __init__(self, clock: Clock, group: Group, path: str | Path | None) -> None:
        self.group, self._clock, self._ids = group, clock, group.ids
        self._store = Store(_SPIKE, path)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def rows(self) -> NDArray:
        return self._store.rows()

    @property
    def times_ms(self) -> NDArray[np.float64]:
        return self.rows["time_ms"]

    @property
    def ids(self) -> NDArray[np.int64]:
        return self.rows["id"]

    def counts_before(self, times_ms: ArrayLike) -> NDArray[np.int64]:
        """How many spikes came before each time. It reads little of a long recording."""
        recorded = self.times_ms
        return np.array([bisect.bisect_left(recorded, time) for time in np.atleast_1d(times_ms)])

    def spikes(self) -> Spikes:
        """As another network, or `replay`, takes them."""
        return Spikes(self.times_ms, self.ids, time_unit="ms", units=self._ids)

    def collect(self, tape: NDArray) -> None:
        if len(tape):
            rows = np.empty(len(tape), _SPIKE)
            rows["time_ms"], rows["id"] = self._clock.ms(tape[:, 0]), self._ids[tape[:, 1]]
            self._store.add(rows)


def spike_tape(group: Group) -> NDArray[np.int64]:
    return np.empty((_TAPE_BYTES // 16 + len(group), 2), np.int64)


class StateRecorder:
    """`values[sample][unit]` at `times_ms[sample]`, each at the end of its tick."""

    def __init__(
        self,
        clock: Clock,
        part: Any,
        variable: str,
        every_ms: Number | None,
        only: ArrayLike | None,
        path: str | Path | None,
    ) -> None:
        variables = part.variables() if hasattr(part, "variables") else {}
        if not variables:
            raise InputError("a source has only spikes to record")
        if variable not in variables:
            raise unknown("variable", variable, variables)
        self.part, self.variable, self._clock, self._values = part, variable, clock, variables[variable]
        self._every = 1 if every_ms is None else clock.ticks(every_ms, "every_ms")
        self.only = np.arange(len(part)) if only is None else as_ids(only, "only").flatten()
        if ((self.only < 0) | (self.only >= len(part))).any():
            raise InputError(f"only must be from 0 to {len(part) - 1}")
        self.indices = np.array(self.only if isinstance(part, Group) else part.places(variable, self.only), np.int64)
        width = len(self.only)
        self._tape = np.empty((max(_TAPE_BYTES // (8 * width + 8), 1), width), self._values.dtype)
        kind = part.in_units(variable, self._tape[:0], self.only).dtype
        self._dtype = np.dtype([("time_ms", np.float64), ("values", kind, (width,))])
        self._store = Store(self._dtype, path)

    @property
    def times_ms(self) -> NDArray[np.float64]:
        return self._store.rows()["time_ms"]

    @property
    def values(self) -> NDArray:
        return self._store.rows()["values"]

    def row(self) -> dict[str, Any]:
        what = {
            "values": self._values,
            "narrow": self._values.itemsize == 1,
            "indices": self.indices,
            "width": len(self.only),
        }
        return what | {
            "every": self._every,
            "due": self.due(self._clock.now),
            "tape": self._tape,
            "rows": len(self._tape),
        }

    def due(self, tick: int) -> int:
        """The first tick, from this one on, at whose end it takes a sample."""
        return -(-tick // self._every) * self._every

    def collect(self, row: Any) -> None:
        used = int(row["used"])
        self.add(row["due"] - self._every * np.arange(used, 0, -1), self._tape[:used])

    def add(self, ticks: NDArray, levels: NDArray) -> None:
        if len(ticks):
            rows = np.empty(len(ticks), self._dtype)
            rows["time_ms"], rows["values"] = (
                self._clock.ms(ticks),
                self.part.in_units(self.variable, levels, self.only),
            )
            self._store.add(rows)


def collect_all(calls: Iterable[tuple]) -> None:
    """Call each recorder's method with its arguments. Each gets its share, even if another's file fails."""
    with ExitStack() as stack:
        for call in calls:
            stack.callback(*call)
