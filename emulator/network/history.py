"""A population of spike-history neurons."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.draws import stream_key
from ...sw_model.errors import InputError
from ...sw_model.history import NONLINEARITIES, HistoryRecord, SpikeHistory, quantise
from ...sw_model.lif.record import NO_DECAY
from ...sw_model.quantities import show
from ..engine import layout
from ..engine.history import count_words, follow, run_alone
from .part import Clock, frozen
from .populations import Population

_MOST_TICKS_A_BIN, _MOST_SPIKES_A_BIN = 10_000, 1000


class History(Population):
    """See `Network.spike_history`. A `stimulus` can be set between runs, and then starts from its first bin.

    With `salt` on its port of that name, the exported Verilog fires the same spikes.
    """

    kind = "spike_history"
    record: HistoryRecord

    def __init__(self, name: str, clock: Clock, neuron: SpikeHistory, stimulus: ArrayLike | None) -> None:
        every = neuron.bin_ms / clock.tick_ms
        if every.denominator != 1 or every > _MOST_TICKS_A_BIN:
            raise InputError(
                f"bin_ms = {show(neuron.bin_ms)} must be a whole number of ticks of {show(clock.tick_ms)} ms, "
                f"up to {_MOST_TICKS_A_BIN:,}"
            )
        self.name, self.size, self._clock, self._every = name, neuron.size, clock, int(every)
        self.record, self.salt = (record := quantise(neuron)), stream_key(clock.seed, name) % 2**32
        size, lags, taus = self.size, record.kernel.shape[2], len(record.decays)
        shapes: dict[str, Any] = {
            "y": size,
            "rising": size,
            "synaptic": size,
            "ahead": (lags, size),
            "traces": (taus, size),
        }
        self._state = {name: np.zeros(shape, np.int32) for name, shape in shapes.items()}
        self._state["recent"] = np.zeros(record.filter.shape[1:], np.int32)
        self._state["input"], self._fired = np.zeros(size, np.int64), np.zeros(size, np.int32)

        input_decay, rise = record.input_decay or NO_DECAY, record.input_rise or NO_DECAY
        self._fixed: dict[str, Any] = {
            "nonlinearity": NONLINEARITIES.index(neuron.nonlinearity),
            "decays": np.array([(each.rate[0], each.shift) for each in record.decays], np.int64),
            "added": np.zeros(size, np.int64),
            **{key: getattr(record, key) for key in ("point", "logarithms", "bias", "filter", "filter_shift")},
            **{"filters": len(record.filter), "channels": neuron.channels, "taps": record.filter.shape[2]},
            **{"input_rate": input_decay.rate[0], "input_shift": input_decay.shift},
            **{"rise_rate": rise.rate[0], "rise_shift": rise.shift},
            **{"lags": lags, "taus": taus, "every": self._every, "salt": self.salt},
        }
        for stem, key in ("kernel", "kernel"), ("amplitude", "amplitudes"):
            kernels = getattr(record, key)
            self._fixed[key] = np.ascontiguousarray(kernels.transpose(2, 0, 1))
            self._fixed[f"{stem}_rows"], self._fixed[f"{stem}_columns"] = kernels.shape[:2]
        self.stimulus = stimulus

    @property
    def stimulus(self) -> NDArray[np.float64] | None:
        return self._stimulus

    @stimulus.setter
    def stimulus(self, values: ArrayLike | None) -> None:
        self.schedule(values, self._bin)

    def schedule(self, stimulus: ArrayLike | None, since: int) -> None:
        """Take this stimulus, as if it had been set at bin `since`."""
        at_mean = np.zeros((1, self.record.asked.channels), np.int16)
        self._levels = at_mean if stimulus is None else self.record.stimulus_levels(stimulus)
        self._stimulus, self._since = None if stimulus is None else frozen(np.array(stimulus)), since

    @property
    def _bin(self) -> int:
        """The one that comes next."""
        return -(-self._clock.now // self._every)

    def variables(self) -> dict[str, NDArray]:
        return {"y": self._state["y"]}

    def in_units(self, variable: str, levels: NDArray, units: Any) -> NDArray[np.float64]:
        return levels / self.record.scale

    def table(self) -> NDArray[np.void]:
        """For the engine's kernels."""
        stimulus = {"stimulus": self._levels, "bins": len(self._levels), "since": self._since}
        return layout.table(layout.HISTORY, [self._fixed | self._state | stimulus])

    def row(self, most_input: int) -> dict[str, Any]:
        self._lent, inputs = self.table(), self._state["input"]
        arrays = {"detail": self._lent, "fired": self._fired, "input": inputs, "wide_input": inputs}
        return {"kind": layout.SPIKE_HISTORY, "size": self.size} | arrays

    def definition(self) -> dict[str, Any]:
        return {"neuron": self.record.asked.parameters(), "stimulus": self._stimulus, "since": self._since}

    def state(self) -> dict[str, NDArray[np.integer]]:
        return super().state() | {"ahead": np.roll(self._state["ahead"], -self._bin, axis=0)}

    def restore(self, state: dict[str, NDArray[np.integer]]) -> None:
        super().restore(state | {"ahead": np.roll(state["ahead"], self._bin, axis=0)})


def exact_chances(neuron: SpikeHistory, spikes: ArrayLike, stimulus: ArrayLike | None = None) -> NDArray[np.float64]:
    """The bit-exact neurons' chance of firing, as [bin][neuron], had they fired these counts of `spikes`."""
    cells, counts = History("cells", Clock(neuron.bin_ms, 0), neuron, stimulus), neuron.counts(spikes)
    if ((counts < 0) | (counts > _MOST_SPIKES_A_BIN) | (counts % 1 != 0)).any():
        raise InputError(f"spikes must be whole counts from 0 to {_MOST_SPIKES_A_BIN:,}")
    table, potentials, whole = cells.table(), np.empty(counts.shape, np.int32), counts.astype(np.int32, order="C")
    inputs, fired = np.zeros(neuron.size, np.int64), np.empty(whole.sum(axis=1).max(initial=0), np.int32)
    follow(table, inputs.ctypes.data, whole, fired, potentials)
    levels, where = np.unique(potentials, return_inverse=True)
    count_words(table, levels, words := np.empty(len(levels), np.int64))
    return words[where] / 2**32


def free_counts(neuron: SpikeHistory, bins: int, stimulus: ArrayLike | None = None) -> NDArray[np.int64]:
    """Each neuron's spikes when they run on their own. Unlike a network, this needs only a small kernel compiled."""
    cells, counts = History("cells", Clock(neuron.bin_ms, 0), neuron, stimulus), np.zeros(neuron.size, np.int64)
    run_alone(layout.table(layout.GROUP, [cells.row(0)]), bins, counts)
    return counts
