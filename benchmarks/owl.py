"""The owl's neuron: its first seconds beside Brian2, and the whole of its learning."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from hebbit.lab.experiments.owl import WEIGHT, owl_network
from hebbit.lab.hearing import train

from .timing import RUNS

SECONDS, WHOLE_S, ALIKE = 10, 3000, 0.1


def _ours(threads: int) -> dict[str, float]:
    loops = []
    for _ in range(1 + RUNS):
        network, began = owl_network(0, 2000), time.perf_counter()
        network.run(seconds=SECONDS, threads=threads)
        loops.append(time.perf_counter() - began)
    found = {"post_hz": network["cell"].spike_count / SECONDS, "mean_weight": network["synapses"].weights.mean()}
    return {"loop_s": statistics.median(loops[1:])} | found


def against_brian2() -> dict[str, Any]:
    """Our time includes drawing the input. The ratio is against Brian2 when it does that too."""
    network, peers = owl_network(0, 2000), {}
    spikes = network.record_spikes(network["tone"])
    network.run(seconds=SECONDS)
    with tempfile.TemporaryDirectory() as folder:
        file, delays = Path(folder, "input.npz"), network["synapses"].delays_ms[:, 0]
        np.savez(file, ids=spikes.ids, times_ms=spikes.times_ms, delays_ms=delays, weight=WEIGHT)
        for kind in "drawn", "given":
            command = [
                os.environ["BRIAN2_PYTHON"],
                Path(__file__).with_name("brian2_owl.py"),
                file,
                SECONDS,
                RUNS,
                kind,
            ]
            peers[f"brian2_{kind}"] = json.loads(subprocess.check_output(list(map(str, command))))
    ours, peer = _ours(1), peers["brian2_drawn"]["loop_s"]
    if any(abs(each[key] / ours[key] - 1) > ALIKE for each in peers.values() for key in ("post_hz", "mean_weight")):
        raise SystemExit(f"the results are not alike: {ours}, {peers}")

    network, began = owl_network(0, 2000), time.perf_counter()
    train(network, network["synapses"], seconds=WHOLE_S)
    whole = {"whole_s": time.perf_counter() - began, "one_thread": ours, "two_threads": _ours(2)}
    return {"ours": ours["loop_s"], "peer": peer, "unit": "s", "ratio": peer / ours["loop_s"]} | whole | peers
