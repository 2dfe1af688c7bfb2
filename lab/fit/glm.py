"""Fitting spike-history neurons to a recording, by maximum likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import linalg, special

from ...emulator.progress import Progress
from ...sw_model.arrays import finite
from ...sw_model.errors import InputError, located
from ...sw_model.history import SpikeHistory, quantise
from ...sw_model.history.neuron import MAX_LAGS, exponential_traces
from ...sw_model.quantities import Number, non_negative, positive, show, whole
from ..binned import Binned
from ..files import Output, to_toml
from .likelihood import Floats, Lagged, Likelihood, maximise, maximise_with_evidence

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_WEIGHTS, _MOST_FREE_BINS = 2000, 10**6
_PENALTY = 0.05
_LEAST_CHANCE = 2.0**-33  # half of the least that the gateware can have


@dataclass(frozen=True)
class GlmFit:
    """The fitted `neuron`, in the units of the data.

    `sta` is the spike-triggered average less the mean, as [neuron][channel][lag].
    """

    data: Binned
    neuron: SpikeHistory
    sta: Floats
    held_out: range
    likelihoods: list[Likelihood]  # of each neuron, over the bins that were fitted
    weights: Floats  # as those take them
    in_units: Callable[[Floats], dict[str, Any]]  # from such weights to the neuron's arrays

    @cached_property
    def errors(self) -> dict[str, Floats]:
        """The standard errors of the neuron's arrays, by name."""
        each = zip(self.likelihoods, self.weights, strict=True)
        return self.in_units(np.sqrt([np.diag(linalg.pinvh(own.hessian(weights))) for own, weights in each]))

    @cached_property
    def potentials(self) -> Floats:
        """y in the bins that were held out, as [bin][neuron]."""
        return np.column_stack([self._tested(*each) for each in zip(self.likelihoods, self.weights, strict=True)])

    @cached_property
    def rates(self) -> Floats:
        """Spikes a bin there, given the spikes before it."""
        return np.column_stack([each.rates(y) for each, y in zip(self.likelihoods, self.potentials.T, strict=True)])

    @cached_property
    def bits_per_spike(self) -> dict[str, float]:
        """Held-out log likelihood above that of a constant rate. The first two are fits of their own."""
        scores, channels = {}, self.neuron.channels
        for name, part in ("stimulus_only", slice(channels)), ("history_only", slice(channels, None)):
            potentials = []
            for each in self.likelihoods:
                alone = replace(each, columns=each.columns[part])
                potentials.append(self._tested(alone, maximise(alone, alone.constant)))
            scores[name] = self._bits(self._cost(np.column_stack(potentials)))
        return scores | {"with_history": self._bits(self._cost(self.potentials))}

    @cached_property
    def hardware(self) -> dict[str, float]:
        """The bit-exact neurons' `bits_per_spike`, their `loss` against the fit, and the `rounding_loss` in that.

        The rest of the loss is from cutting the rate off at 0 and at one spike a bin, and may be a gain.
        """
        from ...emulator.network.history import exact_chances

        stimulus, scores = self.data.stimulus if self.neuron.channels else None, []
        for chances in (
            exact_chances(self.neuron, self.data.spikes, stimulus),
            self.neuron.chances(self.neuron.potentials(self.data.spikes, stimulus)),
        ):
            rates, counts = chances[self.held_out.start :].clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE), self._counts
            missed = -special.xlog1py(1 - counts, -rates) if self.neuron.nonlinearity == "sigmoid" else rates
            scores.append(self._bits((missed - counts * np.log(rates)).sum()))
        exact, cut_off = scores
        loss = self._bits(self._cost(self.potentials)) - exact
        return {"bits_per_spike": exact, "loss": loss, "rounding_loss": cut_off - exact}

    @cached_property
    def rate_hz(self) -> dict[str, Floats]:
        """Of each bit-exact neuron when it runs `free` on the stimulus, and hears its own spikes; and as `recorded`."""
        from ...emulator.network.history import free_counts

        bins, to_hz = min(len(self.data.spikes), _MOST_FREE_BINS), 1000 / float(self.neuron.bin_ms)
        counts = free_counts(self.neuron, bins, self.data.stimulus[:bins] if self.neuron.channels else None)
        return {"free": counts / bins * to_hz, "recorded": self.data.spikes[:bins].mean(axis=0) * to_hz}

    def notes(self) -> list[str]:
        notes = [f"{self.data.outside:,} spikes are outside the stimulus, and were left out."] * bool(self.data.outside)
        if crowded := int((self.data.spikes > 1).sum()):
            notes.append(f"{crowded:,} bins have several spikes. To run, a neuron needs bins short enough for one.")
        scores, (free, recorded) = self.bits_per_spike, self.rate_hz.values()
        if (worst := self.rates.max(axis=1)).max() > 100 * max(self.data.spikes.max(), 1):
            notes.append(
                f"Bin {self.held_out[worst.argmax()]:,} is predicted {worst.max():.2g} spikes, which swamps the score. "
                "Look for an artefact in the stimulus just before it, or use the sigmoid."
            )
        elif scores["with_history"] < max(0, 0.95 * scores["stimulus_only"], 0.95 * scores["history_only"]):
            notes.append(
                "It is overfitted, since a simpler model scores better; raise the penalty, or use fewer weights."
            )
        if (free > 2 * recorded + 1).any():
            notes.append(
                "On its own it runs away: the kernels excite it more than they hold it back. For a neuron that can "
                "be run, raise the penalty until it does not."
            )
        return notes

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "bits_per_spike": self.bits_per_spike | {"hardware": self.hardware["bits_per_spike"]},
            "hardware_loss": self.hardware["loss"],
            "rounding_loss": self.hardware["rounding_loss"],
            "rate_hz": self.rate_hz,
            "channels": self.data.channels,
            "neurons": self.data.neurons,
            "fitted_bins": len(self.likelihoods[0].bins),
            "held_out_bins": len(self.held_out),
            "held_out_spikes": int(self._counts.sum()),
            "penalties": [{each.name: each.penalty for each in own.columns} for own in self.likelihoods],
            "parameters": self.neuron.parameters(),
            "errors": self.errors,
            "sta": self.sta,
            "notes": self.notes(),
        }

    def configuration(self) -> str:
        """The neurons as a TOML file."""
        given = {key: value for key, value in self.neuron.parameters().items() if np.size(value) and value is not None}
        return to_toml({"neuron": {"model": "spike-history", **given}})

    def figure(self) -> "Figure":
        from ..figures.glm import glm_figure

        return glm_figure(self)

    def save(self, out: Output) -> None:
        """`glm_network.toml` runs the fitted neurons on the recording's stimulus."""
        neuron, bin_ms, cells = self.neuron, float(self.neuron.bin_ms), dict[str, Any](file="neuron.toml")
        out.file("neuron.toml", self.configuration())
        if neuron.channels:
            columns = [f"channel_{number}" for number in range(neuron.channels)]
            out.table("glm_stimulus", columns, self.data.stimulus.tolist())
            cells["stimulus"] = {"file": "glm_stimulus.csv", "columns": columns}
            rows = (
                (*at[:2], at[2] * bin_ms, value, self.errors["filter"][at], self.sta[at])
                for at, value in np.ndenumerate(neuron.filter)
            )
            out.table("glm_filter", ["neuron", "channel", "lag_ms", "filter", "error", "sta"], rows)
        out.file("glm_network.toml", to_toml({"tick_ms": neuron.bin_ms, "spike_history": {"cells": cells}}))
        kernels = np.ndenumerate(neuron.kernels(neuron.reach))
        out.table(
            "glm_kernels",
            ["pre", "post", "lag_ms", "kernel"],
            ((*at[:2], (at[2] + 1) * bin_ms, value) for at, value in kernels),
        )
        out.record("glm", self.summary())
        out.figure("glm", self.figure())

    @property
    def _counts(self) -> Floats:
        return self.data.spikes[self.held_out.start :]

    def _tested(self, likelihood: Likelihood, weights: Floats) -> Floats:
        return replace(likelihood, bins=self.held_out).potentials(weights)

    def _cost(self, potentials: Floats) -> float:
        each = zip(self.likelihoods, potentials.T, self._counts.T, strict=True)
        return sum(likelihood.terms(y, counts)[0].sum() for likelihood, y, counts in each)

    def _bits(self, cost: float) -> float:
        constant = np.broadcast_to([each.constant[0] for each in self.likelihoods], self._counts.shape)
        return float((self._cost(constant) - cost) / self._counts.sum() / np.log(2))


