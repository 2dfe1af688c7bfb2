"""`hebbit replay` and `hebbit spikes`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from ...sw_model.errors import InputError, located
from ...sw_model.quantities import show
from . import console
from .options import (
    DEFAULTS,
    Config,
    FormulaRate,
    Json,
    Merge,
    Origin,
    Out,
    Sim,
    Synapse,
    TimeUnit,
    Waves,
    numbers,
    trailing_config,
)

if TYPE_CHECKING:
    from ...emulator.spikes import Spikes
    from ..replay import Replay

_LARGEST_MATRIX_SHOWN = 16


def spikes(*files: Path, time_unit: TimeUnit = None, json: Json = False) -> None:
    """Say what a spike file holds. Several files are read as one recording."""
    from ..spike_files import read_spikes

    recording = read_spikes(files, time_unit=time_unit)
    seconds = recording.times_in("s")
    first, last = (seconds.min(), seconds.max()) if len(seconds) else (None, None)
    if json:
        counts = {"units": len(recording.units), "spikes": len(recording)}
        console.print_json(counts | {"first_s": first, "last_s": last, "ids": recording.units})
    elif first is None or last is None:
        print("No spikes.")
    else:
        units = recording.units
        whose = f"{len(units):,} units (ids {units[0]} to {units[-1]})" if len(units) > 1 else f"1 unit (id {units[0]})"
        print(f"{len(recording):,} spikes of {whose}, from {show(first)} s to {show(last)} s.")


def replay(
    config: Config = None,
    /,
    *,
    pre: Annotated[
        Sequence[Path], Parameter(help="The presynaptic spikes: one file or several.", consume_multiple=True)
    ],
    post: Annotated[Sequence[Path], Parameter(help="The postsynaptic spikes, likewise.", consume_multiple=True)],
    pre_ids: Annotated[str | None, Parameter(help="Only these pre units: a,b,c or first:last.")] = None,
    post_ids: Annotated[str | None, Parameter(help="Only these post units.")] = None,
    time_unit: TimeUnit = None,
    origin_ms: Origin = "0",
    merge: Merge = False,
    sim: Sim = "none",
    waves: Waves = False,
    out: Out = None,
    json: Json = False,
    synapse: Synapse = DEFAULTS,
    rate_hz: FormulaRate = None,
) -> int:
    """Run recorded spikes through synapses: every pre unit against every post unit."""
    config, pre = trailing_config(config, pre)
    config, post = trailing_config(config, post)
    record = synapse.load(config, rate_hz)
    folder = console.output(out, waves=waves, sim=sim)

    from ..replay import replay
    from ..spike_files import read_recordings

    pre_spikes, post_spikes = read_recordings([pre, post], time_unit=time_unit)
    with console.progress("Replaying") as progress:
        result = replay(
            record,
            pre=_selected(pre_spikes, pre_ids, "--pre-ids"),
            post=_selected(post_spikes, post_ids, "--post-ids"),
            origin_ms=origin_ms,
            merge=merge,
            sim=sim,
            waves=waves,
            progress=progress,
        )
    console.report(result, folder, json, _show)
    return 0 if result.agree else 1


def _selected(spikes: "Spikes", ids: str | None, option: str) -> "Spikes":
    if ids is None:
        return spikes
    wanted = [float(unit) for unit in numbers(ids, option)]
    with located(option):
        selected = spikes.select(wanted)
        if len(spikes) and not len(selected):
            raise InputError(
                f"none of these units spikes; the file's ids go from {spikes.units[0]} to {spikes.units[-1]}"
            )
    return selected


def _show(result: "Replay") -> None:
    console.print_parameters(result.record)
    weights = result.weights
    if weights.size and max(weights.shape) <= _LARGEST_MATRIX_SHOWN:
        rows = ([unit, *(f"{each:.7g}" for each in row)] for unit, row in zip(result.pre.units, weights, strict=True))
        console.print_table(["pre \\ post", *map(str, result.post.units)], rows)
    binary = result.saturations is None
    end = (
        f"{int(weights.sum()):,} end in state 1"
        if binary
        else f"their mean ends at {weights.sum() / max(weights.size, 1):.7g}"
    )
    print(
        f"{len(result.pre.ticks):,} pre and {len(result.post.ticks):,} post spikes through "
        f"{weights.shape[0]:,} × {weights.shape[1]:,} synapses: {end}."
    )
    if binary:
        print(f"Thresholds reached: {result.ltp_events:,} for LTP, {result.ltd_events:,} for LTD.")
    elif result.saturations:
        print(f"A trace was clamped {result.saturations:,} times; raise the rule's max_rate_hz.")
    if merged := result.pre.merged + result.post.merged:
        print(f"{merged:,} spikes were merged with another of their tick.")
    if result.rtl:
        console.print_outcome(result.rtl)
