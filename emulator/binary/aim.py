"""Steering an integrator to an exact level with spikes alone.

Random spikes would hardly ever land on a threshold of 160,000 levels. So a burst brings the level close, and the
ages of two last samples, with a wait between them, are solved for.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.binary.model import delay_curve
from .stimulus import Stimulus

_AGES_TRIED = 256


class Steering:
    """One direction of `stimulus`, under constant parameters. No step takes more than `patience` ticks."""

    def __init__(self, stimulus: Stimulus, direction: str, random: np.random.Generator, patience: int) -> None:
        self.stimulus, self.direction, self.random, self.patience = stimulus, direction, random, patience
        self.half = stimulus.model.record.halves[direction]
        self.flips_to = int(direction == "ltp")
        self._curve = delay_curve(stimulus.model.record, direction)
        self._ages = np.arange(1 - self.flips_to, self.half.window + 1)  # LTD cannot sample at age 0
        self._rate = self.half.leak / 2**self.half.leak_shift

    @property
    def level(self) -> int:
        return int(self.stimulus.shown[f"{self.direction}_level"])

    def spikes(self, starts: ArrayLike, samples: ArrayLike) -> tuple[NDArray, NDArray]:
        """As (pre, post)."""
        return (np.array(starts), np.array(samples)) if self.flips_to else (np.array(samples), np.array(starts))

    def pair(self, age: int) -> None:
        """A spike that starts the delay element, and one that samples it `age` ticks later."""
        self.stimulus.play(*self.spikes(1, age == 0))
        if age:
            self.stimulus.wait(age - 1)
            self.stimulus.play(*self.spikes(0, 1))

    def largest_sample_age(self) -> int:
        return int(self._ages[self._curve[self._ages].argmax()])

    def smallest_sample_age(self) -> int:
        """Of those that add something, and outlast a few ticks of the leak."""
        samples = self._curve[self._ages]
        lasting = samples > 8 * self._rate
        return int(self._ages[lasting][samples[lasting].argmin()]) if lasting.any() else self.largest_sample_age()

    def flip(self) -> bool:
        """Burst until the bit is this direction's. Returns whether it is."""
        if self.stimulus.model.state != self.flips_to:
            pre, post, trace = self._burst()
            if len(flipped := np.flatnonzero(trace["state"] == self.flips_to)):
                self.stimulus.play(pre[: flipped[0] + 1], post[: flipped[0] + 1])
        return self.stimulus.model.state == self.flips_to

    def fill(self, target: int) -> None:
        """Burst until one more sample could reach `target`."""
        if self.level + self.half.peak < target:
            pre, post, trace = self._burst()
            if len(close := np.flatnonzero(trace[f"{self.direction}_level"] + self.half.peak >= target)):
                self.stimulus.play(pre[: close[0] + 1], post[: close[0] + 1])

    def aim(self, offset: int, *, slowly: bool = False, first_age: int | None = None) -> None:
        """Take the level to threshold + `offset`, or as near as can be found on the same side of the threshold.

        Of the ways that come nearest it takes the quickest, or the one that leaves most to the leak.
        """
        threshold, target = self.half.threshold, self.half.threshold + offset
        self.fill(target)
        now, curve = self.stimulus.model.next_tick, self._curve

        def leaked(first: ArrayLike, last: ArrayLike) -> NDArray:
            return np.floor(self._rate * np.maximum(last, 0)) - np.floor(self._rate * np.maximum(first, 0))

        first, second = self._some_ages()[:, None], self._some_ages()[None, :]
        if first_age is not None:
            first = np.array([[first_age]])
        between = np.maximum(self.level - leaked(now - 1, now + first), 0) + curve[first]
        spare = (between + curve[second] - target) / (self._rate or np.inf) - second - 1
        wait = np.stack([np.floor(spare), np.ceil(spare)]).clip(0, self.patience)
        total = np.maximum(between - leaked(now + first, now + first + wait + 1 + second), 0) + curve[second]

        usable = (between < threshold) & (total < threshold if offset < 0 else total >= target)
        if usable.any():
            miss = np.where(usable, np.abs(total - target), np.inf)
            cost = np.where(miss == miss.min(), -wait if slowly else wait, np.inf)
            best = tuple(self.random.choice(np.argwhere(cost == cost.min())))
            self.pair(int(first[best[1], 0]))
            self.stimulus.wait(int(wait[best]))
            self.pair(int(second[0, best[2]]))

    def _some_ages(self) -> NDArray[np.int64]:
        chosen = self.random.permutation(self._ages)[:_AGES_TRIED]
        return np.union1d(chosen, [self.half.window, self.largest_sample_age()])

    def _burst(self) -> tuple[NDArray, NDArray, NDArray[np.void]]:
        """Start the delay element, sample it in the ticks that gain most, and again; and what that would do."""
        gains = np.r_[0, np.cumsum(self._curve[1:] - self._rate)]
        cycle = max(int(np.argmax((gains - self._rate) / np.arange(1, len(gains) + 1))), 1) + 1
        gain = max(gains[cycle - 1] - self._rate, 1)
        starts = np.arange(min(cycle * (int(self.half.threshold / gain) + 2), self.patience)) % cycle == 0
        # With a window of one tick, only a sample in the spike's own tick adds anything.
        pre, post = self.spikes(starts, ~starts | (self.half.window == 1))
        return pre, post, self.stimulus.foresee(pre, post)
