"""The orchestrated network with its 2018 parameters, beside its authors' own program.

`AURYN` is their `sim_rc_p11`, compiled against Auryn. Both run the same receptive fields, before any stimulus.
"""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from hebbit.lab.experiments.assemblies import SETS, assembly_network, receptive_fields, shapes

from .timing import RUNS

SECONDS, LIKE_RATES = 10, 0.1
OPTIONS = (
    "--dir . --prefix run --size 4096 --recfile fields.mtx --xi 0.5 --stimfile shapes.pat --wie 0.2 --wee 0.1 "
    "--tauf 0.6 --taud 0.15 --intsparse 0.05 --extsparse 0.1 --offtime 2 --ontime 1 --beta 0.05 --eta 1e-3 --bgrate 5 "
    "--wext 0.05 --scale 25 --weight_a 0 --alpha 4 --delta 0.02"
)


def _auryn(folder: Path) -> dict[str, float]:
    """Its loop is timed from the line that it prints before it to the one after it."""
    command, seen = [os.environ["AURYN"], *OPTIONS.split(), "--simtime", str(SECONDS)], {}
    began = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as program:
        for line in program.stdout or []:
            seen |= dict.fromkeys(re.findall("Main simtime|Saving", line), time.perf_counter())
        memory = os.wait4(program.pid, 0)[2].ru_maxrss / 1000
    rates = {
        f"{ours}_hz": np.loadtxt(folder / f"run.0.{theirs}.prate")[:, 1].mean() for ours, theirs in ("ee", ("i", "i2"))
    }
    return {
        "loop_s": seen["Saving"] - seen["Main simtime"],
        "warm_s": time.perf_counter() - began,
        "mb": memory,
    } | rates


def _ours(threads: int) -> dict[str, float]:
    began = time.perf_counter()
    result = json.loads(subprocess.check_output([sys.executable, "-m", __name__, str(threads)]))
    return result | {"warm_s": time.perf_counter() - began}


def against_auryn() -> dict[str, Any]:
    """The two take turns, so that a busy spell of the machine slows both."""
    runs: dict[str, list[dict[str, float]]] = {"one_thread": [], "two_threads": [], "auryn": []}
    with tempfile.TemporaryDirectory() as name:
        pixels, cells = receptive_fields(0)
        header = f"%%MatrixMarket matrix coordinate real general\n4096 4096 {len(cells)}"
        np.savetxt(
            Path(name, "fields.mtx"), np.c_[pixels + 1, cells + 1, 0 * cells + 1], "%d", header=header, comments=""
        )
        lists = ("".join(f"{pixel} 1\n" for pixel in np.flatnonzero(shape)) for shape in shapes().values())
        Path(name, "shapes.pat").write_text("\n".join(lists) + "\n")
        _ours(1)  # which compiles the engine, if that is needed
        for _ in range(RUNS):
            runs["one_thread"].append(_ours(1))
            runs["auryn"] += [_auryn(Path(name))] if "AURYN" in os.environ else []
            runs["two_threads"].append(_ours(2))
    medians = {
        who: {key: statistics.median(run[key] for run in each) for key in each[0]} for who, each in runs.items() if each
    }
    ours, peer = medians["one_thread"], medians.get("auryn")
    if not peer:
        print("AURYN is not set, so there is no peer", file=sys.stderr)
    elif any(abs(ours[key] / peer[key] - 1) > LIKE_RATES for key in ("e_hz", "i_hz")):
        raise SystemExit(f"the rates are not alike: {medians}")
    ratio = peer and peer["loop_s"] / ours["loop_s"]
    return {"ours": ours["loop_s"], "peer": peer and peer["loop_s"], "unit": "s", "ratio": ratio} | medians


if __name__ == "__main__":
    network = assembly_network(SETS["2018"], 0)
    network.run(ms=0.1)  # which loads the engine, and draws the connections
    began = time.perf_counter()
    network.run(seconds=SECONDS, threads=int(sys.argv[1]))
    measured = {"loop_s": time.perf_counter() - began, "mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000}
    print(
        json.dumps(measured | {f"{name}_hz": network[name].spike_count / len(network[name]) / SECONDS for name in "ei"})
    )
