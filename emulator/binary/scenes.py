"""Constrained-random stimulus for the binary synapse: scenes, each with its own purpose, in a seeded order."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ...hdl.binary import LATENCY
from ...sw_model.binary import BinaryRecord, HalfRecord
from ...sw_model.binary.rule import DIRECTIONS
from ..cosim.check import Check
from ..cosim.coverage import Coverage
from ..cosim.design import Design
from .aim import Steering
from .coverage import BOTH, FLIP, LEAKS_OUT, NEAR, Monitor
from .stimulus import Stimulus


def random_check(
    design: Design, record: BinaryRecord, *, seed: int, rounds: int, patience: int = 100_000
) -> tuple[Check, Coverage]:
    """Every scene that the design's ports allow, `rounds` times. No wait is longer than `patience` ticks."""
    six_ports, tunable = "load" not in design.stimulus.fields, "ltp_threshold" in design.stimulus.fields
    monitor = Monitor(six_ports=six_ports, tunable=tunable)
    director = (_Tuner if tunable else _Director)(Stimulus(record, monitor), seed, patience, six_ports)
    for number in range(rounds):
        scenes = director.scenes()
        for index in director.random.permutation(len(scenes)):
            scenes[index]()
            director.probe(slowly=index == number % len(scenes))
    director.stimulus.wait(LATENCY)

    if not tunable:  # constants can rule a situation out, and the run with parameter ports must then supply it
        monitor.coverage.waive(BOTH, "did not come about")
        for direction, half in record.halves.items():
            monitor.coverage.waive(f"{direction}: {FLIP}", f"not within {patience:,} ticks")
            monitor.coverage.waive(f"{direction}: {LEAKS_OUT}", "not seen" if half.leak else "there is no leak")
            for name in (f"{direction}: {text}" for text in NEAR.values()):
                off = monitor.closest.get(name)
                monitor.coverage.waive(name, f"nearest was {off:,} off" if off else "not reached")
    return Check.of(design, director.stimulus.rows()), monitor.coverage


