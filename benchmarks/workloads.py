"""The network workloads, as data that both we and the peer build from. This file imports only NumPy."""

from dataclasses import dataclass, replace

import numpy as np

TICKS_A_SECOND = 10_000
WINDOW, THRESHOLD, LEAK = 200, 2 * 200**2, 2  # 20 ms, 2 and 0.5 a second, in ticks and levels


@dataclass(frozen=True)
class Workload:
    """Given spikes onto given spikes ("dense"), onto neurons ("sparse"), or kicking recurrent neurons ("chip")."""

    kind: str
    inputs: int
    outputs: int
    rate_hz: float = 10
    chance: float = 1
    weight: float = 0
    bias: float = 0
    kick: float = 0
    seconds: int = 10
    triplet: bool = False  # the hippocampal minimal all-to-all rule, with weights that start at 0.5 in [0, 1]

    def train(self, side: int) -> tuple[np.ndarray, np.ndarray]:
        """The ticks and units of the pre (0) or post (1) side's Poisson spikes."""
        size = (self.inputs, self.outputs)[side]
        slots = size * self.seconds * TICKS_A_SECOND
        keys = np.sort(np.random.default_rng(side).integers(0, slots, int(size * self.seconds * self.rate_hz)))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return keys // size, keys % size

    def synapses(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The plastic ones, by rows: pre units, post units and first bits. Each post unit has as many."""
        random = np.random.default_rng(2)
        each = round(self.inputs * self.chance)
        pre = np.concatenate([random.choice(self.inputs, each, replace=False) for _ in range(self.outputs)])
        pre, post = np.divmod(np.sort(pre * self.outputs + np.repeat(np.arange(self.outputs), each)), self.outputs)
        return pre.astype(np.int32), post.astype(np.int32), random.integers(0, 2, len(pre), np.uint8)


_DENSE = Workload("dense", 1024, 1024)
_SPARSE = Workload("sparse", 4096, 4096, chance=0.1, weight=0.01, bias=0.575)
_CHIP = Workload("chip", 1024, 1024, rate_hz=200, chance=21 / 1024, weight=0.02, kick=0.175)
_TRIPLET = replace(_SPARSE, triplet=True, weight=0.0227, bias=0)

WORKLOADS = {
    "dense": _DENSE,
    "sparse": _SPARSE,
    "chip": _CHIP,
    "triplet": _TRIPLET,
    # Other shapes.
    "triplet-one-percent": replace(_TRIPLET, chance=0.01, weight=0.185),
    "one-neuron": Workload("sparse", 1000, 1, weight=0.005, bias=0.5),
    "one-percent": replace(_SPARSE, chance=0.01, weight=0.07, bias=0.5),
    "dense-100-hz": replace(_DENSE, rate_hz=100, seconds=2),
    # Ten times the synapses.
    "triplet-large": replace(_TRIPLET, inputs=12_960, outputs=12_960, weight=0.0074, seconds=2),
    "dense-large": replace(_DENSE, inputs=3240, outputs=3240, seconds=2),
    "sparse-large": replace(_SPARSE, inputs=12_960, outputs=12_960, weight=0.0033, seconds=2),
}
