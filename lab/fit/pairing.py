"""From measured pairing counts to a configuration for the hardware."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...sw_model.binary import BinaryRecord, BinaryRule, Half, quantise
from ...sw_model.binary.pairing import MAX_PAIRINGS, count_pairings, period_ticks
from ...sw_model.binary.rule import DIRECTIONS
from ...sw_model.errors import InputError
from ...sw_model.quantities import MAX_WINDOW_TICKS, Number, as_seed, exact, nearest, positive, show, whole
from ...sw_model.ticks import to_ticks
from ..files import Output
from ..measurements import Counts
from .curve import Bounds, ExactFit, noisy_fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TICKS_MS = [Fraction(1, ticks) for ticks in (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)]
_LEAST_TDIFFS = 3


@dataclass(frozen=True)
class HalfFit:
    """One direction. `noise` is None if the fit gives every count back, and else the counts' relative scatter.

    With no noise, the `intervals` hold all the values that give every count back. With noise they hold 95% of the
    posterior.
    """

    half: Half
    noise: float | None
    intervals: dict[str, list[float]]


@dataclass(frozen=True)
class PairingFit:
    """`fits` has the directions that had enough rows. `record` is the configuration, quantised."""

    counts: Counts
    rate_hz: Fraction
    fits: dict[str, HalfFit]
    record: BinaryRecord
    given_back: int
    notes: list[str]

    def values(self, direction: str) -> dict[str, float]:
        half = self.fits[direction].half
        formula = half.formula(self.rate_hz)
        terms = _terms(np.array([formula.alpha, formula.beta, half.window_ms], float), float(self.rate_hz))
        return {name: float(getattr(half, name, value)) for name, value in terms.items()}

    def configuration(self) -> str:
        """As TOML."""
        lines = [f"# Fitted to pairing counts at {show(self.rate_hz)} Hz.", f"tick_ms = {show(self.record.tick_ms)}"]
        lines += ["", "[synapse]", 'rule = "binary"']
        for direction, half in self.record.asked.halves.items():
            lines += ["", f"[synapse.{direction}]" + "  # not fitted: a copy" * (direction not in self.fits)]
            lines += [f"{key} = {show(getattr(half, key))}" for key in ("window_ms", "threshold", "leak_per_s")]
        return "\n".join(lines) + "\n"

    def summary(self) -> dict[str, Any]:
        """What `--json` prints. A direction that was not fitted is None."""
        halves = {
            name: self.values(name) | {"noise": fit.noise, "intervals": fit.intervals}
            for name, fit in self.fits.items()
        }
        return {
            **dict.fromkeys(DIRECTIONS) | halves,
            "rate_hz": self.rate_hz,
            "tick_ms": self.record.tick_ms,
            "rows": len(self.counts.n),
            "given_back": self.given_back,
            "notes": self.notes,
            "configuration": self.configuration(),
        }

    def figure(self) -> "Figure":
        from ..figures.pairing import fit_figure

        return fit_figure(self)

    def save(self, out: Output) -> None:
        out.file("synapse.toml", self.configuration())
        rows = [
            (direction, name, value, *fit.intervals[name])
            for direction, fit in self.fits.items()
            for name, value in self.values(direction).items()
        ]
        out.table("fit", ["direction", "parameter", "value", "low", "high"], rows)
        out.figure("fit", self.figure())
        out.record("fit", self.summary())


def fit_pairing(counts: Counts, *, rate_hz: Number, max_pairings: int = 1000, seed: int = 0) -> PairingFit:
    """Fit each direction to `counts`, in which a run that did not flip was stopped after `max_pairings`."""
    rate, most = positive(rate_hz, "rate_hz"), whole(max_pairings, "max_pairings", 1, MAX_PAIRINGS)
    if np.isnan(counts.n).any() and (counts.n > most).any():
        raise InputError(
            f"a count of {np.nanmax(counts.n):g} is above the maximum of {most:,} that blank rows are taken to have "
            "run for; give the real one with --max-pairings"
        )
    if len(counts.n) and (longest := np.abs(counts.tdiff_ms).max()) * rate >= 1000:
        raise InputError(f"tdiff {longest:g} ms is not shorter than the period at {show(rate)} Hz")

    estimates, notes = {}, list[str]()
    for direction in DIRECTIONS:
        try:
            estimates[direction] = _Estimate(counts.of(direction), rate, most, as_seed(seed))
            notes += [f"{direction.upper()}: {note}." for note in estimates[direction].notes]
        except _TooFew as error:
            notes.append(f"{direction.upper()} was not fitted: {error}.")
    if not estimates:
        raise InputError(" ".join(notes))

    ticks = [tick for tick in _TICKS_MS if all(each.window_ms / tick < MAX_WINDOW_TICKS for each in estimates.values())]
    ticks = ticks or [Fraction(1)]
    for tick in ticks:
        halves = {direction: estimate.half_for(tick) for direction, estimate in estimates.items()}
        if all(halves.values()):
            break
    else:
        notes.append("No tick is fine enough to keep the fit whole; the configuration is the nearest one.")
    chosen = {direction: half or estimates[direction].nearest_half() for direction, half in halves.items()}
    spare = next(iter(chosen.values()))
    record = quantise(BinaryRule(chosen.get("ltp", spare), chosen.get("ltd", spare)), tick_ms=tick)

    fits = {name: HalfFit(chosen[name], each.noise, each.intervals(chosen[name])) for name, each in estimates.items()}
    given_back = sum(int(estimate.given_back(record).sum()) for estimate in estimates.values())
    return PairingFit(counts, rate, fits, record, given_back, notes)


class _TooFew(Exception):
    pass


class _Estimate:
    """One direction's parameters as real numbers, and then as the short decimals of a configuration."""

    def __init__(self, counts: Counts, rate_hz: Fraction, most: int, seed: int) -> None:
        self.counts, self.rate_hz, self.notes = counts, rate_hz, list[str]()
        blank = np.isnan(counts.n)
        self.least, self.most = np.where(blank, most + 1, counts.n), np.where(blank, np.inf, counts.n)
        self.exact = ExactFit(self._bounds())
        top = np.nanmax(counts.n)
        piled = np.unique(counts.tdiff_ms[counts.n == top])
        if not self.exact.exists and (len(piled) > (1 if top % 10 == 0 else 2) or top == most):
            self.notes.append(
                f"counts pile up at {top:g} (at {len(piled)} of the tdiffs), as if runs were stopped there, so those "
                f"are taken as {top:g} or more"
            )
            self.most[counts.n == top] = np.inf
            self.exact = ExactFit(self._bounds())

        self.noise: float | None = None
        if not self.exact.exists:
            best, self.samples, strays = noisy_fit(bounds := self._bounds(), seed)
            self.best, self.window_ms, self.noise = best[:3], float(best[2]), float(best[3])
            if strays.any():
                self._leave_out(strays[bounds.of_run])
        if self.exact.exists:
            self.noise, self.window_ms, self.samples = None, self.exact.window_ms, self.exact.outline()
            self.best = np.array([*self.exact.centre(self.window_ms)[:2], self.window_ms])

        reach_ms = self._bounds().reach_ms
        if not (self.exact.bounded if self.exact.exists else self.window_ms < 50 * reach_ms):
            raise _TooFew(
                "its counts do not show where the window ends; they must rise with |tdiff|, and more of them close to "
                "where the bit stops flipping would help"
            )
        if blank.any() and self.window_ms > 3 * reach_ms and 5 * top < most:
            raise _TooFew(
                f"its counts jump from {top:g} to over {most:,}, which only a window far beyond the data explains; if "
                "the blank runs were stopped earlier, say when with --max-pairings"
            )
        if self.window_ms > 3 * reach_ms:
            self.notes.append("the window ends far beyond the data, so it and the leak are extrapolated")

    def _leave_out(self, strays: NDArray[np.bool_]) -> None:
        rows = [
            f"{'blank' if np.isnan(n) else f'{n:g}'} at {ms:g} ms"
            for ms, n in zip(self.counts.tdiff_ms[strays], self.counts.n[strays], strict=True)
        ]
        advice = "; if blank runs were stopped early, say when with --max-pairings" * bool(
            np.isnan(self.counts.n[strays]).any()
        )
        self.notes.append(
            f"left out as far off the curve: {', '.join(rows[:10])}{' and more' * (len(rows) > 10)}{advice}"
        )
        self.counts = Counts(self.counts.tdiff_ms[~strays], self.counts.n[~strays])
        self.least, self.most = self.least[~strays], self.most[~strays]
        self.exact = ExactFit(self._bounds())

    def _bounds(self) -> Bounds:
        if (found := len(np.unique(self.counts.tdiff_ms[np.isfinite(self.most)]))) < _LEAST_TDIFFS:
            raise _TooFew(f"it takes counts at {_LEAST_TDIFFS} or more values of tdiff, and there are {found}")
        return Bounds.of(self.counts.tdiff_ms, self.least, self.most)

    def half_for(self, tick_ms: Fraction) -> Half | None:
        """The shortest decimals that keep the fit at this tick, if any do."""
        if self.noise is not None:
            window = nearest(Fraction(self.window_ms) / tick_ms) * tick_ms
            return (
                self._half(self.best[0], self.best[1], window, 3) if abs(window / self.window_ms - 1) < 0.003 else None
            )
        passing = (
            next(filter(partial(self._keeps_counts, tick_ms), self._candidates(window)), None)
            for window in self._windows(tick_ms)
        )
        return min(filter(None, passing), key=lambda half: _quantised(half, tick_ms).ltp.bits, default=None)

    def nearest_half(self) -> Half:
        return self._half(self.best[0], self.best[1], f"{self.window_ms:.9g}", 9)

    def _windows(self, tick_ms: Fraction) -> list[Fraction]:
        """Those near the best that are whole ticks. Round ones make for narrow integrators."""
        steps = [ticks * tick_ms for ticks in (100, 50, 10, 5, 1)]
        near = (nearest(Fraction(self.window_ms) / step) * step + side * step for step in steps for side in (0, -1, 1))
        low, high = self.exact.windows_ms
        return [
            window for window in dict.fromkeys(near) if low <= window <= min(high, float(MAX_WINDOW_TICKS * tick_ms))
        ]

    def _candidates(self, window_ms: Fraction) -> Iterator[Half]:
        """A leak of ever more digits, each with the shortest threshold that fits."""
        alpha, beta, _ = self.exact.centre(float(window_ms))
        rate = float(self.rate_hz)
        for leak in dict.fromkeys(round(beta / alpha * rate, places) for places in range(10)):
            above, up_to = self.exact.thresholds(float(window_ms), leak / rate)
            fitting = (round((above + up_to) / 2, places) for places in range(9))
            if threshold := next((each for each in fitting if above < each <= up_to * (1 + 1e-12)), None):
                yield Half(window_ms=window_ms, threshold=threshold, leak_per_s=abs(leak))

    def _keeps_counts(self, tick_ms: Fraction, half: Half) -> bool:
        return self._formula_gives_back(half) and bool(self.given_back(_quantised(half, tick_ms)).all())

    def _half(self, alpha: float, beta: float, window_ms: Number, digits: int) -> Half:
        terms = _terms(np.array([alpha, beta, 0]), float(self.rate_hz))
        leak = terms["leak_per_s"] if beta > 1e-9 * alpha else 0
        return Half(window_ms=window_ms, threshold=f"{terms['threshold']:.{digits}g}", leak_per_s=f"{leak:.{digits}g}")

    def _within(self, counts: NDArray) -> NDArray[np.bool_]:
        return (counts >= np.floor(self.least)) & (counts <= np.ceil(self.most))

    def _formula_gives_back(self, half: Half) -> bool:
        formula = half.formula(self.rate_hz)
        tdiffs, rows = np.unique(self.counts.tdiff_ms, return_inverse=True)
        counts = np.array([formula.count(half.decay(exact(tdiff, "tdiff_ms"))) or np.inf for tdiff in tdiffs], float)
        return formula.alpha is not None and bool(self._within(counts[rows]).all())

    def given_back(self, record: BinaryRecord) -> NDArray[np.bool_]:
        """Which rows the bit-exact model reproduces."""
        tdiffs, rows = np.unique(to_ticks(self.counts.tdiff_ms, record.tick_ms), return_inverse=True)
        period = period_ticks(self.rate_hz, record.tick_ms)
        most = min(int(self.least.max()) + 1, MAX_PAIRINGS)
        flips = count_pairings(record, period, tdiffs.clip(1 - period, period - 1), most)[rows, 0]
        return self._within(np.where(flips > 0, flips, np.inf))

    def intervals(self, half: Half) -> dict[str, list[float]]:
        formula = half.formula(self.rate_hz)
        chosen = _terms(np.array([formula.alpha, formula.beta, half.window_ms], float), float(self.rate_hz))
        intervals = {}
        for name, values in _terms(self.samples.T, float(self.rate_hz)).items():
            low, high = np.nanpercentile(values, [0, 100] if self.noise is None else [2.5, 97.5])
            slack = (high - low) / 50 * (self.noise is None)  # the outline is sampled, and may cut a corner
            intervals[name] = [float(max(min(low - slack, chosen[name]), 0)), float(max(high + slack, chosen[name]))]
        return intervals


def _quantised(half: Half, tick_ms: Fraction) -> BinaryRecord:
    return quantise(BinaryRule(half), tick_ms=tick_ms)


def _terms(parameters: NDArray, rate_hz: float) -> dict[str, Any]:
    alpha, beta, window_ms = parameters[:3]
    return {
        "alpha": alpha,
        "beta": beta,
        "window_ms": window_ms,
        "threshold": (1 + beta) / alpha,
        "leak_per_s": beta / alpha * rate_hz,
    }