def fit_glm(
    data: Binned,
    *,
    nonlinearity: str = "exponential",
    stimulus_lags: int = 20,
    history_lags: int | None = None,
    taus_ms: Any = (),
    penalty: Number | None = None,
    holdout: Number = 0.2,
    bits: int = 16,
    progress: Progress | None = None,
) -> GlmFit:
    """Each neuron gets a filter of `stimulus_lags` bins, and a kernel from itself and from each other neuron.

    A kernel is free for `history_lags` bins (20), or with `taus_ms` a sum of exponentials with those time constants.
    The last `holdout` of the bins is kept for scoring. The stimulus is standardised, and each weight then costs
    `penalty` times its square. By default that is 0.05, and between neurons as much more as the data favour.
    """
    (length, size), channels, taus = data.spikes.shape, data.stimulus.shape[1], finite(taus_ms, "taus_ms").ravel()
    taps = whole(stimulus_lags, "stimulus_lags", 1, MAX_LAGS) * bool(channels)
    if len(taus) and history_lags is not None:
        raise InputError("history_lags and taus_ms are two kinds of kernel; give only one")
    lags = 0 if len(taus) else whole(20 if history_lags is None else history_lags, "history_lags", 0, MAX_LAGS)
    if not size:
        raise InputError("there are no spikes to fit")
    blank = SpikeHistory(
        size=size, bin_ms=data.bin_ms, nonlinearity=nonlinearity, taus_ms=taus, amplitudes=0 * taus, bits=bits
    )
    quantise(blank)  # so that what could not run is refused before the work
    if (count := channels * taps + size * (lags + len(taus))) > MAX_WEIGHTS:
        raise InputError(f"that is {count:,} weights for each neuron, and the limit is {MAX_WEIGHTS:,}; give taus_ms")
    if (share := positive(holdout, "holdout")) >= 1:
        raise InputError(f"holdout is the share of the bins that is kept for scoring, under 1, and not {show(share)}")
    fitted, held_out = range(max(taps - 1, lags), split := round(length * (1 - share))), range(split, length)
    if len(fitted) <= count + 1 or not held_out:
        raise InputError(f"{length:,} bins are too few to fit {count + 1:,} weights and hold some bins out")
    _refuse_what_has_no_fit(data, fitted, blank.nonlinearity)

    means, spreads = data.stimulus[:split].mean(axis=0), data.stimulus[:split].std(axis=0)
    standard, counts = (np.ascontiguousarray(each.T) for each in ((data.stimulus - means) / spreads, data.spikes))
    cost = float(non_negative(_PENALTY if penalty is None else penalty, "penalty"))
    columns = [Lagged(name, signal, range(taps), cost) for name, signal in zip(data.channels, standard, strict=True)]
    for name, own in zip(data.neurons, counts, strict=True):
        columns += [Lagged(f"the kernel of {name}", own, range(1, lags + 1), cost)] * bool(lags)
        for tau, trace in zip(taus, exponential_traces(own, taus / float(data.bin_ms)), strict=True):
            columns.append(Lagged(f"the kernel of {name} with tau {show(tau)} ms", trace, range(1), cost))
    likelihoods = [
        Likelihood(columns, own, fitted, blank.nonlinearity, own[fitted.start : split].mean()) for own in counts
    ]

    sta, results = np.zeros((size, channels, taps)), []
    for number, (name, each) in enumerate(zip(data.neurons, likelihoods, strict=True)):
        spiked = fitted.start + np.flatnonzero(each.counts[fitted.start : split])
        for lag in range(taps):
            sta[number, :, lag] = np.average(standard[:, spiked - lag], axis=1, weights=each.counts[spiked])
        coupling = [False] * channels + [pre != number for pre in range(size) for _ in range(len(taus) or bool(lags))]
        with located(name):
            if penalty is None and any(coupling):
                likelihoods[number], best = maximise_with_evidence(each, _start(each, sta[number]), coupling)
            else:
                best = maximise(each, _start(each, sta[number]))
        results.append(best)
        if progress:
            progress((number + 1) / size)

    def in_units(rows: Floats) -> dict[str, Any]:
        scaled = rows * [[each.mean if blank.nonlinearity == "linear" else 1] for each in likelihoods]
        bias, filters, kernels = np.split(scaled, [1, 1 + channels * taps], axis=1)
        kernel, amplitudes = np.split(kernels.reshape(size, size, lags + len(taus)).transpose(1, 0, 2), [lags], axis=2)
        filters = filters.reshape(size, channels, taps) / spreads[:, None]
        return {"bias": bias[:, 0], "filter": filters, "kernel": kernel, "amplitudes": amplitudes}

    weights = np.array(results)
    reach = np.maximum(8 * spreads, 2 * np.abs(data.stimulus - means).max(axis=0))
    stimulus = {"stimulus_mean": means, "stimulus_range": reach} if channels else {}
    neuron = replace(blank, **in_units(weights), **stimulus)
    return GlmFit(data, neuron, sta * spreads[:, None], held_out, likelihoods, weights, in_units)


