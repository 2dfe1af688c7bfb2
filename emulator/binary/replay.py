"""Recorded spikes through the RTL, one synapse after another, against the model."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...sw_model.binary import BinaryRecord
from ...sw_model.binary.model import BinarySynapse, merge_trains
from ..cosim.outcome import Outcome, Score
from ..cosim.scoreboard import score
from ..cosim.simulation import simulation
from ..cosim.vectors import spike_vectors
from ..progress import Progress
from ..spikes import Events
from .design import synapse_design

_SPIKES_A_BATCH = 300_000  # bounds the memory that vectors and readings take


def replay_in_rtl(
    record: BinaryRecord,
    pre: Events,
    post: Events,
    weights: NDArray[np.integer],
    *,
    sim: str,
    waves: bool = False,
    progress: Progress | None = None,
) -> Outcome:
    """Compare every synapse with the model after each of its spikes, and its last state with `weights`."""
    design, total, done = synapse_design(record), Score(), 0
    last_tick = max(pre.last_tick, post.last_tick)
    with simulation(design, sim, waves=waves) as rtl:
        for batch in _batches(pre, post, last_tick):

            def report(fraction: float, done: int = done, size: int = len(batch)) -> None:
                if progress:
                    progress((done + fraction * size) / weights.size)

            results = rtl.run([spike_vectors(design, *spikes) for spikes in batch.values()], report)
            for ((row, column), spikes), readings in zip(batch.items(), results, strict=True):
                expected = BinarySynapse(record).run(*spikes)
                expected["state"][-1] = weights[row, column]
                name = f"synapse {pre.units[row]} -> {post.units[column]}"
                total += score(design.response, readings, expected, spikes[0]).of(name)
            done += len(batch)
        return rtl.outcome(total)


def _batches(
    pre: Events, post: Events, last_tick: int
) -> Iterator[dict[tuple[int, int], tuple[NDArray, NDArray, NDArray]]]:
    batch, spikes = {}, 0
    for row, column in np.ndindex(len(pre.units), len(post.units)):
        batch[row, column] = merge_trains(pre.train(row), post.train(column), also=[last_tick])
        spikes += len(batch[row, column][0])
        if spikes > _SPIKES_A_BATCH:
            yield batch
            batch, spikes = {}, 0
    if batch:
        yield batch
