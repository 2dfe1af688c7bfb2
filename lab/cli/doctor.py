"""`hebbit doctor`."""

from typing import Annotated, Literal

from cyclopts import Parameter

from . import console
from .options import Json


def doctor(
    *,
    install: Annotated[bool, Parameter(help="Fetch a missing simulator now.", show_default=False)] = False,
    sim: Annotated[Literal["icarus", "verilator", "all"], Parameter(help="Which to fetch.")] = "icarus",
    compile: Annotated[bool, Parameter(help="Compile the engine and Yosys now.", show_default=False)] = False,
    json: Json = False,
) -> None:
    """Say which tools are here, and how to get the rest."""
    from dataclasses import asdict

    from ...emulator.cosim.simulators import REQUIREMENTS, get_simulator
    from ..doctor import compile_ahead, find_tools

    for name in REQUIREMENTS:
        if install and sim in (name, "all"):
            get_simulator(name)
    if compile:
        compile_ahead()
    tools = find_tools()
    if json:
        console.print_json({name: asdict(tool) for name, tool in tools.items()})
    else:
        rows = (
            [name, tool.version or "missing", tool.purpose, tool.path or tool.advice] for name, tool in tools.items()
        )
        console.print_table(["tool", "version", "for", "where, or how to get it"], rows, left=range(4))
