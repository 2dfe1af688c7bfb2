"""The FPGA core: synaptic operations a second, and the speed of the `rtl` back end."""

import functools
import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from hebbit.emulator.core import CoreShape, Rtl
from hebbit.emulator.cosim.simulation import simulation
from hebbit.emulator.network import BinaryRule, Half, Network
from hebbit.hdl.board.boards import BOARDS
from hebbit.hdl.board.protocol import BAUD
from hebbit.lab.build import build

from .timing import command_seconds, seconds

TICKS = 5000
# Trimmed ODIN, through the same tools: synaptic operations a second, and LUTs. It has 4 bits a synapse.
ODIN = {"ulx3s": (19.7e6, 2853), "icebreaker": (5.9e6, 3474)}


def busy_network(size: int, bits: int, input_share: float) -> Network:
    """Every input reaches every neuron. A bias makes about 2% of the neurons fire in a tick."""
    network, random = Network(), np.random.default_rng(0)
    inputs = network.poisson(size, rate_hz=input_share * 10_000)
    cells = network.lif(size, tau_ms=20, bias=random.uniform(3.9, 4.3, size), v=random.random(size), name="cells")
    rule = BinaryRule(*[Half(window_ms=2, threshold=4, leak_per_s=5)] * 2, integrator_bits=bits)
    synapses = network.connect(inputs, cells, rule=rule, weight=0.04 / size / input_share / 10, name="synapses")
    synapses.weights = random.integers(0, 2, (size, size))
    return network


class Watched(Rtl):
    """It counts the clocks between each batch's first event and its last answer."""

    stream_clocks = 0

    @contextmanager
    def _open(self, placement: Any) -> Any:
        with super()._open(placement) as port:
            yield port
            self.stream_clocks += port.stream_clocks


def sustained(shape: CoreShape, input_share: float) -> dict[str, float]:
    core, engine, backend = *(busy_network(256, shape.integrator_bits, input_share) for _ in range(2)), Watched(shape)
    before = core["synapses"].weights
    core.run(ms=TICKS / 10, backend=backend)
    engine.run(ms=TICKS / 10)
    if core.state_digest() != engine.state_digest():
        sys.exit("the core and the engine disagree")
    change = core["synapses"].weights.astype(int) - before
    inputs, fired = (group.spike_count / TICKS for group in core.groups)
    return {
        "inputs_a_tick": inputs / 256,
        "neurons_a_tick": fired / 256,
        "bits_set": int((change > 0).sum()),
        "bits_cleared": int((change < 0).sum()),
        "clocks_a_tick": backend.stream_clocks / TICKS,
        "operations_a_tick": backend.counters["operations"] / TICKS,
        "seconds_a_tick_to_send": (inputs + 1) * 20 / BAUD,
        "seconds_a_tick_to_answer": (fired + 1) * 20 / BAUD,
    }


def on_board(name: str) -> dict[str, Any]:
    board = BOARDS[name]
    built = build(name, out=Path("build/bench") / name).summary()
    if built["failure"]:
        sys.exit(built["failure"])
    loads = {}
    for share in 0.1, 0.01:
        load = sustained(board.core, share)
        tick_s = load["clocks_a_tick"] / board.clock_mhz / 1e6
        # The board stores a whole frame before it starts on it, and answers while it works.
        serial_s = load["seconds_a_tick_to_send"] + max(tick_s, load["seconds_a_tick_to_answer"])
        rates = {"sop_s": load["operations_a_tick"] / tick_s, "serial_sop_s": load["operations_a_tick"] / serial_s}
        loads[f"{share:.0%} of inputs"] = load | rates
    ours, (peer, peer_luts) = loads["10% of inputs"]["sop_s"], ODIN[name]
    per_lut = {"sop_s_per_lut": ours / built["luts"], "peer_sop_s_per_lut": peer / peer_luts}
    return {"ours": ours, "peer": peer, "ratio": ours / peer, "unit": "SOP/s", **per_lut, "build": built, **loads}


def _timed_run(backend: Any, size: int, ticks: int) -> tuple[float, str]:
    network, began = busy_network(size, 8, 0.1), time.perf_counter()
    network.run(ms=ticks / 10, backend=backend)
    return time.perf_counter() - began, network.state_digest()


def against_cocotb() -> dict[str, Any]:
    """The same run, with its loading and reading back, through the same driver. Neither build is counted."""
    root = Path(__file__).absolute().parent.parent
    sys.path.append(str(root / "tests"))
    os.environ["PYTHONPATH"] = os.pathsep.join([str(root), str(root / "tests")])  # for the simulator's Python
    from axi_bench import Blocking, OnAxi, axi_design

    shape, size, ticks = CoreShape(inputs=32, neurons=32, lanes=4), 32, 1000
    with simulation(axi_design(shape), "icarus") as rtl:
        runs = rtl.run([OnAxi([Blocking(_timed_run, (size, ticks))] * 3)])[0]
    peer, work = float(np.median([each[0] for each in runs])), functools.partial(_timed_run, Rtl(shape), size, ticks)
    if work()[1] != runs[0][1]:
        sys.exit("the two runs disagree")
    ours, run = seconds(work), ("run", "examples/core.toml", "--backend", "rtl", "--seconds")
    commands = {f"run {length} s": command_seconds(*run, length) for length in (0.1, 1)}
    return {"ours": ours, "peer": peer, "ratio": peer / ours, "unit": "s", "command": commands}
