"""From a board and a core's shape to a bitstream, or for a Xilinx board to a Vivado project."""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...sw_model.errors import InputError, ToolError
from .. import yowasp
from ..core.shape import CoreShape
from ..synthesis import cell_counts, routed_mhz
from ..verilog import convert
from .boards import Board
from .scripts import FLOWS
from .top import TOP, Top


@dataclass(frozen=True)
class Build:
    """`files` has the Verilog, constraints, scripts, logs and any `bitstream`, by name.

    `used` has (taken, available) of each resource. `fmax_mhz` is None if nothing was routed. A build with a
    `failure` has no bitstream.
    """

    board: Board
    core: CoreShape
    files: dict[str, bytes]
    used: dict[str, tuple[int, int]]
    bitstream: str | None = None
    fmax_mhz: float | None = None
    failure: str | None = None


def build(board: Board, core: CoreShape, *, seed: int = 1, step: Callable[[str], None] = lambda name: None) -> Build:
    """`seed` is the placer's, and `step` is told of each step as it begins."""
    if (needed := core.synapses * core.synapse_bits) > board.ram_bits:
        raise InputError(
            f"{core.synapses:,} synapses of {core.synapse_bits} bits take {needed:,} bits of RAM, and the {board.name} "
            f"has {board.ram_bits:,}; {_ADVICE['ram']}"
        )
    for tool in "yosys", *FLOWS[board.family].tools:
        yowasp.require(tool)
    with tempfile.TemporaryDirectory(prefix="hebbit-") as name:
        folder = Path(name)
        step("Writing the Verilog")
        sources = {f"{TOP}.v": convert(Top(board, core), TOP)} | FLOWS[board.family].sources(board)
        for file, text in sources.items():
            (folder / file).write_text(text)
        step("Synthesising")
        yowasp.run("yosys", folder, "-q", "-l", "synthesis.log", "synthesis.ys")
        result = (_xilinx if board.family == "xilinx" else _lattice)(board, folder, seed, step)
        kept = [*sources, "synthesis.log", "routing.log", result.get("bitstream") or ""]
        files = {file: (folder / file).read_bytes() for file in kept if (folder / file).is_file()}
    return Build(board, core, files, **result)


def _lattice(board: Board, folder: Path, seed: int, step: Callable[[str], None]) -> dict:
    flow = FLOWS[board.family]
    router, packer = flow.tools
    options = [*board.device.split(), *flow.routing.split(), "--json", "netlist.json", "--report", "report.json"]

    # Packing takes seconds, and placing a design that cannot fit may take for ever.
    yowasp.run(router, folder, *options, "--pack-only")
    cells = json.loads((folder / "report.json").read_text())["utilization"]
    used = {name: (cells[cell]["used"], cells[cell]["available"]) for name, cell in flow.resources.items()}
    if failure := _too_large(board, used):
        return {"used": used, "failure": failure}

    step("Placing and routing")
    options += ["--freq", str(board.clock_mhz), "--seed", str(seed), "--timing-allow-fail", "--log", "routing.log"]
    try:
        yowasp.run(router, folder, *options, *flow.routed.split())
    except ToolError as error:
        if not (cause := re.search(r"ERROR: (Unable to (place|find legal)|Failed to (route|expand)).*", str(error))):
            raise
        return {"used": used, "failure": f"it is too full to place and route ({cause[0]}); {_ADVICE['luts']}"}
    fmax = routed_mhz(json.loads((folder / "report.json").read_text()))
    if fmax < board.clock_mhz:
        return {"used": used, "fmax_mhz": fmax, "failure": _too_slow(board, fmax)}
    yowasp.run(packer, folder, flow.routed.split()[-1], flow.bitstream)
    return {"used": used, "fmax_mhz": fmax, "bitstream": flow.bitstream}


def _xilinx(board: Board, folder: Path, seed: int, step: Callable[[str], None]) -> dict:
    cells = cell_counts(folder)
    luts = sum(count * _LUTS_IN.get(cell, cell.startswith("LUT")) for cell, count in cells.items())
    blocks = cells.get("RAMB36E1", 0) + -(-cells.get("RAMB18E1", 0) // 2)
    used = {"luts": (luts, 20_800), "ram_blocks": (blocks, 50), "dsps": (cells.get("DSP48E1", 0), 90)}
    if not (vivado := shutil.which("vivado")):
        return {"used": used, "failure": _too_large(board, used)}

    step("Running Vivado")
    command = [vivado, "-mode", "batch", "-nojournal", "-log", "routing.log", "-source", "build.tcl"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False, stdin=subprocess.DEVNULL)
    if not (slack := re.search(r"^hebbit slack (\S+)", done.stdout, re.MULTILINE)):
        errors = "; ".join(re.findall(r"^ERROR.*", done.stdout + done.stderr, re.MULTILINE)[:3])
        return {"used": used, "failure": _too_large(board, used) or f"Vivado failed: {errors}"}
    fmax, bitstream = 1000 / (1000 / board.clock_mhz - float(slack[1])), FLOWS[board.family].bitstream
    if fmax < board.clock_mhz:
        return {"used": used, "fmax_mhz": fmax, "failure": _too_slow(board, fmax)}
    if not (folder / bitstream).is_file():
        return {"used": used, "fmax_mhz": fmax, "failure": "Vivado wrote no bitstream; see routing.log"}
    return {"used": used, "fmax_mhz": fmax, "bitstream": bitstream}


_LUTS_IN = {
    "INV": 1,
    "SRL16E": 1,
    "SRLC32E": 1,
    "RAM32M": 4,
    "RAM64M": 4,
    "RAM64X1D": 2,
    "RAM128X1D": 4,
    "RAM256X1S": 4,
}
_ADVICE = {
    "luts": "reduce lanes or integrator_bits",
    "ram": "reduce inputs, neurons, or integrator_bits or weight_bits; or leave recurrent out",
    "ram_blocks": "reduce inputs, neurons, integrator_bits, window_bits or lanes",
    "large_rams": "the synapses must fit four RAMs of 16,384 × 16 bits, with one or more for each lane",
    "dsps": "reduce lanes, or a trace rule's weight_bits and trace_bits, or use a larger board",
}


def _too_large(board: Board, used: dict[str, tuple[int, int]]) -> str | None:
    reasons = [
        f"it takes {taken:,} {name.replace('_', ' ')}, and the {board.name} has {available:,}: {_ADVICE[name]}"
        for name, (taken, available) in used.items()
        if taken > available
    ]
    return "; ".join(reasons) or None


def _too_slow(board: Board, fmax: float) -> str:
    return f"it reaches {fmax:.1f} MHz, and the clock is {board.clock_mhz}; try another --seed, or {_ADVICE['luts']}"
