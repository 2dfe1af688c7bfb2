"""A network after Arthur and Boahen's chip ("Learning in Silicon: Timing is Everything", NIPS 18).

1,024 neurons on a grid differ in excitability, so they fire at different phases of an inhibitory theta rhythm. Each
has 21 binary synapses from near neighbours. We have no measured curve of the chip, so the constants are our own.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import BinaryRule, Half, Network

SYNAPSES, REACH = 21, 3
CYCLE_MS = 120  # 8.3 Hz
RULE = BinaryRule(ltp=Half(threshold=3, window_ms=40), ltd=Half(threshold=3, window_ms=5))
WEIGHT, DRIVE, MISMATCH = 0.7, 1.05, 0.25


class Chip:
    """The `small` one has 256 neurons, and fits a core with 512 rows and 8-bit integrators."""

    def __init__(self, seed: int, *, small: bool = False, backend: Any = "native") -> None:
        self.side, self._patch, interneurons, noise_sources = (16, 50, 128, 128) if small else (32, 100, 256, 1024)
        self._backend, size = backend, self.side**2
        self._rows, self._columns = rows, columns = np.divmod(np.arange(size), self.side)
        self.network = network = Network(seed=seed)
        self.random = np.random.default_rng(seed)
        self.excitability = 1 + self.random.uniform(-MISMATCH, MISMATCH, size)
        # The long refractory period stands for the chip's slow potassium current: one spike in a cycle.
        self.cells = network.lif(size, tau_ms=10, tau_syn_ms=1.5, refractory_ms=90)

        # Interneurons fire in turn, at a density that follows a cosine.
        phases = np.linspace(0, 1, 1000)
        turns = np.interp(
            (np.arange(interneurons) + 0.5) / interneurons, phases + np.sin(2 * np.pi * phases) / (2 * np.pi), phases
        )
        theta = network.periodic(interneurons, rate_hz=1000 / CYCLE_MS, first_ms=turns * CYCLE_MS)
        network.connect(theta, self.cells, weight=-0.027 * (256 // interneurons))
        noise = network.poisson(noise_sources, rate_hz=900)
        network.connect(noise, self.cells, pairs=(np.arange(size) % noise_sources, range(size)), weight=0.05)

        distance = np.maximum(np.abs(rows[:, None] - rows), np.abs(columns[:, None] - columns)).astype(float)
        np.fill_diagonal(distance, np.inf)
        # At the grid's edge there are too few within reach, and the next nearest fill in.
        neighbours = np.argsort(distance.clip(REACH) + self.random.random(distance.shape))[:, :SYNAPSES]
        pairs = neighbours.ravel(), np.repeat(np.arange(size), SYNAPSES)
        rule = replace(RULE, integrator_bits=8) if small else RULE
        self.synapses = network.connect(self.cells, self.cells, pairs=pairs, rule=rule, weight=WEIGHT)

    def patch(self, row: float, column: float) -> NDArray[np.bool_]:
        """The 100 neurons nearest to a point, or on the small chip the 50."""
        nearest = np.argsort(np.hypot(self._rows - row, self._columns - column), kind="stable")
        return np.isin(np.arange(self.side**2), nearest[: self._patch])

    def present(self, driven: NDArray[np.bool_], cycles: int, *, learning: bool) -> NDArray[np.float64]:
        """Each neuron's first spike in each cycle, in ms from the peak of inhibition: [cycle][neuron], NaN for none."""
        self.cells.bias, self.synapses.learning = DRIVE * self.excitability * driven, learning
        start_ms, spikes = self.network.time_ms, self.network.record_spikes(self.cells)
        self.network.run(ms=cycles * CYCLE_MS, backend=self._backend)
        self.network.stop_recording(spikes)
        cycle, phase = np.divmod(spikes.times_ms - start_ms, CYCLE_MS)
        first = np.full((cycles, self.side**2), np.nan)
        np.fmin.at(first, (cycle.astype(int), spikes.ids), phase)
        return first
