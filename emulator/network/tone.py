"""Input that is phase-locked to a tone, from two ears."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.arrays import as_written, per_unit
from ...sw_model.draws import stream_key
from ...sw_model.errors import InputError
from ...sw_model.quantities import Number, non_negative, positive, show
from ..engine.drawing import draw_locked, sort_by_tick
from .part import Clock, frozen
from .sources import Block, Source

_POINTS, _SPIKES_A_BLOCK, _LONGEST_BURST = 2048, 2**18, 2**22


class Tone(Source):
    """See `Network.tone`. `rate_hz` can be set between runs, and one unit's does not change another's spikes."""

    kind = "tone"

    def __init__(
        self,
        name: str,
        clock: Clock,
        size: int,
        *,
        frequency_hz: Number,
        rate_hz: ArrayLike,
        jitter_ms: Number,
        dead_ms: Number,
        ear: ArrayLike,
        every_ms: Number,
        itd_ms: ArrayLike,
        phase: ArrayLike,
    ) -> None:
        self.name, self.size, self._clock, self._every = name, size, clock, clock.ticks(every_ms, "every_ms")
        self.frequency_hz, self._jitter_ms = positive(frequency_hz, "frequency_hz"), positive(jitter_ms, "jitter_ms")
        self._dead_ms, self._cycles = non_negative(dead_ms, "dead_ms"), self.frequency_hz * clock.tick_ms / 1000
        if self._cycles > 0.25:
            raise InputError(f"a period must be at least 4 ticks, so frequency_hz at most {show(250 / clock.tick_ms)}")
        if not 2 * self._dead_ms < self._every * clock.tick_ms or self._every > _LONGEST_BURST:
            raise InputError("every_ms must be over twice dead_ms, and at most 2^22 ticks")
        if not np.isin(sides := per_unit(ear, "ear", size), (0, 1)).all():
            raise InputError("ear is 0 for the left and 1 for the right")
        self.ear = frozen(np.resize(sides, size).astype(np.int32))
        self._shares, self._phases = _profile(float(self._jitter_ms * self.frequency_hz / 1000))
        self.rate_hz = rate_hz
        self.play(itd_ms, phase)

    @property
    def rate_hz(self) -> NDArray[np.float64]:
        return np.broadcast_to(self._rate_hz, self.size)

    @rate_hz.setter
    def rate_hz(self, values: ArrayLike) -> None:
        rates = per_unit(values, "rate_hz", self.size)
        self._each_tick, self._rate_hz, self._block = np.resize(self._chances(rates), self.size), rates, None

    def play(self, itd_ms: ArrayLike, phase: ArrayLike = 0, *, since: int | None = None) -> None:
        """A new burst starts now, and the bursts take these values in turn."""
        lists = [np.array(as_written(each, name), ndmin=1) for each, name in ((itd_ms, "itd_ms"), (phase, "phase"))]
        if not all(each.ndim == 1 and len(each) and np.isfinite(each).all() for each in lists):
            raise InputError("itd_ms and phase must each be a number, or a list with one for each burst")
        (self._itd_ms, self._phase), self._block = lists, None
        self._since = self._clock.now if since is None else since

    def _block_at(self, tick: int) -> Block:
        each_burst = self._each_tick.sum() * self._every
        count = max(int(min(_SPIKES_A_BLOCK / max(each_burst, 1), 2**20 / self._every)), 1)
        bursts = (tick - self._since) // self._every + np.arange(count)
        starts = self._since + self._every * bursts
        # Where in its cycle each ear is when each burst starts.
        turned = np.array([float(self._cycles * start % 1) for start in starts.tolist()])
        turned += self._phase[bursts % len(self._phase)] / (2 * np.pi)
        ahead = self._itd_ms[bursts % len(self._itd_ms)] * float(self.frequency_hz) / 2000
        origins, dead = (
            np.c_[turned - ahead, turned + ahead] % 1 + 0.5,
            max(float(self._dead_ms / self._clock.tick_ms), 1.001),
        )
        fixed = stream_key(self._clock.seed, self.name), self._each_tick, self.ear, self._shares, self._phases
        scratch = np.empty(self.size, np.int32), np.empty(self.size)
        keys = np.empty(int(1.1 * each_burst * count) + 100, np.int64)
        while (
            found := draw_locked(*fixed, float(self._cycles), dead, starts, self._every, origins, *scratch, keys)
        ) > len(keys):
            keys = np.empty(found, np.int64)
        block = Block(
            int(starts[0]), int(starts[-1]) + self._every, np.empty(found, np.int64), np.empty(found, np.int32)
        )
        sort_by_tick(keys[:found], np.zeros(count * self._every + 1, np.int32), *block[:1], *block[2:])
        return block

    def definition(self) -> dict[str, Any]:
        fixed = {"frequency_hz": self.frequency_hz, "jitter_ms": self._jitter_ms, "dead_ms": self._dead_ms}
        bursts = {"every_ms": self._every * self._clock.tick_ms, "itd_ms": self._itd_ms, "phase": self._phase}
        return fixed | bursts | {"size": self.size, "rate_hz": self._rate_hz, "ear": self.ear, "since": self._since}


def _profile(sigma: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Of a cycle with a Gaussian of so many cycles in its middle: the share of its spikes before each of some evenly
    spaced phases, and the phase of each of some evenly spaced shares."""
    even, fine = np.linspace(0, 1, _POINTS + 1), np.linspace(0, 1, 32 * _POINTS + 1)
    distances = (fine[1:] + fine[:-1]) / 2 - 0.5 + np.arange(-5, 6)[:, None]
    density = np.exp(-((distances / np.clip(sigma, 1e-4, 1)) ** 2) / 2).sum(axis=0) + 1e-12
    shares = np.r_[0, density.cumsum()] / density.sum()
    phases = np.interp(even.clip(0.1 / _POINTS, 1 - 0.1 / _POINTS), shares, fine)
    return np.r_[np.interp(even, fine, shares), 1], np.r_[phases, phases[-1]]
