"""The single synapse. No other tool does these jobs, so there is no peer and no ratio."""

import statistics
from typing import Any

from hebbit.hdl.binary import synapse_verilog
from hebbit.hdl.synthesis import ice40_cost
from hebbit.lab.config import load_synapse
from hebbit.lab.mismatch import mismatch
from hebbit.lab.pairing import pairing

from .timing import command_seconds, seconds


def pairing_sweep() -> dict[str, Any]:
    commands = {sim: command_seconds("pairing", "--sim", sim) for sim in ("none", "icarus", "verilator")}
    return {"ours": seconds(lambda: pairing(sim="none")), "peer": None, "ratio": None, "unit": "s", "command": commands}


def spread() -> dict[str, Any]:
    return {"ours": seconds(mismatch), "peer": None, "ratio": None, "unit": "s", "command": command_seconds("mismatch")}


def area() -> dict[str, Any]:
    exports = {
        "defaults": synapse_verilog(load_synapse()),
        "1 ms ticks, leak 2.5": synapse_verilog(load_synapse(tick_ms=1, leak_per_s=2.5)),
        "8-bit integrators": synapse_verilog(load_synapse(integrator_bits=8)),
        "exponential, 17 ms": synapse_verilog(load_synapse(tau_ms=17)),
        "wrapped for 12 MHz": synapse_verilog(load_synapse(), clock_mhz=12),
        "tunable": synapse_verilog(load_synapse(), tunable=True),
    }
    costs = {name: ice40_cost(export) for name, export in exports.items()}
    designs = {
        name: {"cells": cost.cells, "median_mhz": statistics.median(cost.fmax_mhz), "least_mhz": min(cost.fmax_mhz)}
        for name, cost in costs.items()
    }
    return {"ours": costs["defaults"].cells, "peer": None, "ratio": None, "unit": "iCE40 cells", "designs": designs}
