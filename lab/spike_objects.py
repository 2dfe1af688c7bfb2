"""Other libraries' spikes as ours. None of those libraries is imported."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..emulator.spikes import Spikes, as_ids
from ..sw_model.errors import InputError
from ..sw_model.quantities import whole


def from_neo(trains: Any) -> Spikes:
    """A `SpikeTrain`, several, or a `Segment`. The units are numbered in order."""
    trains = [trains] if hasattr(trains, "rescale") else getattr(trains, "spiketrains", trains)
    if not hasattr(trains, "__iter__") or not all(hasattr(each, "rescale") for each in trains):
        raise InputError("give a Neo SpikeTrain, a list of them, or a Segment")
    # Where all are in one of our units they stay in it, so that no time is rounded.
    (unit,) = units if len(units := {each.dimensionality.string for each in trains}) == 1 else {"s"}
    unit = unit if unit in ("ms", "us") else "s"
    times, numbers = [each.rescale(unit).magnitude for each in trains], np.arange(len(trains))
    return Spikes(np.concatenate(times or [[]]), numbers.repeat(list(map(len, times))), time_unit=unit, units=numbers)


def from_brian2(monitor: Any) -> Spikes:
    """A `SpikeMonitor`, with a unit for each neuron of its group."""
    if not all(hasattr(monitor, name) for name in ("t_", "i", "source")):
        raise InputError("give a Brian2 SpikeMonitor that records")
    return Spikes(monitor.t_[:], monitor.i[:], time_unit="s", units=np.arange(len(monitor.source)))


def from_tonic(events: Any, sensor_size: Sequence[int]) -> Spikes:
    """Tonic's events, whose `t` is in microseconds.

    `sensor_size` is (width, height, polarities), and an event's id is (p × height + y) × width + x.
    """
    names = getattr(getattr(events, "dtype", None), "names", None) or ()
    if not {"t", "x"} <= set(names) or len(sensor_size) != 3:
        raise InputError("give an array with the fields t, x, and perhaps y and p; and the dataset's sensor_size")
    sizes = [whole(size, "sensor_size", 1, 2**16) for size in sensor_size[::-1]]
    places = [as_ids(events[name] + 0, name) if name in names else np.zeros(len(events), int) for name in "pyx"]
    if sizes[0] == 1:  # one polarity is stored as 0 or as 1
        places[0] = places[0] - places[0].min(initial=1)
    for name, place, size in zip("pyx", places, sizes, strict=True):
        if ((place < 0) | (place >= size)).any():
            raise InputError(f"{name} goes from {place.min()} to {place.max()}, and the sensor has 0 to {size - 1}")
    return Spikes(events["t"], np.ravel_multi_index(places, sizes), time_unit="us", units=np.arange(np.prod(sizes)))
