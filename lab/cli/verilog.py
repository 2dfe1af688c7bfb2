"""`hebbit verilog`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter

from ...sw_model.errors import InputError
from . import console
from .options import DEFAULTS, SIZES, Config, CoreConfig, FormulaRate, Json, Sizes, Synapse, Tick

if TYPE_CHECKING:
    from ...sw_model.rules import Block

app = App(name="verilog", help="Write a design as one self-contained Verilog file.")

Output = Annotated[
    Path | None,
    Parameter(
        name=["--output", "-o"], help="The file, or - to print it. By default, MODULE.v.", allow_leading_hyphen=True
    ),
]
Module = Annotated[str, Parameter(help="The top module's name.")]
Testbench = Annotated[bool, Parameter(help="Also write a self-checking bench, FILE_tb.v.", show_default=False)]


@app.default
@app.command
def synapse(
    config: Config = None,
    /,
    *,
    output: Output = None,
    module: Module = "hebbit_synapse",
    tunable: Annotated[bool, Parameter(help="Make the parameters ports.", show_default=False)] = False,
    clock_mhz: Annotated[
        str | None,
        Parameter(help="Wrap it for a board with this clock: its own ticks, and spikes from pins."),
    ] = None,
    testbench: Testbench = False,
    json: Json = False,
    synapse: Synapse = DEFAULTS,
    rate_hz: FormulaRate = None,
) -> None:
    """One synapse, under a comment with its parameters, ports and timing."""
    from ..blocks import block_names

    _export(
        synapse.load(config, rate_hz), config, output, module, testbench, json, tunable=tunable, clock_mhz=clock_mhz
    )
    for name in block_names(config)[1:]:
        print(f"Its [{name}] is a module of its own: hebbit verilog {name.replace('_', '-')}", file=sys.stderr)


@app.command
def short_term(
    config: Annotated[Path, Parameter(help="A TOML file with a [short_term] table.")],
    /,
    *,
    output: Output = None,
    module: Module = "hebbit_short_term",
    tick_ms: Tick = None,
    testbench: Testbench = False,
    json: Json = False,
) -> None:
    """Short-term depression and facilitation for one axon."""
    from ..blocks import load_block

    _export(load_block(config, "short_term", tick_ms=tick_ms), config, output, module, testbench, json)


@app.command
def neuron(
    config: Annotated[Path, Parameter(help="A TOML file with a [neuron] table.")],
    /,
    *,
    output: Output = None,
    module: Module = "hebbit_neuron",
    tick_ms: Tick = None,
    testbench: Testbench = False,
    json: Json = False,
) -> None:
    """A neuron, or a few coupled ones."""
    from ..blocks import load_block

    _export(load_block(config, "neuron", tick_ms=tick_ms), config, output, module, testbench, json)


@app.command
def core(
    config: CoreConfig = None,
    /,
    *,
    output: Output = None,
    module: Module = "hebbit_core",
    json: Json = False,
    sizes: Sizes = SIZES,
    synapse: Synapse = DEFAULTS,
) -> None:
    """The FPGA core with AXI4-Stream and AXI4-Lite ports, under a comment with its address map."""
    from ...hdl.core.export import core_verilog
    from ..core_config import load_core
    from ..records import describe

    shape, record = load_core(config, synapse=asdict(synapse), **asdict(sizes))
    path = output or Path(f"{module}.v")
    if not _write({path: core_verilog(shape, record, module=module).text}, config, json):
        return
    if json:
        console.print_json({"module": module, "path": path, "core": shape.describe(), "parameters": describe(record)})
    else:
        console.print_parameters(record)
        print(f"Wrote module {module} to {path}: {shape}")


def _export(
    record: "Block", config: Path | None, output: Path | None, module: str, testbench: bool, json: bool, **options: Any
) -> None:
    from ...hdl.export import block_verilog
    from ..records import describe

    export = block_verilog(record, module=module, **options)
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


def _write(files: dict[Path, str], config: Path | None, json: bool) -> bool:
    """Returns False if they were printed instead."""
    from ..files import write

    if config and config.resolve() in (path.resolve() for path in files):
        raise InputError(f"{config} is the configuration; write the Verilog to another file")
    if Path("-") in files:
        if json:
            raise InputError("-o - and --json would both print; give one")
        print(*files.values(), sep="\n", end="")
        return False
    for path, text in files.items():
        write(path, text)
    return True
