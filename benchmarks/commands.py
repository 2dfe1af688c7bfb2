"""Every command, small and large: cold, warm, and in a Python that is already running. There is no peer."""

import io
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import Any

import nir
import numpy as np

from hebbit.lab.cli.main import run

from .timing import command_seconds, seconds

# The small job, and one of ten times the size or more.
JOBS = {
    "--help": ["--help"],
    "doctor": ["doctor"],
    "pairing": ["pairing --sim none", "pairing --sim none --tdiff-ms=-25:25:0.1 --rate-hz 1:20"],
    "pairing, Icarus": ["pairing --tdiff-ms 5", "pairing"],
    "verilog synapse": ["verilog synapse", "verilog synapse examples/orchestrated.toml"],
    "verilog core": ["verilog core --lanes 2", "verilog core --lanes 32"],
    "verify": ["verify examples/triplet.toml --rounds 1", "verify examples/triplet.toml --rounds 10"],
    "cost": ["cost --design synapse", "cost examples/triplet.toml"],
    "mismatch": ["mismatch", "mismatch --synapses 215040"],
    "spikes": ["spikes spikes_4.csv", "spikes spikes_7.csv"],
    "spikes, decimal commas": ["spikes german_4.csv", "spikes german_7.csv"],
    "replay": [f"replay --pre spikes_{power}.csv --post spikes_{power}.csv --merge" for power in (4, 6)],
    "fit pairing": [f"fit pairing {file} --rate-hz 10" for file in ("examples/measured.csv", "measured_10.csv")],
    "fit triplet": ["fit triplet examples/protocols.csv", "fit triplet protocols_10.csv"],
    "fit glm": [f"fit glm binned_{power}.csv --stimulus x --spikes n" for power in (4, 6)],
    "run": [f"run examples/network.toml --seconds {length}" for length in (1, 100)],
    "run --out": [f"run examples/network.toml --seconds {length} --out ran" for length in (1, 100)],
    "run, rtl": [f"run examples/core.toml --backend rtl --seconds {length}" for length in (0.1, 1)],
    "nir import": [f"nir import {size}.nir --rate-hz 10 --tick-ms 1 -o {size}.npz" for size in (100, 2000)],
    "nir export": ["nir export 100.npz", "nir export 2000.npz"],
    "sweep": [f"sweep pairing --sim none --over threshold=1:{last}:0.01" for last in (1.09, 10.99)],
}


def make_inputs() -> None:
    random = np.random.default_rng(0)
    shutil.copytree(Path(__file__).parents[1] / "examples", "examples")
    for power in 4, 6, 7:
        ids, times = random.integers(100, size=10**power), np.sort(random.integers(10**power * 100, size=10**power))
        text = "id,time_ms\n" + "".join(map("{},{}\n".format, ids.tolist(), (times / 10).tolist()))
        Path(f"spikes_{power}.csv").write_text(text)
        Path(f"german_{power}.csv").write_text("Messung;\n" + text.replace(",", ";").replace(".", ",") + ";\n")
    for power in 4, 6:
        x = random.normal(size=10**power)
        n = random.poisson(0.05 * np.exp(np.roll(x, 3)))
        np.savetxt(f"binned_{power}.csv", np.c_[x, n], "%.4f,%d", header="x,n", comments="")
    for name in "measured", "protocols":
        header, *rows = (line for line in Path(f"examples/{name}.csv").read_text().splitlines() if line[0] != "#")
        Path(f"{name}_10.csv").write_text("\n".join([header, *rows * 10]))
    for size in 100, 2000:
        neurons = nir.LIF(*(np.full(size, each) for each in (0.02, 1.0, 0.0, 1.0)))
        nir.write(f"{size}.nir", nir.NIRGraph.from_list(nir.Linear(random.normal(size=(size, size))), neurons))


def in_python(arguments: list[str]) -> None:
    with redirect_stdout(io.StringIO()):
        if run(arguments):
            raise RuntimeError(arguments)


def cold_seconds(arguments: list[str]) -> float:
    """With no compiled kernels. The simulators and Yosys are there already."""
    with tempfile.TemporaryDirectory() as empty:
        command, start = [Path(sys.executable).with_name("hebbit"), *arguments], time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"NUMBA_CACHE_DIR": empty})
        return time.perf_counter() - start


def every_command() -> dict[str, Any]:
    """`ours` is the time of `--help`."""
    jobs = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        make_inputs()
        for name, lines in JOBS.items():
            each = list(map(shlex.split, lines))
            jobs[name] = {
                "cold": cold_seconds(each[0]),
                "command": [command_seconds(*arguments) for arguments in each],
                "python": [seconds(lambda arguments=arguments: in_python(arguments)) for arguments in each],
            }
            print(name, jobs[name], file=sys.stderr)
    return {"ours": jobs["--help"]["command"][0], "peer": None, "ratio": None, "unit": "s", "jobs": jobs}
