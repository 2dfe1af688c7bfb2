"""Axonal delays. An axon has at most one spike in a tick, so a wheel of bits can never overflow."""

from typing import Any

import numpy as np

from ...sw_model.compiled import step
from .machine import lowest_bit, view


@step
def launch(projection: Any, pre: Any, now: int) -> None:
    """Send this tick's spikes of `pre` down their axons."""
    if not projection.slots:
        return
    words, slots = (pre.size + 63) >> 6, projection.slots
    wheel, waiting = view(projection.wheel, slots * words, np.uint64), view(projection.waiting, slots, np.int32)
    delays, fired = view(projection.delays, pre.size, np.int32), view(pre.fired, pre.count, np.uint32)
    for index in range(pre.count):
        axon = fired[index]
        slot = (now + delays[axon]) & (slots - 1)
        wheel[slot * words + (axon >> 6)] |= np.uint64(1) << np.uint64(axon & 63)
        waiting[slot] += 1
    projection.in_flight += pre.count


@step
def arrive(projection: Any, pre: Any, now: int) -> None:
    """List the axons whose spikes arrive now. With no delay at all, that is the source's own list."""
    if not projection.slots:
        projection.arrived, projection.count = pre.fired, pre.count
        return
    words, slot = (pre.size + 63) >> 6, now & (projection.slots - 1)
    waiting = view(projection.waiting, projection.slots, np.int32)
    count, waiting[slot] = waiting[slot], 0
    bits, arrived = (
        view(projection.wheel + 8 * slot * words, words, np.uint64),
        view(projection.arrived, count, np.int32),
    )
    index = 0
    for place in range(count):
        while not bits[np.uint64(index)]:
            index += 1
        arrived[place] = 64 * index + lowest_bit(bits[index])
        bits[index] &= bits[index] - np.uint64(1)
    projection.count = count
    projection.in_flight -= count
