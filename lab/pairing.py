"""The pairing experiment: how many pairings flip the bit, by the formula, in the model and in the RTL."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..emulator.cosim.outcome import Outcome
from ..emulator.progress import Progress
from ..sw_model.binary import BinaryRecord, Formula, Half, quantise
from ..sw_model.binary.pairing import MAX_PAIRINGS, count_pairings, period_ticks
from ..sw_model.errors import InputError
from ..sw_model.quantities import Number, exact, nearest, positive, show, whole
from .files import Output
from .measurements import Counts
from .records import binary_only, describe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..emulator.core.backends import CoreBackend

MAX_ROWS = 10**6


@dataclass(frozen=True, slots=True)
class Row:
    """One rate and one tdiff, as they were asked for. A count of None is never, or not within the maximum."""

    rate_hz: float
    tdiff_ms: float
    direction: str
    formula: float | None  # the real n, with the achieved values
    formula_count: int | None  # its ceiling
    model: int | None
    rtl: int | None
    flips_back_at: int | None
    agree: bool
    asked_count: int | None  # the formula's count before anything was rounded
    achieved_rate_hz: float
    achieved_tdiff_ms: float


@dataclass(frozen=True)
class Pairing:
    """`rates` maps each asked rate to the achieved one. `rtl` is None if nothing was simulated."""

    record: BinaryRecord
    rates: dict[Fraction, Fraction]
    max_pairings: int
    rows: list[Row]
    rtl: Outcome | None
    measured: Counts | None = None

    @property
    def agree(self) -> bool:
        return all(row.agree for row in self.rows) and (self.rtl is None or self.rtl.score.agree)

    def terms(self, direction: str, rate_hz: Fraction) -> dict[str, Any]:
        """The formula's own terms for one direction, at one of the `rates`."""
        half, achieved_hz = self.record.achieved.halves[direction], self.rates[rate_hz]
        formula = half.formula(achieved_hz)
        return {
            "alpha": formula.alpha,
            "beta": formula.beta,
            "leak_per_pairing": formula.leak_per_pairing,
            "usable_window_ms": half.usable_window_ms(achieved_hz),
        }

    def notes(self) -> list[str]:
        """Why nothing flipped, for each rate and direction in which nothing did."""
        groups: dict[tuple[float, str], list[Row]] = {}
        for row in self.rows:
            groups.setdefault((row.achieved_rate_hz, row.direction), []).append(row)
        return [
            f"No {direction.upper()} at {show(rate)} Hz: {self._why_not(direction, rate, rows)}."
            for (rate, direction), rows in groups.items()
            if not any(row.model for row in rows)
        ]

    def _why_not(self, direction: str, rate_hz: float, rows: list[Row]) -> str:
        half = self.record.achieved.halves[direction]
        fewest = min((row.formula_count for row in rows if row.formula_count), default=None)
        if fewest and fewest > self.max_pairings:
            return f"it takes {fewest:,} pairings at best; raise --max-pairings or lower the threshold"
        if fewest:
            return "the narrow integrator rounds away what the formula would add up; give it more bits"
        if usable := half.usable_window_ms(rate_hz):
            return f"every tdiff is outside the usable window of {usable:.4g} ms; try closer spikes or a finer tick"
        peak = self.record.halves[direction].peak / self.record.halves[direction].unit
        return (
            f"the leak in one cycle, L_int = {show(half.formula(rate_hz).leak_per_pairing)}, takes away even the "
            f"largest sample, so nothing can ever add up; pair faster than {show(half.leak_per_s / peak)} Hz, "
            "or leak less"
        )

    def summary(self) -> dict[str, Any]:
        """What `--json` prints. The `ltp` and `ltd` at the top are the first rate's."""
        rates = [{direction: self.terms(direction, rate) for direction in self.record.halves} for rate in self.rates]
        return {
            "agree": self.agree,
            **rates[0],
            "rates": [{"rate_hz": rate, **terms} for rate, terms in zip(self.rates, rates, strict=True)],
            "max_pairings": self.max_pairings,
            "parameters": describe(self.record),
            **(self.rtl.summary() if self.rtl else {}),
            "notes": self.notes(),
            "rows": [{name: getattr(row, name) for name in _COLUMNS} for row in self.rows],
        }

    def figure(self) -> "Figure":
        from .figures.pairing import pairing_figure

        return pairing_figure(self)

    def save(self, out: Output) -> None:
        out.table("pairing", _COLUMNS, ([getattr(row, name) for name in _COLUMNS] for row in self.rows))
        out.figure("pairing", self.figure())
        out.record("pairing", self.summary())
        if self.rtl and self.rtl.waveform:
            out.file(f"pairing{self.rtl.waveform.suffix}", self.rtl.waveform.content)


_COLUMNS = [field.name for field in fields(Row)]


