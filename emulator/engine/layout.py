"""The tables that describe a network to the tick loop.

Every field is a 64-bit number. One marked @ is the address of an array of that type, or 0 for none.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...sw_model.binary.model import PARAMETERS
from ...sw_model.conductance.record import DECAYING


def _fields(*names: str) -> np.dtype:
    return np.dtype([(name, np.int64) for name in names])


SOURCE, LIF, SPIKE_HISTORY, CONDUCTIVE = range(4)

GROUP = _fields(
    "kind",
    "size",
    "fired",  # @int32: the units that spiked in this tick...
    "count",  # ...and how many
    "spikes",  # so far in this call
    "tape",  # @int64: (tick, unit) of each spike, for recorders
    "tape_size",
    # A source
    "ticks",  # @int64: its coming spikes, in order
    "units",  # @int32
    "length",
    "cursor",
    # Neurons
    "input",  # @int32: this tick's sums, for one receptor after another
    "wide_input",  # @int64: the same, if it could overflow
    "touched",  # whether there is any input
    "resting",  # whether a tick with no input would change nothing
    "saturations",
    "flags",  # @uint8: scratch
    "detail",  # @HISTORY or @CONDUCTANCE, for those kinds
    # LIF neurons
    "v",  # @int32
    "held",  # @int32
    "current",  # @int32
    "parameters",  # @int32: drive, rate, threshold, reset, hold and current rate; each one value or `size`
    "uniform",
    "shift",
    "current_shift",
)

HISTORY = _fields(
    *("every", "salt", "nonlinearity", "point", "filter_shift", "input_rate", "input_shift", "rise_rate", "rise_shift"),
    *("logarithms", "bias", "filter", "kernel", "amplitudes"),  # @int64, from the record
    *("filters", "channels", "taps", "lags", "taus"),
    *("kernel_rows", "kernel_columns", "amplitude_rows", "amplitude_columns"),
    "decays",  # @int64: a rate and a shift for each tau
    "stimulus",  # @int16: it has so many `bins`, and goes round and round from bin `since`
    *("bins", "since"),
    *("y", "recent", "rising", "synaptic", "traces"),  # @int32
    "ahead",  # @int32: a ring of what spikes have added to the coming bins
    "added",  # @int64: scratch
)

CONDUCTANCE = _fields(
    *("span", "most", "rest", "reset", "threshold", "threshold_rise", "ampa_share", "rate", "shift"),
    *("adaptation_jump", "slow_adaptation_jump"),
    *(f"{name}_{part}" for name in DECAYING for part in ("rate", "shift")),
    *("v", "rise", "ampa", "nmda", "gaba", "adaptation", "slow_adaptation"),  # @int32
)

_AXONS = (
    "arrived",  # @int32: the units whose spikes arrive in this tick...
    "count",  # ...and how many
    "delays",  # @int32: for each axon
    "axons",  # how many
    "branches",  # @int64: if each unit has several axons, where its own start
    "wheel",  # @uint64: a bit for each axon, in a slot for each coming tick
    "summary",  # @uint64
    "slots",
    "in_flight",
)

STATIC, BINARY, TRACED = range(3)

PROJECTION = _fields(
    "pre",
    "post",
    "receptor",  # where its sums start in the post group's input
    "rule",
    "learning",
    "weights",  # @uint8 if binary, and otherwise @int32; by rows
    "gain",  # what a set bit transmits
    *_AXONS,
    "wide",  # whether levels take 64 bits
    "last",  # the tick up to which the leak, or the traces' decay, has been counted
    "epoch",  # the tick from which spike times are counted
    "tables",  # @int64: tabulated windows
    "scratch",  # for each thread, some arrays of `stride` items
    "stride",
    "events",
    # Short-term plasticity
    "short_term",  # @int64: the packed record
    "released",  # @int64: for each axon, the tick of its last spike, and u and R
    "efficacies",  # @int32: of the spikes that have `arrived`
    "efficacy_bits",
    # Trace synapses
    "traces",  # @TRACE
    "trace_count",
    "all_terms",  # @TERM: of both sides
    "all_term_count",
    "stale",  # whether their `combined` must be worked out afresh
    "weight_bits",
    "guard",
    "stochastic",
    "noise",
    "key",
    "base",  # what level 0 transmits
    "references",  # @int32: by columns
    "reference_shift",
    "consolidation",  # @int64: its coefficients
    "prune",
    *("spread", "spread_every", "spread_due"),
    "roots",  # @int64: each row's pre unit
    "unspread",  # @int64: each pre unit's changes since the last spreading
    *("every", "due"),  # the ticks between consolidations, and the tick of the next
    "saturations",
)

SCRATCH_WORDS = 4
"""A trace projection's scratch has this many arrays of `stride` 64-bit words, for each thread."""

