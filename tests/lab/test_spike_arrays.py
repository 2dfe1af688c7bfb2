from pathlib import Path
from types import SimpleNamespace

import h5py
import neo
import numpy as np
import pytest

from hebbit.emulator.network import Network
from hebbit.lab.spike_files import read_spikes
from hebbit.lab.spike_objects import from_brian2, from_neo, from_tonic
from hebbit.sw_model.errors import InputError

IDS, MS = np.array([7, 7, 3]), np.array([0.35, 20, 5])


def listed(spikes):
    return sorted(zip(spikes.ids.tolist(), spikes.times_in("ms").round(9).tolist(), strict=True)), spikes.units.tolist()


def hdf5(name, datasets, units=None):
    with h5py.File(name, "w") as file:
        for key, values in datasets.items():
            file[key] = values
            if units and key.endswith("timestamps"):
                file[key].attrs["units"] = units
    return name


def npz(**arrays):
    np.savez("a.npz", **arrays)
    return "a.npz"


FILES = {
    "npz": lambda: npz(**{"Time (s)": MS / 1000, "Neuron": IDS * 1.0}),
    "npz of 32-bit floats": lambda: npz(time_ms=MS.astype("f4"), id=IDS.astype("u1")),
    "sonata": lambda: hdf5("a.h5", {"spikes/v1/timestamps": MS, "spikes/v1/node_ids": IDS.astype("u8")}, "ms"),
    "early sonata": lambda: hdf5("a.H5", {"spikes/timestamps": MS / 1000, "spikes/gids": IDS}, np.bytes_("seconds")),
    "one of two populations": lambda: (
        hdf5("a.h5", {"spikes/a/timestamps": [1], "spikes/b/timestamps": MS, "spikes/b/node_ids": IDS}, "ms") + ":b"
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_one_recording_in_each_binary_format(kind, hebbit):
    assert listed(read_spikes(FILES[kind]())) == ([(3, 5), (7, 0.35), (7, 20)], [3, 7])


def test_nwb_keeps_its_silent_units(hebbit):
    table = {"units/id": [7, 9, 3], "units/spike_times": MS / 1000, "units/spike_times_index": np.uint8([2, 2, 3])}
    assert listed(read_spikes(hdf5("a.nwb", table))) == ([(3, 5), (7, 0.35), (7, 20)], [3, 7, 9])


def test_a_recorder_s_own_file_is_read(hebbit):
    network = Network()
    recorder = network.record_spikes(network.poisson(5, rate_hz=100), path="r.npy")
    network.run(ms=100)
    assert listed(read_spikes("r.npy")) == listed(recorder.spikes())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: npz(t=MS, i=IDS), "does not say what unit"),
        (lambda: hdf5("a.h5", {"spikes/a/timestamps": MS, "spikes/a/node_ids": IDS}), "does not say what unit"),
        (lambda: npz(arr_0=MS), "none of its arrays (arr_0) is the times"),
        (lambda: npz(time_ms=MS, id=IDS[:2]), "of one length"),
        (lambda: npz(time_ms=[1, np.nan]), "spike 1 has no finite time"),
        (lambda: npz(time_ms=MS, id=MS), "id must be whole numbers"),
        (lambda: npz(time_ms=MS, id=IDS, trial=[1, 1, 2]), "more than one trial"),
        (lambda: npz(time_ms=np.array([[1], [2, 3]], object)), "Python objects"),
        (lambda: hdf5("a.h5", {"spikes/a/timestamps": MS, "spikes/b/timestamps": MS}), "name one, as in a.h5:a"),
        (lambda: hdf5("a.h5", {"spikes/lgn/timestamps": MS}) + ":LGN", "did you mean 'lgn'"),
        (lambda: hdf5("a.nwb", {"acquisition": MS}), "neither SONATA's"),
        (lambda: Path("a.nwb").write_text("id,time_ms") and "a.nwb", "damaged, or not NWB"),
        (lambda: Path("a.npz").write_text("id,time_ms") and "a.npz", "damaged"),
        (lambda: "absent.h5", "No such file"),
    ],
)
def test_a_bad_binary_file_is_refused_with_its_cause(make, cause, refused):
    assert cause in refused("spikes", make())


def test_neo():
    trains = [neo.SpikeTrain(times, 9, unit) for times, unit in (([0.35, 2], "ms"), ([], "ms"), ([0.005], "s"))]
    segment = neo.Segment()
    segment.spiketrains.extend(trains)
    assert listed(from_neo(trains)) == listed(from_neo(segment)) == ([(0, 0.35), (0, 2), (2, 5)], [0, 1, 2])
    assert from_neo(trains[0]).events(0.1).ticks.tolist() == [4, 20]


def test_brian2_s_monitor_as_its_manual_describes_it():
    monitor = SimpleNamespace(t_=MS / 1000, i=np.array([2, 2, 0]), source=range(4))
    assert listed(from_brian2(monitor)) == ([(0, 5), (2, 0.35), (2, 20)], [0, 1, 2, 3])


def test_tonic():
    events = np.array([(2, 1, 350, True), (0, 0, 5000, False)], [("x", "i2"), ("y", "i2"), ("t", "i8"), ("p", "?")])
    assert listed(from_tonic(events, (3, 2, 2))) == ([(0, 5), (11, 0.35)], list(range(12)))
    sound = np.array([(350, 2, 1)], [("t", int), ("x", int), ("p", int)])
    assert listed(from_tonic(sound, (3, 1, 1))) == ([(2, 0.35)], [0, 1, 2])
    with pytest.raises(InputError, match="x goes from 0 to 2"):
        from_tonic(events, (2, 3, 2))
