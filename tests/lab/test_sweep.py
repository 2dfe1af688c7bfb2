import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import distributed
import pandas as pd
import psutil
import pytest

from hebbit.lab.config import load_synapse
from hebbit.lab.cost import formula_error
from hebbit.lab.sweep import sweep

EXAMPLES = Path(__file__).parents[2] / "examples"
PAIRING = "sweep pairing --sim none --tdiff-ms=0,-10 --leak-per-s 0"
NETWORK = """
[given.input]
file = "input.csv"
[lif.cell]
size = 1
[connect.drive]
pre = "input"
post = "cell"
weight = 2
"""


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def kept():
    return len(list(Path("results/unfinished-sweep").glob("*.json")))


def gated(count):
    """A sweep whose point 2 reads a pipe, and so waits until it is killed or fed."""
    for number in range(count):
        Path(f"{number}.csv").write_text("id,time_ms\n" + "".join(f"0,{each}\n" for each in range(number + 1)))
    content = Path("2.csv").read_text()
    Path("2.csv").unlink()
    os.mkfifo("2.csv")
    return content


def start(*more):
    command = [sys.executable, "-c", "from hebbit.lab.cli.main import main; main()", "sweep", "spikes", "{n}.csv"]
    command += ["--over", "n=0:5", "--out", "results", "--json", *more]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def reader_of(pipe, processes):
    return until(lambda: next((each for each in processes if any(pipe in link for link in opened(each))), None))


def opened(process):
    return [str(path.resolve()) for path in Path(f"/proc/{process.pid}/fd").iterdir()]


def test_a_grid_gives_one_tidy_table_and_a_failed_point_loses_no_other(hebbit):
    done = hebbit(f"{PAIRING} --over threshold=1:2:0.5,=bad --over window-ms=20,40 --json --out out --draw model")
    assert done.status == 1
    rows = done.json["rows"]
    # With no leak n = threshold / Decay, where Decay is 1 at 0, and (1 - 10 / window)^2 at 10 ms.
    expected = [
        (threshold, window, tdiff, threshold / (1 + tdiff / window) ** 2)
        for threshold in (1, 1.5, 2)
        for window in (20, 40)
        for tdiff in (0, -10)
    ]
    got = [(row["threshold"], row["window_ms"], row["tdiff_ms"], pytest.approx(row["formula"])) for row in rows[:12]]
    assert got == expected
    assert [(row["status"], row["failure"]) for row in rows[12:]] == [(2, "threshold must be a number, not '=bad'")] * 2
    table = pd.read_csv("out/sweep.csv")
    assert table["formula"][:12].tolist() == pytest.approx([each[-1] for each in expected])
    assert table["threshold"][12] == "'=bad"
    assert Path("out/sweep.png").exists()


def test_keys_of_a_file_and_seeds_are_swept_and_a_changed_input_is_not_taken_for_done(hebbit):
    Path("net.toml").write_text(NETWORK)
    over = {"lif.cell.threshold": [1, 3, -1], "seed": range(2)}
    for spikes in 1, 2:
        Path("input.csv").write_text("id,time_ms\n" + "".join(f"0,{500 * each}\n" for each in range(spikes)))
        rows = sweep("run net.toml", over, out="results", jobs=1).rows
        assert [row["spikes"] for row in rows] == [spikes, spikes, 0, 0, None, None]
        assert [row["seed"] for row in rows] == [0, 1] * 3
    assert Path("net.toml").read_text() == NETWORK


def test_each_point_can_keep_its_files(hebbit):
    rows = hebbit("sweep verilog synapse --over threshold=2,3 --out rtl --files --json --jobs 1").json["rows"]
    hebbit("verilog synapse --threshold 3 -o alone.v")
    assert Path(rows[1]["path"]).read_text() == Path("alone.v").read_text() != Path(rows[0]["path"]).read_text()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_finished_points_survive_an_interruption(hebbit, how):
    content = gated(6)
    with start("--jobs", "2") as first:
        until(lambda: kept() == 5)
        workers = psutil.Process(first.pid).children()
        first.send_signal(how)
        first.wait()
        if how == signal.SIGKILL:  # a worker then ends with its point
            Path("2.csv").write_text(content)
        until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers))
    Path("2.csv").unlink()
    Path("2.csv").write_text(content)
    with start() as second:
        out, err = second.communicate()
    assert "5 of 6 points are done already" in err
    assert [row["spikes"] for row in json.loads(out)["rows"]] == [1, 2, 3, 4, 5, 6]
    assert kept() == 0