TRACE = _fields(
    *("side", "size", "point", "precision", "rate", "nearest", "index_bits", "between_bits"),
    "stored",  # @int32
    "most",
    "left",  # @int32: the ticks left of a table, or 0 if the trace decays
    "growths",  # @int64: 2^f; or the table
    "decays",  # @int64: 2^-f
    "phase",
    "growth",  # in this tick
    "decay",
    "sharers",  # of a population's trace...
    "total",  # ...and its sum over them
)

TERM = _fields(
    *("product_count", "partner_count", "shift", "weighted", "relative", "weight_shift"),
    "products",  # @int64
    "partners",  # @int64
    "partner_shifts",  # @int64
    "combined",  # @int64: the partners' product, for each unit. Stored traces seldom change, so nor does this.
)

ROWS, COLUMNS = 0, 1
"""A pre spike works along its row, which has the LTD integrators. A post spike's column has the LTP ones."""

SIDE = _fields(
    *PARAMETERS.names or (),
    "breadth",  # units at the other end
    "typical",  # synapses in a line
    "offsets",  # @int64: where each line starts. 0 if every line has every partner.
    "partners",  # @int32: each synapse's unit at the other end
    "places",  # @int32: where a column's synapse is in the rows, and if that is needed, a row's in the columns
    "synapses",
    "stored",  # @int32 or @int64: level + `leaked`, so that the leak costs nothing
    "leaked",
    "phase",
    "starts",  # @int32: each partner's last spike, in ticks from the epoch
    "reached",
    *_AXONS,  # `arrived` has the lines to do now. The rest is for a learning delay.
    "delayed",  # @int32: room for the spikes that come out of it
    "transmitting",
    "learning",
    "terms",  # @TERM
    "term_count",
    "short",  # whether `short_rows` can do its lines
)

PROBE = _fields(
    "values",  # @int32, or @uint8 if `narrow`
    "narrow",
    "indices",  # @int64
    "width",
    "every",
    "due",  # the tick of the next sample
    "tape",  # a row for each sample, of the values' type
    "rows",
    "used",
)

_HUGE_PAGE = 2**21

NEVER = -(2**17)
"""As a spike time: longer ago than any window."""


def table(dtype: np.dtype, rows: Sequence[Mapping[str, Any]]) -> NDArray[np.void]:
    """Arrays go in as their addresses, so the caller must keep them alive. Fields that are left out are 0."""

    def field(value: Any) -> int:
        return value.ctypes.data if isinstance(value, np.ndarray) else int(value or 0)

    return np.array([tuple(field(row.get(name)) for name in dtype.names or ()) for row in rows], dtype)


def aligned_zeros(rows: int, length: int, dtype: Any) -> list[NDArray]:
    """Arrays that a loop goes through together.

    Each starts on a cache line, so that no vector straddles two, and at another place in its page than the others,
    so that the processor does not take a load from one for a store to another.
    """
    size = length * np.dtype(dtype).itemsize
    stride = -(-size // 4096) * 4096 + 576
    block = np.zeros(rows * stride + 64, np.uint8)
    first = -block.ctypes.data % 64
    return [block[first + row * stride :][:size].view(dtype) for row in range(rows)]


def on_huge_pages(values: NDArray) -> NDArray:
    """A copy that, if it is large, the system can map with few pages. Scattered reads then seldom miss the TLB."""
    if values.nbytes < _HUGE_PAGE // 4:
        return values.copy()
    block = np.empty(values.nbytes + 2 * _HUGE_PAGE, np.uint8)  # for a block of this size, NumPy asks for them
    copy = block[-block.ctypes.data % _HUGE_PAGE :][: values.nbytes].view(values.dtype)
    copy[:] = values
    return copy
