"""Random input for a conductance-based neuron, with what the engine expects."""

from functools import partial

import numpy as np

from ...sw_model.conductance import RECEPTORS, ConductanceRecord
from ...sw_model.lif.record import LIMIT
from ..cosim.check import Check
from ..cosim.coverage import Coverage
from ..cosim.design import Design
from ..network import Network
from .rounds import Round, check_rounds, inject

_SCENE = 150
# The conductance that each kind of input holds, in turn.
_SCENES = [(0, 0), (0.3, 0), (0.5, 0.5), (3, 0), (10, 3), (0, 1e9), (0, 0), (1e9, 0), (1e9, 1e9), (0, 0), (0, 0)]


def random_check(design: Design, record: ConductanceRecord, *, seed: int, rounds: int) -> tuple[Check, Coverage]:
    check, coverage = check_rounds(design, partial(_round, record), seed=seed, rounds=rounds, v=record.rest)
    coverage.waive("a spike", f"not within {_SCENE} ticks of the largest input")
    return check, coverage


def _round(record: ConductanceRecord, random: np.random.Generator) -> Round:
    held = np.r_[_SCENES, random.permutation(_SCENES)].repeat(_SCENE, axis=0)
    shares = [record.decays[name].share[0] for name in ("ampa", "gaba")]
    arriving = random.exponential(4, held.shape) * (random.random(held.shape) < 0.25)
    inputs = np.minimum(held * shares * arriving * record.scale, LIMIT).astype(np.int64)

    network = Network(tick_ms=record.tick_ms)
    cell = network.conductance(1, record.asked)
    for receptor, levels in zip(RECEPTORS, inputs.T, strict=True):
        inject(network, cell, levels[:, None], receptor=receptor)
    spikes, v, ampa = network.record_spikes(cell), network.record(cell, "v"), network.record(cell, "ampa")
    network.run(ms=len(held) * record.tick_ms)

    fired = np.isin(np.arange(len(held)), np.rint(spikes.times_ms / float(record.tick_ms)))
    levels = np.rint((v.values[:, 0] - float(record.asked.inhibitory_mv)) * float(record.per_mv))
    situations = {
        "a spike": fired,
        "excitation and inhibition in one tick": inputs.all(axis=1),
        "a conductance saturates": np.rint(ampa.values * record.scale) == LIMIT,
    }
    return Round(dict(zip(RECEPTORS, inputs.T, strict=True)) | {"spike": fired, "v": levels}, situations)
