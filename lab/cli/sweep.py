"""`hebbit sweep`."""

import re
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from ...sw_model.errors import InputError
from . import console
from .options import Json, Out, numbers

if TYPE_CHECKING:
    from ..sweep import Sweep

_MOST_ROWS_SHOWN, _MOST_COLUMNS_SHOWN = 60, 6


def sweep(
    *command: Annotated[
        str, Parameter(help="A command and its options: any but nir, explore and doctor.", allow_leading_hyphen=True)
    ],
    over: Annotated[
        Sequence[str],
        Parameter(
            help="NAME=a,b,c or NAME=first:last:step. NAME is an option of the command, a {NAME} in it, or a key of "
            "its TOML file, as in synapse.ltd.window_ms. Repeat it for a grid.",
            show_default=False,
        ),
    ] = (),
    seeds: Annotated[str | None, Parameter(help="Each point with each of these: a,b,c or first:last.")] = None,
    jobs: Annotated[int | None, Parameter(help="Processes. By default, one for each core.")] = None,
    scheduler: Annotated[str | None, Parameter(help="A Dask scheduler's address, to run there.")] = None,
    out: Out = None,
    files: Annotated[bool, Parameter(help="Keep each point's own files, in --out.", show_default=False)] = False,
    draw: Annotated[str | None, Parameter(help="Columns to draw against the first NAME: a,b,c.")] = None,
    json: Json = False,
) -> int:
    """Run a command over a grid of parameters and seeds, and give one table. It goes on after an interruption."""
    from ..sweep import sweep

    axes: dict[str, list[str]] = {}
    for text in [*over, *[f"seed={seeds}"] * (seeds is not None)]:
        name, equals, values = text.partition("=")
        if not equals or name in axes:
            raise InputError(f"--over {text}: give each name once, with its values, as in threshold=2,4,8")
        axes[name] = [value for part in values.split(",") for value in _expanded(part.strip(), name)]
    if draw and not out:
        raise InputError("--draw needs a folder to write to (--out)")
    with console.progress("Sweeping") as progress:
        result = sweep(command, axes, jobs=jobs, scheduler=scheduler, out=out, files=files, progress=progress)
    if draw and (folder := console.output(out)):
        folder.figure("sweep", result.figure(draw.split(",")))
    console.report(result, None, json, _show)
    if out and not json:
        print(f"Wrote {', '.join(sorted(path.name for path in out.glob('sweep.*')))} in {out}")
    if failed := result.summary()["failed"]:
        print(f"hebbit: {failed:,} of {len(result.points):,} points failed", file=sys.stderr)
    return 1 if failed else 0


def _expanded(text: str, name: str) -> list[str]:
    if not re.fullmatch(r"[-+.\deE]+(:[-+.\deE]*)+", text):
        return [text]
    width = len(padded[0]) if (padded := re.match(r"0\d+(?=:)", text)) else 0  # as in cell_01.csv
    return [format(Decimal(each.numerator) / each.denominator, "f").zfill(width) for each in numbers(text, name)]


def _show(result: "Sweep") -> None:
    def cell(value: Any) -> str:
        return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)[:60]

    rows = result.rows
    answered = [row for row in rows if not row["failure"]]
    others = [name for name in rows[0] if name not in (*result.names, "status", "failure")]
    varying = [name for name in others if any(row[name] != answered[0][name] for row in answered)]
    header = [*result.names, *(varying or others)[:_MOST_COLUMNS_SHOWN]]
    header += ["status"] * any(row["status"] for row in rows)
    console.print_table(header, ([cell(row[name]) for name in header] for row in rows[:_MOST_ROWS_SHOWN]), left=())
    for row in [row for row in rows if row["failure"]][:_MOST_ROWS_SHOWN]:
        print(f"{', '.join(f'{name} {row[name]}' for name in result.names)}: {row['failure']}")
    print(f"{len(result.points):,} points. --out and --json have all {len(rows):,} rows and {len(rows[0]):,} columns.")
