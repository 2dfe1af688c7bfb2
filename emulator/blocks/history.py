"""A random stimulus and random input for spike-history neurons, with what the engine expects."""

from functools import partial

import numpy as np

from ...sw_model.history import HistoryRecord
from ...sw_model.lif.record import LIMIT
from ..cosim.check import Check
from ..cosim.coverage import Coverage
from ..cosim.design import Design
from ..network import Network
from .rounds import Round, check_rounds, inject

_BINS, _SCENE = 1200, 40


def random_check(design: Design, record: HistoryRecord, *, seed: int, rounds: int) -> tuple[Check, Coverage]:
    return check_rounds(design, partial(_round, record), seed=seed, rounds=rounds)


def _round(record: HistoryRecord, random: np.random.Generator) -> Round:
    neuron, network = record.asked, Network(tick_ms=record.tick_ms, seed=int(random.integers(2**32)))
    bins = _BINS + 2 * max(record.kernel.shape[2], record.filter.shape[2])

    def by_scene(*choices: float) -> np.ndarray:
        """Each holds for a while, in turn and then in any order."""
        return np.r_[choices, random.choice(choices, bins // _SCENE)].repeat(_SCENE)[:bins, None]

    shares = (random.normal(size=(bins, neuron.channels)) * by_scene(0.02, 0.1, 0.1, 0.3, 3)).clip(-1, 1)
    stimulus = neuron.stimulus_mean + neuron.stimulus_range * 0.99999 * shares if neuron.channels else None
    cells = network.spike_history(neuron, stimulus=stimulus)
    # Input that lifts y to where the threshold matters, to where it cannot, and none.
    lift = -record.bias * random.random((bins, neuron.size)) + 2**record.point * random.random((bins, neuron.size))
    inputs = (by_scene(0, 0, 1, 0.5, 0, 1e9, 0, -1e9, 0, 1) * lift).clip(-LIMIT, LIMIT).astype(np.int64)
    inject(network, cells, inputs)
    spikes, course = network.record_spikes(cells), network.record(cells, "y")
    network.run(ms=bins * record.tick_ms)

    fired = np.zeros((bins, neuron.size), bool)
    fired[np.rint(spikes.times_ms / float(record.tick_ms)).astype(int), spikes.ids] = True
    ports = {"salt": np.full(bins, cells.salt), "spikes": fired @ 2 ** np.arange(neuron.size)}
    levels = {"input": inputs, "y": np.rint(course.values * record.scale)}
    levels |= {"stimulus": record.stimulus_levels(stimulus)} if stimulus is not None else {}
    ports |= {f"{name}_{number}": column for name, each in levels.items() for number, column in enumerate(each.T)}
    situations = {
        "a spike": fired,
        "a bin with no spike": ~fired,
        "spikes in consecutive bins": fired[1:] & fired[:-1],
        "input at either end of its range": np.abs(inputs) == LIMIT,
    }
    return Round(ports, situations)
