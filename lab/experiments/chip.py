"""A network after Arthur and Boahen's chip ("Learning in Silicon: Timing is Everything", NIPS 18).

1,024 neurons on a grid differ in excitability, so they fire at different phases of an inhibitory theta rhythm. Each
has 21 binary synapses from near neighbours. We have no measured curve of the chip, so the constants are our own.
"""

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import BinaryRule, Half, Network

SIDE, SYNAPSES, REACH = 32, 21, 3
CYCLE_MS = 120  # 8.3 Hz
RULE = BinaryRule(ltp=Half(threshold=3, window_ms=40), ltd=Half(threshold=3, window_ms=5))
WEIGHT, DRIVE, MISMATCH = 0.7, 1.05, 0.25

_ROWS, _COLUMNS = np.divmod(np.arange(SIDE**2), SIDE)


def patch(row: float, column: float) -> NDArray[np.bool_]:
    """The 100 neurons nearest to a point."""
    return np.isin(np.arange(SIDE**2), np.argsort(np.hypot(_ROWS - row, _COLUMNS - column), kind="stable")[:100])


class Chip:
    def __init__(self, seed: int) -> None:
        self.network = network = Network(seed=seed)
        self.random = np.random.default_rng(seed)
        self.excitability = 1 + self.random.uniform(-MISMATCH, MISMATCH, SIDE**2)
        # The long refractory period stands for the chip's slow potassium current: one spike in a cycle.
        self.cells = network.lif(SIDE**2, tau_ms=10, tau_syn_ms=1.5, refractory_ms=90)

        # Interneurons fire in turn, at a density that follows a cosine.
        phases = np.linspace(0, 1, 1000)
        turns = np.interp((np.arange(256) + 0.5) / 256, phases + np.sin(2 * np.pi * phases) / (2 * np.pi), phases)
        theta = network.periodic(256, rate_hz=1000 / CYCLE_MS, first_ms=turns * CYCLE_MS)
        network.connect(theta, self.cells, weight=-0.027)
        noise = network.poisson(SIDE**2, rate_hz=900)
        network.connect(noise, self.cells, pairs=[range(SIDE**2)] * 2, weight=0.05)

        distance = np.maximum(np.abs(_ROWS[:, None] - _ROWS), np.abs(_COLUMNS[:, None] - _COLUMNS)).astype(float)
        np.fill_diagonal(distance, np.inf)
        # At the grid's edge there are too few within reach, and the next nearest fill in.
        neighbours = np.argsort(distance.clip(REACH) + self.random.random(distance.shape))[:, :SYNAPSES]
        pairs = neighbours.ravel(), np.repeat(np.arange(SIDE**2), SYNAPSES)
        self.synapses = network.connect(self.cells, self.cells, pairs=pairs, rule=RULE, weight=WEIGHT)

    def present(self, driven: NDArray[np.bool_], cycles: int, *, learning: bool) -> NDArray[np.float64]:
        """Each neuron's first spike in each cycle, in ms from the peak of inhibition: [cycle][neuron], NaN for none."""
        self.cells.bias, self.synapses.learning = DRIVE * self.excitability * driven, learning
        start_ms, spikes = self.network.time_ms, self.network.record_spikes(self.cells)
        self.network.run(ms=cycles * CYCLE_MS)
        self.network.stop_recording(spikes)
        cycle, phase = np.divmod(spikes.times_ms - start_ms, CYCLE_MS)
        first = np.full((cycles, SIDE**2), np.nan)
        np.fmin.at(first, (cycle.astype(int), spikes.ids), phase)
        return first