def pairing(
    record: BinaryRecord | None = None,
    *,
    rate_hz: Number | Iterable[Number] = 10,
    tdiff_ms: Number | Iterable[Number] | None = None,
    max_pairings: int = 1000,
    sim: str = "icarus",
    backend: "str | CoreBackend" = "native",
    dut: Sequence[str | Path] = (),
    top: str | None = None,
    time_limit_s: Number | None = None,
    measured: Counts | None = None,
    waves: bool = False,
    progress: Progress | None = None,
) -> Pairing:
    """Count the pairings that flip the bit, for each rate and each tdiff = t_post - t_pre.

    By default tdiff goes from -25 to 25 ms, as far as the period allows. `sim` is "icarus", "verilator" or "none".
    A row agrees if the RTL flips, and flips back, when the model does, and the model's count is the formula's. A
    narrow integrator's count is not held to the formula. The files of a `dut` take the place of our RTL, and
    `measured` counts are drawn over the curve. With a `backend` other than the native one, the RTL is that FPGA core,
    and `sim` is not used.
    """
    record = binary_only(record or quantise(), "counting pairings")
    time_limit_s = 600 if dut and time_limit_s is None else time_limit_s
    if top and not dut:
        raise InputError("--top names a module in the files of --dut")
    most = whole(max_pairings, "max_pairings", 1, MAX_PAIRINGS)
    periods = {rate: period_ticks(rate, record.tick_ms, most) for rate in _numbers(rate_hz, "rate_hz", MAX_ROWS)}
    shortest = min(periods.values())
    if tdiff_ms is None:
        tdiff_ms = [ms for ms in range(-25, 26) if abs(nearest(ms / record.tick_ms)) < shortest]
    tdiffs = [(ms, nearest(ms / record.tick_ms)) for ms in _numbers(tdiff_ms, "tdiff_ms", MAX_ROWS // len(periods))]
    longest_ms, longest = max(tdiffs, key=lambda tdiff: abs(tdiff[1]))
    if abs(longest) >= shortest:
        raise InputError(
            f"tdiff {show(longest_ms)} ms is not shorter than the period of {show(shortest * record.tick_ms)} ms "
            f"at {show(max(periods))} Hz; give a smaller --tdiff-ms or a lower --rate-hz"
        )

    protocols = [(period, tdiff) for period in periods.values() for _, tdiff in tdiffs]
    paired: list[Any] = []
    outcome = None
    if backend != "native":
        from ..emulator.core.backends import core_backend
        from ..emulator.core.pairing import pair_on_core

        if dut or waves:
            raise InputError("--dut and --waves are for the single synapse under cocotb, and do not go with --backend")
        paired, outcome = pair_on_core(record, protocols, most, core_backend(backend), progress)
    elif sim != "none":
        from ..emulator.binary.pairing import pair_in_rtl
        from ..emulator.cosim.user_design import user_design

        design = user_design(dut, top) if dut else None
        limit = None if time_limit_s is None else float(positive(time_limit_s, "time_limit_s"))
        paired, outcome = pair_in_rtl(
            record, protocols, most, sim=sim, design=design, waves=waves, time_limit_s=limit, progress=progress
        )
    elif dut:
        raise InputError("--dut needs a simulator, not --sim none")
    starts = [each["start"] for each in paired] or 0
    period_column, tdiff_column = np.transpose(protocols)
    flips = count_pairings(record, period_column, tdiff_column, most, starts).tolist()

    rates = {rate: 1000 / (period * record.tick_ms) for rate, period in periods.items()}
    rows = list(_rows(record, rates, tdiffs, iter(flips), most))
    for index, each in enumerate(paired):
        row = rows[index]
        expected = [flip for flip in (row.model, None if dut else row.flips_back_at) if flip]
        rows[index] = replace(row, rtl=next(iter(each["flips"]), None), agree=row.agree and each["flips"] == expected)
    return Pairing(record, rates, most, rows, outcome, measured)


def _rows(
    record: BinaryRecord,
    rates: dict[Fraction, Fraction],
    tdiffs: list[tuple[Fraction, int]],
    flips: Iterator[list[int]],
    most: int,
) -> Iterator[Row]:
    """The formula beside the model's `flips`."""
    for rate, achieved_rate in rates.items():
        asked, achieved = _formulas(record.asked.halves, rate), _formulas(record.achieved.halves, achieved_rate)
        for tdiff, ticks in tdiffs:
            (model, back), direction = next(flips), _direction(ticks)
            n, asked_n = _n(achieved, ticks * record.tick_ms), _n(asked, tdiff)
            count = math.ceil(n) if n else None
            yield Row(
                rate_hz=float(rate),
                tdiff_ms=float(tdiff),
                direction=direction,
                formula=float(n) if n else None,
                formula_count=count,
                model=model or None,
                rtl=None,
                flips_back_at=back or None,
                agree=not record.halves[direction].exact or model == (count if count and count <= most else 0),
                asked_count=math.ceil(asked_n) if asked_n else None,
                achieved_rate_hz=float(achieved_rate),
                achieved_tdiff_ms=float(ticks * record.tick_ms),
            )


def _numbers(values: Number | Iterable[Number], name: str, most: int) -> list[Fraction]:
    given = [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(islice(values, most + 1))
    if not given:
        raise InputError(f"{name} has no values")
    if len(given) > most:
        raise InputError(f"that is more than {MAX_ROWS:,} rows, the limit of one pairing table")
    return [exact(value, name) for value in given]


def _direction(tdiff: Fraction | int) -> str:
    return "ltp" if tdiff >= 0 else "ltd"


def _formulas(halves: dict[str, Half], rate_hz: Fraction) -> dict[str, tuple[Half, Formula]]:
    return {direction: (half, half.formula(rate_hz)) for direction, half in halves.items()}


def _n(formulas: dict[str, tuple[Half, Formula]], tdiff_ms: Fraction) -> Fraction | None:
    half, formula = formulas[_direction(tdiff_ms)]
    return formula.n(half.decay(tdiff_ms))
