"""A trace rule in double precision and continuous time: its formula."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import exprel

from ..arrays import as_written
from ..errors import InputError
from .rule import REFERENCE, WEIGHT, Trace, TraceRule, Window

Floats = NDArray[np.float64]


def trace_at(trace: Trace | Window, spikes_ms: Floats, times_ms: Floats, *, with_own: bool = False) -> Floats:
    """Its value at those times. A spike at that very time counts only `with_own`."""
    count = np.searchsorted(spikes_ms, times_ms, "right" if with_own else "left")
    since = times_ms - np.r_[0, spikes_ms][count]
    if isinstance(trace, Window):
        ages, values = np.array(trace.points, float).T
        return np.where(count, np.interp(np.round(since, 9), ages, values, right=0), 0)
    if isinstance(feeder := trace.fed_by, Trace):
        own, other = 1 / float(trace.tau_ms), 1 / float(feeder.tau_ms)

        def later(value: Any, fed: Any, ms: Any) -> Any:
            rise = ms * np.exp(-min(own, other) * ms) * exprel(-abs(own - other) * ms)
            return value * np.exp(-own * ms) + fed * own * rise

        feeds, values = np.r_[0, trace_at(feeder, spikes_ms, spikes_ms, with_own=True)], [0.0]
        for fed, interval in zip(feeds, np.diff(spikes_ms, prepend=0), strict=False):
            values.append(later(values[-1], fed, interval))
        return later(np.array(values)[count], feeds[count], since)
    tau, jump, after = float(trace.tau_ms), float(trace.jump), [float(trace.start)]
    for kept in np.exp(-np.diff(spikes_ms, prepend=0) / tau).tolist():
        after.append(jump + (after[-1] * kept if trace.interaction == "all-to-all" else 0))
    return np.array(after)[count] * np.exp(-since / tau)


def updates(rule: TraceRule, pre_ms: ArrayLike, post_ms: ArrayLike) -> tuple[Floats, ...]:
    """When each spike learns, in order, and the a, b and c with which it adds a + b w + c w_ref."""
    given = [np.sort(np.ravel(as_written(each, "spike times"))) for each in (pre_ms, post_ms)]
    if not all(((each >= 0) & np.isfinite(each)).all() for each in given):
        raise InputError("spike times must be finite, and 0 or more")
    pre, post = (np.round(each + float(delay), 9) for each, delay in zip(given, rule.delays_ms, strict=True))
    columns = []
    for at_post, (times, change) in enumerate(zip((pre, post), rule.changes, strict=True)):
        values: Mapping[str, Floats | int] = dict.fromkeys(rule.weights, 1) | {
            name: trace_at(
                rule.trace(name), pre if name in rule.pre else post, times, with_own=bool(at_post) and name in rule.pre
            )
            for name in rule.traces
            if any(name in names for names in change)
        }
        sums = np.zeros((3, len(times)))
        for names, coefficient in change.items():
            sums[(WEIGHT in names) + 2 * (REFERENCE in names and REFERENCE in rule.weights)] += float(
                coefficient
            ) * math.prod(values[name] for name in names)
        columns.append([times, *sums])
    table = np.hstack(columns)
    return tuple(table[:, np.argsort(table[0], kind="stable")])  # a pre spike comes before a post spike of its own time


def weights(rule: TraceRule, pre_ms: ArrayLike, post_ms: ArrayLike) -> tuple[Floats, Floats]:
    """The time of each update of one synapse, and the weight after it. The noise is left out."""
    times, *changes = updates(rule, pre_ms, post_ms)
    if rule.spread and len(times):  # one more, of nothing, for the last changes to spread
        times, changes = np.r_[times, times[-1] + float(rule.spread_every_ms)], [np.r_[each, 0] for each in changes]
    low, high, course = float(rule.weight_min), float(rule.weight_max), [float(rule.weight)]
    slow = rule.consolidation
    reference = float(slow.start) if slow else 0
    periods = [float(slow.every_ms) if slow else math.inf, float(rule.spread_every_ms)]
    steps, spreads = (np.diff(np.round(times / period, 9) // 1, prepend=0).astype(int).tolist() for period in periods)
    unspread = 0.0

    def moved(weight: float, change: float) -> float:
        return weight if rule.prune and weight == low else min(max(weight + change, low), high)

    for due, spreading, a, b, c in zip(steps, spreads, *(each.tolist() for each in changes), strict=True):
        weight, unspread = (
            (moved(course[-1], float(rule.spread) * unspread), 0) if spreading else (course[-1], unspread)
        )
        reference = consolidated(rule, weight, reference, due)
        unspread += (change := a + b * weight + c * reference)
        course.append(moved(weight, change))
    return times, np.array(course[1:])


def consolidated(rule: TraceRule, weight: float, reference: float, steps: int) -> float:
    """The reference weight after so many steps, in which the weight holds."""
    if slow := rule.consolidation:
        for _ in range(steps):
            reference += float(slow.every_ms / slow.tau_s / 1000) * (weight - reference + slow.pull(reference))
            reference = min(max(reference, float(rule.weight_min)), float(rule.weight_max))
    return reference


def weight_change(rule: TraceRule, pre_ms: ArrayLike, post_ms: ArrayLike) -> float:
    return float(np.r_[float(rule.weight), weights(rule, pre_ms, post_ms)[1]][-1] - float(rule.weight))
