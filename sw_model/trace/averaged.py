"""The averaged learning equation of Kempter, Gerstner and van Hemmen 1999 (Phys Rev E 59:4498).

Slow learning averages itself. For a Poisson neuron with the rate nu0 + sum_i J_i epsp(t - t_i),

    dJ_i/dt = k1 + sum_j (Q_ij + k2 + k3 delta_ij) J_j

Everything here is in seconds.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import as_written
from ..errors import InputError
from ..quantities import Number, non_negative, positive, whole
from .formula import Floats, trace_at
from .rule import Trace, TraceRule

_MOST_INPUTS = 4096


def window(rule: TraceRule, tdiff_ms: ArrayLike) -> Floats:
    """What a pair of spikes adds, beyond what each adds alone. The papers' s is minus our tdiff."""
    _require_pairs(rule)
    lead = np.atleast_1d(as_written(tdiff_ms, "tdiff_ms")) + float(rule.post_delay_ms - rule.pre_delay_ms)
    total, spike = np.zeros(lead.shape), np.zeros(1)
    for change, since, inside in (rule.changes[1], lead, lead >= 0), (rule.changes[0], -lead, lead < 0):
        for names, coefficient in change.items():
            if names:
                total[inside] += float(coefficient) * trace_at(
                    rule.trace(names[0]), spike, since[inside], with_own=True
                )
    return total


@dataclass(frozen=True)
class LearningEquation:
    """`w0` is the window's integral, and `q` the inputs' correlations as the window and the EPSP see them."""

    w0: float
    k1: float
    k2: float
    k3: float
    q: Floats
    bounds: tuple[float, float]
    prune: bool

    @property
    def matrix(self) -> Floats:
        return self.q + self.k2 + self.k3 * np.eye(len(self.q))

    @property
    def mean_rate(self) -> float:
        """At which the mean weight leaves its fixed point. It is negative if the mean is stable."""
        return float(self.matrix.sum() / len(self.q))

    @property
    def mean_fixed_point(self) -> float:
        """J*, while the weights are alike."""
        if not self.mean_rate:
            raise InputError("the drift does not depend on the weights, so there is no fixed point")
        return -self.k1 / self.mean_rate

    @property
    def stable(self) -> bool:
        """Whether the mean weight is. Structure can grow all the same."""
        return self.mean_rate < 0

    @property
    def eigenvalues(self) -> Floats:
        """The real parts, in rising order. The last is the rate at which structure forms, if it is positive."""
        return np.sort(np.linalg.eigvals(self.matrix).real)

    def trajectory(self, start: ArrayLike, times_s: ArrayLike) -> Floats:
        """The weights as [time][input], from `start` at time 0, and kept within the rule's bounds."""
        from scipy.linalg import expm

        size, times = len(self.q), np.ravel(as_written(times_s, "times_s"))
        (low, high), first = self.bounds, as_written(start, "start")
        if first.shape not in ((), (size,)) or not ((first >= low) & (first <= high)).all():
            raise InputError(f"start must be one weight or {size}, from {low:g} to {high:g}")
        weights, course = np.r_[np.broadcast_to(first, size), 1], []
        if not (np.isfinite(times).all() and (np.diff(times, prepend=0) >= 0).all()):
            raise InputError("times_s must be 0 or more, and in rising order")
        affine = np.block([[self.matrix, np.full((size, 1), self.k1)], [np.zeros((1, size + 1))]])
        longest = 0.05 / max(np.abs(affine[:-1, :-1]).sum(axis=1).max(), abs(self.k1) / np.ptp(self.bounds), 1e-30)
        for length in np.diff(times, prepend=0):
            steps = int(length / longest) + 1
            advance = expm(affine * length / steps)
            for _ in range(steps):
                weights[:-1] = (advance[:-1] @ weights).clip(
                    low, np.where(self.prune & (weights[:-1] == low), low, high)
                )
            course.append(weights[:-1].copy())
        return np.array(course)


def learning_equation(
    rule: TraceRule,
    inputs: int,
    *,
    rate_hz: Number,
    epsp: Callable[[Floats], Floats] | Number = 10,
    spontaneous_hz: Number = 0,
    modulation_hz: ArrayLike = 0,
    frequency_hz: Number = 0,
    phase: ArrayLike = 0,
) -> LearningEquation:
    """Of any all-to-all pair rule, with or without terms for each spike alone.

    Input i fires at `rate_hz` + `modulation_hz`[i] cos(2 pi `frequency_hz` t + `phase`[i]). `epsp` is a function of
    seconds, or the time constant in ms of t exp(-t / tau) / tau^2.
    """
    size, rate = whole(inputs, "inputs", 1, _MOST_INPUTS), float(non_negative(rate_hz, "rate_hz"))
    omega, spontaneous = (
        2 * np.pi * float(non_negative(frequency_hz, "frequency_hz")),
        float(non_negative(spontaneous_hz, "spontaneous_hz")),
    )
    depths, phases = as_written(modulation_hz, "modulation_hz"), as_written(phase, "phase")
    if not {depths.shape, phases.shape} <= {(), (size,)} or (depths.any() and not omega):
        raise InputError(f"modulation_hz and phase must each be one number or {size}, and need a frequency_hz")
    if not (np.abs(depths) <= rate).all():
        raise InputError("modulation_hz may be at most rate_hz, or a rate would be negative")
    if not callable(epsp):
        tau = float(positive(epsp, "epsp")) / 1000
        epsp = lambda t: t * np.exp(-t / tau) / tau**2  # noqa: E731

    # By the midpoint rule, on a grid that is finest at the kinks of the window and of the EPSP.
    kink, ages = float(rule.pre_delay_ms - rule.post_delay_ms) / 1000, np.r_[0, np.geomspace(1e-8, 1e4, 50_000)]
    edges = np.unique(np.r_[kink - ages, kink + ages, ages])
    tdiffs, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    learned, response = window(rule, 1000 * tdiffs) * widths, np.where(tdiffs > 0, epsp(tdiffs.clip(0)), 0)
    w_in, w_out = (float(change.get((), 0)) for change in rule.changes)
    w0, turns = learned.sum(), np.exp(-1j * omega * tdiffs)
    waves = np.broadcast_to(depths * np.exp(1j * phases), size)
    return LearningEquation(
        w0=float(w0),
        k1=float((w_out + w0 * rate) * spontaneous + w_in * rate),
        k2=float((w_out + w0 * rate) * rate * (response @ widths)),
        k3=float(rate * response @ learned),
        q=np.outer(waves * (learned @ turns), np.conj(waves * (response * widths @ turns))).real / 2,
        bounds=(float(rule.weight_min), float(rule.weight_max)),
        prune=rule.prune,
    )


def _require_pairs(rule: TraceRule) -> None:
    for change, others in zip(rule.changes, (rule.post, rule.pre), strict=True):
        for names in filter(None, change):
            trace = others.get(names[0])
            if len(names) > 1 or not isinstance(trace, Trace) or trace.interaction != "all-to-all" or trace.start:
                raise InputError(
                    f"the product {' '.join(names)} is not of an additive, all-to-all pair rule, which has only "
                    "numbers and single traces of the other side"
                )
    if rule.spread:
        raise InputError("the averaged equation is of one neuron, and has no spread")
