import csv
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hebbit.lab import tables
from hebbit.lab.spike_files import read_recordings, read_spikes
from hebbit.sw_model.errors import InputError

SAME_SPIKES = {
    "clean.csv": "id,time_ms\n6,14.5\n191,1200.25\n6,3\n",
    "swapped.csv": "Time (s),Neuron\n0.0145,6\n1.20025,191\n0.003,6",
    "micro.tsv": "unit_id\tspike time [µs]\n6\t14500\n191\t1200250\n6\t3000\n",
    "german.csv": "\ufeffSitzung 3;;\r\n;;\r\nID;TIME_MS;\r\n6;14,5;\r\n;;\r\n191;1200,25;\r\n6;3;\r\n",
    "quoted.csv": '"id","time_ms"\n"6","14,5"\n"191","1200,25"\n"6","3"\n',
    "titled.csv": "Spike times\n2024 cohort, day 1\n\nid, time_ms\n6.0, 14.5\n\n191.0, 1200.25\n6.0, 3\n\n",
    "pandas.csv": ",id,time_ms,quality\n0,6,14.5,good\n1,191,1200.25,\n2,6,3,poor\n",
    "numpy.txt": "# id time_ms\n6.0e+00 1.45e+01\n1.91e+02 1.20025e+03\n6.0e+00 3.0e+00\n",
    "aligned.txt": "  id   Time (ms)\n   6      14.5\n 191   1200.25\n   6         3\n",
    "spaced.txt": "neuron id   time (ms)\n6   14.5\n191   1200.25\n6   3\n",
    "remarked.csv": "id,time_ms,trial_type\n# time\n6,14.5,go\n191,1200.25,stop\n6,3,go\n",
    "ditto.csv": 'id,time_ms,note\n6,14.5,"\n191,1200.25,ok\n6,3,ok\n',
    "joined.csv": "id,time_ms\n6,14.5\nid,time_ms\n191,1200.25\n6,3\n",
    "old_mac.csv": "id,time_ms\r6,14.5\r191,1200.25\r6,3\r",
    "nest2.gdf": "6\t14.500\t\n191\t1200.250\t\n6\t3.000\t\n",
    "nest3.dat": "# NEST version: 3.6\n# backend: 2\nsender\ttime_ms\n6\t14.500\n191\t1200.250\n6\t3.000\n",
    "auryn.0.RAS": "0.014500 6\n1.200250 191\n0.003000 6\n",
}


def saved(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", SAME_SPIKES)
def test_however_it_was_saved(tmp_path, name, encoding):
    text = SAME_SPIKES[name] if encoding == "utf-8" else SAME_SPIKES[name].lstrip("\ufeff")
    spikes = read_spikes(saved(tmp_path, name, text, encoding))
    assert spikes.ids.tolist() == [6, 191, 6]
    assert spikes.times_in("ms") == pytest.approx([14.5, 1200.25, 3], rel=1e-15)


@pytest.mark.parametrize("text", ["# time unit: ms\n1.5\n20\n\n", "Spike times\n1,5\n20\n", "t\n1.5\n20"])
def test_one_column_needs_its_unit(tmp_path, text):
    path = saved(tmp_path, "a.txt", text)
    with pytest.raises(InputError, match="--time-unit"):
        read_spikes(path)
    assert read_spikes(path, time_unit="us").times_in("us").tolist() == [1.5, 20]


def test_bare_columns_are_told_apart_by_their_values(tmp_path):
    for text in "1.0\t0.5\n2.0\t3\n", "0.5,1\n3,2\n":
        spikes = read_spikes(saved(tmp_path, "a.txt", text), time_unit="s")
        assert (spikes.ids.tolist(), spikes.times.tolist()) == ([1, 2], [0.5, 3])


def test_a_file_for_each_thread_is_one_recording(tmp_path):
    bodies = "1\t0.5\n", "", "2\t0.25\n"
    paths = [
        saved(tmp_path, f"spikes-7-{n}.dat", f"# NEST\n# v2\nsender\ttime_ms\n{body}") for n, body in enumerate(bodies)
    ]
    assert read_spikes(paths).ids.tolist() == [1, 2]


def test_the_given_unit_is_only_for_files_that_state_none(tmp_path):
    stated, bare = saved(tmp_path, "a.csv", "time_ms\n5\n"), saved(tmp_path, "b.txt", "5\n")
    assert [each.time_unit for each in read_recordings([stated, bare], time_unit="s")] == ["ms", "s"]
    with pytest.raises(InputError, match="in ms, not s"):
        read_spikes(stated, time_unit="s")


@pytest.mark.parametrize(("name", "text"), [("a.csv", "id,time_ms\n"), ("a.gdf", ""), ("a.txt", "# nothing\n")])
def test_an_empty_recording(hebbit, name, text):
    Path(name).write_text(text)
    assert hebbit("spikes --json", name).json["spikes"] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,time_ms\n1,2\n\n1,nan\n", "line 4: 'nan' is not a time"),
        ("id,time_ms\n1,inf\n", "line 2: 'inf' is not a time"),
        ("id,time_ms\n1,2\n1,\n", "line 3: '' is not a number (time_ms)"),
        ("id,time_ms\n1,2\n#N/A,3\n", "line 3: '#N/A' is not a number"),
        ("id,time_ms\n1.5,2\n", "line 2: '1.5' is not a unit's id"),
        ("id,time_ms\n1,14,5\n", "line 2: 3 cells"),
        ("id\ttime_ms\n1\t1,234\n", "decimal or a thousands comma"),
        ("id;time_ms\n1;1,5\n1;1.234\n", "one decimal mark"),
        ("id,time_min\n1,2\n", "not a known time unit"),
        ("electrode,time_ms\n1,2\n", "no column names the unit"),
        ("id,channel,time_ms\n1,2,3\n", "id and channel could each be the unit"),
        ("trial,id,time_ms\n1,1,2\n2,1,3\n", "line 3: '2' starts a second trial"),
        ("onset,depth\n100,0.5\n250,0.7\n", "line 1: 'onset,depth' is neither a known header"),
        ("1.5x\n2.5\n", "line 1: '1.5x' is neither"),
        ("sender\ttime_ms\tV_m\n1\t1.0\t-70\n", "multimeter"),
        ("1,5\n2,7\n", "no header"),
        ("1\t14.5x\n2\t3.5\n", "line 1: '14.5x' is not a number"),
        ("just some words\n", "neither a known header nor a row of numbers"),
    ],
)
def test_a_bad_or_ambiguous_file_is_refused_with_its_cause(refused, text, cause):
    Path("a.csv").write_text(text)
    message = refused("spikes a.csv --time-unit ms")
    assert message.startswith("hebbit: a.csv: ")
    assert cause in message


