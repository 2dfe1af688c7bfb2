"""What a synapse's widths cost: its error against the formula, and its size after synthesis."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..emulator.spikes import Spikes
from ..hdl.core.export import core_verilog
from ..hdl.core.shape import CoreShape
from ..hdl.export import block_verilog
from ..hdl.synthesis import ecp5_cells
from ..sw_model.binary import BinaryRecord
from ..sw_model.binary.pairing import period_ticks
from ..sw_model.errors import InputError
from ..sw_model.quantities import Number, as_seed, nearest, positive
from ..sw_model.rules import Record
from ..sw_model.trace import TraceRecord, formula
from .files import Output
from .pairing import pairing
from .records import describe
from .replay import replay

SYNAPSES, SPIKES = 200, 200


@dataclass(frozen=True)
class Cost:
    """`error` is that of `formula_error`. The rest is for an ECP5: of the `core`, or with none of one synapse."""

    record: Record
    core: CoreShape | None
    error: float
    luts: int
    flip_flops: int
    ram_blocks: int
    multipliers: int

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        figures = {key: value for key, value in vars(self).items() if key not in ("record", "core")}
        core = {"synapse_bits": self.core.synapse_bits, "core": self.core.describe()} if self.core else {}
        return figures | {"parameters": describe(self.record) | core}

    def save(self, out: Output) -> None:
        out.record("cost", self.summary())


def cost(record: Record, core: CoreShape | None = None, *, rate_hz: Number = 10, seed: int = 0) -> Cost:
    error = formula_error(record, rate_hz=rate_hz, seed=seed)
    return Cost(record, core, error, **ecp5_cells(core_verilog(core, record) if core else block_verilog(record)))


def formula_error(record: Record, *, rate_hz: Number = 10, seed: int = 0) -> float:
    """The RMS of model less formula, as a share of the formula's RMS. The formula has the values that were asked for.

    For the binary rule that is of 1/n over the pairing curve. For a trace rule it is of the change in weight, in
    `SYNAPSES` synapses onto one neuron, where each side fires `SPIKES` times at random.
    """
    if isinstance(record, BinaryRecord):
        model, exact = _pairing_curves(record, rate_hz)
    else:
        model, exact = _weight_changes(record, rate_hz, as_seed(seed))
    if not exact.any():
        raise InputError("by the formula nothing is learned at this rate, so there is no error to give; try --rate-hz")
    return float(np.linalg.norm(model - exact) / np.linalg.norm(exact))


def _pairing_curves(record: BinaryRecord, rate_hz: Number) -> np.ndarray:
    longest = period_ticks(positive(rate_hz, "rate_hz"), record.tick_ms, 1) - 1
    ticks = np.arange(-min(record.ltd.window, longest), min(record.ltp.window, longest) + 1).tolist()
    result = pairing(record, rate_hz=rate_hz, tdiff_ms=[each * record.tick_ms for each in ticks], sim="none")
    counts = np.array([[row.model or np.inf, row.asked_count or np.inf] for row in result.rows]).T
    return (counts <= result.max_pairings) / counts


def _weight_changes(record: TraceRecord, rate_hz: Number, seed: int) -> np.ndarray:
    if not record.asked:
        raise InputError("a record from a checkpoint has no formula; quantise its rule")
    random, tick_ms, rule = np.random.default_rng(seed), float(record.tick_ms), record.asked
    if (ticks := nearest(1000 * SPIKES / positive(rate_hz, "rate_hz") / record.tick_ms)) < SPIKES:
        raise InputError("rate_hz must be at most one spike a tick")
    post, *pre = (random.choice(ticks, SPIKES, replace=False) * tick_ms for _ in range(SYNAPSES + 1))
    inputs = Spikes(np.concatenate(pre), np.arange(SYNAPSES).repeat(SPIKES), time_unit="ms")
    model = replay(replace(record, noise=0), pre=inputs, post=Spikes(post, time_unit="ms")).weights.ravel()
    return np.array([model - float(rule.weight), [formula.weight_change(rule, each, post) for each in pre]])
