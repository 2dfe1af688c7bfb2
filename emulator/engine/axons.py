"""Axonal delays. An axon has at most one spike in a tick, so a wheel of bits can never overflow.

Each slot of the wheel has a bit for each axon, and a summary with a bit for each word of those that is not 0.
"""

from typing import Any

from numpy import int32, int64, uint32, uint64

from ...sw_model.compiled import step
from .machine import ENDLESS, lowest_bit, view


@step
def launch(axons: Any, units: int, count: int, now: int) -> None:
    """Send the spikes of some units down their axons, which have delays."""
    words, mask, fired = (axons.axons + 63) >> 6, axons.slots - 1, view(units, count, uint32)
    wheel, summary, marks = view(axons.wheel, ENDLESS, uint64), view(axons.summary, ENDLESS, uint64), (words + 63) >> 6
    delays, branches = view(axons.delays, ENDLESS, int32), view(axons.branches, ENDLESS, int64)
    for index in range(count):
        axon = int64(fired[index])
        last = axon + 1
        if axons.branches:
            axon, last = branches[axon], branches[axon + 1]
        axons.in_flight += last - axon
        while axon < last:
            slot = (now + delays[uint64(axon)]) & mask
            wheel[uint64(slot * words + (axon >> 6))] |= uint64(1) << uint64(axon & 63)
            summary[uint64(slot * marks + (axon >> 12))] |= uint64(1) << uint64(axon >> 6 & 63)
            axon += 1


@step
def arrive(axons: Any, now: int) -> None:
    """List the axons whose spikes arrive now."""
    slot, words, count = now & (axons.slots - 1), (axons.axons + 63) >> 6, 0
    marks, arrived = (words + 63) >> 6, view(axons.arrived, ENDLESS, int32)
    bits, summary = (
        view(axons.wheel + 8 * slot * words, words, uint64),
        view(axons.summary + 8 * slot * marks, marks, uint64),
    )
    for index in range(marks):
        left, summary[index] = summary[index], 0
        while left:
            place = 64 * index + lowest_bit(left)
            word = bits[uint64(place)]
            arrived[uint64(count)], count = 64 * place + lowest_bit(word), count + 1
            bits[uint64(place)] = word = word & word - uint64(1)
            left &= left - uint64(word == 0)
    axons.count = count
    axons.in_flight -= count
