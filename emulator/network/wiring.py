"""Which synapses a projection has. Nothing is drawn or allocated until it is needed."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.errors import InputError
from ..engine.drawing import draw_rows, transpose
from ..engine.layout import on_huge_pages
from ..spikes import as_ids


class Dense:
    """Every pre unit to every post unit. Values come as a matrix, [pre][post]."""

    bytes_each = bytes_to_save = 0

    def __init__(self, rows: int, columns: int) -> None:
        self.rows, self.columns, self.expected = rows, columns, rows * columns

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rows, self.columns

    @cached_property
    def fan_in(self) -> int:
        """The most synapses onto one unit."""
        return self.rows

    def pairs(self) -> tuple[NDArray, NDArray]:
        pre, post = np.divmod(np.arange(self.expected), max(self.columns, 1))
        return pre, post

    def by_rows(self, values: NDArray) -> NDArray:
        """From the order that the user sees."""
        return values.reshape(-1)

    def for_user(self, values: NDArray) -> NDArray:
        return values.reshape(self.shape)

    def places(self, indices: NDArray) -> NDArray:
        """Where the user's synapses are in the rows."""
        return indices

    def columns_by_rows(self, values: NDArray) -> NDArray:
        return values.reshape(self.columns, self.rows).T.reshape(-1)

    def rows_by_columns(self, values: NDArray) -> NDArray:
        return values.reshape(self.rows, self.columns).T.reshape(-1)

    @cached_property
    def row_places(self) -> NDArray:
        """Where each synapse of the rows is in the columns."""
        return self.columns_by_rows(np.arange(math.prod(self.shape), dtype=np.int32))

    @cached_property
    def roots(self) -> NDArray:
        """Each row's pre unit."""
        return np.arange(self.rows)

    def row_arrays(self) -> dict[str, NDArray]:
        return {}

    def column_arrays(self) -> dict[str, NDArray]:
        return {}

    def definition(self) -> dict[str, Any]:
        return {}


class Sparse(Dense):
    """Some of the pairs. Values come as a flat array, in the order of `pairs`."""

    bytes_each, bytes_to_save = 4, 16
    order: NDArray | None = None  # for each place in the rows, which of the user's synapses it is

    @cached_property
    def _rows(self) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int, ...]:
        return self._rows[1].shape

    @cached_property
    def fan_in(self) -> int:
        counts = np.zeros(self.columns, np.int32)
        np.add.at(counts, self._rows[1], np.int32(1))
        return int(counts.max(initial=0))

    def pairs(self) -> tuple[NDArray, NDArray]:
        offsets, partners = self._rows
        return self.for_user(np.repeat(np.arange(self.rows, dtype=np.int32), np.diff(offsets))), self.for_user(
            partners.copy()
        )

    def by_rows(self, values: NDArray) -> NDArray:
        return values if self.order is None else values[self.order]

    def for_user(self, values: NDArray) -> NDArray:
        return values if self.order is None else values[self._ranks]

    def places(self, indices: NDArray) -> NDArray:
        return indices if self.order is None else self._ranks[indices]

    @cached_property
    def _ranks(self) -> NDArray:
        return np.argsort(np.asarray(self.order))

    def columns_by_rows(self, values: NDArray) -> NDArray:
        result = np.empty_like(values)
        result[self._columns["places"]] = values
        return result

    def rows_by_columns(self, values: NDArray) -> NDArray:
        return values[self._columns["places"]]

    def row_arrays(self) -> dict[str, NDArray]:
        return {"offsets": self._rows[0], "partners": self._rows[1]}

    def column_arrays(self) -> dict[str, NDArray]:
        return self._columns

    @cached_property
    def _columns(self) -> dict[str, NDArray]:
        offsets = np.zeros(self.columns + 2, np.int64)
        partners, places = on_huge_pages(np.broadcast_to(np.int32(0), 2 * len(self._rows[1]))).reshape(2, -1)
        transpose(*self._rows, offsets, partners, places)
        return {"offsets": offsets[:-1], "partners": partners, "places": places}

    def definition(self) -> dict[str, Any]:
        return {"pairs": np.stack(self.pairs())}


class Random(Sparse):
    def __init__(self, rows: int, columns: int, chance: float, key: int, skip_own: bool) -> None:
        super().__init__(rows, columns)
        self.expected, self._draw = math.ceil(rows * columns * chance), (key, chance, columns, skip_own)

    @cached_property
    def _rows(self) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        offsets, count = np.zeros(self.rows + 1, np.int64), self.expected + 6 * math.isqrt(self.expected)
        partners = np.empty(0, np.int32)
        while count > len(partners):
            partners = np.empty(count, np.int32)
            count = draw_rows(*self._draw, offsets, partners)
        return offsets, on_huge_pages(partners[:count])


class Listed(Sparse):
    def __init__(self, rows: int, columns: int, pairs: ArrayLike) -> None:
        super().__init__(rows, columns)
        try:
            pre, post = (as_ids(side, "pairs") for side in pairs)  # type: ignore[union-attr]
            if (isinstance(pairs, list) and isinstance(pairs[0], tuple)) or pre.ndim != 1 or pre.shape != post.shape:
                raise ValueError
        except (TypeError, ValueError):
            raise InputError(
                "pairs must be (pre_units, post_units): two lists of whole numbers, and not a list of pairs"
            ) from None
        for side, units, size in ("pre", pre, rows), ("post", post, columns):
            if len(bad := units[(units < 0) | (units >= size)]):
                raise InputError(f"there is no {side} unit {bad[0]}; they go from 0 to {size - 1}")
        keys = pre * columns + post
        if (np.diff(keys) <= 0).any():
            self.order = np.argsort(keys, kind="stable")
            if len(twice := keys[self.order][1:][np.diff(keys[self.order]) == 0]):
                raise InputError(f"the pair {divmod(int(twice[0]), columns)} is listed twice; use two projections")
        self.expected = len(keys)
        self._rows = (
            np.r_[0, np.cumsum(np.bincount(pre, minlength=rows))],
            on_huge_pages(self.by_rows(post).astype(np.int32)),
        )


class Branched(Listed):
    """Another wiring with a delay for each synapse. It has a row for each different delay of each pre unit.

    `roots` has each row's pre unit, and `delays` its ticks. The user still sees the other wiring.
    """

    bytes_to_make = 80

    def __init__(self, plain: Dense, ticks: NDArray[np.int64]) -> None:
        pre, post = plain.pairs()
        branches, rows = np.unique(pre.astype(np.int64) << 32 | ticks.reshape(-1), return_inverse=True)
        self.roots, self.delays, self.plain, self.ticks = branches >> 32, branches & 2**32 - 1, plain, ticks
        super().__init__(len(branches), plain.columns, (rows, post))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.plain.shape

    def pairs(self) -> tuple[NDArray, NDArray]:
        return self.plain.pairs()

    def by_rows(self, values: NDArray) -> NDArray:
        return super().by_rows(values.reshape(-1))

    def for_user(self, values: NDArray) -> NDArray:
        return super().for_user(values).reshape(self.shape)

    def definition(self) -> dict[str, Any]:
        return self.plain.definition()