class _Director:
    """Scenes for constant parameters."""

    def __init__(self, stimulus: Stimulus, seed: int, patience: int, six_ports: bool) -> None:
        self.stimulus, self.patience, self.six_ports = stimulus, patience, six_ports
        self.record = stimulus.model.record
        self.random = np.random.default_rng(seed)
        self.gap_bits = patience.bit_length() - 1
        self.offsets = {direction: int(self.random.integers(2)) for direction in DIRECTIONS}

    def scenes(self) -> list[Callable[[], None]]:
        scenes = [
            self.storm,
            self.drizzle,
            self.window_edges,
            self.deciding_edges,
            self.leak_out,
            self.long_gap,
            self.reset,
        ]
        return scenes + [self.freeze_and_load] * (not self.six_ports)

    def steering(self) -> list[Steering]:
        """Both directions, starting with the one that could flip the bit now."""
        both = [Steering(self.stimulus, name, self.random, self.patience) for name in DIRECTIONS]
        return both[::-1] if self.stimulus.model.state else both

    def probe(self, *, slowly: bool) -> None:
        """Go to just below each threshold, and then just over. An error of one level then shows in the bit."""
        for side in self.steering():
            self.offsets[side.direction] ^= 1
            side.aim(-1, slowly=slowly)
            side.aim(self.offsets[side.direction])
            side.flip()

    def noise(self, clocks: int, chance: float, tick_chance: float) -> None:
        pre, post = self.random.random((2, clocks)) < chance
        tick = self.random.random(clocks) < tick_chance
        junk = ~tick & (self.random.random((2, clocks)) < 0.5)
        self.stimulus.play(pre | junk[0], post | junk[1], tick=tick)

    def storm(self) -> None:
        self.noise(200, chance=0.8, tick_chance=1)
        self.noise(200, chance=0.5, tick_chance=0.6)

    def drizzle(self) -> None:
        """About one spike in a window, and every tick compared."""
        window = min(max(half.window for half in self.record.halves.values()), 400)
        self.noise(6 * window, chance=min(1.5 / window, 0.5), tick_chance=0.9)

    def window_edges(self) -> None:
        for side in self.steering():
            for age in side.half.window + self.random.permutation([-1, 0, 1, side.half.window // 2]):
                side.pair(int(age))

    def deciding_edges(self) -> None:
        """The sample of the window's last tick just tips the bit, and that of the next tick just fails to."""
        for side in self.steering():
            side.aim(-max(min(side.half.peak, side.half.threshold) // 4, 1))
            side.aim(-1, first_age=side.half.window)
            side.aim(0, first_age=max(side.half.window - 1, 1 - side.flips_to))
            side.flip()

    def leak_out(self) -> None:
        """Let each integrator run empty, watching the ticks in which it does. Then wait on, for it to wrap."""
        for side in self.steering():
            self.stimulus.reset()
            side.pair(side.smallest_sample_age())
            if side.half.leak and (ticks := (side.level << side.half.leak_shift) // side.half.leak) < self.patience:
                self.stimulus.wait(ticks)
                self.stimulus.wait(int(self.random.integers(8, 2000)))

    def long_gap(self) -> None:
        """A gap just over 2^k ticks, which any counter of up to k bits that wraps would take for a short one."""
        self.stimulus.play(1, 1)
        self.stimulus.wait(2**self.gap_bits)
        self.stimulus.play(1, 1)
        self.gap_bits = min(self.gap_bits, 12)  # once is enough for the longest

    def reset(self) -> None:
        """With the bit flipped, both integrators charged, both delay elements running, and the pipeline full."""
        for first_spike in (1, 0), (0, 1):
            for side in self.steering():
                if side.flips_to != self.record.weight:
                    side.flip()
            self.noise(int(self.random.integers(4, 12)), chance=0.9, tick_chance=1)
            self.stimulus.play(1, 1)
            self.stimulus.reset(spiking=not self.six_ports and bool(self.random.integers(2)))
            self.stimulus.play(*first_spike)
            self.probe(slowly=False)

    def freeze_and_load(self) -> None:
        for _ in range(40):
            self.stimulus.model.frozen = bool(self.random.integers(2))
            self.noise(int(self.random.integers(1, 8)), chance=0.7, tick_chance=0.8)
            if self.random.random() < 0.5:
                self.stimulus.load(int(self.random.integers(2)))
        self.stimulus.model.frozen = False


class _Tuner(_Director):
    """The same scenes for parameter ports, which can be set to bring any situation about."""

    def scenes(self) -> list[Callable[[], None]]:
        return [scene for scene in super().scenes() if scene != self.deciding_edges] + [
            self.hair_triggers,
            self.restless,
        ]

    def probe(self, *, slowly: bool) -> None:
        """Move each threshold to where the next sample will land. Then draw parameters for the next scene."""
        for offset in NEAR:
            for side in self.steering():
                self.tune([side.direction], threshold=2**side.half.bits - 1, leak=0)
                side.pair(side.smallest_sample_age())
                side.pair(side.largest_sample_age())
                self.stimulus.load(1 - side.flips_to)
                self.stimulus.play(*side.spikes(1, 0))
                self.stimulus.wait(max(side.largest_sample_age() - 1, 0))
                spikes = side.spikes([side.largest_sample_age() == 0], [1])
                total = int(self.stimulus.foresee(*spikes)[f"{side.direction}_total"][0])
                self.tune([side.direction], threshold=min(max(total - offset, 1), 2**side.half.bits - 1))
                self.stimulus.play(*spikes)
        self.draw()

    def tune(self, directions: Iterable[str] = DIRECTIONS, **values: Any) -> None:
        record = self.stimulus.model.record
        self.stimulus.retune(replace(record, **{name: replace(record.halves[name], **values) for name in directions}))  # type: ignore[arg-type]

    def draw(self) -> None:
        self.stimulus.retune(replace(self.record, ltp=self._drawn(self.record.ltp), ltd=self._drawn(self.record.ltd)))

    def _drawn(self, widest: HalfRecord) -> HalfRecord:
        def up_to(most: int, least: int = 1) -> int:
            return int(self.random.integers(least, most, endpoint=True))

        half = widest
        if not half.table and self.random.integers(2):
            half = replace(half, window=up_to(half.window, least=(half.window + 1) // 2), gain=up_to(half.gain))
        top, peak = 2**half.bits - 1, max(half.peak, 1)
        leak = up_to(max((min(peak, top) << half.leak_shift) >> up_to(12, least=2), 1))
        return replace(half, threshold=up_to(min(6 * peak, top)), leak=leak)

    def leak_out(self) -> None:
        for side in self.steering():
            self.tune([side.direction], threshold=2**side.half.bits - 1, leak=0)
            side.pair(side.largest_sample_age())
            self.tune(
                [side.direction], leak=max((side.level << side.half.leak_shift) // int(self.random.integers(2, 30)), 1)
            )
            self.stimulus.wait(60, watched=60)

    def hair_triggers(self) -> None:
        """Both thresholds at 1, and reached in one tick."""
        self.stimulus.retune(self.record)
        self.tune(threshold=1)
        ages = {side.direction: side.largest_sample_age() for side in self.steering()}
        before = np.arange(max(ages.values()), -1, -1)
        self.stimulus.play(np.isin(before, [0, ages["ltp"]]), np.isin(before, [0, ages["ltd"]]))
        self.noise(30, chance=0.7, tick_chance=0.9)

    def restless(self) -> None:
        for _ in range(60):
            self.draw()
            self.noise(int(self.random.integers(1, 6)), chance=0.5, tick_chance=0.8)
