"""The situations that verification must put the binary synapse in, counted from the model's own trace."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...sw_model.binary.model import BinarySynapse
from ...sw_model.binary.rule import DIRECTIONS
from ..cosim.coverage import Coverage

NEAR = {-1: "a level one below the threshold", 0: "a level at the threshold", 1: "a level one above the threshold"}
LEAKS_OUT, FLIP, BOTH = "the leak reaching zero", "a flip", "both thresholds in one tick"
_LAST, _AFTER = "a sample in the window's last tick", "a sample just after the window"
_SAME_TICK, _GAP, _RESET = "both spikes in one tick", "spikes in a gap between strobes", "a reset in mid-run"
_BUSY, _FROZEN, _LOAD = "spikes on successive clocks", "a sample while frozen", "a load that changes the bit"
_RETUNE = "parameters changed in mid-decay"


class Monitor:
    """Fills `coverage`. It has the bins that a design's inputs allow."""

    def __init__(self, *, six_ports: bool, tunable: bool) -> None:
        bins = [f"{name}: {bin}" for name in DIRECTIONS for bin in (_LAST, _AFTER, *NEAR.values(), LEAKS_OUT, FLIP)]
        bins += [_SAME_TICK, BOTH, _GAP, _RESET] + [_BUSY, _FROZEN, _LOAD] * (not six_ports) + [_RETUNE] * tunable
        self.coverage = Coverage(bins)
        self.closest: dict[str, int] = {}  # for each of the NEAR bins, the least distance from it in levels
        self._window_ends = dict.fromkeys(DIRECTIONS, -9)

    def reset(self, shown: Any) -> None:
        self.coverage.hit(_RESET, any(shown[f"{name}_{part}"] for name in DIRECTIONS for part in ("level", "delay")))
        self._window_ends = dict.fromkeys(DIRECTIONS, -9)

    def retune(self, shown: Any) -> None:
        self.coverage.hit(_RETUNE, shown["ltp_delay"] + shown["ltd_delay"] > 0)

    def load(self, *, changes: bool) -> None:
        self.coverage.hit(_LOAD, changes)

    def clocks(self, tick: NDArray[np.bool_], spike: NDArray[np.bool_]) -> None:
        self.coverage.hit(_GAP, spike & ~tick)
        self.coverage.hit(_BUSY, (spike & tick)[1:] & (spike & tick)[:-1])

    def ticks(self, model: BinarySynapse, trace: NDArray[np.void], now: NDArray, pre: NDArray, post: NDArray) -> None:
        """`trace` has the row before these ticks, and then one for each."""
        hit, before, after = self.coverage.hit, trace[:-1], trace[1:]
        hit(_SAME_TICK, pre & post)
        hit(BOTH, after["ltp_reached"] & after["ltd_reached"])
        for name, starts, samples in ("ltp", pre, post), ("ltd", post, pre):
            half, level = model.record.halves[name], f"{name}_level"
            ends = np.r_[self._window_ends[name], now[starts] + half.window]
            end = ends[np.cumsum(starts) - (starts if name == "ltd" else 0)]
            self._window_ends[name] = ends[-1]
            if model.frozen:
                hit(_FROZEN, samples & (now < end))
                continue
            hit(f"{name}: {_LAST}", samples & (now == end - 1) | (half.window == 1) & samples & starts)
            hit(f"{name}: {_AFTER}", samples & (now == end))
            hit(f"{name}: {LEAKS_OUT}", ~samples & (before[level] > 0) & (after[level] == 0))
            flips_to = int(name == "ltp")
            hit(f"{name}: {FLIP}", (before["state"] != flips_to) & (after["state"] == flips_to))
            # Only where the bit could still flip, since otherwise `state` would show nothing.
            excess = after[f"{name}_total"][samples & (before["state"] != flips_to)] - half.threshold
            for offset, text in NEAR.items():
                hit(f"{name}: {text}", excess == offset)
                if len(misses := np.abs(excess[(excess < 0) == (offset < 0)] - offset)):
                    self.closest[f"{name}: {text}"] = int(
                        misses.min(initial=self.closest.get(f"{name}: {text}", 2**62))
                    )
