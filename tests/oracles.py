"""Plain statements of the rules, tick by tick, that share no code with the product."""

import math
from fractions import Fraction

from hypothesis import strategies as st

from hebbit.sw_model.binary import BinaryRule, Half, quantise


class PlainSynapse:
    def __init__(self, record):
        self.halves, self.state, self.now = record.halves, record.weight, 0
        self.level = {"ltp": 0, "ltd": 0}
        self.spiked = {"ltp": None, "ltd": None}
        self.events = {"ltp": 0, "ltd": 0}

    def tick(self, pre, post, frozen=False):
        for name, half in self.halves.items():
            rate = Fraction(half.leak, 2**half.leak_shift)
            if self.now and not frozen:
                leak = math.floor(rate * self.now) - math.floor(rate * (self.now - 1))
                self.level[name] = max(self.level[name] - leak, 0)
        for spiked, samples, starts, state in (pre, "ltd", "ltp", 0), (post, "ltp", "ltd", 1):
            if spiked:
                if not frozen and self._reaches(samples):
                    self.state = state
                self.spiked[starts] = self.now
        self.now += 1
        return self.state, self.level["ltp"], self.level["ltd"]

    def _reaches(self, name):
        half, start = self.halves[name], self.spiked[name]
        if start is not None and self.now - start < half.window:
            decay = (1 - Fraction(self.now - start, half.window)) ** 2
            self.level[name] += (
                half.table[self.now - start] if half.table else math.floor(decay * half.unit + Fraction(1, 2))
            )
        if self.level[name] < half.threshold:
            return False
        self.level[name] = 0
        self.events[name] += 1
        return True


def plain_flips(record, period, tdiff, most):
    """The pairings on which the bit changes, for the first two changes."""
    synapse, flips = PlainSynapse(record), []
    synapse.state = state = int(tdiff < 0)
    for now in range(period * most):
        synapse.tick(now % period == max(-tdiff, 0), now % period == max(tdiff, 0))
        if synapse.state != state:
            state = synapse.state
            flips.append(now // period + 1)
    return flips[:2]


def decimals(low, high, places=2):
    return st.decimals(low, high, places=places)


small_halves = st.builds(
    Half, window_ms=st.integers(1, 12), threshold=decimals("0.2", 5), leak_per_s=decimals(0, 120, 1)
)
small_records = st.builds(
    BinaryRule, small_halves, small_halves, weight=st.integers(0, 1), integrator_bits=st.none() | st.integers(4, 9)
).map(lambda rule: quantise(rule, tick_ms=1))
