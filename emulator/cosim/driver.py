"""The driver: a job's hands and eyes inside the simulator."""

import functools
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

from cocotb.handle import ArrayObject, HierarchyArrayObject, HierarchyObject, Immediate, ValueObjectBase
from cocotb.triggers import Timer

from .design import CLOCK_NS, Design

_LONGEST_WAIT = 20_000  # beats between two reports of progress
_REPORT_EVERY_S = 0.2


class Job(Protocol):
    """Work for a simulator. It is pickled on the way in, and its result comes back as JSON."""

    async def run(self, driver: "Driver") -> Any: ...


class Driver:
    """Drives the harness. Inputs change, and outputs are read, while the clock is low."""

    def __init__(self, harness: Any, design: Design, progress_file: Path) -> None:
        self.design = design
        self.jobs_done = 0
        self.job_beats = 0  # how long the job will be, if it knows
        self.harness = harness
        self._stimulus, self._response = harness.stimulus, harness.response
        self._timer = functools.lru_cache(maxsize=1024)(
            lambda beats: Timer(beats * design.clocks_a_beat * CLOCK_NS, "ns")
        )
        self._beats_done = 0
        self._progress_file = progress_file
        self._next_report = 0.0

    async def hold(self, beats: int, **ports: int) -> None:
        """Drive `ports`, and 0 on the others, for some beats."""
        await self.hold_word(beats, self.design.stimulus.pack(ports))

    async def hold_word(self, beats: int, word: int) -> None:
        if beats:
            self._stimulus.value = Immediate(word)
        while beats:
            wait = min(beats, _LONGEST_WAIT)
            await self._timer(wait)
            beats -= wait
            self._beats_done += wait
            if time.monotonic() > self._next_report:
                self._report()

    def read_bits(self) -> str:
        return str(self._response.value)

    def read(self) -> dict[str, int | None]:
        return self.design.response.unpack(self.read_bits())

    def snapshot(self) -> tuple[str, ...]:
        """Every register, wire and memory word of the design."""
        return tuple(str(signal.value) for signal in self._signals)

    async def run(self, job: Job) -> Any:
        self.job_beats = self._beats_done = 0
        result = await job.run(self)
        self.jobs_done += 1
        return result

    @functools.cached_property
    def _signals(self) -> list[Any]:
        def below(scope: Any) -> Iterator[Any]:
            for handle in scope:
                if isinstance(handle, HierarchyObject | HierarchyArrayObject | ArrayObject):
                    yield from below(handle)
                elif isinstance(handle, ValueObjectBase) and handle._name != "clk":
                    yield handle

        return list(below(self.harness.dut))

    def _report(self) -> None:
        part = self._beats_done / self.job_beats if self.job_beats else 0
        self._progress_file.write_text(f"{self.jobs_done + part:.4f}")
        self._next_report = time.monotonic() + _REPORT_EVERY_S