def test_a_process_that_dies_loses_only_its_own_point(hebbit):
    gated(6)
    with start("--jobs", "1") as running, Path("2.csv").open("w"):
        psutil.Process(running.pid).children()[0].kill()
        rows = json.loads(running.communicate()[0])["rows"]
    assert [row["spikes"] for row in rows] == [1, 2, None, 4, 5, 6]
    assert "its process died" in rows[2]["failure"]


def test_a_cluster_finishes_the_sweep_after_a_worker_is_killed(hebbit):
    content = gated(6)
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, processes=True) as cluster:
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--host",
            "127.0.0.1",
        ]
        workers = [subprocess.Popen([*command, "--no-nanny", "--no-dashboard", "--nthreads=1"], cwd="/") for _ in "ab"]
        try:
            cluster.wait_for_workers(2)
            with start("--scheduler", cluster.scheduler_address) as running, Path("2.csv").open("w"):
                victim = reader_of("2.csv", workers)
                Path("fed.csv").write_text(content)
                Path("fed.csv").replace("2.csv")
                victim.kill()
                rows = json.loads(running.communicate()[0])["rows"]
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert [(row["spikes"], row["status"]) for row in rows] == [(count, 0) for count in range(1, 7)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sweep pairing", "say what to sweep"),
        ("sweep pairng --over threshold=2", "did you mean 'pairing'"),
        ("sweep pairing --over treshold=2", "--treshold"),
        ("sweep pairing --seeds 1,2", "--seed"),
        ("sweep pairing --threshold 2 --over threshold=3", "threshold"),
        ("sweep pairing --over threshold", "as in threshold=2,4,8"),
        ("sweep pairing --over threshold=1,,2", "none may be empty"),
        ("sweep pairing --over threshold=1:1000 --over window-ms=1:1000", "more than 100,000 points"),
        ("sweep pairing --over synapse.threshold=2", "the command names none"),
        ("sweep pairing a.toml --threshold 3 --over synapse.ltp.threshold=2", "would override"),
        ("sweep verilog --over threshold=2,3", "--files"),
        ("sweep pairing absent.toml --over threshold=2", "every point failed.* absent.toml"),
    ],
)
def test_a_bad_sweep_is_refused(refused, line, message):
    assert re.search(message, refused(line))


def test_the_error_falls_with_the_width():
    binary = [formula_error(load_synapse(integrator_bits=bits)) for bits in (4, 8, None)]
    assert binary[0] > 2 * binary[1] > binary[2] == 0
    triplet = EXAMPLES / "triplet.toml"
    coarse, fine, enough = (formula_error(load_synapse(triplet, weight_bits=bits)) for bits in (12, 16, None))
    # Stochastic rounding adds noise in proportion to a level.
    assert coarse / fine == pytest.approx(16, rel=0.4)
    assert enough < 0.001


def test_how_many_bits(hebbit):
    rows = hebbit("sweep cost --inputs 128 --neurons 128 --over integrator-bits=4,13 --out bits --json").json["rows"]
    for row in rows:
        assert 18 * 1024 * row["ram_blocks"] >= 128 * 128 * (2 + 2 * row["integrator_bits"])
    narrow, wide = rows
    assert narrow["error"] > wide["error"]
    assert narrow["luts"] < wide["luts"]
    assert narrow["ram_blocks"] < wide["ram_blocks"]
    assert Path("bits/sweep.pdf").exists()


@pytest.mark.parametrize(
    ("command", "over", "column", "rows"),
    [
        ("fit pairing {examples}/measured.csv", {"rate_hz": [10]}, "ltp.threshold", 1),
        ("replay --pre {examples}/spikes.csv --post {examples}/spikes.csv", {"threshold": [1, 2]}, "final_weight", 18),
        ("reproduce synchrony --quick", {"seed": [0]}, "holds", 3),
    ],
)
def test_other_commands_results_become_rows(command, over, column, rows):
    values = [row[column] for row in sweep(command.format(examples=EXAMPLES), over, jobs=1).rows]
    assert len(values) == rows
    assert None not in values
