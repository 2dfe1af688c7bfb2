"""Building a design and running jobs on it under cocotb, in a way that cannot pass falsely.

Each simulation is built afresh in an empty folder, so there is no stale build to pass. cocotb's exit status is
not trusted: its results file must show that the test ran and passed, and every job must have its result.
"""

import json
import pickle
import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ...hdl.processes import run_all
from ...sw_model.errors import ToolError
from ..cores import available_cores
from ..progress import Progress
from .design import HARNESS, Design
from .driver import Job
from .outcome import Outcome, Score, Waveform
from .simulators import get_simulator

_BENCH = f"{__package__}.bench"
_LOG_LINES = 20


@contextmanager
def simulation(
    design: Design, sim: str, *, waves: bool = False, time_limit_s: float | None = None
) -> Iterator["Simulation"]:
    """Compile `design` for the simulator called `sim`. The time limit is for that, and again for each run."""
    with tempfile.TemporaryDirectory(prefix="hebbit-") as folder:
        yield Simulation(design, sim, Path(folder), waves, time_limit_s)


class Simulation:
    """A compiled design. With `waves`, jobs run in order in one process, and leave a waveform."""

    def __init__(self, design: Design, sim: str, folder: Path, waves: bool, time_limit_s: float | None) -> None:
        self.simulator = get_simulator(sim)
        self.design, self._folder, self._waves = design, folder, waves
        self._time_limit_s = time_limit_s
        self._build()

    def run(self, jobs: Sequence[Job], progress: Progress | None = None) -> list[Any]:
        """The result of each job. Jobs are shared among the cores, so each must begin with a reset."""
        if not jobs:
            raise ToolError("there is nothing to simulate, so nothing would be compared")
        shared = self._folder / "run"
        shutil.rmtree(shared, ignore_errors=True)
        workers = [shared / f"worker{n}" for n in range(1 if self._waves else min(available_cores(), len(jobs)))]
        for worker in workers:
            worker.mkdir(parents=True)
        (shared / "jobs.pickle").write_bytes(pickle.dumps((self.design, jobs)))

        def report() -> None:
            with suppress(OSError, ValueError):  # a worker has not begun, or is in the middle of writing
                if progress:
                    progress(sum(float((worker / "progress").read_text()) for worker in workers) / len(jobs))

        options = {"test_module": _BENCH, "hdl_toplevel_lang": "verilog"}
        self._launch("test", {worker: options | {"test_dir": str(worker)} for worker in workers}, report)
        results: dict[int, Any] = {}
        for worker in workers:
            if not passed(worker / "results.xml"):
                ending = "\n".join(_log(worker)[-_LOG_LINES:])
                raise ToolError(f"the simulation under {self.simulator.name} did not finish:\n{ending}")
            results |= dict(json.loads((worker / "results.json").read_text()))
        return [results[index] for index in range(len(jobs))]

    def outcome(self, score: Score) -> Outcome:
        """`score`, with the simulator's name and any waveform of the last run."""
        dumps = [Waveform(path.suffix, path.read_bytes()) for path in self._folder.glob("run/*/dump.*")]
        return Outcome(f"{self.simulator.name} {self.simulator.version}", score, next(iter(dumps), None))

    def _build(self) -> None:
        sources = {f"{HARNESS}.v": self.design.harness(), **self.design.sources}
        for name, text in sources.items():
            (self._folder / name).write_text(text, encoding="utf-8")
        files = [str(path) for path in self.design.files]
        includes = list(dict.fromkeys(f"-I{path.parent}" for path in self.design.files))
        if self.simulator.name == "icarus":
            # A user's .v file may be SystemVerilog, or may use its keywords as names, so both are tried.
            # The runner's own dump module is SystemVerilog, so the harness has one.
            generations = ["-g2005"] * all(not file.endswith("sv") for file in files) + ["-g2012"] * bool(files)
            attempts, waves = [[each, *["-DHEBBIT_WAVES"] * self._waves] for each in generations], False
        else:
            flags = ["--timing", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--quiet"]
            attempts, waves = [flags, *[[*flags, "+1364-2005ext+v"]] * bool(files)], self._waves
        complaints = []
        for flags in attempts:
            # As `sources`, the files would get this folder's passing name, and ccache would never know them again.
            options = {"build_args": [*flags, *includes, *sources, *files], "always": True, "waves": waves}
            if not self._launch("build", {self._folder: options}):
                return
            complaints.append(_log(self._folder)[:_LOG_LINES])
        raise ToolError("\n".join([f"{self.simulator.name} could not compile the design:", *min(complaints, key=len)]))

    def _launch(self, action: str, calls: dict[Path, dict[str, Any]], poll: Callable[[], None] | None = None) -> bool:
        """Call cocotb's runner once in each folder, all at once. Returns whether any call failed."""
        common = {"hdl_toplevel": HARNESS, "build_dir": str(self._folder), "waves": self._waves}
        launch = [sys.executable, "-P", "-m", f"{__package__}.launch"]
        commands = {
            folder: [*launch, json.dumps([self.simulator.name, action, common | options])]
            for folder, options in calls.items()
        }
        statuses = run_all(commands, self.simulator.environment(), self._time_limit_s, poll)
        if None in statuses:
            raise ToolError(
                f"{self.simulator.name} did not finish within {self._time_limit_s:g} s; look for a loop that takes no "
                "time in the design, or raise --time-limit-s"
            )
        return any(statuses)


def passed(results_xml: Path) -> bool:
    """Whether cocotb's results show that exactly one test ran, and neither failed nor was skipped."""
    try:
        cases = list(ElementTree.parse(results_xml).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return False
    return len(cases) == 1 and not any(part.tag in ("failure", "error", "skipped") for part in cases[0])


def _log(folder: Path) -> list[str]:
    """The end of it, since a design may print without end."""
    with (folder / "log").open(errors="replace") as log:
        return [line.rstrip() for line in deque(log, maxlen=1000) if not line.startswith("Command failed")]
