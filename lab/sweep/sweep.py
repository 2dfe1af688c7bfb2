"""Running a sweep, and its result."""

import logging
import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...emulator.cache import cache_folder
from ...emulator.cores import available_cores
from ...emulator.progress import Progress
from ...sw_model.errors import InputError
from ...sw_model.quantities import whole
from ..files import Output
from .grid import check, grid, make_point
from .journal import Journal
from .point import Outcome
from .table import Row, tidy
from .workers import on_cluster, on_processes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

_DRAWN = {"cost": ("error", "luts", "ram_blocks")}


@dataclass(frozen=True)
class Sweep:
    """`outcomes` has the status and the whole JSON document of each of the `points`, and `rows` is the table."""

    command: list[str]
    points: list[dict[str, str]]
    outcomes: list[Outcome]

    @property
    def names(self) -> list[str]:
        return list(self.points[0])

    @cached_property
    def rows(self) -> list[Row]:
        return tidy(self.points, self.outcomes)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        failed = sum(each["status"] != 0 for each in self.outcomes)
        return {"command": self.command, "points": len(self.points), "failed": failed, "rows": self.rows}

    def figure(self, columns: Sequence[str] = ()) -> "Figure":
        """Those columns against the first name that was swept."""
        from ..figures.sweep import sweep_figure

        if not (columns := columns or _DRAWN.get(self.command[0], ())):
            raise InputError("say which columns to draw")
        return sweep_figure(self.rows, self.names, columns)

    def save(self, out: Output) -> None:
        out.table("sweep", list(map(_inert, self.rows[0])), (map(_inert, row.values()) for row in self.rows))
        points = [{"values": values, **each} for values, each in zip(self.points, self.outcomes, strict=True)]
        out.record("sweep", {"command": self.command, "points": points})
        if self.command[0] in _DRAWN:
            out.figure("sweep", self.figure())


def sweep(
    command: str | Sequence[str | Path],
    over: Mapping[str, Iterable[Any]],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    files: bool = False,
    progress: Progress | None = None,
) -> Sweep:
    """Run a command line, such as "pairing --sim none", for every combination of the values in `over`.

    Points run in `jobs` processes, or on the workers of a Dask `scheduler`. Those that end are kept in `out`, by
    default in the user's cache, until all have: so the same call goes on after an interruption, and tries again only
    what failed. `out` then gets the table. With `files`, point N writes its own files to `out`/point_N.
    """
    words = shlex.split(command) if isinstance(command, str) else list(map(str, command))
    if files and out is None:
        raise InputError("--files needs a folder to write to (--out)")
    if jobs is not None and scheduler:
        raise InputError("--jobs is for this machine, and a cluster has its own workers; give one of the two")
    jobs, values = available_cores() if jobs is None else whole(jobs, "jobs", 1, 1024), grid(over)
    outs = [Path(out, f"point_{number}") if files and out else None for number in range(len(values))]
    points = [make_point(words, *each) for each in zip(values, outs, strict=True)]
    check(points[0])

    folder = None if out is None else Output(out)
    journal = Journal(Path(out or cache_folder()) / "unfinished-sweep", points)
    if outcomes := journal.finished():
        log.warning(f"{len(outcomes):,} of {len(points):,} points are done already, in {journal.folder}")
    if places := [place for place in range(len(points)) if place not in outcomes]:
        left = [points[place] for place in places]
        with closing(on_cluster(left, scheduler) if scheduler else on_processes(left, jobs)) as ending:
            for number, outcome in ending:
                outcomes[places[number]] = outcome
                if outcome["document"] is not None:
                    journal.add(places[number], outcome)
                if progress:
                    progress(len(outcomes) / len(points))
    result = Sweep(words, values, [outcomes[place] for place in range(len(points))])
    answered = [each["document"] is not None for each in result.outcomes]
    if not any(answered):
        raise InputError(f"every point failed; the first, since {outcomes[0]['failure']}")
    if folder:
        result.save(folder)
    if all(answered):
        journal.clear()
    return result


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
