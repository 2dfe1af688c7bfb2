"""The arrays in binary spike files: NumPy's, NWB and SONATA. Each file becomes named columns, as a table has."""

import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..sw_model.errors import InputError, needing, unknown
from .tables import column_name

NUMPY, HDF5 = (".npz", ".npy"), (".nwb", ".h5", ".hdf5")


class Columns(NamedTuple):
    """`units` are the ids of all units, silent ones too, if the file lists them."""

    arrays: dict[str, NDArray]
    units: NDArray | None = None


def read_numpy(path: Path) -> Columns:
    """An archive of arrays, an array of records, or an array of times alone."""
    try:
        with path.open("rb") as file:
            stored = np.load(file, allow_pickle=False)
            plain = isinstance(stored, np.ndarray)
            names = stored.dtype.names if plain else stored.files
            arrays = {"time": stored} if names is None else {name: stored[name] for name in names}
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror or error}") from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(
            "it is damaged, or has Python objects in it, which are never loaded; save plain arrays"
        ) from None
    spelt = list(map(column_name, arrays))
    if alike := [name for name, each in zip(arrays, spelt, strict=True) if spelt.count(each) > 1]:
        raise InputError(f"its arrays {' and '.join(alike)} have the same name but for their spelling; rename one")
    return Columns(dict(zip(spelt, arrays.values(), strict=True)))


def read_hdf5(path: Path, population: str | None) -> Columns:
    with needing("files"):
        import h5py
    if not path.is_file():
        raise InputError("cannot read it: No such file")
    try:
        with h5py.File(path) as file:
            if "spikes" in file:
                return _sonata(file["spikes"], path.name, population)
            if population or "units/spike_times" not in file:
                raise InputError("it has neither SONATA's /spikes, nor NWB's units table with spike_times")
            ids, ends = file["units/id"][:], file["units/spike_times_index"][:].astype(np.int64)
            return Columns({"time_s": file["units/spike_times"][:], "id": ids.repeat(np.diff(ends, prepend=0))}, ids)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"it is damaged, or not NWB or SONATA ({error})") from None


def _sonata(spikes: Any, name: str, population: str | None) -> Columns:
    """Early files have one population, with no name, and `gids`."""
    if population is not None and population not in spikes:
        raise unknown("population", population, spikes)
    if population is None and "timestamps" not in spikes:
        if len(spikes) != 1:
            raise InputError(
                f"it has the populations {', '.join(spikes)}; name one, as in {name}:{min(spikes, default='')}"
            )
        (population,) = spikes
    group = spikes if population is None else spikes[population]
    unit = np.asarray(group["timestamps"].attrs.get("units", ""), "S").item().decode()
    ids = group["node_ids" if "node_ids" in group else "gids"]
    return Columns({column_name(f"time {unit}"): group["timestamps"][:], "id": ids[:]})
