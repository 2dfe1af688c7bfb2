"""Vectors together with what the model expects of them, and running them on a design."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..progress import Progress
from .design import CLOCK_NS, Design
from .outcome import Outcome
from .scoreboard import score
from .simulation import simulation
from .vectors import Vectors

_ROWS_AFTER_A_MISMATCH = 20


@dataclass(frozen=True)
class Check:
    """`expected` has a column for each output, and `ticks` names the tick, with an entry for each reading."""

    design: Design
    vectors: Vectors
    expected: Mapping[str, NDArray]
    ticks: NDArray

    @classmethod
    def of(cls, design: Design, rows: Mapping[str, NDArray]) -> "Check":
        """From a model that has no pipeline.

        Each of the `rows` has inputs, the `beats` that they are held for, the model's outputs after those, and the
        tick that it is `now`. The first row is a reset. The outputs are read wherever a row's result is showing:
        `latency` rows later if those are of one beat each, and at once after a reset.
        """
        index = np.arange(len(rows["beats"]))
        last_reset = np.maximum.accumulate(np.where(rows["rst"], index, 0))
        showing = np.maximum(index - design.latency, last_reset)
        elapsed = np.cumsum(rows["beats"])
        reads = elapsed - elapsed[showing] == index - showing
        vectors = Vectors.of(design, {name: rows[name] for name in design.stimulus.fields}, rows["beats"], reads)
        shown = showing[reads]
        return cls(design, vectors, {name: rows[name][shown] for name in design.response.fields}, rows["now"][shown])

    def run(self, sim: str, *, time_limit_s: float | None = None, progress: Progress | None = None) -> Outcome:
        """Play it. After a mismatch it is played again, up to there, for a waveform."""
        with simulation(self.design, sim, time_limit_s=time_limit_s) as rtl:
            (readings,) = rtl.run([self.vectors], progress)
            result = score(self.design.response, readings, self.expected, self.ticks)
            if not result.first:
                return rtl.outcome(result)
        row = np.flatnonzero(self.vectors.reads)[result.first.reading] + 1
        at_ns = sum(self.vectors.beats[:row]) * self.design.clocks_a_beat * CLOCK_NS
        with simulation(self.design, sim, time_limit_s=time_limit_s, waves=True) as rtl:
            rtl.run([self.vectors.first(row + _ROWS_AFTER_A_MISMATCH)])
            return rtl.outcome(replace(result, first=replace(result.first, at_ns=at_ns)))
