"""Users' tables against tdiff: measured pairing counts, and the shape of a window."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..emulator.spikes import UNIT_MS
from ..sw_model.arrays import as_written
from ..sw_model.errors import InputError, located
from ..sw_model.quantities import Number, exact, show
from .tables import Table, read_table, time_unit_named

_TDIFF = re.compile(r"(?:t_?diff|(?:d|delta_?|δ_?)t|t_?post_t_?pre)(?:_(?:in_)?(?P<unit>[a-z]+))?")
_COUNT = re.compile(r"n|(?:n_|number_of_)?pairings(?:_n)?|counts?")
_DECAY = re.compile(r"decay|value")


@dataclass(frozen=True, init=False)
class Counts:
    """`n[k]` pairings at `tdiff_ms[k]` flipped the bit. NaN or None is a run in which it did not flip."""

    tdiff_ms: NDArray[np.float64]
    n: NDArray[np.float64]

    def __init__(self, tdiff_ms: ArrayLike, n: ArrayLike) -> None:
        tdiffs, counts = as_written(tdiff_ms, "tdiff_ms"), as_written(n, "n")
        if tdiffs.ndim != 1 or tdiffs.shape != counts.shape or not np.isfinite(tdiffs).all() or (counts < 1).any():
            raise InputError("tdiff_ms and n must be two lists of one length, with finite times and n of 1 or more")
        object.__setattr__(self, "tdiff_ms", tdiffs)
        object.__setattr__(self, "n", np.where(np.isfinite(counts), counts, np.nan))

    def of(self, direction: str) -> "Counts":
        rows = (self.tdiff_ms >= 0) == (direction == "ltp")
        return Counts(self.tdiff_ms[rows], self.n[rows])


def read_counts(path: str | Path, *, rate_hz: Number | None = None) -> Counts:
    """A table of `tdiff_ms` and `n`. If it has a column of rates too, each must be `rate_hz`."""
    with located(path):
        table, tdiff_ms, column = _against_tdiff(Path(path), _COUNT, "n")
        (n,) = table.columns(column, blank=True)
        table.require(~(n < 1), column, "is not a count of pairings; leave n blank if the bit did not flip")
        if rate_hz is not None and table.header and "rate_hz" in table.header:
            column, rate = table.header.index("rate_hz"), float(exact(rate_hz, "rate_hz"))
            same = np.isclose(table.columns(column)[0], rate)
            table.require(same, column, f"is not the rate of {show(rate)} Hz; give one rate at a time")
        return Counts(tdiff_ms, n)


def read_points(path: Path) -> list[tuple[float, float]]:
    """A table of `tdiff_ms` and `decay`."""
    with located(path):
        table, tdiff_ms, column = _against_tdiff(path, _DECAY, "decay")
        return list(zip(tdiff_ms.tolist(), table.columns(column)[0].tolist(), strict=True))


def _against_tdiff(path: Path, wanted: re.Pattern[str], name: str) -> tuple[Table, NDArray[np.float64], int]:
    """The table, its tdiffs in ms, and which column is the `wanted` one."""
    table = read_table(path, is_header=lambda names: any(map(_TDIFF.fullmatch, names)))
    header = table.header or []
    tdiffs = [(index, match["unit"]) for index, match in enumerate(map(_TDIFF.fullmatch, header)) if match]
    values = [index for index, column in enumerate(header) if wanted.fullmatch(column)]
    if len(tdiffs) != 1 or len(values) != 1:
        raise InputError(f"it needs a header with one column tdiff_ms and one column {name}")
    ((column, unit),) = tdiffs
    if not unit:
        raise InputError(f"column {header[column]} does not say its unit; call it tdiff_ms")
    (times,) = table.columns(column)
    table.require(np.isfinite(times), column, "is not a time")
    return table, np.round(times * float(UNIT_MS[time_unit_named(unit)]), 12), values[0]
