"""Recorded spikes, and the ticks that they fall in."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..sw_model.arrays import as_written
from ..sw_model.errors import InputError, unknown
from ..sw_model.quantities import Number, exact, positive, show
from ..sw_model.ticks import to_ticks

UNIT_MS = {"s": Fraction(1000), "ms": Fraction(1), "us": Fraction(1, 1000)}


def is_whole(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which values are whole numbers that a double holds exactly."""
    return (np.abs(values) < 2**53) & (values == np.floor(values))


def as_ids(values: ArrayLike, name: str) -> NDArray[np.int64]:
    array = np.asarray(values)
    if array.dtype.kind == "b":
        raise InputError(f"{name} must be numbers, and not a mask; np.flatnonzero gives a mask's numbers")
    if array.dtype.kind not in "iu" and not is_whole(as_written(array, name)).all():
        raise InputError(f"{name} must be whole numbers")
    return array.astype(np.int64, copy=False)


@dataclass(frozen=True)
class Events:
    """Spikes in ticks, sorted by unit and then by tick. `index` counts along `units`."""

    units: NDArray[np.int64]
    index: NDArray[np.int64]
    ticks: NDArray[np.int64]
    merged: int

    @property
    def last_tick(self) -> int:
        return int(self.ticks.max(initial=0))

    def train(self, index: int) -> NDArray[np.int64]:
        first, last = np.searchsorted(self.index, [index, index + 1])
        return self.ticks[first:last]


class Spikes:
    """Unit `ids[k]` spiked at `times[k]`, in any order. Without `ids`, all the spikes are unit 0's.

    `units` lists the ids in the order that results have them. Give it to keep silent units, or to pick some
    units out. By default it is those that spike, in rising order.
    """

    def __init__(
        self,
        times: ArrayLike,
        ids: ArrayLike | None = None,
        *,
        time_unit: str,
        units: ArrayLike | None = None,
    ) -> None:
        if time_unit not in UNIT_MS:
            raise unknown("time unit", time_unit, UNIT_MS)
        self.time_unit = time_unit
        self.times = as_written(times, "spike times")
        self.ids = np.zeros(self.times.shape, np.int64) if ids is None else as_ids(ids, "ids")
        if self.times.ndim != 1 or self.ids.shape != self.times.shape:
            raise InputError(
                f"times and ids must be two flat lists of one length, not {self.times.shape} and {self.ids.shape}"
            )
        if len(bad := np.flatnonzero(~np.isfinite(self.times))):
            raise InputError(f"spike {bad[0]} has the time {self.times[bad[0]]}")
        if units is None:
            self.units = np.zeros(1, np.int64) if ids is None else np.unique(self.ids)
            return
        self.units = as_ids(units, "units").flatten()
        if len(np.unique(self.units)) < len(self.units):
            raise InputError("a unit is listed twice")
        kept = np.isin(self.ids, self.units)
        self.times, self.ids = self.times[kept], self.ids[kept]

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        return f"<Spikes: {len(self)} of {len(self.units)} units>"

    def times_in(self, time_unit: str) -> NDArray[np.float64]:
        ratio = UNIT_MS[self.time_unit] / UNIT_MS[time_unit]
        return self.times * ratio.numerator / ratio.denominator

    def select(self, units: ArrayLike) -> "Spikes":
        return Spikes(self.times, self.ids, time_unit=self.time_unit, units=units)

    def events(self, tick_ms: Number, *, origin_ms: Number = 0, merge: bool = False) -> Events:
        """The spikes in ticks from `origin_ms`. Two of one unit in one tick are refused, unless you `merge`."""
        tick_ms, unit_ms = positive(tick_ms, "tick_ms"), UNIT_MS[self.time_unit]
        origin = exact(origin_ms, "origin_ms") / unit_ms
        if len(self) and (earliest := self.times.min()) < float(origin):
            raise InputError(
                f"a spike at {show(earliest)} {self.time_unit} comes before the origin, {show(origin)}; shift "
                f"the origin with --origin-ms={np.floor(earliest * float(unit_ms)):.0f} (origin_ms in Python)"
            )
        by_id = np.argsort(self.units)
        index = by_id[np.searchsorted(self.units, self.ids, sorter=by_id)]
        order = np.lexsort((self.times, index))
        index, times = index[order], self.times[order]
        ticks = to_ticks(times, tick_ms / unit_ms, origin)
        repeats = 1 + np.flatnonzero((np.diff(index) == 0) & (np.diff(ticks) == 0))
        if len(repeats) and not merge:
            closest = repeats[np.argmin(times[repeats] - times[repeats - 1])]
            raise self._collision(self.units[index[closest]], times[closest - 1], times[closest], tick_ms)
        return Events(self.units, np.delete(index, repeats), np.delete(ticks, repeats), len(repeats))

    def _collision(self, unit: int, first: float, second: float, tick_ms: Fraction) -> InputError:
        gap_ms = (exact(second, "time") - exact(first, "time")) * UNIT_MS[self.time_unit]
        mend = "no tick can separate them"
        if gap_ms:
            decade = Fraction(10) ** int(np.floor(np.log10(float(gap_ms))))
            finer = next(decade * digit for digit in (5, 2, 1, Fraction(1, 2)) if decade * digit <= gap_ms)
            mend = f"a tick of {show(finer)} ms would separate them"
        return InputError(
            f"unit {unit} spikes at {show(first)} and {show(second)} {self.time_unit}, in one tick of "
            f"{show(tick_ms)} ms; {mend}, and --merge (merge=True in Python) counts them as one"
        )
