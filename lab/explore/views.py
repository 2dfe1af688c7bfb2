"""What the page shows. Each view is made from the very configuration that it offers for download."""

import io
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...emulator.spikes import Spikes
from ...sw_model.rules import Record, quantise
from ...sw_model.trace.rule import INTERACTIONS
from ..config import synapse_rule
from ..figures.replay import trace_figure
from ..figures.style import styled
from ..files import to_toml
from ..pairing import pairing
from ..replay import Replay, replay

TICK_MS, MOST_PAIRINGS, PAIRS = 0.1, 200, 5
_DRAWING = threading.Lock()  # each open page has a thread, and Matplotlib's settings belong to the process


@dataclass(frozen=True)
class View:
    caption: str
    png: bytes


@dataclass(frozen=True)
class Synapse:
    """`table` is a `[synapse]` table, in which None is a key that is left out."""

    table: dict[str, Any]

    @property
    def _given(self) -> dict[str, Any]:
        # A slider's value may be 0.30000000000000004.
        tidy = {key: float(f"{each:.10g}") if isinstance(each, float) else each for key, each in self.table.items()}
        return {key: each for key, each in tidy.items() if each is not None}

    @property
    def record(self) -> Any:
        return quantise(synapse_rule(self._given, {}, Path()), tick_ms=TICK_MS)

    def but(self, **keys: Any) -> "Synapse":
        return Synapse(self.table | keys)

    def toml(self) -> str:
        return to_toml({"tick_ms": TICK_MS, "synapse": self._given})

    def verilog(self) -> str:
        from ...hdl.export import block_verilog

        return block_verilog(self.record).text


def pairing_curve(synapse: Synapse, rate_hz: float) -> View:
    reach = int(min(1.25 * synapse.table["window_ms"], 1000 / rate_hz - 1))
    result = pairing(
        synapse.record, rate_hz=rate_hz, tdiff_ms=range(-reach, reach + 1), max_pairings=MOST_PAIRINGS, sim="none"
    )
    terms = result.terms("ltp", next(iter(result.rates)))
    caption = "A cycle leaks more than the threshold, so nothing adds up."
    if terms["alpha"] is not None:
        caption = (
            f"In 1/n = alpha Decay - beta, alpha is {float(terms['alpha']):.4g} and beta {float(terms['beta']):.4g}."
        )
    return _view(" ".join(result.notes()) or caption, result.figure)


def insides(synapse: Synapse, rate_hz: float, tdiff_ms: float) -> View:
    """From the state that this tdiff flips, until just after the flip."""
    record = synapse.but(weight=int(tdiff_ms < 0)).record
    (row,) = pairing(record, rate_hz=rate_hz, tdiff_ms=tdiff_ms, max_pairings=MOST_PAIRINGS, sim="none").rows
    result = _paired(record, (row.model or 18) + 2, row.achieved_rate_hz, tdiff_ms)
    model = f"flips on pairing {row.model}" if row.model else f"does not flip in {MOST_PAIRINGS} pairings"
    formula = "it never does" if row.formula is None else f"n = {row.formula:.2f}"
    return _view(f"The model's bit {model}. By the formula, {formula}.", result.figure)


def triplet_traces(synapse: Synapse, rate_hz: float, tdiff_ms: float) -> View:
    results = {each: _paired(synapse.but(interaction=each).record, PAIRS, rate_hz, tdiff_ms) for each in INTERACTIONS}
    changes = " and ".join(f"{result.weights.item() - 1:+.4f} ({name})" for name, result in results.items())
    return _view(f"{PAIRS} pairs change the weight by {changes}.", lambda: trace_figure(results))


def _paired(record: Record, count: int, rate_hz: float, tdiff_ms: float) -> Replay:
    first = 10 + np.arange(count) * round(1000 / rate_hz / TICK_MS) * TICK_MS
    pre, post = (Spikes(first + max(sign * tdiff_ms, 0), time_unit="ms") for sign in (-1, 1))
    return replay(record, pre=pre, post=post)


def _view(caption: str, draw: Callable[[], Figure]) -> View:
    with _DRAWING, styled():
        draw().savefig(png := io.BytesIO(), format="png", dpi=160, pil_kwargs={"compress_level": 1})
    return View(caption, png.getvalue())
