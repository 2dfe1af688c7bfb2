"""Induction protocols of pairs, triplets and quadruplets of spikes, and the weight changes that were measured."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..emulator.cosim.outcome import Outcome
from ..emulator.spikes import Spikes
from ..sw_model.errors import InputError, located, unknown
from ..sw_model.trace import TraceRecord, TraceRule
from ..sw_model.trace.formula import updates
from .tables import column_name, read_table

PROTOCOLS = ("pair", "pre_post_pre", "post_pre_post", "quadruplet")
MAX_REPEATS, MAX_POINTS = 10_000, 1000


@dataclass(frozen=True)
class Point:
    """A motif that is repeated at `rate_hz`, and the change that it made. Each dt is t_post - t_pre.

    A quadruplet is a pair at `dt1_ms` and a pair at `dt2_ms`, whose middles are `t_ms` apart.
    """

    protocol: str
    dt1_ms: float
    dt2_ms: float
    t_ms: float
    rate_hz: float
    repeats: int
    dw_mean: float
    dw_sem: float

    def __post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise unknown("protocol", self.protocol, PROTOCOLS)
        needed = [
            "dt1_ms",
            "dw_mean",
            *["dt2_ms"] * (self.protocol != "pair"),
            *["t_ms"] * (self.protocol == "quadruplet"),
        ]
        if missing := [name for name in needed if not math.isfinite(getattr(self, name))]:
            raise InputError(f"a {self.protocol} needs a {missing[0]}")
        if not (0 < self.rate_hz < math.inf and 0 < self.dw_sem < math.inf):
            raise InputError("rate_hz and dw_sem must be greater than 0")
        if not 1 <= self.repeats <= MAX_REPEATS or self.repeats % 1:
            raise InputError(f"repeats must be a whole number from 1 to {MAX_REPEATS:,}")
        if any(len(np.unique(np.round(each, 9))) < len(each) for each in self.spikes_ms()):
            raise InputError("two spikes of one neuron come at the same time")

    def spikes_ms(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The pre and the post train, from time 0."""
        first, second, gap = self.dt1_ms, self.dt2_ms, self.t_ms
        motifs: dict[str, tuple[list[float], list[float]]] = {
            "pair": ([0], [first]),
            "pre_post_pre": ([-first, -second], [0]),
            "post_pre_post": ([0], [first, second]),
            "quadruplet": ([-first / 2, gap - second / 2], [first / 2, gap + second / 2]),
        }
        pre, post = motifs[self.protocol]
        starts = np.arange(self.repeats) * 1000 / self.rate_hz - min(*pre, *post)
        return np.sort(np.add.outer(starts, pre), axis=None), np.sort(np.add.outer(starts, post), axis=None)


def _pairs(dt_ms: int, rows: Sequence[tuple[float, float, float]]) -> list[Point]:
    return [Point("pair", dt_ms, math.nan, math.nan, rate, 60, mean, sem) for rate, mean, sem in rows]


def _triplets(protocol: str, rows: Sequence[tuple[float, float, float, float]]) -> list[Point]:
    return [Point(protocol, first, second, math.nan, 1, 60, mean, sem) for first, second, mean, sem in rows]


DATA = {
    # Sjöström, Turrigiano and Nelson 2001, Neuron 32:1149, as tabulated by Pfister and Gerstner 2006
    "visual": [
        *_pairs(10, [(0.1, -0.04, 0.05), (10, 0.14, 0.1), (20, 0.29, 0.14), (40, 0.53, 0.11), (50, 0.56, 0.26)]),
        *_pairs(-10, [(0.1, -0.29, 0.08), (10, -0.41, 0.11), (20, -0.34, 0.1), (40, 0.56, 0.32), (50, 0.75, 0.19)]),
    ],
    # Wang, Gerkin, Nauen and Bi 2005, Nat Neurosci 8:187, likewise
    "hippocampal": [
        *_pairs(10, [(1, 0.25, 0.05)]),
        *_pairs(-10, [(1, -0.17, 0.05)]),
        *(
            Point("quadruplet", -5, 5, gap, 1, 60, mean, sem)
            for gap, mean, sem in [(-88.5, -0.003, 0.03), (83.7, 0.06, 0.04), (20, 0.21, 0.04)]
        ),
        *_triplets(
            "pre_post_pre", [(5, -5, -0.01, 0.04), (10, -10, 0.03, 0.04), (15, -5, 0.01, 0.03), (5, -15, 0.24, 0.06)]
        ),
        *_triplets(
            "post_pre_post", [(-5, 5, 0.33, 0.04), (-10, 10, 0.34, 0.04), (-5, 15, 0.22, 0.08), (-15, 5, 0.29, 0.05)]
        ),
    ],
}


