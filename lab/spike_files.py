"""Users' spike files: tables, NEST's, Auryn's, NumPy's, NWB and SONATA. A time unit is never guessed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..emulator.spikes import Spikes, as_ids, is_whole
from ..sw_model.arrays import as_written
from ..sw_model.errors import InputError, located
from .spike_arrays import HDF5, NUMPY, Columns, read_hdf5, read_numpy
from .tables import Table, read_table, time_unit_named

Paths = str | Path | Iterable[str | Path]

_TIME = re.compile(r"(?:(?:spike_?)?(?:t|times?|time_?stamps?)|spikes?(?=_[mu]?s$))(?:_(?:in_)?(?P<unit>[a-z]+))?")
_ID = re.compile(
    r"(?:(?:unit|neuron|cell|sender|node|cluster|channel|source)s?(?:_?(?:ids?|index|no|number))?|g?ids?|indices|i)"
)
_TRIAL = re.compile("(trial|sweep)s?(_?(id|index|no|number))?")

# Formats with no header, by their file ending: the columns of the id and the time, and the time unit.
_FORMATS = {".gdf": (0, 1, "ms"), ".ras": (1, 0, "s")}


@dataclass(frozen=True)
class _File:
    path: Path
    times: NDArray[np.float64]
    ids: NDArray | None
    time_unit: str | None  # if the file says
    units: NDArray | None = None  # if it lists them


def read_spikes(paths: Paths, *, time_unit: str | None = None) -> Spikes:
    """The spikes of a file, or of several that make one recording, as NEST's threads write them.

    `time_unit` ("s", "ms" or "us") is for files that do not state theirs.
    """
    return read_recordings([paths], time_unit=time_unit)[0]


def read_recordings(recordings: Sequence[Paths], *, time_unit: str | None = None) -> list[Spikes]:
    """`read_spikes` for each recording. One may need `time_unit` while another states a different one."""
    groups = [[Path(paths)] if isinstance(paths, str | Path) else [*map(Path, paths)] for paths in recordings]
    if not all(groups):
        raise InputError("no spike file was given")
    if any(len({path.resolve() for path in group}) < len(group) for group in groups):
        raise InputError("a file is given twice for one recording")
    files = {path: _read(path) for path in dict.fromkeys(path for group in groups for path in group)}
    if time_unit and not any(file.time_unit in (None, time_unit) for file in files.values()):
        file = next(iter(files.values()))
        raise InputError(f"{file.path}: its times are in {file.time_unit}, not {time_unit}; leave --time-unit out")
    return [_joined([files[path] for path in group], time_unit) for group in groups]


def _joined(files: list[_File], time_unit: str | None) -> Spikes:
    filled = [file for file in files if len(file.times)] or files[:1]
    for file in filled:
        if len(file.times) and not (file.time_unit or time_unit):
            raise InputError(
                f"{file.path}: it does not say what unit its times are in; give --time-unit s, ms or us, "
                "or a header such as id,time_ms"
            )
    units = {file.time_unit or time_unit or "s" for file in filled}
    if len(units) > 1 or len({file.ids is None for file in filled}) > 1:
        raise InputError(f"{', '.join(str(file.path) for file in filled)}: their time units or columns differ")
    times = np.concatenate([file.times for file in filled])
    if len(files) == 1 and files[0].ids is None:
        return Spikes(times, time_unit=units.pop())
    if filled[0].ids is None:  # each file is a unit
        ids = np.repeat(np.arange(len(files)), [len(file.times) for file in files])
        return Spikes(times, ids, time_unit=units.pop(), units=np.arange(len(files)))
    ids = np.concatenate([file.ids for file in filled if file.ids is not None])
    listed = [file.units for file in files if file.units is not None]
    return Spikes(times, ids, time_unit=units.pop(), units=np.union1d(ids, np.concatenate(listed)) if listed else None)


def _read(path: Path) -> _File:
    name, _, population = path.name.rpartition(":")
    with located(path):
        if Path(name).suffix.lower() in HDF5:
            return _from_arrays(path, read_hdf5(path.with_name(name), population))
        if path.suffix.lower() in HDF5 + NUMPY:
            return _from_arrays(path, read_hdf5(path, None) if path.suffix.lower() in HDF5 else read_numpy(path))
        table = read_table(path, is_header=lambda names: any(map(_TIME.fullmatch, names)))
        if table.header:
            id_column, time_column, unit = _named_columns(table, table.header)
        elif not table.width:
            return _File(path, np.empty(0), np.empty(0), None)
        elif layout := _FORMATS.get(path.suffix.lower()):
            if table.width != 2:
                raise InputError(f"a {path.suffix} file of spikes has 2 columns, and this has {table.width}")
            id_column, time_column, unit = layout
        else:
            (id_column, time_column), unit = _bare_columns(table), None

        times, *ids = table.columns(time_column, *[] if id_column is None else [id_column])
        table.require(np.isfinite(times), time_column, "is not a time")
        if id_column is not None:
            table.require(is_whole(ids[0]), id_column, "is not a unit's id, which is a whole number below 2^53")
        return _File(path, times, ids[0] if ids else None, unit)


def _from_arrays(path: Path, columns: Columns) -> _File:
    names = list(columns.arrays)
    if not any(map(_TIME.fullmatch, names)):
        raise InputError(f"none of its arrays ({', '.join(names[:10])}) is the times; call them id and time_ms")
    id_place, time_place, unit = _places(names)
    for name in (names[place] for place in (id_place, time_place) if place is not None):
        if (dtype := columns.arrays[name].dtype).kind not in "iuf":
            raise InputError(f"{name} must be plain numbers, and not {dtype}")
    times = as_written(columns.arrays[names[time_place]], names[time_place])
    ids = None if id_place is None else as_ids(as_written(columns.arrays[names[id_place]], "ids"), names[id_place])
    if times.ndim != 1 or (ids is not None and ids.shape != times.shape):
        raise InputError("the times and the ids must be flat arrays of one length, named as in id and time_ms")
    if not np.isfinite(times).all():
        raise InputError(f"spike {np.argmin(np.isfinite(times))} has no finite time")
    if trials := [name for name in filter(_TRIAL.fullmatch, names) if len(np.unique(columns.arrays[name])) > 1]:
        raise InputError(f"it has more than one {trials[0]}; give one, or put all on one time axis")
    return _File(path, times, ids, unit, columns.units)


def _places(header: list[str]) -> tuple[int | None, int, str | None]:
    """Of the ids and the times among these names, and the time unit."""
    ids = [index for index, name in enumerate(header) if _ID.fullmatch(name)]
    times = [index for index, name in enumerate(header) if _TIME.fullmatch(name)]
    for kind, columns in ("unit", ids), ("time", times):
        if len(columns) > 1:
            raise InputError(f"{' and '.join(header[index] for index in columns)} could each be the {kind}; keep one")
    if not ids and (others := [name for name in header if name and not _TIME.fullmatch(name)]):
        raise InputError(f"no column names the unit; call it id, or remove {', '.join(others)} if there is one unit")
    spelling = next(match["unit"] or "" for match in map(_TIME.fullmatch, header) if match)
    return (ids[0] if ids else None), times[0], time_unit_named(spelling) if spelling else None


def _named_columns(table: Table, header: list[str]) -> tuple[int | None, int, str | None]:
    places = _places(header)
    if "sender" in header and len(header) > 2:
        raise InputError(f"with {', '.join(header[2:])}, it is a NEST multimeter's file or the like, and not spikes")
    for index, name in enumerate(header):
        if _TRIAL.fullmatch(name):
            try:
                trials = table.columns(index)[0]
            except InputError:
                trials = np.array(table.cells(index))
            table.require(trials == trials[:1], index, "starts a second trial; give one, or put all on one time axis")
    return places


def _bare_columns(table: Table) -> tuple[int | None, int]:
    """With no header, the ids are the one column of whole numbers."""
    if table.width == 1:
        return None, 0
    if table.width == 2:
        whole = [bool(is_whole(column[np.isfinite(column)]).all()) for column in table.columns(0, 1)]
        if sum(whole) == 1:
            return whole.index(True), whole.index(False)
    raise InputError(
        f"it has {table.width} columns, and no header that says which are the ids and the times; add one such "
        "as id,time_ms (or time_ms alone, over one column with decimal commas)"
    )
