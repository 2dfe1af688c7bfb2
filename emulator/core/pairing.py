"""Pairing counts from a core. It is a network like any other: one neuron that is made to fire, and a row a tdiff."""

from collections.abc import Sequence

import numpy as np

from ...sw_model.binary import BinaryRecord
from ..cosim.outcome import Mismatch, Outcome, Score
from ..network import Network
from ..network.binary import Binary
from ..progress import Progress
from .backends import CoreBackend

_ROWS_AT_ONCE = 63


def pair_on_core(
    record: BinaryRecord,
    protocols: Sequence[tuple[int, int]],
    most: int,
    backend: CoreBackend,
    progress: Progress | None,
) -> tuple[list[dict], Outcome]:
    """For each (period, tdiff) in ticks, the tick of its `start` and the pairings of its first two `flips`.

    The score holds the bits and the integrators at the end to the model's.
    """
    by_period: dict[int, list[int]] = {}
    for period, tdiff in dict.fromkeys(protocols):
        by_period.setdefault(period, []).append(tdiff)
    batches = [
        (period, np.array(tdiffs[first : first + _ROWS_AT_ONCE]))
        for period, tdiffs in by_period.items()
        for first in range(0, len(tdiffs), _ROWS_AT_ONCE)
    ]
    results, score, exact = {}, Score(), all(half.exact for half in record.halves.values())
    for done, (period, tdiffs) in enumerate(batches):
        (network, synapses), post = _network(record, period, tdiffs), max(tdiffs.max(), 0)
        flips: list[list[int]] = [[] for _ in tdiffs]
        watched = None
        # A row has one pre spike between two post spikes, so a look before and after each of those misses no flip.
        for pairing in range(1, most + 2):
            for ticks, pairings in (post if pairing == 1 else period - 1, pairing - (tdiffs < 0)), (1, pairing):
                before = synapses.weights
                network.run(ms=int(ticks) * record.tick_ms, backend=backend)
                for row in np.flatnonzero(before != synapses.weights):
                    flips[row].append(int(np.broadcast_to(pairings, len(tdiffs))[row]))
            # Only one half can change a bit. If an exact one is left as it was by this pairing, so it is by the rest.
            levels = np.where(synapses.weights, synapses.levels("ltd"), synapses.levels("ltp"))
            earlier, watched = watched, np.c_[levels, list(map(len, flips))]
            if pairing > 2 and exact and ((earlier == watched).all(axis=1) | (watched[:, 1] >= 2)).all():
                break
            if progress:
                progress((done + pairing / (most + 1)) / len(batches))
        for tdiff, own in zip(tdiffs.tolist(), flips, strict=True):
            results[period, tdiff] = {"start": post - max(tdiff, 0), "flips": [n for n in own[:2] if n <= most]}

        model, expected = _network(record, period, tdiffs)
        model.run(ms=network.clock.now * record.tick_ms)
        score += _score(expected, synapses, network.clock.now - 1)
    return [results[each] for each in protocols], Outcome(f"the {backend.name} back end", score)


def _network(record: BinaryRecord, period: int, tdiffs: np.ndarray) -> tuple[Network, Binary]:
    network, post, tick_ms = Network(tick_ms=record.tick_ms), max(tdiffs.max(), 0), float(record.tick_ms)
    rate_hz = float(1000 / (period * record.tick_ms))
    pre = network.periodic(len(tdiffs), rate_hz=rate_hz, first_ms=(post - tdiffs) * tick_ms)
    neuron = network.lif(1, tau_ms=None)
    network.connect(network.periodic(rate_hz=rate_hz, first_ms=post * tick_ms), neuron, weight=1)
    synapses = network.connect(pre, neuron, rule=record, weight=0, name="synapse")
    synapses.weights = (tdiffs < 0)[:, None]
    return network, synapses


def _score(model: Binary, core: Binary, tick: int) -> Score:
    score, actual = Score(), core.state()
    for name, values in model.state().items():
        wrong = np.flatnonzero(values != actual[name])
        first = [Mismatch(tick, name, int(values[row]), int(actual[name][row]), 0, f"row {row}") for row in wrong[:1]]
        score += Score(values.size, len(wrong), *first)
    return score