def by_formula(rule: TraceRule, points: Sequence[Point]) -> NDArray[np.float64]:
    """The plain sum of the changes, with no bounds."""
    return np.array([updates(rule, *point.spikes_ms())[1].sum() for point in points])


def by_model(
    record: TraceRecord, points: Sequence[Point], sim: str = "none"
) -> tuple[NDArray[np.float64], Outcome | None]:
    from ..emulator.trace.replay import replay_traced

    trains, every = [point.spikes_ms() for point in points], np.arange(len(points))
    pre, post = (
        Spikes(np.round(np.concatenate(side), 9), np.repeat(every, list(map(len, side))), time_unit="ms").events(
            record.tick_ms
        )
        for side in zip(*trains, strict=True)
    )
    synapses, outcome = replay_traced(record, pre, post, pairs=(every, every), sim=sim)
    return synapses.weights - record.in_units(record.level), outcome


def error(points: Sequence[Point], predicted: NDArray[np.float64]) -> float:
    """Pfister and Gerstner's E: the mean of ((data - model) / SEM)^2."""
    return float(
        np.mean([((point.dw_mean - each) / point.dw_sem) ** 2 for point, each in zip(points, predicted, strict=True)])
    )


def shortened(points: Sequence[Point], repeats: int) -> list[Point]:
    return [replace(point, repeats=repeats) for point in points]


_COLUMNS = {
    "protocol": "protocol|motif",
    "dt1_ms": "(dt|tdiff|δ_?t)_?1?_ms",
    "dt2_ms": "(dt|tdiff|δ_?t)_?2_ms",
    "t_ms": "t_ms",
    "rate_hz": "(rate|frequency)_hz",
    "repeats": "repeats|repetitions",
    "dw_mean": "(dw|δ_?w)(_mean)?|mean",
    "dw_sem": "((dw|δ_?w)_)?sem",
}


def read_protocols(path: str | Path) -> list[Point]:
    """A table with a column for each field of `Point`. `dt2_ms` and `T_ms` may be left out if no row needs them."""
    with located(path):
        table = read_table(Path(path), is_header=lambda names: sum(map(bool, map(_field, names))) >= 3)
        header = list(map(_field, table.header or []))
        for name in _COLUMNS:
            if header.count(name) > 1 or (name not in header and name not in ("dt2_ms", "t_ms")):
                raise InputError(f"it needs a header with one column {name}; the columns are {', '.join(_COLUMNS)}")
        kinds = list(map(column_name, table.cells(header.index("protocol"))))
        if not 0 < len(kinds) <= MAX_POINTS:
            raise InputError(f"it has {len(kinds):,} rows, and must have from 1 to {MAX_POINTS:,}")
        columns = [
            table.columns(header.index(name), blank=True)[0] if name in header else np.full(len(kinds), np.nan)
            for name in list(_COLUMNS)[1:]
        ]
        points = []
        for number, (kind, *values) in enumerate(zip(kinds, *(each.tolist() for each in columns), strict=True)):
            try:
                points.append(Point(kind, *values))
            except InputError as problem:
                table.require(np.arange(len(kinds)) != number, header.index("protocol"), f"is wrong: {problem}")
        return points


def _field(name: str) -> str | None:
    return next((field for field, pattern in _COLUMNS.items() if re.fullmatch(pattern, name)), None)
