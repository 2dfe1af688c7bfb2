"""`hebbit run` and `hebbit reproduce`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from ...sw_model.quantities import show
from . import console
from .options import NATIVE, NO_INPUTS, Backend, Inputs, Json, Out, Seed

if TYPE_CHECKING:
    from ..experiments.findings import Findings
    from ..run import Run


def run(
    network: Annotated[Path, Parameter(help="The network's TOML file, or a checkpoint.npz to go on from.")],
    /,
    *,
    seconds: Annotated[str, Parameter(help="How much of the network's time to run.")] = "1",
    seed: Annotated[int | None, Parameter(help="In place of the file's, which is 0 unless it says.")] = None,
    freeze: Annotated[bool, Parameter(help="Stop all learning, as for a test.", show_default=False)] = False,
    threads: Annotated[int | None, Parameter(help="At most this many. The result is the same for any.")] = None,
    out: Out = None,
    json: Json = False,
    inputs: Inputs = NO_INPUTS,
    backend: Backend = NATIVE,
) -> int:
    """Run a network. With --out, keep its spikes, weights, figure and a checkpoint, even after Ctrl-C."""
    from ..run import run

    folder = console.output(out)
    with backend.open() as opened, console.progress("Running") as progress:
        result = run(
            network,
            seconds=seconds,
            seed=seed,
            inputs=inputs.read(),
            origin_ms=inputs.origin_ms,
            merge=inputs.merge,
            freeze=freeze,
            backend=opened,
            threads=threads,
            record=bool(out),
            scratch=out,
            progress=progress,
        )
    if result.interrupted:
        print(f"hebbit: interrupted at {show(result.network.time_ms / 1000)} s", file=sys.stderr)
    try:
        console.report(result, folder, json, _show_run)
    except BaseException:
        if kept := result.keep_recordings():
            print(f"hebbit: not every file was written; the recordings are kept in {kept}", file=sys.stderr)
        raise
    if result.scratch:
        result.scratch.cleanup()
    if result.failure:
        raise result.failure
    return 130 if result.interrupted else 0


def _show_run(result: "Run") -> None:
    summary = result.summary()
    groups = (
        [name, each["kind"], f"{each['size']:,}", f"{each['spikes']:,}", f"{each['rate_hz']:.2f}"]
        for name, each in summary["groups"].items()
    )
    console.print_table(["group", "kind", "size", "spikes", "rate (Hz)"], groups, left=(0, 1))
    if summary["projections"]:
        projections = (
            [name, *(f"{number:,}" for number in (each["synapses"], each["events"]))]
            + (
                [f"{each['set']:,}", *(_count(each["reached"][half]) for half in ("ltp", "ltd"))]
                if "set" in each
                else []
            )
            for name, each in summary["projections"].items()
        )
        console.print_table(["projection", "synapses", "events", "bits set", "LTP", "LTD"], projections)
    for name, each in summary["projections"].items():
        if not each.get("learning", True):
            print(f"{name}: it is frozen.")
        if "mean_weight" in each:
            print(f"{name}: the mean weight is {each['mean_weight']:.6g}.")
        if each.get("saturations"):
            print(f"{name}: a trace was clamped {each['saturations']:,} times; raise the rule's max_rate_hz.")
    for name, each in summary["groups"].items():
        if each.get("saturations"):
            print(f"{name}: a value was clamped at the end of its range {each['saturations']:,} times.")
        if each.get("merged"):
            print(f"{name}: {each['merged']:,} spikes were merged with another of their tick.")
    if counters := summary.get("counters"):
        print(f"The core has {getattr(result.backend, 'shape', '')}. It counted:")
        print("  " + ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counters.items()))
    print(
        f"Ran from {show(summary['start_s'])} s to {show(summary['end_s'])} s. State digest: {summary['state_digest']}"
    )


def _count(number: int | None) -> str:
    """A core counts for all projections together."""
    return "-" if number is None else f"{number:,}"


def reproduce(
    name: Annotated[str | None, Parameter(help="The experiment. Without one, the list.")] = None,
    /,
    *,
    quick: Annotated[bool, Parameter(help="A shorter run.", show_default=False)] = False,
    small: Annotated[
        bool,
        Parameter(help="256 neurons, which fit an FPGA core. Any --backend but native implies it.", show_default=False),
    ] = False,
    seed: Seed = 0,
    sim: Annotated[
        Literal["icarus", "verilator", "none"] | None, Parameter(help="For the experiments that check RTL.")
    ] = None,
    parameters: Annotated[str | None, Parameter(help="For orchestrated: 2018, the default, or 2015.")] = None,
    out: Out = None,
    json: Json = False,
    backend: Backend = NATIVE,
) -> int:
    """Run a published experiment, and check each of its findings."""
    from ..experiments import EXPERIMENTS, reproduce

    if name is None:
        if json:
            console.print_json({"experiments": EXPERIMENTS})
        else:
            console.print_table(["experiment", "finding"], EXPERIMENTS.items(), left=(0, 1))
        return 0
    folder = console.output(out)
    with backend.open() as opened, console.progress("Running") as progress:
        findings = reproduce(
            name,
            quick=quick,
            small=small,
            seed=seed,
            backend=opened,
            sim=sim,
            parameters=parameters,
            folder=out,
            progress=progress,
        )
    console.report(findings, folder, json, _show_findings)
    if not (out or json):
        print("--out DIR draws it.")
    return 0 if findings.hold else 1


def _show_findings(findings: "Findings") -> None:
    rows = ([each.name, each.reference, f"{each.value:.3g}", "yes" if each.holds else "NO"] for each in findings.checks)
    console.print_table(["check", "reference", "value", "holds"], rows, left=(0, 1))
    print(f"{sum(check.holds for check in findings.checks)} of {len(findings.checks)} checks hold.")
    for name, (ours, theirs) in findings.beside.items():
        print(f"Not a check. {name}: ours is {ours:.3g}, and the published one {theirs:.3g}.")
