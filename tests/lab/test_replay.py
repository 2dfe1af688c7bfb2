from pathlib import Path

import numpy as np
from oracles import PlainSynapse

from hebbit.emulator.binary import replay as rtl_replay
from hebbit.emulator.binary.design import synapse_design
from hebbit.emulator.spikes import Spikes
from hebbit.lab.config import load_synapse
from hebbit.lab.replay import replay

EXAMPLE = Path(__file__).parents[2] / "examples" / "spikes.csv"


def test_every_pair_equals_the_plain_oracle_and_the_rtl(sim, monkeypatch):
    monkeypatch.setattr(rtl_replay, "_SPIKES_A_BATCH", 1000)
    record = load_synapse(tick_ms=1, threshold=2, leak_per_s=5)
    rasters = [np.random.default_rng(units).random((1500, units)) < 0.04 for units in (3, 4)]
    pre, post = (Spikes(*np.nonzero(raster), time_unit="ms") for raster in rasters)
    result = replay(record, pre=pre, post=post, sim=sim)

    plain = [[PlainSynapse(record) for _ in range(4)] for _ in range(3)]
    for row, column in np.ndindex(3, 4):
        for spikes in zip(rasters[0][:, row], rasters[1][:, column], strict=True):
            plain[row][column].tick(*spikes)
    assert result.weights.tolist() == [[synapse.state for synapse in row] for row in plain]
    assert result.ltp_events == sum(synapse.events["ltp"] for row in plain for synapse in row) > 12
    assert result.ltd_events == sum(synapse.events["ltd"] for row in plain for synapse in row) > 12
    assert result.agree


def test_a_real_recording_agrees_between_model_and_rtl(hebbit, recordings, sim):
    path = recordings / "nest2_brunel_ex.gdf"
    done = hebbit(f"replay --pre-ids 1:6 --post-ids 1:6 --sim {sim} --json --pre", path, "--post", path)
    assert (done.status, done.json["mismatches"]) == (0, 0)
    assert min(done.json["ltp_events"], done.json["ltd_events"], done.json["compared"]) > 0


def test_a_wrong_rtl_is_named_by_synapse_and_tick(hebbit, monkeypatch):
    monkeypatch.setattr(rtl_replay, "synapse_design", lambda record: synapse_design(load_synapse(leak_per_s=1)))
    done = hebbit("replay --pre-ids 1 --post-ids 2 --sim icarus --pre", EXAMPLE, "--post", EXAMPLE)
    assert done.status == 1
    assert "First mismatch: synapse 1 -> 2, tick " in done.out


def test_silent_units_and_empty_trains_keep_their_place(hebbit):
    Path("none.txt").write_text("time_ms\n")
    done = hebbit("replay --post none.txt --pre-ids 1,2,9 --weight 1 --sim icarus --json --pre", EXAMPLE)
    assert (done.json["pre_ids"], done.json["weights"], done.json["agree"]) == ([1, 2, 9], [[1], [1], [1]], True)
    assert hebbit("replay --pre none.txt --post none.txt --out results").status == 0


def test_merging_is_asked_for_and_counted(hebbit, refused):
    Path("a.csv").write_text("id,time_ms\n7,10.1\n8,10.2\n7,10.3\n")
    assert "unit 7 spikes at 10.1 and 10.3 ms" in refused("replay --pre a.csv --post a.csv --tick-ms 1")
    assert hebbit("replay --pre a.csv --post a.csv --tick-ms 1 --merge --json").json["merged"] == 2


def test_one_synapse_is_drawn_against_time():
    pre, post = Spikes(np.arange(8) * 100, time_unit="ms"), Spikes(np.arange(8) * 100 + 5, time_unit="ms")
    _, delays, levels, state = replay(pre=pre, post=post).figure().axes
    assert delays.lines[0].get_ydata().max() == 1
    assert levels.lines[0].get_ydata().max() == 8 * 0.5625 - 7 * 0.05
    assert state.lines[0].get_xdata()[state.lines[0].get_ydata().argmax()] == 0.705


def test_a_file_that_cannot_be_written_leaves_nothing_behind(hebbit):
    Path("results/weights.csv").mkdir(parents=True)
    done = hebbit("replay --out results --pre", EXAMPLE, "--post", EXAMPLE)
    assert (done.status, [path.name for path in Path("results").iterdir()]) == (2, ["weights.csv"])


def test_several_files_and_a_configuration_after_them(hebbit):
    for name, text in ("a.csv", "id,time_ms\n1,5"), ("b.csv", "id,time_ms\n2,5"), ("c.toml", "synapse.weight = 1"):
        Path(name).write_text(text)
    assert hebbit("replay --json --pre a.csv b.csv --post b.csv c.toml").json["weights"] == [[1], [1]]
