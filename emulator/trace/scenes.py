"""Seeded random stimulus for a trace synapse, with what the model expects, and its coverage."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...sw_model.trace import TraceRecord
from ...sw_model.trace.record import PHASE_BITS
from ..cosim.check import Check
from ..cosim.coverage import Coverage
from ..cosim.design import Design
from ..network import Network
from ..spikes import Events

_LONGEST_SILENCE, _LONGEST_WAIT, _SCENE_TICKS = 1500, 200_000, 60
_RISES, _FALLS, _SATURATES = "the weight rises", "the weight falls", "a trace saturates"


@dataclass(frozen=True)
class Scene:
    """Some ticks, with a `load` after the last."""

    pre: NDArray[np.bool_]
    post: NDArray[np.bool_]
    frozen: bool
    load: int | None


def random_check(design: Design, record: TraceRecord, *, seed: int, rounds: int) -> tuple[Check, Coverage]:
    """Each round starts with a reset."""
    random = np.random.default_rng(seed)
    parts = [_round(record, list(_scenes(record, random)), random) for _ in range(rounds)]
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    tick, pre, post, load = (rows[name] == 1 for name in ("tick", "pre", "post", "load"))
    spike, before = tick & (pre | post), np.roll(rows["weight"], 1)
    learned = np.where(load | (rows["rst"] == 1), 0, rows["weight"] - before)
    situations = {
        "a pre spike alone": tick & pre & ~post,
        "a post spike alone": tick & post & ~pre,
        "both in one tick": tick & pre & post,
        "spikes on consecutive clocks": spike & np.roll(spike, 1),
        "spikes between ticks": ~tick & (pre | post),
        "a spike while frozen": spike & (rows["freeze"] == 1),
        "a load with a tick": load & tick,
        "a load between ticks": load & ~tick,
        "a spike at the lower bound": spike & (before == 0),
        "a spike at the upper bound": spike & (before == record.top),
        "the weight changes": learned != 0,
        _RISES: learned > 0,
        _FALLS: learned < 0,
        _SATURATES: rows["saturated"],
    }
    if record.consolidation:
        situations["the reference weight moves"] = (rows["reference"] != np.roll(rows["reference"], 1)) & tick
    coverage = Coverage(situations)
    for name, where in situations.items():
        coverage.hit(name, where)
    for name in _RISES, _FALLS:
        coverage.waive(name, "not in the model, at any rate or order tried")
    coverage.waive(_SATURATES, f"not within {_LONGEST_SILENCE:,} spikes in a row")
    return Check.of(design, rows), coverage


def _scenes(record: TraceRecord, random: np.random.Generator) -> Iterator[Scene]:
    spans = [len(each.table) or 2**PHASE_BITS / each.rate / math.log(2) for each in record.traces]
    filling = [2 ** (each.bits - each.point + 1) for each in record.traces if not (each.table or each.nearest)]

    def scene(ticks: float, pre: float, post: float, *, frozen: bool = False, load: int | None = None) -> Scene:
        pre_spikes, post_spikes = random.random((2, int(min(ticks, _LONGEST_SILENCE)) + 1)) < [[pre], [post]]
        return Scene(pre_spikes, post_spikes, frozen, load)

    def middle() -> int:
        return int(random.integers(record.top // 4, record.top - record.top // 4 + 1))

    usual, ticks = min(spans, default=10), _SCENE_TICKS + max(record.delays)
    yield scene(8 * usual + ticks, 2 / (usual + 4), 2 / (usual + 4), load=middle())
    for first in range(2):  # one side, then the other, and then a silence
        yield scene(ticks, 0.3 * first, 0.3 * (1 - first), load=middle())
        yield scene(ticks, 0.3 * (1 - first), 0.3 * first)
        yield scene(random.uniform(1, 20) * random.choice(spans or [1]), 0, 0, load=record.top * first)
        yield scene(0, 1, 1)
        yield scene(ticks, 0.2, 0.2, load=middle())
    for every in filter(None, (record.spread_every, getattr(record.consolidation, "every", 0))):
        for frozen in False, True, False:  # three periodic steps, of which the last feels the first
            spikes = random.random((2, min(every, _LONGEST_WAIT))) < 20 / every
            yield Scene(spikes[0], spikes[1], frozen, None)
    yield scene(ticks, 0.4, 0.4, frozen=True)
    yield scene(ticks, 0.1, 0.1, load=middle())
    yield scene(min(filling, default=0) + ticks, 1, 1, load=middle())
    yield scene(4 * usual + ticks, 1 / (usual + 4), 1 / (usual + 4))


def _round(record: TraceRecord, scenes: list[Scene], random: np.random.Generator) -> dict[str, NDArray]:
    """A row for each clock."""
    network = Network(tick_ms=record.tick_ms, seed=int(random.integers(2**32)))
    trains = (np.flatnonzero(np.concatenate([getattr(each, side) for each in scenes])) for side in ("pre", "post"))
    ends = (network.given(Events(np.zeros(1, int), np.zeros_like(ticks), ticks, 0)) for ticks in trains)
    synapse = network.connect(*ends, rule=record)
    course = network.record(synapse, "weights")
    slow = network.record(synapse, "references") if record.consolidation else None
    names = ("rst", "tick", "pre", "post", "freeze", "load", "load_weight", "weight", "now", "saturated")
    rows: list[tuple] = [(1, 0, 0, 0, 0, 0, 0, record.level, 0, 0)]
    loads = 0
    for scene in scenes:
        first, saturations = network.clock.now, synapse.saturations
        synapse.learning = not scene.frozen
        network.run(ms=len(scene.pre) * record.tick_ms)
        levels = np.rint((course.values[first:, 0] - float(record.weight_min)) / float(record.step)).astype(int)
        for now, (pre, post, level) in enumerate(zip(scene.pre, scene.post, levels, strict=True), first):
            if random.random() < 0.03:  # a clock with no tick, on which nothing else counts
                rows.append((0, 0, *random.integers(0, 2, 3), 0, 0, rows[-1][7], now, 0))
            rows.append((0, 1, pre, post, scene.frozen, 0, 0, level, now, 0))
        rows[-1] = (*rows[-1][:9], synapse.saturations != saturations)
        if scene.load is not None:
            synapse.weights, loads = record.in_units(scene.load), loads + 1
            inputs = rows.pop() if loads % 2 else (0, 0, 0, 0, 0, 0, 0, 0, network.clock.now, 0)
            rows.append((*inputs[:5], 1, scene.load, scene.load, *inputs[8:]))
    columns = dict(zip(names, np.array(rows, np.int64).T, strict=True))
    if slow and record.consolidation:
        levels = (slow.values[:, 0] - float(record.weight_min)) / float(record.step) * 2**record.reference_shift
        columns["reference"] = np.r_[record.consolidation.start, np.rint(levels).astype(int)][
            np.cumsum(columns["tick"])
        ]
    return columns | {"beats": np.ones(len(rows), int), "salt": np.full(len(rows), synapse.key)}
