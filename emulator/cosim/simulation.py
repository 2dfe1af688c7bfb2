"""Building a design and running jobs on it under cocotb, in a way that cannot pass falsely.

Each simulation is built afresh in an empty folder, so there is no stale build to pass. cocotb's exit status is
not trusted: its results file must show that the test ran and passed, and every job must have its result.
"""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ...sw_model.errors import ToolError
from ..cores import available_cores
from .design import HARNESS, Design
from .driver import Job
from .outcome import Outcome, Progress, Score, Waveform
from .simulators import cache_folder, get_simulator

_BENCH = f"{__package__}.bench"
_FOREIGN = ("COCOTB_", "PYTEST_", "GPI_", "MFLAGS", "WAVES", "GUI", "SIM_CMD_", "VERILATOR_")
_LOG_LINES = 20


@contextmanager
def simulation(design: Design, sim: str, *, waves: bool = False) -> Iterator["Simulation"]:
    """Compile `design` for the simulator called `sim`."""
    with tempfile.TemporaryDirectory(prefix="hebbit-") as folder:
        yield Simulation(design, sim, Path(folder), waves)


class Simulation:
    """A compiled design. With `waves`, jobs run in order in one process, and leave a waveform."""

    def __init__(self, design: Design, sim: str, folder: Path, waves: bool) -> None:
        self.simulator = get_simulator(sim)
        self.design, self._folder, self._waves = design, folder, waves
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
                raise ToolError(f"the simulation under {self.simulator.name} did not finish:\n{_tail(worker)}")
            results |= pickle.loads((worker / "results.pickle").read_bytes())
        return [results[index] for index in range(len(jobs))]

    def outcome(self, score: Score) -> Outcome:
        """`score`, with the simulator's name and any waveform of the last run."""
        dumps = [Waveform(path.suffix, path.read_bytes()) for path in self._folder.glob("run/*/dump.*")]
        return Outcome(f"{self.simulator.name} {self.simulator.version}", score, next(iter(dumps), None))

    def _build(self) -> None:
        sources = {f"{HARNESS}.v": self.design.harness(), **self.design.sources}
        for name, text in sources.items():
            (self._folder / name).write_text(text, encoding="utf-8")
        if self.simulator.name == "icarus":
            # The runner's own dump module is SystemVerilog, so the harness has one.
            flags, waves = ["-g2005", *["-DHEBBIT_WAVES"] * self._waves], False
        else:
            flags, waves = ["--timing", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--quiet"], self._waves
        # As `sources`, the files would get this folder's passing name, and ccache would never know them again.
        options = {"build_args": [*flags, *sources], "always": True, "waves": waves}
        if self._launch("build", {self._folder: options}):
            raise ToolError(f"{self.simulator.name} could not compile the design:\n{_tail(self._folder)}")

    def _launch(self, action: str, calls: dict[Path, dict[str, Any]], poll: Callable[[], None] | None = None) -> bool:
        """Call cocotb's runner once in each folder, all at once. Returns whether any call failed."""
        common = {"hdl_toplevel": HARNESS, "build_dir": str(self._folder), "waves": self._waves}
        processes = []
        try:
            for folder, options in calls.items():
                request = json.dumps([self.simulator.name, action, common | options])
                with (folder / "log").open("w") as log:
                    process = subprocess.Popen(
                        [sys.executable, "-P", "-m", f"{__package__}.launch", request],
                        stdin=subprocess.DEVNULL,
                        stdout=log,
                        stderr=log,
                        env=self._environment(),
                        start_new_session=True,
                    )
                processes.append(process)
            while any(process.poll() is None for process in processes):
                time.sleep(0.02)
                if poll:
                    poll()
        finally:
            for process in processes:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
        return any(process.returncode for process in processes)

    def _environment(self) -> dict[str, str]:
        environment = {key: value for key, value in os.environ.items() if not key.startswith(_FOREIGN)}
        environment |= {
            "PATH": self.simulator.search_path(),
            # The runner sets PYTHONPATH for our Python, and Verilator's makefile may find another.
            "MAKEFLAGS": r"--silent PYTHON3=python3\ -E",
            "COCOTB_REWRITE_ASSERTION_FILES": "",  # or pytest would compile every imported module anew
            "COCOTB_LOG_LEVEL": "WARNING",
            "GPI_LOG_LEVEL": "ERROR",
        }
        if shutil.which("ccache", path=environment["PATH"]):
            environment |= {"OBJCACHE": "ccache", "CCACHE_DIR": str(cache_folder() / "ccache")}
        return environment


def passed(results_xml: Path) -> bool:
    """Whether cocotb's results show that exactly one test ran, and neither failed nor was skipped."""
    try:
        cases = list(ElementTree.parse(results_xml).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return False
    return len(cases) == 1 and not any(part.tag in ("failure", "error", "skipped") for part in cases[0])


def _tail(folder: Path) -> str:
    lines = (folder / "log").read_text(errors="replace").splitlines()
    return "\n".join([line for line in lines if not line.startswith("Command failed")][-_LOG_LINES:])
