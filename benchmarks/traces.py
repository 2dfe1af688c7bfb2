"""The trace synapse: the engine beside Brian2 and Auryn, and the gateware's size."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from hebbit.emulator.network import TraceRule
from hebbit.hdl.synthesis import ecp5_cost
from hebbit.hdl.trace.export import trace_verilog
from hebbit.sw_model.trace import presets, quantise

from . import networks
from .timing import RUNS, seconds
from .workloads import WORKLOADS, Workload

# The size of the minimal triplet rule, with other names, numbers and order.
OWN_RULE = TraceRule(
    pre={"glutamate": 17},
    post={"calcium": 34, "burst": 41},
    on_post="(0.008 * burst + 0.0053) * glutamate",
    on_pre="-calcium / 288",
)


def _auryn(work: Workload) -> dict[str, float]:
    """`AURYN` is benchmarks/auryn_triplet.cpp, compiled against Auryn."""
    command = [
        os.environ["AURYN"],
        *map(str, (work.inputs, work.outputs, work.chance, work.rate_hz, work.weight, work.seconds)),
    ]
    loops, wholes = [], []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(RUNS):
            began = time.perf_counter()
            loops.append(float(subprocess.check_output(command, cwd=folder, text=True).split("loop_s")[1].split()[0]))
            wholes.append(time.perf_counter() - began)
        rates = np.loadtxt(Path(folder, "rate.txt"))[1:, 1]
    return {"loop_s": statistics.median(loops), "warm_s": statistics.median(wholes), "post_hz": float(rates.mean())}


def against_peers(name: str) -> dict[str, Any]:
    work, script = WORKLOADS[name], Path(__file__).with_name("brian2_peer.py")
    peers = {"brian2": json.loads(subprocess.check_output([os.environ["BRIAN2_PYTHON"], script, name, str(RUNS)]))}
    if "AURYN" in os.environ:
        peers["auryn"] = _auryn(work)
    else:
        print("AURYN is not set, so Brian2 is the only peer", file=sys.stderr)
    loops = {}
    for label, threads, rule in ("own_rule_s", 1, OWN_RULE), ("two_threads_s", 2, None), ("ours", 1, None):
        runs = [networks.timed_run(work, threads, rule) for _ in range(RUNS)]
        loops[label], network = statistics.median(took for took, _ in runs), runs[-1][1]
    peer = min(each["loop_s"] for each in peers.values())
    return {
        **loops,
        "peer": peer,
        "unit": "s",
        "ratio": peer / loops["ours"],
        "ns_an_event": 1e9 * loops["ours"] / network["plastic"].events,
        "warm_s": seconds(lambda: subprocess.run([sys.executable, "-m", networks.__name__, name], check=True)),
        "post_hz": network["post"].spike_count / work.outputs / work.seconds,
        "mean_weight": float(network["plastic"].weights.mean()),
        **peers,
    }


def area() -> dict[str, Any]:
    rules = {
        "pair": presets.pair(),
        "pair, multiplicative": presets.pair(multiplicative=True),
        "pair, 8-bit weights and 8-bit traces": presets.pair(weight_bits=8, trace_bits=8),
        "triplet, visual all-to-all minimal": presets.triplet(preset="visual-all-to-all-minimal"),
        "triplet, visual all-to-all full": presets.triplet(),
    }
    designs = {}
    for name, rule in rules.items():
        cost = ecp5_cost(export := trace_verilog(quantise(rule)), seeds=range(1, 4))
        designs[name] = vars(cost) | {"median_mhz": statistics.median(cost.fmax_mhz), "latency": export.latency}
    return {"ours": designs["pair"]["cells"], "peer": None, "ratio": None, "unit": "ECP5 LUTs", "designs": designs}
