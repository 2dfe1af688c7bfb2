"""Running a network on a core, one stretch after another.

A stretch loads the core, runs ticks in batches, and reads the state back. The network changes only when that has
all gone well, so a stretch that fails can be run again.
"""

import time
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...sw_model.binary.rule import DIRECTIONS
from ..network.binary import Binary
from ..network.part import Clock, Group
from ..network.projections import Plastic
from ..network.recorders import SpikeRecorder, StateRecorder, collect_all
from ..network.sources import Source
from ..network.traced import Traced
from . import transfer
from .driver import Driver, LinkError
from .placement import Indices, Placed, Placement

_STRETCH_S, _BATCH_S = 5, 0.1
_MOST_KEPT = 2**22  # spikes and samples in one stretch
_MOST_ANSWERED = 2**24  # events that one batch could give

Fired = tuple[Indices, Indices]
"""Ticks in rising order, and units."""


class Traffic:
    """The spikes on a projection's axons. The host delays those of sources, and only follows those of neurons."""

    def __init__(self, placed: Placed, now: int) -> None:
        self.placed, state, size = placed, placed.projection.state(), len(placed.projection.pre)
        self.ticks, self.axons = state["in_flight"][:, 0] + now, state["in_flight"][:, 1]
        self.last = now - state.get("ltp_age", np.zeros(size, np.int64))
        self.counts = np.zeros(size, np.int64)
        self._delays = np.broadcast_to(placed.projection.axons.delays, size)
        self._starts = np.searchsorted(placed.axons, np.arange(size + 1))

    def carry(self, fired: Fired, stop: int) -> Fired:
        """Launch these spikes. Returns the ticks and the rows of those that arrive before `stop`, in no order."""
        ticks, axons = np.r_[self.ticks, fired[0] + self._delays[fired[1]]], np.r_[self.axons, fired[1]]
        here = ticks < stop
        self.ticks, self.axons, ticks, axons = ticks[~here], axons[~here], ticks[here], axons[here]
        np.maximum.at(self.last, axons, ticks)
        np.add.at(self.counts, axons, 1)
        counts = np.diff(self._starts)[axons]
        places = np.arange(counts.sum()) + np.repeat(self._starts[axons + 1] - np.cumsum(counts), counts)
        return np.repeat(ticks, counts), self.placed.rows[places]


class Stretch:
    def __init__(
        self,
        clock: Clock,
        groups: Sequence[Group],
        placement: Placement,
        recorders: Sequence[SpikeRecorder | StateRecorder],
    ) -> None:
        self._clock, self._groups, self._placement, self._recorders = clock, groups, placement, recorders
        self.now, self._kept = clock.now, 0
        self._traffic = [Traffic(placed, clock.now) for placed in placement.placed]
        self._fired: dict[str, list[Fired]] = {group.name: [] for group in groups}
        self._samples: dict[StateRecorder, dict[int, NDArray]] = {
            each: {} for each in recorders if isinstance(each, StateRecorder)
        }

    def run(self, driver: Driver, stop: int, go_on: Callable[[int], bool]) -> None:
        """Towards `stop`. After each batch, `go_on` is told the tick that comes next."""
        began = time.monotonic()
        transfer.load(driver, self._placement, self.now)
        end, ticks = time.monotonic() + max(_STRETCH_S, 20 * (time.monotonic() - began)), 256
        while self.now < stop:
            began, first = time.monotonic(), self.now
            self._batch(driver, min(stop, self.now + ticks, *(each.due(self.now) + 1 for each in self._samples)))
            rate = (self.now - first) / (time.monotonic() - began + 1e-6)
            ticks = min(max(int(rate * _BATCH_S), 16), _MOST_ANSWERED // (driver.shape.neurons + 1))
            if not go_on(self.now) or time.monotonic() > end or self._kept > _MOST_KEPT:
                break

        ages = {each.placed.projection.name: self.now - each.last for each in self._traffic}
        self._states = transfer.unload(driver, self._placement, ages)
        self.counters = driver.counters()
        if not driver.get("loaded")["loaded"]:  # last, so that it vouches for all that was read
            raise LinkError("the core was reset")
        if self.counters["ticks"] != self.now - self._clock.now or self.counters["rejected"]:
            raise LinkError("the core did not count the events that it was sent")

    def _batch(self, driver: Driver, stop: int) -> None:
        sources = [group for group in self._groups if isinstance(group, Source)]
        stop = min([stop, *(source.block(self.now).stop for source in sources)])
        fired = {source.name: source.block(self.now).between(self.now, stop) for source in sources}
        arriving = [
            each.carry(fired[each.placed.projection.pre.name], stop)
            for each in self._traffic
            if not each.placed.recurrent
        ]
        ticks, rows = np.concatenate([np.zeros((2, 0), np.int64), *arriving], axis=1)
        order = np.argsort(ticks, kind="stable")
        ticks, neurons = driver.run(stop - self.now, ticks[order] - self.now, rows[order])

        for population in self._placement.populations:
            units = neurons - self._placement.first[population.name]
            own = (units >= 0) & (units < len(population))
            fired[population.name] = ticks[own] + self.now, units[own]
        for each in self._traffic:
            if each.placed.recurrent:
                each.carry(fired[each.placed.projection.pre.name], stop)
        for name, spikes in fired.items():
            self._fired[name].append(spikes)
            self._kept += len(spikes[0])
        for probe, samples in self._samples.items():
            if probe.due(self.now) < stop:
                samples[stop - 1] = transfer.sample(driver, self._placement, probe.part, probe.variable, probe.indices)
                self._kept += len(probe.indices) + 50
        self.now = stop

    def commit(self) -> None:
        """Bring the network up to the end of the stretch."""
        placement, counters = self._placement, self.counters
        tapes = {name: np.concatenate(batches, axis=1).T for name, batches in self._fired.items()}
        states = [each.projection.state() | self._states.get(each.projection.name, {}) for each in placement.placed]
        self._clock.now = self.now

        for group in self._groups:
            saturations = _share(counters["saturations"], len(placement.populations))
            group.collect({"spikes": len(tapes[group.name]), "saturations": saturations})
            group.restore(self._states.get(group.name, {}))
        learners = [projection for projection, _ in placement.plastic if projection.learning]
        for traffic, state in zip(self._traffic, states, strict=True):
            projection, placed = traffic.placed.projection, traffic.placed
            projection.restore(state | {"in_flight": np.column_stack([traffic.ticks - self.now, traffic.axons])})
            projection.count(int(traffic.counts @ placed.fan_out))
            if isinstance(projection, Plastic) and projection.learns_at_post:
                projection.count(int(placed.fan_in[tapes[projection.post.name][:, 1]].sum()))
            if isinstance(projection, Binary) and projection.learning:
                projection.count_reached(
                    {half: _share(counters[f"{half}_reached"], len(learners)) for half in DIRECTIONS}
                )
            if isinstance(projection, Traced):
                projection.count_saturations(_share(counters["trace_saturations"], len(placement.plastic)))

        collect_all(
            (each.add, np.array(list(self._samples[each]), np.int64), np.array(list(self._samples[each].values())))
            if isinstance(each, StateRecorder)
            else (each.collect, tapes[each.group.name])
            for each in self._recorders
        )


def _share(count: int, parts: int) -> int | None:
    """The core counts for the whole network, so with several parts it is not known whose a count is."""
    return count if parts == 1 or not count else None
