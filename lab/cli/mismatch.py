"""`hebbit mismatch`."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from ...sw_model.quantities import show
from . import console
from .options import DEFAULTS, Config, Json, Out, Seed, Synapse, Tdiffs, numbers

if TYPE_CHECKING:
    from ..mismatch import Spread

OwnSpread = Annotated[str | None, Parameter(help="In place of --spread, for this one.")]


def mismatch(
    config: Config = None,
    /,
    *,
    synapses: Annotated[int, Parameter(help="How many. The chip had 21 on each of 1,024 neurons.")] = 21_504,
    spread: Annotated[str, Parameter(help="Of window, threshold and leak: 0.1 is 10%.")] = "0.1",
    window_spread: OwnSpread = None,
    threshold_spread: OwnSpread = None,
    leak_spread: OwnSpread = None,
    seed: Seed = 0,
    rate_hz: Annotated[str, Parameter(help="Pairings a second.")] = "10",
    tdiff_ms: Tdiffs = None,
    max_pairings: Annotated[int, Parameter(help="Give up after this many.")] = 1000,
    out: Out = None,
    json: Json = False,
    synapse: Synapse = DEFAULTS,
) -> None:
    """Spread the parameters over many synapses, and show the spread of their pairing counts."""
    record = synapse.load(config, rate_hz)
    folder = console.output(out)

    from ..mismatch import mismatch

    with console.progress("Pairing") as progress:
        result = mismatch(
            record,
            synapses=synapses,
            window_spread=window_spread or spread,
            threshold_spread=threshold_spread or spread,
            leak_spread=leak_spread or spread,
            seed=seed,
            rate_hz=rate_hz,
            tdiff_ms=None if tdiff_ms is None else numbers(tdiff_ms, "--tdiff-ms"),
            max_pairings=max_pairings,
            progress=progress,
        )
    console.report(result, folder, json, _show)


def _show(result: "Spread") -> None:
    console.print_parameters(result.record)
    rows = [row | {"tdiff_ms": show(row["tdiff_ms"]), "flipped": f"{row['flipped']:.1%}"} for row in result.rows()]
    console.print_table(list(rows[0]), ([value or "-" for value in row.values()] for row in rows), left=(1,))
    print(f"p5 to p95 are percentiles of n over {result.counts.shape[1]:,} synapses. A dash is no flip.")
