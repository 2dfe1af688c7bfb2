"""A stimulus and spike counts in bins of time, from arrays or from users' files."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..emulator.spikes import UNIT_MS, Spikes, is_whole
from ..sw_model.arrays import finite
from ..sw_model.errors import InputError, located, unknown
from ..sw_model.quantities import Number, exact, positive, show
from ..sw_model.ticks import to_ticks
from .tables import Table, column_name, read_table, time_unit_named

_UNIT = "[mu]?s|[mu]?secs?|(?:milli|micro)?seconds?"
_TIME = re.compile(rf"(?:t|times?|time_?stamps?)(?:_(?:in_)?(?P<unit>[a-z]+))?|(?:[a-z_]+_)?(?P<bare>{_UNIT})")
_JITTER = 0.1  # of a row's length, which is how far a printed time may be off


@dataclass(frozen=True)
class Binned:
    """`stimulus` is [bin][channel] and `spikes` is [bin][neuron]. Bin k starts at `start_ms` + k `bin_ms`."""

    stimulus: NDArray[np.float64]
    spikes: NDArray[np.float64]
    bin_ms: Fraction
    start_ms: Fraction
    channels: list[str]
    neurons: list[str]
    outside: int = 0  # spikes that were left out, since they are before or after the bins

    @classmethod
    def of(
        cls, stimulus: ArrayLike | None, spikes: ArrayLike | Spikes, *, bin_ms: Number = 1, start_ms: Number = 0
    ) -> "Binned":
        """From a stimulus of [bin] or [bin][channel], and counts of [bin] or [bin][neuron] or spike times."""
        timed = isinstance(spikes, Spikes)
        if stimulus is None and timed:
            raise InputError("spike times need a stimulus, which says how long the recording is")
        given = {"stimulus": stimulus, "spikes": None if timed else spikes}
        arrays = {name: finite(values, name) for name, values in given.items() if values is not None}  # type: ignore[arg-type]
        if any(each.ndim not in (1, 2) for each in arrays.values()) or len(set(map(len, arrays.values()))) > 1:
            shapes = " and ".join(f"{name} {each.shape}" for name, each in arrays.items())
            raise InputError(f"give one row for each bin, and the same number of them; the shapes are {shapes}")
        nothing = np.zeros((max(map(len, arrays.values())), 0))
        signals, counts = (np.column_stack([arrays.get(name, nothing)]) for name in given)
        if len(bad := np.argwhere((counts < 0) | ~is_whole(counts))):
            raise InputError(f"spikes must be counts, and bin {bad[0, 0]} has {show(counts[tuple(bad[0])])}")
        channels, neurons = (
            [f"{stem} {n}" for n in range(each.shape[1])] for stem, each in (("channel", signals), ("neuron", counts))
        )
        binned = cls(signals, counts, positive(bin_ms, "bin_ms"), exact(start_ms, "start_ms"), channels, neurons)
        return binned.with_spikes(spikes) if isinstance(spikes, Spikes) else binned

    def with_spikes(self, spikes: Spikes) -> "Binned":
        """These spikes, counted in the bins. Each of their units is a neuron."""
        width, start = (each / UNIT_MS[spikes.time_unit] for each in (self.bin_ms, self.start_ms))
        bins, order = to_ticks(spikes.times, width, start + width / 2), np.argsort(spikes.units)
        inside, counts = (bins >= 0) & (bins < len(self.stimulus)), np.zeros((len(self.stimulus), len(order)))
        if 2 * inside.sum() < len(spikes) or 0 < 100 * (bins.max(initial=-1) + 1) < len(counts):
            raise InputError(
                f"the spikes do not cover the stimulus: they run from {show(spikes.times.min())} to "
                f"{show(spikes.times.max())} {spikes.time_unit}, and it from {show(start)} to "
                f"{show(start + len(counts) * width)}; check their time unit, and the length of a bin"
            )
        np.add.at(counts, (bins[inside], order[np.searchsorted(spikes.units, spikes.ids[inside], sorter=order)]), 1)
        names = [f"unit {unit}" for unit in spikes.units]
        return replace(self, spikes=counts, neurons=names, outside=int((~inside).sum()))


def read_binned(
    path: str | Path,
    *,
    stimulus: Sequence[str] | str = (),
    spikes: Sequence[str] | str = (),
    bin_ms: Number | None = None,
) -> Binned:
    """The named columns of a table.

    If it has a time column, such as `t_ms`, its rows must be evenly spaced, and a longer `bin_ms` joins several: the
    mean of the stimulus, and the sum of the spikes. Without one, each row is a bin, by default of 1 ms.
    """
    channels, neurons = ([each] if isinstance(each, str) else list(each) for each in (stimulus, spikes))
    wanted = [column_name(name) for name in channels + neurons]
    if not wanted or len(set(wanted)) < len(wanted):
        raise InputError("name the columns of the stimulus and the spikes, each of them once")
    with located(path):
        table = read_table(Path(path), is_header=lambda names: bool({*wanted} & {*names}) or _has_time(names))
        if not (header := table.header):
            raise InputError(f"it needs a header with the columns {', '.join(channels + neurons)}")
        for name in wanted:
            if header.count(name) != 1:
                raise InputError(f"two columns are {name}") if name in header else unknown("column", name, header)
        places = [header.index(name) for name in wanted]
        columns = table.columns(*places, blank=True)
        for name, place, column in zip(wanted, places, columns, strict=True):
            table.require(
                np.isfinite(column), place, f"is a missing value of {name}; fill it in, or cut the table there"
            )
            if name in wanted[len(channels) :]:
                table.require((column >= 0) & is_whole(column), place, f"is not a count of spikes ({name})")
        if len(rows := np.column_stack(columns)) < 2:
            raise InputError("it needs at least two rows")
        asked = None if bin_ms is None else positive(bin_ms, "bin_ms")
        start, row_ms = _time_axis(table, header, asked, wanted)
        joined = round((asked or row_ms) / row_ms)
        if not joined or abs((asked or row_ms) / row_ms / joined - 1) * len(rows) > _JITTER:
            raise InputError(f"its rows are {show(row_ms)} ms apart, and a bin must be a whole number of them")
    sums = rows[: len(rows) // joined * joined].reshape(-1, joined, len(wanted)).sum(axis=1)
    return Binned(
        sums[:, : len(channels)] / joined, sums[:, len(channels) :], asked or row_ms, start, channels, neurons
    )


def _has_time(names: list[str]) -> bool:
    return len(names) > 1 and any(map(_TIME.fullmatch, names))


def _rises(table: Table, place: int) -> bool:
    with suppress(InputError):
        return bool((np.diff(table.columns(place, blank=True)[0]) > 0).mean() > 0.9)
    return False


def _time_axis(
    table: Table, header: list[str], bin_ms: Fraction | None, wanted: list[str]
) -> tuple[Fraction, Fraction]:
    """When the first row starts, and how long a row is, in ms."""
    found = [
        (place, match) for place, match in enumerate(map(_TIME.fullmatch, header)) if match and match[0] not in wanted
    ]
    # A name such as `elapsed_s` is a time's only if its numbers rise, since `speed_m_s` is not.
    found = [each for each in found if not each[1]["bare"] or _rises(table, each[0])]
    if not found:
        return Fraction(0), bin_ms or Fraction(1)
    place, match = min(found, key=lambda each: bool(each[1]["bare"]))
    (times,) = table.columns(place)
    table.require(np.isfinite(times), place, "is not a time")
    step = (times[-1] - times[0]) / (len(times) - 1)
    usual = np.median(gaps := np.diff(times))
    even = np.r_[True, (gaps > 0) & (np.abs(gaps - usual) < usual / 2)]
    table.require(even, place, "is not one step after the row above; the rows must be evenly spaced, with no gap")
    table.require(np.abs(times - times[0] - step * np.arange(len(times))) <= step / 2, place, "is off the even steps")
    first, last = (exact(each, "time") for each in times[[0, -1]])
    if spelling := match["unit"] or match["bare"]:
        unit = UNIT_MS[time_unit_named(spelling)]
        return first * unit, exact(f"{float((last - first) * unit / (len(times) - 1)):.9g}", "time")
    if bin_ms is None:
        raise InputError(
            f"{header[place]} has no unit; call it time_s or time_ms, or give --bin-ms, the length of a row"
        )
    return first * bin_ms * (len(times) - 1) / (last - first), bin_ms
