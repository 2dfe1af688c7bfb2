"""`hebbit verilog`."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from ...sw_model.errors import InputError
from . import console
from .options import DEFAULTS, Config, FormulaRate, Json, Synapse

app = App(name="verilog", help="Write a design as one self-contained Verilog file.")


@app.default
@app.command
def synapse(
    config: Config = None,
    /,
    *,
    output: Annotated[
        Path | None,
        Parameter(
            name=["--output", "-o"], help="The file, or - to print it. By default, MODULE.v.", allow_leading_hyphen=True
        ),
    ] = None,
    module: Annotated[str, Parameter(help="The top module's name.")] = "hebbit_synapse",
    tunable: Annotated[bool, Parameter(help="Make the parameters ports.", show_default=False)] = False,
    clock_mhz: Annotated[
        str | None,
        Parameter(help="Wrap it for a board with this clock: its own ticks, and spikes from pins."),
    ] = None,
    testbench: Annotated[
        bool, Parameter(help="Also write a self-checking bench, FILE_tb.v.", show_default=False)
    ] = False,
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
    if config and path.resolve() == config.resolve():
        raise InputError(f"{path} is the configuration; write the Verilog to another file")
    files = {path: export.text}
    bench = path.with_stem(f"{path.stem}_tb") if testbench and path.name else None
    if bench:
        from .. import verify

        files[bench] = verify.testbench(record, export)
    if str(path) == "-" and not json:
        print(*files.values(), sep="\n", end="")
        return
    for file, text in files.items():
        write(file, text)
    if json:
        console.print_json({"module": module, "path": path, "testbench": bench, "parameters": describe(record)})
    else:
        console.print_parameters(record)
        print(f"Wrote module {module} to {path}" + (f", and its bench to {bench}" if bench else ""))
