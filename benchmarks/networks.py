"""The native engine beside Brian2. As a program, it runs one workload once, for timing a whole process."""

import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np

from hebbit.emulator.network import BinaryRule, Half, Network, Spikes
from hebbit.lab.replay import replay
from hebbit.sw_model.trace import presets

from .timing import RUNS, command_seconds, seconds
from .workloads import WORKLOADS, Workload


def build(work: Workload, rule: Any = None) -> Network:
    network, triplet = Network(), presets.triplet(preset="hippocampal-all-to-all-minimal", weight_max=1)
    rule = rule or (triplet if work.triplet else BinaryRule(Half(threshold=2)))

    def given(side: int, name: str) -> Any:
        ticks, units = work.train(side)
        every_unit = np.arange((work.inputs, work.outputs)[side])
        return network.given(Spikes(ticks / 10, units, time_unit="ms", units=every_unit), name=name)

    pre = given(0, "pre")
    post = (
        given(1, "post")
        if work.kind == "dense"
        else network.lif(work.outputs, bias=work.bias, refractory_ms=2, name="post")
    )
    if work.kind == "chip":
        network.connect(pre, post, pairs=[range(work.inputs)] * 2, weight=work.kick)
        pre = post
    *pairs, bits = work.synapses()
    plastic = network.connect(
        pre, post, rule=rule, weight=work.weight, pairs=None if work.chance == 1 else pairs, name="plastic"
    )
    if not work.triplet:
        plastic.weights = bits.reshape(plastic.weights.shape)
    network.run(ms=0.1)  # which sets the projections up, as Brian2 does before its loop
    return network


def timed_run(work: Workload, threads: int, rule: Any = None) -> tuple[float, Network]:
    network = build(work, rule)
    began = time.perf_counter()
    network.run(ms=1000 * work.seconds - 0.1, threads=threads)
    return time.perf_counter() - began, network


def bytes_a_synapse(work: Workload) -> float:
    """What the plastic projection holds, as the allocator counts it."""
    network, (*pairs, _) = Network(), work.synapses()
    pre, post = network.poisson(work.inputs, rate_hz=0), network.lif(work.outputs)
    network.run(ms=0.1)
    tracemalloc.start()
    plastic = network.connect(
        pre, post, rule=BinaryRule(Half(threshold=2)), weight=0, pairs=None if work.chance == 1 else pairs
    )
    network.run(ms=0.1)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / len(plastic)


def against_brian2(name: str) -> dict[str, Any]:
    work = WORKLOADS[name]
    script = Path(__file__).with_name("brian2_peer.py")
    peer = json.loads(subprocess.check_output([os.environ["BRIAN2_PYTHON"], script, name, str(RUNS)]))
    loops = {}
    for threads in 1, 2:
        runs = [timed_run(work, threads) for _ in range(RUNS)]
        loops[threads], network = statistics.median(took for took, _ in runs), runs[-1][1]
    same_bits = hashlib.sha256(network["plastic"].weights.tobytes()).hexdigest() == peer["bits"]
    if work.kind == "dense" and not same_bits:
        sys.exit(f"{name}: Brian2's final bits are not ours")

    process = [sys.executable, "-m", __spec__.name, name]
    with tempfile.TemporaryDirectory() as empty_cache:
        began = time.perf_counter()
        subprocess.run(process, env=os.environ | {"NUMBA_CACHE_DIR": empty_cache}, check=True, capture_output=True)
        cold = time.perf_counter() - began
    return {
        "ours": loops[1],
        "peer": peer["loop_s"],
        "unit": "s",
        "ratio": peer["loop_s"] / loops[1],
        "two_threads_s": loops[2],
        "ns_an_event": 1e9 * loops[1] / sum(projection.events for projection in network.projections),
        "bytes_a_synapse": bytes_a_synapse(work),
        "cold_s": cold,
        "warm_s": seconds(lambda: subprocess.run(process, check=True)),
        "post_hz": network["post"].spike_count / work.outputs / work.seconds,
        "thresholds_reached": network["plastic"].reached,
        # Brian2's membranes are floats, so only given spikes on both sides can give the very same bits.
        "same_bits": same_bits if work.kind == "dense" else None,
        "brian2": peer,
    }


def start_up() -> dict[str, Any]:
    took = command_seconds("run", Path(__file__).parents[1] / "examples" / "network.toml", "--seconds", 0.1)
    return {"ours": took, "peer": None, "ratio": None, "unit": "s"}


def an_hour_of_replay() -> dict[str, Any]:
    """100 units at 1 Hz, against themselves."""
    keys = np.unique(np.random.default_rng(0).integers(0, 100 * 36_000_000, 360_000))
    spikes = Spikes(keys // 100 / 10, keys % 100, time_unit="ms")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "hour.csv"
        np.savetxt(path, np.c_[spikes.ids, spikes.times], "%d,%.1f", header="id,time_ms", comments="")
        command = command_seconds("replay", "--pre", path, "--post", path)
    return {
        "ours": seconds(lambda: replay(pre=spikes, post=spikes)),
        "peer": None,
        "ratio": None,
        "unit": "s",
        "command": command,
    }


if __name__ == "__main__":
    timed_run(WORKLOADS[sys.argv[1]], threads=1)
