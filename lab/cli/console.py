"""What commands print: results on standard output, and progress on standard error."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from ...sw_model.errors import InputError

if TYPE_CHECKING:
    from ...emulator.cosim.outcome import Outcome
    from ...emulator.progress import Progress
    from ...sw_model.rules import Block
    from ..files import Output

_QUIET_S = 2


class Result(Protocol):
    def summary(self) -> dict[str, Any]: ...

    def save(self, out: "Output") -> None: ...


def output(folder: Path | None, *, waves: bool = False, sim: str = "") -> "Output | None":
    from ..files import Output

    if waves and (folder is None or sim == "none"):
        raise InputError("--waves needs a simulator (--sim), and a folder to write to (--out)")
    return None if folder is None else Output(folder)


def report(result: Result, out: "Output | None", json: bool, show: Callable[[Any], None]) -> None:
    """Save a result, and print it for a program or for a person."""
    if not json:
        show(result)
    if out:
        result.save(out)
    if json:
        print_json(result.summary())
    else:
        print_written(out)


def print_written(out: "Output | None") -> None:
    if out:
        print(f"Wrote {', '.join(out.written)} in {out.folder}")


def print_json(document: dict[str, Any]) -> None:
    from ..files import to_json

    print(to_json(document))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int] = (0,)) -> None:
    """The columns in `left` are text, and the others numbers."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200).print(table, "")


def print_parameters(record: "Block") -> None:
    title = f"tick {float(record.tick_ms):g} ms"
    print_table([title, "asked", "achieved", "in hardware"], record.comparison(), left=(0, 3))
    for direction, half in getattr(record, "halves", {}).items():
        if half.peak < half.threshold and half.peak << half.leak_shift <= half.leak:
            print(f"No {direction.upper()} can ever happen: one tick leaks away even the largest sample.")


def print_outcome(outcome: "Outcome") -> None:
    score = outcome.score
    print(
        f"RTL under {outcome.simulator}: of {score.compared:,} values held to the model, {score.mismatches:,} differ."
    )
    if not score.compared:
        print("There is no synapse, so nothing was compared. That counts as a failure.")
    if score.first:
        print(f"First mismatch: {score.first}.")


@contextmanager
def progress(label: str, *, endless: bool = False) -> Iterator["Progress"]:
    """A bar that appears on a terminal once the work has taken two seconds. An `endless` one only shows life."""
    if not sys.stderr.isatty():
        yield lambda fraction: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task, timer = bar.add_task(label, total=None if endless else 1), threading.Timer(_QUIET_S, bar.start)
    timer.start()
    try:
        yield lambda fraction: bar.update(task, completed=fraction)
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
