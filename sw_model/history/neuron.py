"""The spike-history neuron in real numbers, and its formula. Time is in bins.

    y_i(t) = b_i + sum_{l >= 0} h_i(l) (x(t - l) - mean) + sum_j sum_{l >= 1} c_ji(l) spikes_j(t - l)

Neuron i fires in bin t with the chance f(y_i), up to 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import finite
from ..errors import InputError, choice
from ..quantities import MAX_NEURONS, positive, whole

Floats = NDArray[np.float64]
NONLINEARITIES = ("exponential", "sigmoid", "linear")
MAX_LAGS, MAX_TAUS = 4096, 16


@dataclass(frozen=True, kw_only=True, eq=False)
class SpikeHistory:
    """`size` neurons. The `bias` is one number, or one for each.

    `filter` is h, from lag 0: [lag], [neuron][lag] or [neuron][channel][lag]. A stimulus must stay within
    `stimulus_range` of its `stimulus_mean`; each is one number, or one for each channel.

    The kernel c, from lag 1, is the table `kernel` plus the sum of `amplitudes` × exp(-(lag - 1) bin_ms / `taus_ms`).
    Both are [lag or tau] or [neuron][lag or tau] for a neuron's own spikes, or [pre][post][lag or tau] for all pairs.

    A synapse adds its weight to y in the bin of its spike, and with `tau_syn_ms` that then decays. With
    `tau_rise_ms` the weight flows in with that time constant, and not at once. The integer form keeps `bits` of each
    weight.
    """

    size: int = 1
    bin_ms: Any = 1
    nonlinearity: str = "exponential"
    bias: Any = -4
    filter: Any = ()
    stimulus_mean: Any = 0
    stimulus_range: Any = 8
    kernel: Any = ()
    taus_ms: Any = ()
    amplitudes: Any = ()
    tau_syn_ms: Any = None
    tau_rise_ms: Any = None
    bits: int = 16

    def __post_init__(self) -> None:
        size, settled = whole(self.size, "size", 1, MAX_NEURONS), vars(self)
        settled |= {"size": size, "bits": whole(self.bits, "bits", 3, 18), "bin_ms": positive(self.bin_ms, "bin_ms")}
        settled["nonlinearity"] = choice("nonlinearity", self.nonlinearity, NONLINEARITIES)
        for name in "tau_syn_ms", "tau_rise_ms":
            settled[name] = None if settled[name] is None else positive(settled[name], name)

        for name, middle in ("filter", "channel"), ("kernel", "post"), ("amplitudes", "post"):
            given = np.atleast_1d(finite(getattr(self, name), name))
            array = settled[name] = (
                given[:, None] if given.ndim == 2 else given[None, None] if given.ndim < 2 else given
            )
            pairs = array.shape[1] == 1 or array.shape[:2] == (size, size)
            if array.ndim > 3 or len(array) not in (1, size) or not (pairs or name == "filter"):
                raise InputError(
                    f"{name} is of shape {given.shape}, and for {size:,} neurons it must be a list, a list for each "
                    f"neuron, or a list for each neuron and {middle}"
                )
            if array.shape[2] > MAX_LAGS:
                raise InputError(f"{name} has {array.shape[2]:,} lags, and the limit is {MAX_LAGS:,}")
        for name, count in ("bias", size), ("stimulus_mean", self.channels), ("stimulus_range", self.channels):
            if (array := np.atleast_1d(finite(getattr(self, name), name))).shape not in ((1,), (count,)):
                raise InputError(f"{name} must be one number or {count:,}, and not of shape {array.shape}")
            settled[name] = array
        settled["taus_ms"] = finite(self.taus_ms, "taus_ms").ravel()
        if len(self.taus_ms) != self.amplitudes.shape[2] or len(self.taus_ms) > MAX_TAUS:
            raise InputError(f"give an amplitude for each of taus_ms, of which there may be {MAX_TAUS}")
        if (self.taus_ms <= 0).any() or (self.stimulus_range <= 0).any():
            raise InputError("taus_ms and stimulus_range must be greater than 0")

    @property
    def channels(self) -> int:
        return self.filter.shape[1] if self.filter.size else 0

    @property
    def reach(self) -> int:
        """The lags in which the kernels do most of their work."""
        return max(self.kernel.shape[2], round(3 * self.taus_ms.max(initial=0) / float(self.bin_ms)), 1)

    def parameters(self) -> dict[str, Any]:
        """The keywords that make it again."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def kernels(self, lags: int) -> Floats:
        """c from lag 1 to `lags`, as [pre][post][lag]."""
        decays = np.exp(-np.arange(lags) * float(self.bin_ms) / self.taus_ms[:, None])
        table = np.pad(self.kernel, [(0, 0), (0, 0), (0, lags)])[..., :lags]
        return for_all_pairs(table, self.size) + for_all_pairs(self.amplitudes @ decays, self.size)

    def centred(self, stimulus: ArrayLike) -> Floats:
        """A stimulus of [bin] or [bin][channel], as [bin][channel] and less its mean."""
        if not self.channels:
            raise InputError("these neurons have no filter, so a stimulus would do nothing")
        given = finite(stimulus, "stimulus")
        columns = given[:, None] if given.ndim == 1 else given
        if columns.ndim != 2 or not len(columns) or columns.shape[1] != self.channels:
            raise InputError(
                f"stimulus must be [bin][channel] with {self.channels} channels, and not of shape {given.shape}"
            )
        return columns - self.stimulus_mean

    def potentials(self, spikes: ArrayLike, stimulus: ArrayLike | None = None) -> Floats:
        """y as [bin][neuron], had the neurons fired these counts of `spikes`, [bin] or [bin][neuron]."""
        counts = self.counts(spikes)
        y = np.broadcast_to(self.bias, counts.shape).copy()
        if stimulus is not None:
            if len(centred := self.centred(stimulus)) != len(y):
                raise InputError(f"the stimulus has {len(centred):,} bins, and the spikes {len(y):,}")
            filters = np.broadcast_to(self.filter, (self.size, *self.filter.shape[1:]))
            for neuron, channel in np.ndindex(filters.shape[:2]):
                y[:, neuron] += np.convolve(centred[:, channel], filters[neuron, channel])[: len(y)]
        tables, amplitudes = for_all_pairs(self.kernel, self.size), for_all_pairs(self.amplitudes, self.size)
        for pre, post in zip(*np.nonzero(tables.any(axis=2)), strict=True):
            y[:, post] += np.convolve(counts[:, pre], np.r_[0, tables[pre, post]])[: len(y)]
        for number, traces in enumerate(exponential_traces(counts, self.taus_ms / float(self.bin_ms))):
            y += traces @ amplitudes[..., number]
        return y

    def counts(self, spikes: ArrayLike) -> Floats:
        """`spikes` as [bin][neuron]."""
        given = finite(spikes, "spikes")
        if given.shape[1:] != (self.size,) and (given.ndim, self.size) != (1, 1):
            raise InputError(f"spikes must be counts as [bin][neuron] for {self.size:,}, not of shape {given.shape}")
        return given.reshape(len(given), self.size)

    def chances(self, potentials: ArrayLike) -> Floats:
        """Of a spike in a bin."""
        y = np.asarray(potentials, float)
        if self.nonlinearity == "linear":
            return y.clip(0, 1)
        return np.exp(np.minimum(y, 0) if self.nonlinearity == "exponential" else -np.logaddexp(0, -y))


def exponential_traces(counts: Floats, taus: Floats) -> Iterator[Floats]:
    """For each time constant, in bins: the sum over earlier bins of `counts` × exp(-(lag - 1) / tau)."""
    for tau in taus:
        from scipy.signal import lfilter  # which is slow to import

        yield lfilter([0, 1], [1, -np.exp(-1 / tau)], counts, axis=0)


def for_all_pairs(kernels: NDArray, size: int) -> NDArray:
    """As [pre][post][lag], where they may have been each neuron's own."""
    return kernels if kernels.shape[1] == size else np.eye(size, dtype=kernels.dtype)[..., None] * kernels
