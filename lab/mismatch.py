"""Device mismatch, as on the analog chip: no two synapses have quite the same window, threshold and leak."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..emulator.progress import Progress
from ..sw_model.binary import BinaryRecord, quantise
from ..sw_model.binary.model import delay_curve
from ..sw_model.binary.spread import first_flips
from ..sw_model.errors import InputError
from ..sw_model.quantities import Number, as_seed, non_negative, whole
from .files import Output
from .pairing import Row, pairing
from .records import binary_only, describe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PERCENTILES = (5, 25, 50, 75, 95)
_MOST_COUNTS = 10**8
_FINE_BITS = 44  # levels are scaled up to this, so that a small spread is not lost in rounding


@dataclass(frozen=True)
class Spread:
    """`counts[row][synapse]` is the pairing on which it flipped, or 0. `nominal` has the rows with no mismatch."""

    record: BinaryRecord
    spreads: dict[str, float]
    seed: int
    max_pairings: int
    nominal: list[Row]
    counts: NDArray[np.int32]

    def rows(self) -> list[dict[str, Any]]:
        """A percentile of None falls among the synapses that did not flip."""
        rows = []
        for row, counts in zip(self.nominal, self.counts, strict=True):
            found = np.percentile(np.where(counts, counts, self.max_pairings + 1), PERCENTILES, method="inverted_cdf")
            rows.append(
                {"tdiff_ms": row.tdiff_ms, "direction": row.direction, "nominal": row.model}
                | {"flipped": np.count_nonzero(counts) / len(counts)}
                | {f"p{p}": int(n) if n <= self.max_pairings else None for p, n in zip(PERCENTILES, found, strict=True)}
            )
        return rows

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        facts = {"synapses": self.counts.shape[1], "spreads": self.spreads, "seed": self.seed}
        return facts | {"rate_hz": self.nominal[0].rate_hz, "parameters": describe(self.record), "rows": self.rows()}

    def figure(self) -> "Figure":
        from .figures.mismatch import spread_figure

        return spread_figure(self)

    def save(self, out: Output) -> None:
        rows = self.rows()
        out.table("mismatch", list(rows[0]), (row.values() for row in rows))
        out.figure("mismatch", self.figure())
        out.record("mismatch", self.summary())


def mismatch(
    record: BinaryRecord | None = None,
    *,
    synapses: int = 21_504,
    window_spread: Number = 0.1,
    threshold_spread: Number = 0.1,
    leak_spread: Number = 0.1,
    seed: int = 0,
    rate_hz: Number = 10,
    tdiff_ms: Number | Iterable[Number] | None = None,
    max_pairings: int = 1000,
    progress: Progress | None = None,
) -> Spread:
    """The pairing experiment on many synapses.

    Each value of each direction is scaled by a log-normal factor of its own, with median 1. A spread is the
    standard deviation of that factor's logarithm, so 0.1 is about 10%.
    """
    record = binary_only(record or quantise(), "mismatch")
    if record.asked.integrator_bits is not None:
        raise InputError("mismatch stands for analog devices, which have no integrator_bits; leave that out")
    given = {"window": window_spread, "threshold": threshold_spread, "leak": leak_spread}
    spreads = {name: float(non_negative(value, f"{name}_spread")) for name, value in given.items()}
    if max(spreads.values()) > 1:
        raise InputError("a spread is a fraction up to 1, such as 0.1 for 10%")
    nominal = pairing(record, rate_hz=[rate_hz], tdiff_ms=tdiff_ms, max_pairings=max_pairings, sim="none")
    synapses = whole(synapses, "synapses", 1, _MOST_COUNTS // len(nominal.rows))
    (period,) = (1000 / rate / record.tick_ms for rate in nominal.rates.values())

    random = np.random.default_rng(as_seed(seed))
    counts = np.zeros((len(nominal.rows), synapses), np.int32)
    done = 0
    for direction, half in record.halves.items():
        window, threshold, leak = (random.lognormal(0, spread, synapses) for spread in spreads.values())
        scale = 2.0 ** max(_FINE_BITS - max(half.bits, half.peak.bit_length()), 0)
        curve = delay_curve(record, direction) * scale
        thresholds, leaks = threshold * half.threshold * scale, leak * float(half.leak * period) * scale
        for index, row in enumerate(nominal.rows):
            if row.direction == direction:
                age = round(abs(Fraction(row.achieved_tdiff_ms)) / record.tick_ms)
                samples = np.interp(age / window, np.arange(len(curve)), curve)
                counts[index] = first_flips(samples, thresholds, leaks, max_pairings)
                done += 1
                if progress:
                    progress(done / len(counts))
    return Spread(record, spreads, seed, max_pairings, nominal.rows, counts)
