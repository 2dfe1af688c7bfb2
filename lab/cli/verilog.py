"""`hebbit verilog`."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from . import console
from .options import DEFAULTS, Config, FormulaRate, Json, Synapse

app = App(name="verilog", help="Write a design as one self-contained Verilog file.")


@app.command
def synapse(
    config: Config = None,
    /,
    *,
    output: Annotated[
        Path | None,
        Parameter(name=["--output", "-o"], help="The file. By default, it is named after the module."),
    ] = None,
    module: Annotated[str, Parameter(help="The top module's name.")] = "hebbit_synapse",
    tunable: Annotated[bool, Parameter(help="Make the parameters ports.", show_default=False)] = False,
    clock_mhz: Annotated[
        str | None,
        Parameter(help="Wrap it for a board with this clock: its own ticks, and spikes from pins."),
    ] = None,
    json: Json = False,
    synapse: Synapse = DEFAULTS,
    rate_hz: FormulaRate = None,
) -> None:
    """One synapse, under a comment with its parameters, ports and timing."""
    record = synapse.load(config, rate_hz)

    from ...hdl.binary import synapse_verilog
    from ..config import describe
    from ..files import write

    export = synapse_verilog(record, module=module, tunable=tunable, clock_mhz=clock_mhz)
    path = output or Path(f"{module}.v")
    write(path, export.text)
    if json:
        console.print_json({"module": export.module, "path": path, "parameters": describe(record)})
    else:
        console.print_parameters(record)
        print(f"Wrote module {export.module} to {path}")