@pytest.mark.parametrize(
    "name",
    [
        "nest2_brunel_ex.gdf",
        "auryn_oxford_input.ras",
        "grasshopper_spike_times1.txt",
        "songbird_hvc.txt",
        "A8604-211122.nwb",
        "sonata_300_intfire.h5",
    ],
)
def test_real_recordings_match_their_manifest(hebbit, recordings, name):
    with (recordings / "manifest.csv").open() as file:
        facts = next(row for row in csv.DictReader(file) if row["file"] == name)
    found = hebbit(f"spikes --json --time-unit {facts['time_unit']}", recordings / name).json
    second = {"s": 1, "ms": 1e3, "us": 1e6}[facts["time_unit"]]
    assert (found["units"], found["spikes"]) == (int(facts["n_units"]), int(facts["n_spikes"]))
    assert [found["first_s"] * second, found["last_s"] * second] == pytest.approx(
        [float(facts["first_time"]), float(facts["last_time"])], rel=1e-6, abs=1e-6
    )


def test_short_files_are_not_taken_for_another_encoding(tmp_path):
    for seed in range(100):
        times = np.random.default_rng(seed).integers(1, 999, 1 + seed % 5) / 10
        path = saved(tmp_path, "a.txt", "".join(f"{time}\n" for time in times))
        assert read_spikes(path, time_unit="s").times.tolist() == times.tolist()


CELLS = [
    "7",
    "12",
    "1.5",
    "2,5",
    "1,234",
    "-3",
    "",
    "NA",
    "#N/A",
    "x y",
    '"4"',
    '"4,5"',
    " 8 ",
    "1e3",
    "# 1",
    "−1",
    '"',
    "1.000",
]


@settings(max_examples=1500)
@given(st.sampled_from("\t;,| "), st.lists(st.sampled_from(CELLS), min_size=1, max_size=3), st.booleans(), st.data())
def test_reading_in_bulk_equals_reading_cell_by_cell(separator, cells, blank, data):
    row = st.lists(st.sampled_from(["5", *cells]), min_size=3, max_size=3) | st.lists(
        st.sampled_from(cells), max_size=4
    )
    text = "\n".join(map(separator.join, data.draw(st.lists(row, max_size=6))))
    table, wanted = tables.Table(text, separator, None, 3, 0), data.draw(st.sampled_from([(0, 1, 2), (1,), (2, 0)]))

    def outcome(read):
        try:
            return repr([each.tolist() for each in read()])
        except InputError:
            return "refused"

    with patch.multiple(tables, _BLOCK=9, _LINES_LOOKED_AT=2):
        in_bulk = outcome(lambda: table.columns(*wanted, blank=blank))
    assert in_bulk == outcome(lambda: table._cell_by_cell(wanted, blank))


def test_what_a_run_writes_opens_in_pandas_and_in_our_reader(hebbit):
    groups = hebbit("run --out ran --json", Path(__file__).parents[2] / "examples" / "network.toml").json["groups"]
    for name, group in groups.items():
        frame, ours = pd.read_csv(f"ran/spikes_{name}.csv"), read_spikes(f"ran/spikes_{name}.csv")
        assert len(frame) == len(ours) == group["spikes"] > 0
        assert (frame["id"].tolist(), frame["time_ms"].tolist()) == (ours.ids.tolist(), ours.times.tolist())
    for path in Path("ran").glob("*.csv"):
        assert all(map(pd.api.types.is_numeric_dtype, pd.read_csv(path).dtypes)), path


def test_a_thousands_point_beside_decimal_commas_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 3: '1\.000' may have a thousands point"):
        read_spikes(saved(tmp_path, "a.csv", "id;time_ms\n1;1,5\n1.000;2,5\n"))


def test_a_fault_in_a_later_block_is_named_by_its_line(tmp_path):
    with pytest.raises(InputError, match="line 100003: 'x'"):
        read_spikes(saved(tmp_path, "a.csv", "title\nid,time_ms\n" + "1,2.5\n" * 100_000 + "1,x\n"))
