"""`hebbit pairing`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from ...sw_model.quantities import show
from . import console
from .options import (
    DEFAULTS,
    NATIVE,
    Backend,
    Config,
    Dut,
    Json,
    Out,
    Sim,
    Synapse,
    Tdiffs,
    Top,
    Waves,
    numbers,
    trailing_config,
)

if TYPE_CHECKING:
    from ..pairing import Pairing, Row

_MOST_ROWS_SHOWN = 500


def pairing(
    config: Config = None,
    /,
    *,
    rate_hz: Annotated[str, Parameter(help="Pairings a second: one rate, or a,b,c.")] = "10",
    tdiff_ms: Tdiffs = None,
    max_pairings: Annotated[int, Parameter(help="Give up after this many.")] = 1000,
    sim: Sim = "icarus",
    dut: Dut = (),
    top: Top = None,
    time_limit_s: Annotated[float | None, Parameter(help="For the simulation. By default 600 with --dut.")] = None,
    measured: Annotated[Path | None, Parameter(help="A table of tdiff_ms and n, to draw over the curve.")] = None,
    waves: Waves = False,
    out: Out = None,
    json: Json = False,
    synapse: Synapse = DEFAULTS,
    backend: Backend = NATIVE,
) -> int:
    """Count the pairings that flip the bit: formula, model and RTL. With --backend, the RTL is the FPGA core."""
    rates, tdiffs = numbers(rate_hz, "--rate-hz"), None if tdiff_ms is None else numbers(tdiff_ms, "--tdiff-ms")
    config, dut = trailing_config(config, dut)
    record = synapse.load(config, rates[0] if len(rates) == 1 else None)
    folder = console.output(out, waves=waves, sim=sim)

    from ..measurements import read_counts
    from ..pairing import pairing

    with backend.open() as opened, console.progress("Pairing") as progress:
        result = pairing(
            record,
            rate_hz=rates,
            tdiff_ms=tdiffs,
            max_pairings=max_pairings,
            sim=sim,
            backend=opened,
            dut=dut,
            top=top,
            time_limit_s=time_limit_s,
            measured=read_counts(measured, rate_hz=rates[0] if len(rates) == 1 else None) if measured else None,
            waves=waves,
            progress=progress,
        )
    console.report(result, folder, json, _show)
    return 0 if result.agree else 1


def _show(result: "Pairing") -> None:
    console.print_parameters(result.record)
    terms = []
    for rate, achieved in list(result.rates.items())[:_MOST_ROWS_SHOWN]:
        at = f"{show(rate)} Hz" + (f" (achieved {float(achieved):.6g})" if achieved != rate else "")
        for direction in result.record.halves:
            values = result.terms(direction, rate).values()
            terms.append(
                [
                    f"{direction} at {at}",
                    *("-" if value is None else f"{float(value):.6g}" for value in values),
                ]
            )
    console.print_table(["", "alpha", "beta", "L_int", "usable window (ms)"], terms)

    header = ["rate_hz", "tdiff_ms", "direction", "formula", "model", *["rtl"] * bool(result.rtl), ""]
    rows = result.rows[:_MOST_ROWS_SHOWN]
    console.print_table(header, (_cells(row, result) for row in rows), left=(2, len(header) - 1))
    if len(rows) < len(result.rows):
        print(f"These are the first {len(rows)} rows; --out and --json have all {len(result.rows):,}.")
    if any(row.model is None for row in rows):
        print(f"A dash is no flip within {result.max_pairings:,} pairings.")
    if rounded := sum(row.asked_count != row.formula_count for row in result.rows):
        print(f"Rounding to ticks and levels changed {rounded:,} counts from those that were asked for.")
    if result.measured and len(result.rates) == 1:
        print(f"The measurements are drawn over the curve at {show(*result.rates)} Hz; --rate-hz must be their rate.")
    for note in result.notes()[:_MOST_ROWS_SHOWN]:
        print(note)
    if result.rtl:
        console.print_outcome(result.rtl)

    forms = "formula, model and RTL" if result.rtl else "formula and model"
    if not all(half.exact for half in result.record.halves.values()):
        off = sum(_off_the_formula(row, result) for row in result.rows)
        print(f"The integrators are narrow, and {off:,} of {len(result.rows):,} counts are not the formula's.")
        if not result.rtl:
            return
        forms = "model and RTL"
    print(f"{sum(row.agree for row in result.rows):,} of {len(result.rows):,} counts agree ({forms}).")


def _off_the_formula(row: "Row", result: "Pairing") -> bool:
    within = row.formula_count is not None and row.formula_count <= result.max_pairings
    return row.model != (row.formula_count if within else None)


def _cells(row: "Row", result: "Pairing") -> list[object]:
    remarks = {
        "DISAGREE": not row.agree,
        f"flips back at {row.flips_back_at}": row.flips_back_at,
        f"formula gives {row.formula_count or 'never'}": _off_the_formula(row, result),
        f"run at {show(row.achieved_tdiff_ms)} ms": row.achieved_tdiff_ms != row.tdiff_ms,
        f"asked values give {row.asked_count or 'never'}": row.asked_count != row.formula_count,
    }
    return [
        show(row.rate_hz),
        show(row.tdiff_ms),
        row.direction,
        "never" if row.formula is None else f"{row.formula:.3f}",
        row.model or "-",
        *[row.rtl or "-"] * bool(result.rtl),
        "; ".join(remark for remark, applies in remarks.items() if applies),
    ]
