"""`hebbit verify`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from ...sw_model.errors import InputError
from . import console
from .options import DEFAULTS, Config, Dut, Json, Out, Seed, Synapse, Top, trailing_config

if TYPE_CHECKING:
    from ..proofs import Proofs
    from ..verify import Verification


def verify(
    config: Config = None,
    /,
    *,
    sim: Annotated[Literal["icarus", "verilator"], Parameter(help="The simulator that runs the RTL.")] = "icarus",
    seed: Seed = 0,
    rounds: Annotated[int, Parameter(help="How many times to go through every kind of stimulus.")] = 3,
    formal: Annotated[bool, Parameter(help="Also prove the rule, with SymbiYosys.", show_default=False)] = False,
    netlist: Annotated[bool, Parameter(help="Run the iCE40 netlist, not the RTL.", show_default=False)] = False,
    dut: Dut = (),
    top: Top = None,
    time_limit_s: Annotated[
        float | None, Parameter(help="For each simulation or proof. By default 60 with --dut, and 600 for a proof.")
    ] = None,
    out: Out = None,
    json: Json = False,
    synapse: Synapse = DEFAULTS,
    rate_hz: Annotated[
        str | None, Parameter(help="The pairing rate of --alpha and the like, and of the proofs (10 by default).")
    ] = None,
) -> int:
    """Check the Verilog of each block in CONFIG, or your own synapse, against the model."""
    from ..blocks import load_blocks

    config, dut = trailing_config(config, dut)
    record, *others = load_blocks(config, rate_hz=rate_hz, **vars(synapse))
    if dut and formal:
        raise InputError("--formal proves our own gateware, and does not go with --dut")
    folder = console.output(out)

    from ...hdl import yowasp
    from ..files import write
    from ..proofs import prove
    from ..records import binary_only
    from ..verify import verify

    if formal:
        binary_only(record, "--formal")
        yowasp.require("yosys")
    with console.progress("Simulating") as progress:
        result = verify(
            record,
            *others,
            sim=sim,
            seed=seed,
            rounds=rounds,
            dut=dut,
            top=top,
            netlist=netlist,
            time_limit_s=time_limit_s,
            progress=progress,
        )
    summary: dict[str, Any] = {}
    advice = []
    if waveform := result.outcome.waveform:
        options = {"sim": sim, "seed": seed, "rounds": rounds, "top": top, "rate_hz": rate_hz} | vars(synapse)
        words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value is not None]
        words += ["--netlist"] * netlist + [f"--dut={path}" for path in dut]
        summary["repeat"] = shlex.join(["hebbit", "verify", *[str(config)] * bool(config), *words])
        summary["waveform"] = (out or Path()) / f"hebbit-mismatch{waveform.suffix}"
        write(summary["waveform"], waveform.content)
        advice = [f"The waveform is in {summary['waveform']}. To repeat this run:", f"  {summary['repeat']}"]
    if not json:
        _show(result)
        print(*advice, sep="\n", end="\n" * bool(advice))
    if formal:
        with console.progress("Proving") as progress:
            proofs = prove(
                binary_only(record, "--formal"),
                rate_hz=rate_hz or 10,
                time_limit_s=time_limit_s or 600,
                progress=progress,
            )
        result = replace(result, proofs=proofs)
        if not json:
            _show_proofs(proofs)
    if folder:
        result.save(folder)
    if json:
        console.print_json(result.summary() | summary)
    else:
        console.print_written(folder)
    return 0 if result.agree else 1


def _show(result: "Verification") -> None:
    for record in result.records:
        console.print_parameters(record)
    coverages = [run.coverage for run in result.runs.values()]
    bins = dict.fromkeys(bin for each in coverages for bin in each.hits)
    rows = ([bin, *(each.waived.get(bin, each.hits.get(bin, "")) for each in coverages)] for bin in bins)
    console.print_table(["coverage", *result.runs], rows)
    if missing := [bin for each in coverages for bin in each.missing]:
        print(f"Coverage is not full: {'; '.join(missing)}. Try more --rounds.")
    else:
        waived = any(each.waived for each in coverages) and "ports" not in result.runs
        print("Coverage is full" + (", but for the bins that these constants keep out of reach." if waived else "."))
    console.print_outcome(result.outcome)


def _show_proofs(proofs: "Proofs") -> None:
    print()
    for proof in proofs.results:
        print(f"{proof.name}: {proof.verdict}\n  {proof.claim}")
    if any(proof.trace for proof in proofs.results):
        print("--out gets each counterexample as a waveform.")
