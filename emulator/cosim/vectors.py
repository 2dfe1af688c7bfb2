"""Stimulus that is worked out beforehand, and played into the design."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .design import Design
from .driver import Driver


@dataclass(frozen=True)
class Vectors:
    """A job of rows: hold a word on the inputs for some beats, and then perhaps read the outputs."""

    words: list[int]
    beats: list[int]
    reads: list[bool]

    @classmethod
    def of(
        cls, design: Design, columns: Mapping[str, NDArray], beats: ArrayLike = 1, reads: ArrayLike = True
    ) -> "Vectors":
        """From a column of values for each input that is driven."""
        for name, column in columns.items():
            if (column.astype(int) >> design.stimulus.fields[name][1]).any():
                raise ValueError(f"a value does not fit the port {name}")
        words = design.stimulus.pack({name: column.astype(int).astype(object) for name, column in columns.items()})
        return cls(words.tolist(), *(np.broadcast_to(column, words.shape).tolist() for column in (beats, reads)))

    def first(self, rows: int) -> "Vectors":
        return Vectors(self.words[:rows], self.beats[:rows], self.reads[:rows])

    async def run(self, driver: Driver) -> list[str]:
        driver.job_beats = sum(self.beats)
        readings = []
        for word, beats, read in zip(self.words, self.beats, self.reads, strict=True):
            await driver.hold_word(beats, word)
            if read:
                readings.append(driver.read_bits())
        return readings


def spike_vectors(
    design: Design,
    ticks: NDArray,
    pre: NDArray,
    post: NDArray,
    *,
    reads: ArrayLike = True,
    steady: Mapping[str, int] | None = None,
) -> Vectors:
    """Reset a synapse, run it through every tick up to the last of `ticks`, and read it after each of those.

    `reads` may pick some of them, and the `steady` inputs are held throughout.
    """

    def rows(reset: int, idle: ArrayLike, spike: ArrayLike, settle: ArrayLike) -> NDArray:
        return np.r_[reset, np.column_stack(np.broadcast_arrays(idle, spike, settle, ticks)[:3]).ravel()]

    columns = {
        "rst": rows(1, 0, 0, 0),
        "tick": rows(0, 1, 1, 0),
        "pre": rows(0, 0, pre, 0),
        "post": rows(0, 0, post, 0),
    } | {name: rows(value, value, value, value) for name, value in (steady or {}).items()}
    beats = rows(1, np.diff(ticks, prepend=-1) - 1, 1, np.multiply(reads, design.latency))
    return Vectors.of(design, columns, beats, reads=rows(0, 0, 0, reads).astype(bool))
