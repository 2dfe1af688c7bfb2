"""`hebbit verilog`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from ...sw_model.errors import InputError
from . import console
from .options import DEFAULTS, SIZES, Config, CoreConfig, FormulaRate, Json, Sizes, Synapse

app = App(name="verilog", help="Write a design as one self-contained Verilog file.")

Output = Annotated[
    Path | None,
    Parameter(
        name=["--output", "-o"], help="The file, or - to print it. By default, MODULE.v.", allow_leading_hyphen=True
    ),
]


@app.default
@app.command
def synapse(
    config: Config = None,
    /,
    *,
    output: Output = None,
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

    from ...hdl.export import any_synapse_verilog
    from ..config import describe

    export = any_synapse_verilog(record, module=module, tunable=tunable, clock_mhz=clock_mhz)
    path = output or Path(f"{module}.v")
    files = {path: export.text}
    bench = path.with_stem(f"{path.stem}_tb") if testbench and path.name else None
    if bench:
        from .. import verify

        files[bench] = verify.testbench(record, export)
    if not _write(files, config, json):
        return
    if json:
        console.print_json({"module": module, "path": path, "testbench": bench, "parameters": describe(record)})
    else:
        console.print_parameters(record)
        print(f"Wrote module {module} to {path}" + (f", and its bench to {bench}" if bench else ""))


@app.command
def core(
    config: CoreConfig = None,
    /,
    *,
    output: Output = None,
    module: Annotated[str, Parameter(help="The top module's name.")] = "hebbit_core",
    json: Json = False,
    sizes: Sizes = SIZES,
    synapse: Synapse = DEFAULTS,
) -> None:
    """The FPGA core with AXI4-Stream and AXI4-Lite ports, under a comment with its address map."""
    from ...hdl.core.export import core_verilog
    from ..config import describe
    from ..core_config import load_core

    shape, record = load_core(config, synapse=asdict(synapse), **asdict(sizes))
    path = output or Path(f"{module}.v")
    if not _write({path: core_verilog(shape, record, module=module).text}, config, json):
        return
    if json:
        console.print_json({"module": module, "path": path, "core": shape.describe(), "parameters": describe(record)})
    else:
        console.print_parameters(record)
        print(f"Wrote module {module} to {path}: {shape}")


def _write(files: dict[Path, str], config: Path | None, json: bool) -> bool:
    """Returns False if they were printed instead."""
    from ..files import write

    if config and config.resolve() in (path.resolve() for path in files):
        raise InputError(f"{config} is the configuration; write the Verilog to another file")
    if Path("-") in files and not json:
        print(*files.values(), sep="\n", end="")
        return False
    for path, text in files.items():
        write(path, text)
    return True
