"""Sources of spikes. Each is a function of time alone, so it has no state to save, and no split of a run matters."""

from abc import abstractmethod
from concurrent.futures import Executor, Future
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.arrays import as_written, per_unit
from ...sw_model.draws import stream_key
from ...sw_model.errors import InputError, located
from ...sw_model.quantities import MAX_TICKS, Number, show
from ...sw_model.ticks import to_ticks
from ..engine import layout
from ..engine.drawing import UNIT_BITS, draw_spikes
from ..spikes import Events, Spikes, as_ids
from .part import Clock, Group

_SPIKES_A_BLOCK = 2**16
_LONGEST_BLOCK = 2**38  # a tick in the block and a unit then make one 62-bit key


class Block(NamedTuple):
    """A source's spikes, in order, from tick `start` up to `stop`."""

    start: int
    stop: int
    ticks: NDArray[np.int64]
    units: NDArray[np.int32]

    @classmethod
    def of(cls, start: int, stop: int, keys: NDArray[np.int64]) -> "Block":
        keys.sort()
        return cls(start, stop, (keys >> UNIT_BITS) + start, (keys & (2**UNIT_BITS - 1)).astype(np.int32))

    def between(self, start: int, stop: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        first, last = np.searchsorted(self.ticks, [start, stop])
        return self.ticks[first:last], self.units[first:last].astype(np.int64)


class Source(Group):
    _clock: Clock
    _block: Block | None = None
    _coming: Future[Block] | None = None

    @abstractmethod
    def _block_at(self, tick: int) -> Block: ...

    def block(self, tick: int) -> Block:
        """The one that has this tick."""
        if self._block is None or not self._block.start <= tick < self._block.stop:
            coming, self._coming = self._coming, None
            self._block = coming.result() if coming else self._block_at(tick)
        return self._block

    def draw_ahead(self, pool: Executor, stop: int) -> None:
        """If a run to `stop` will need the next block, have it made meanwhile."""
        if self._block and not self._coming and self._block.stop < stop:
            self._coming = pool.submit(self._block_at, self._block.stop)

    def forget_ahead(self) -> None:
        self._coming = None

    def row(self) -> tuple[dict[str, Any], int]:
        """For the engine, and the tick up to which that row is good."""
        now = self._clock.now
        _, stop, ticks, units = self.block(now)
        events = {"ticks": ticks, "units": units, "length": len(ticks), "cursor": np.searchsorted(ticks, now)}
        return {"kind": layout.SOURCE, "size": self.size} | events, stop

    def _block_length(self, spikes_a_tick: float) -> int:
        """Long enough that visiting every unit costs no more than the spikes do."""
        return int(min(max(self.size, _SPIKES_A_BLOCK) / max(spikes_a_tick, 1e-30), _LONGEST_BLOCK))

    def _chances(self, rate_hz: NDArray[np.float64]) -> NDArray[np.float64]:
        """Spikes a tick."""
        chances = rate_hz / float(1000 / self._clock.tick_ms)
        if not ((chances >= 0) & (chances <= 1)).all():
            raise InputError(
                f"rate_hz must be from 0 to one spike a tick, which is {show(1000 / self._clock.tick_ms)} Hz"
            )
        return chances


class Given(Source):
    """Spikes that were given. `merged` counts those that shared a tick with another of their unit."""

    kind = "given"

    def __init__(self, name: str, clock: Clock, events: Events) -> None:
        self.name, self.size, self._clock, self._ids = name, len(events.units), clock, events.units
        self._merged = 0
        self._take(events)

    def play(self, spikes: Spikes, *, origin_ms: Number = 0, merge: bool = False) -> None:
        """These take the place of any that are still to come. Their times are counted from now."""
        with located(self.name):
            if not isinstance(spikes, Spikes):
                raise InputError('give spikes as Spikes(times, ids, time_unit="ms")')
            if len(others := np.setdiff1d(spikes.ids, self._ids)):
                raise InputError(f"a spike has the id {others[0]}, which is not one of its {self.size:,} units")
            events = spikes.select(self._ids).events(self._clock.tick_ms, origin_ms=origin_ms, merge=merge)
            self._take(replace(events, ticks=events.ticks + self._clock.now))

    @property
    def merged(self) -> int:
        return self._merged

    def _take(self, events: Events) -> None:
        clock = self._clock
        index, ticks = as_ids(events.index, "index"), as_ids(events.ticks, "ticks")
        if (ticks < clock.now).any():
            now = show(clock.now * clock.tick_ms)
            raise InputError(f"some spikes are before the network's time of {now} ms; origin_ms=-{now} counts from now")
        if events.last_tick < _LONGEST_BLOCK:
            self._all = Block.of(0, MAX_TICKS, ticks << UNIT_BITS | index)
        else:
            order = np.lexsort((index, ticks))
            self._all = Block(0, MAX_TICKS, ticks[order], index[order].astype(np.int32))
        # The engine counts on both.
        if ((index < 0) | (index >= self.size)).any() or not (
            np.diff(self._all.ticks) | np.diff(self._all.units)
        ).all():
            raise InputError("each spike must be of one of the units, with at most one in a tick")
        self._merged, self._block = self._merged + events.merged, None
        self.forget_ahead()

    @property
    def ids(self) -> NDArray[np.int64]:
        return self._ids

    def _block_at(self, tick: int) -> Block:
        return self._all

    def definition(self) -> dict[str, Any]:
        return {"units": self._ids, "index": self._all.units, "ticks": self._all.ticks, "merged": self.merged}


class Poisson(Source):
    """See `Network.poisson`. `rate_hz` can be set between runs, and a schedule then starts from its first row."""

    kind = "poisson"

    def __init__(
        self, name: str, clock: Clock, size: int, rate_hz: ArrayLike, every_ms: Number | None, sequence: Any
    ) -> None:
        self.name, self.size, self._clock = name, size, clock
        if every_ms is not None and sequence is not None:
            raise InputError("every_ms and sequence are two ways of saying one thing; give only one")
        self._sequence = None if sequence is None else _sequence(sequence, clock)
        self._every = None if every_ms is None else clock.ticks(every_ms, "every_ms")
        self.rate_hz = rate_hz

    @property
    def rate_hz(self) -> NDArray[np.float64]:
        return np.broadcast_to(self._rate_hz, (len(self._rate_hz), self.size))[slice(None) if self._changing else 0]

    @rate_hz.setter
    def rate_hz(self, values: ArrayLike) -> None:
        self.schedule(values, self._clock.now)

    def play(self, rate_hz: ArrayLike, sequence: Any) -> None:
        """From now on, these rows of rates in this `sequence` of (times_ms, rows)."""
        before = self._every, self._sequence
        self._every, self._sequence = None, _sequence(sequence, self._clock)
        try:
            self.rate_hz = rate_hz
        except InputError:
            self._every, self._sequence = before
            raise

    @property
    def _changing(self) -> bool:
        return bool(self._every or self._sequence)

    def schedule(self, rate_hz: ArrayLike, since: int) -> None:
        """Take these rates, as if they had been set at tick `since`."""
        rates = np.atleast_1d(as_written(rate_hz, "rate_hz"))
        rates = rates[:, None] if self._changing and rates.ndim == 1 else np.atleast_2d(rates)
        if len(rates) > 1 and not self._changing:
            raise InputError("rates that change in time need every_ms, which is how long each row holds")
        if rates.ndim != 2 or not len(rates) or rates.shape[1] not in (1, self.size):
            raise InputError(f"rate_hz must have one value or {self.size:,} at a time, and its shape is {rates.shape}")
        if self._sequence and self._sequence[1].max() >= len(rates):
            raise InputError(f"the sequence has row {self._sequence[1].max()}, and rate_hz has only {len(rates)} rows")
        self._each_tick = np.ascontiguousarray(self._chances(rates))
        self._rate_hz, self._since, self._block = rates.copy(), since, None

    def _block_at(self, tick: int) -> Block:
        chances, first, last = self._each_tick, self._since, 2 * MAX_TICKS
        if self._sequence:  # a block lies within one of its stretches
            starts, rows = self._sequence
            place = int(np.searchsorted(starts, tick - self._since, "right")) - 1
            chances, first = chances[rows[place]][None], self._since + int(starts[place])
            last = self._since + int(starts[place + 1]) if place + 1 < len(starts) else last
        most = chances.max(axis=0)
        length = self._block_length(most.mean() * self.size)
        start = tick - (tick - first) % length
        length = min(length, last - start)
        arguments = stream_key(self._clock.seed, self.name), self.size, chances, most, self._since, self._every or 1
        keys = np.empty(int(1.1 * most.mean() * self.size * length) + 100, np.int64)
        while (count := draw_spikes(*arguments, start, start + length, keys)) > len(keys):
            keys = np.empty(count, np.int64)
        return Block.of(start, start + length, keys[:count])

    def definition(self) -> dict[str, Any]:
        every_ms = self._every and self._every * self._clock.tick_ms
        sequence = {"sequence": (self._clock.ms(self._sequence[0]), self._sequence[1])} if self._sequence else {}
        return {"size": self.size, "rate_hz": self._rate_hz, "every_ms": every_ms, "since": self._since} | sequence


def _sequence(given: Any, clock: Clock) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Its times in ticks, and its rows."""
    table = as_written(given, "sequence")
    if table.ndim != 2 or len(table) != 2 or not table.size or not np.isfinite(table).all():
        raise InputError("sequence must be (times_ms, rows): two lists of one length")
    starts, rows = to_ticks(table[0], clock.tick_ms), as_ids(table[1], "the sequence's rows")
    if starts[0] or (np.diff(starts) < 0).any() or (rows < 0).any():
        raise InputError("the sequence's times must start at 0 and never fall, and its rows must be 0 or more")
    return starts, rows


class Periodic(Source):
    """See `Network.periodic`."""

    kind = "periodic"

    def __init__(self, name: str, clock: Clock, size: int, rate_hz: ArrayLike, first_ms: ArrayLike) -> None:
        self.name, self.size, self._clock = name, size, clock
        self._rate_hz, self._first_ms = (
            per_unit(rate_hz, "rate_hz", size),
            per_unit(first_ms, "first_ms", size),
        )
        if not self._chances(self._rate_hz).all() or (self._first_ms < 0).any():
            raise InputError("rate_hz must be greater than 0, and first_ms 0 or more")

    def _block_at(self, tick: int) -> Block:
        period = np.broadcast_to(1 / self._chances(self._rate_hz), self.size)
        first = np.broadcast_to(self._first_ms / float(self._clock.tick_ms), self.size)
        stop = min(tick + self._block_length((1 / period).sum()), MAX_TICKS)
        low, high = (np.ceil((edge - first) / period).clip(0).astype(np.int64) for edge in (tick - 1, stop))
        units = np.repeat(np.arange(self.size), high - low)
        cycles = np.arange(len(units)) + np.repeat(high - np.cumsum(high - low), high - low)
        # Rounding first keeps a time that is halfway as a decimal from falling just short of it.
        ticks = to_ticks(np.round(first[units] + cycles * period[units], 6).clip(max=MAX_TICKS - 2), Fraction(1))
        keys = ((ticks - tick) << UNIT_BITS | units)[(ticks >= tick) & (ticks < stop)]
        return Block.of(tick, stop, keys)

    def definition(self) -> dict[str, Any]:
        return {"size": self.size, "rate_hz": self._rate_hz, "first_ms": self._first_ms}