def _refuse_what_has_no_fit(data: Binned, fitted: range, nonlinearity: str) -> None:
    for name, signal in zip(data.channels, data.stimulus[: fitted.stop].T, strict=True):
        if not np.ptp(signal) > 1e-12 * np.abs(signal).max():
            raise InputError(f"the stimulus {name} is constant over the bins that are fitted, so it has no filter")
        if np.abs(signal).max() > 1e100 or np.ptp(signal) < 1e-100:
            raise InputError(f"the stimulus {name} is out of range; give it in another unit")
    for name, counts in zip(data.neurons, data.spikes.T, strict=True):
        if not counts[fitted.start : fitted.stop].any():
            where = f" in bins {fitted.start:,} to {fitted.stop - 1:,}, which are fitted" if counts.any() else ""
            raise InputError(f"{name} has no spikes{where}, so there is nothing to fit; leave it out")
        if nonlinearity == "sigmoid" and (counts.max() > 1 or counts[fitted.start : fitted.stop].all()):
            raise InputError(f"{name} has two spikes in a bin, or one in every bin; the sigmoid needs shorter bins")
    if not data.spikes[fitted.stop :].any():
        raise InputError("the bins that are held out have no spikes to score; hold more out, or cut off the silent end")


def _start(likelihood: Likelihood, sta: Floats) -> Floats:
    """The spike-triggered average over the stimulus's covariance, or a constant rate where that is the better."""
    sample = replace(likelihood, columns=likelihood.columns[: len(sta)], every=len(likelihood.bins) // 10_000 + 1)
    start, taps = sample.constant, slice(1, 1 + sta.size)
    hessian = sample.hessian(start)
    start[taps] = np.linalg.solve(hessian[taps, taps] / hessian[0, 0] + 1e-3 * np.eye(sta.size), sta.ravel())
    best = min(start, sample.constant, key=lambda weights: sample.cost(weights)[0])
    return np.r_[best, likelihood.constant[len(best) :]]
