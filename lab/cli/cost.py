"""`hebbit cost`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from ...sw_model.errors import InputError
from . import console
from .options import DEFAULTS, SIZES, CoreConfig, Json, Out, Seed, Sizes, Synapse

if TYPE_CHECKING:
    from ..cost import Cost


def cost(
    config: CoreConfig = None,
    /,
    *,
    design: Annotated[
        Literal["core", "synapse"], Parameter(help="What to synthesise. The core has one lane unless you say.")
    ] = "core",
    rate_hz: Annotated[str, Parameter(help="Of the spikes with which the error is measured.")] = "10",
    seed: Seed = 0,
    out: Out = None,
    json: Json = False,
    sizes: Sizes = SIZES,
    synapse: Synapse = DEFAULTS,
) -> None:
    """Give a synapse's error against its formula, beside its LUTs and RAM. Sweep it over a width."""
    from ...hdl.core.shape import CoreShape
    from ..core_config import load_core
    from ..cost import cost

    core, folder = None, console.output(out)
    if design == "core":
        options = asdict(synapse) | {"rate_hz": rate_hz}
        core, record = load_core(config, board=CoreShape(lanes=1), synapse=options, **asdict(sizes))
    elif sizes != SIZES:
        raise InputError("--design synapse has no core, so it takes none of a core's sizes")
    else:
        record = synapse.load(config, rate_hz)
    with console.progress("Synthesising", endless=True):
        result = cost(record, core, rate_hz=rate_hz, seed=seed)
    console.report(result, folder, json, _show)


def _show(result: "Cost") -> None:
    console.print_parameters(result.record)
    print(f"The error against the formula is {100 * result.error:.3g}%.")
    print(
        f"On an ECP5, by Yosys's count: {result.luts:,} LUTs, {result.flip_flops:,} flip-flops, {result.ram_blocks:,} "
        f"RAM blocks and {result.multipliers:,} multipliers, for {result.core or 'one synapse'}."
    )
