"""Depressing and facilitating synapses settle where their closed form says, and depression picks out what is rare."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Network, ShortTerm
from ...sw_model.short_term import SHORT_TERM_SETS
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RATES_HZ, SPIKES = np.array([1, 2, 5, 10, 20, 50, 100]), 300
SHOWN = list(RATES_HZ).index(20)
INPUTS, CELLS, TONE_MS, TONES_APART, RARE = 200, 50, 50, 6, 0.1


def responses(preset: str) -> NDArray[np.float64]:
    """What each spike of a regular train adds to a neuron, over what the first adds: [rate][spike]."""
    trains = []
    for rate in RATES_HZ:
        network = Network(tick_ms=1)
        cell = network.lif(1, tau_ms=0.01, threshold=2)  # it forgets everything within a tick
        network.connect(network.periodic(rate_hz=rate), cell, weight=1, short_term=preset)
        v = network.record(cell, "v", every_ms=1000 / rate)
        network.run(seconds=SPIKES / rate)
        trains.append(v.values[:, 0] / v.values[0, 0])
    return np.array(trains)


def oddball(seed: int, tones: int, short_term: ShortTerm) -> NDArray[np.float64]:
    """The cells' rate in each 10 ms after one tone: where it is the frequent one, and where it is the rare one."""
    is_rare, rates = np.random.default_rng(seed).permutation(tones) < RARE * tones, []
    for is_ours in ~is_rare, is_rare:
        network, schedule = Network(seed=seed), np.zeros((tones, TONES_APART, 2))
        schedule[np.arange(tones), 0, is_ours.astype(int)] = 60
        rate_hz = schedule.reshape(-1, 2).repeat(INPUTS, axis=1)
        inputs, cells = network.poisson(2 * INPUTS, rate_hz=rate_hz, every_ms=TONE_MS), network.lif(CELLS, tau_syn_ms=3)
        network.connect(inputs, cells, probability=0.5, weight=0.07, short_term=short_term)
        spikes = network.record_spikes(cells)
        network.run(ms=tones * TONES_APART * TONE_MS)
        counts = np.diff(spikes.counts_before(np.arange(0, network.time_ms + 1, 10))).reshape(tones, -1)
        rates.append(counts[is_ours].mean(axis=0) / CELLS * 100)
    return np.array(rates)


def experiment(*, quick: bool, seed: int) -> Findings:
    measured, checks = {preset: responses(preset) for preset in SHORT_TERM_SETS}, []
    for preset, trains in measured.items():
        rule = ShortTerm(preset)
        first, second = rule.responses([0, 50])
        worst = np.abs(trains[:, -1] * first / [rule.steady(rate) for rate in RATES_HZ] - 1).max()
        checks += [
            Check.near(f"{preset}: second / first at 20 Hz", trains[SHOWN, 1], second / first, 0.005),
            Check.near(f"{preset}: steady / first at 20 Hz", trains[SHOWN, -1], rule.steady(20) / first, 0.005),
            Check.under(f"{preset}: steady state's worst error, 1 to 100 Hz", worst, 0.005),
        ]
    tones = 100 if quick else 400
    depressing, plain = oddball(seed, tones, ShortTerm("depressing")), oddball(seed, tones, ShortTerm(use=0.25))
    checks += [
        Check.at_least("response to a tone when rare / when frequent", depressing[1].sum() / depressing[0].sum(), 1.5),
        Check.near("the same, with no depression", plain[1].sum() / plain[0].sum(), 1, 0.1),
    ]
    return Findings("short-term", {"seed": seed, "quick": quick}, checks, partial(_figure, measured, depressing, plain))


def _figure(measured: dict[str, NDArray], *tones: NDArray) -> "Figure":
    from ..figures.style import COLOURS, page, styled

    with styled():
        figure, spikes, fine = page(4.4), np.arange(12), np.geomspace(RATES_HZ[0], RATES_HZ[-1])
        (train, steady), bottom = figure.subplots(2, 2)
        for (preset, trains), colour in zip(measured.items(), COLOURS, strict=True):
            rule = ShortTerm(preset)
            train.plot(spikes + 1, rule.responses(50 * spikes) / float(rule.use), color=colour)
            train.plot(spikes + 1, trains[SHOWN, spikes], "o", color=colour, markersize=3)
            steady.plot(fine, [rule.steady(rate) / float(rule.use) for rate in fine], color=colour, label=preset)
            steady.plot(RATES_HZ, trains[:, -1], "o", color=colour, markersize=3)
        train.set(xlabel="spike, at 20 Hz", ylabel="response / first", yscale="log", title="formula (lines), and model")
        steady.set(xlabel="rate (Hz)", ylabel="steady / first", xscale="log", yscale="log", title="the steady state")
        steady.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        for axes, title, rates in zip(bottom, ("depressing synapses", "no depression"), tones, strict=True):
            for role, rate, colour in zip(("frequent", "rare"), rates, COLOURS, strict=False):
                axes.stairs(rate[:10], np.arange(11) * 10, color=colour, label=f"the tone is {role}")
            axes.set(xlabel="time from the tone's start (ms)", ylabel="rate (Hz)", title=title)
        bottom[0].legend()
    return figure
