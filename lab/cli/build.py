"""`hebbit build`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from . import console
from .options import DEFAULTS, SIZES, CoreConfig, Json, Sizes, Synapse

if TYPE_CHECKING:
    from ..build import Built


def build(
    config: CoreConfig = None,
    /,
    *,
    board: Annotated[Literal["icebreaker", "ulx3s", "arty-a7"], Parameter(help="It sets the defaults.")] = "icebreaker",
    seed: Annotated[int, Parameter(help="For the placer.")] = 1,
    out: Annotated[Path | None, Parameter(help="A folder for the files. By default, build/BOARD.")] = None,
    json: Json = False,
    sizes: Sizes = SIZES,
    synapse: Synapse = DEFAULTS,
) -> int:
    """Build the FPGA core into a bitstream; for the Arty, into a Vivado project."""
    from ..build import build
    from ..core_config import load_core

    def step(name: str) -> None:
        if sys.stderr.isatty():
            print(f"{name}...", file=sys.stderr)

    shape, _ = load_core(config, board=board, synapse=asdict(synapse), **asdict(sizes))
    built = build(board, shape, out=out, seed=seed, step=step)
    if json:
        console.print_json(built.summary())
    else:
        _show(built)
    if built.result.failure:
        print(f"hebbit: no bitstream, since {built.result.failure}. The logs are in {built.folder}", file=sys.stderr)
    return 1 if built.result.failure else 0


def _show(built: "Built") -> None:
    result = built.result
    print(f"{result.board.name}: {result.core}\n")
    rows = ([name.replace("_", " "), f"{taken:,}", f"{of:,}"] for name, (taken, of) in result.used.items())
    console.print_table(["", "used", "of"], rows)
    if result.board.family == "xilinx":
        print(f"These are Yosys's counts. The Vivado project is {built.folder / 'build.tcl'}.")
    if result.fmax_mhz:
        print(f"Routed for {result.fmax_mhz:.1f} MHz. It is clocked at {result.board.clock_mhz} MHz.")
    elif not result.failure:
        print("Vivado is not on PATH, so nothing was routed, and there is no bitstream and no timing.")
    if built.bitstream:
        print(f"Wrote {built.bitstream}. To load it: {result.board.program} {built.bitstream}")
