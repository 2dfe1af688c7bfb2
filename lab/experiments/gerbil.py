"""Learned inhibition moves the tuning peak out of a small head's range, so that the slope codes for azimuth.

The idea is Leibold and van Hemmen's (2005). We have no published parameters, and the design is our own.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Network, TraceRule
from ...sw_model.trace import presets
from ..hearing import best_itds, itd_ms, tuning_curves, vector_strength
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FREQUENCY_HZ, CELLS, SECONDS, BURST_MS = 500, 24, 120, 40
HEADS_CM = (3.5, 7, 12, 16, 20)  # from a gerbil's to a human's
EXCITATION, INHIBITION = 0.115, -0.5
PERIOD_MS = 1000 / FREQUENCY_HZ
ITDS_MS, AZIMUTHS = PERIOD_MS * np.arange(-12, 13) / 25, np.array([-90, -40, 0, 40, 90])
EXCITING = presets.owl_map(eta=0.002, slower=6, pre_delay_ms=0.04)
# An inhibitory synapse grows if its spikes come a fifth of a period or a little more before the cell's.
INHIBITING = TraceRule(pre={"x": 0.3}, on_post="0.005 * (x - 0.18)", pre_delay_ms=0.4, weight=0.3)


@dataclass(frozen=True)
class Population:
    """Rates as [itd][cell]: over a period, "learned" and with inhibition "blocked"; and at the `AZIMUTHS`."""

    range_ms: float
    curves: dict[str, NDArray[np.float64]]
    natural: NDArray[np.float64]

    def peaks_ms(self, when: str = "learned") -> NDArray[np.float64]:
        return best_itds(self.curves[when], ITDS_MS, FREQUENCY_HZ)

    @property
    def outside(self) -> float:
        """The share of the peaks that no sound can reach."""
        return float((np.abs(self.peaks_ms()) > self.range_ms).mean())

    @property
    def spread_us(self) -> float:
        """The peaks' circular standard deviation."""
        return float(
            1000 * PERIOD_MS / (2 * np.pi) * np.sqrt(-2 * np.log(vector_strength(self.peaks_ms(), FREQUENCY_HZ)))
        )


def learn(seed: int, head_cm: float, *, inhibition_learns: bool = True) -> Population:
    """Both ears excite, and the right one inhibits. Delays cover a period, and each cell has half of the axons."""
    network, random = Network(tick_ms=0.04, seed=seed), np.random.default_rng(seed)
    azimuths, phases = random.uniform(-1, 1, (2, 1000 * SECONDS // BURST_MS)) * np.c_[[90, np.pi]]
    sound: dict[str, Any] = {"frequency_hz": FREQUENCY_HZ, "itd_ms": itd_ms(azimuths, head_cm), "phase": phases}
    cells = network.lif(CELLS, tau_ms=0.2, tau_syn_ms=0.2, refractory_ms=1)
    for name, ear, weight, rule in (
        ("excitation", [0, 1] * 120, EXCITATION, EXCITING),
        ("inhibition", [1] * 80, INHIBITION, INHIBITING),
    ):
        tone = network.tone(len(ear), ear=ear, rate_hz=500, jitter_ms=0.2, dead_ms=1, every_ms=BURST_MS, **sound)
        pairs = np.nonzero(random.permuted(np.tile(np.arange(len(ear))[:, None] % 2, CELLS), axis=0))
        delays = PERIOD_MS * (np.arange(len(ear)) // 2) / (len(ear) // 2)
        network.connect(tone, cells, pairs=pairs, weight=weight, rule=rule, delay_ms=delays, name=name)
    network["inhibition"].learning = inhibition_learns
    network.run(seconds=SECONDS, threads=1)

    blocked = network.copy()
    blocked["inhibition"].weights = 0
    curves = {
        name: tuning_curves(each, cells, ITDS_MS, seconds=0.4)
        for name, each in (("learned", network), ("blocked", blocked))
    }
    return Population(
        float(itd_ms(90, head_cm)), curves, tuning_curves(network, cells, itd_ms(AZIMUTHS, head_cm), seconds=4)
    )


def experiment(*, quick: bool, seed: int) -> Findings:
    heads = HEADS_CM[:: len(HEADS_CM) - 1] if quick else HEADS_CM
    with ThreadPoolExecutor(2) as pool:
        control = pool.submit(learn, seed, heads[0], inhibition_learns=False)
        gerbil, *_, largest = populations = list(pool.map(partial(learn, seed), heads))
    reach_us, middle = 1000 * gerbil.range_ms, lambda peaks: 1000 * np.median(peaks)
    checks = [
        Check.at_least(
            "gerbil: the median peak (µs), against the natural range", middle(gerbil.peaks_ms()), round(reach_us)
        ),
        Check.at_least(
            "share of cells whose rate rises with azimuth throughout",
            (np.diff(gerbil.natural, axis=0) > 0).all(axis=0).mean(),
            0.75,
        ),
        Check.under(
            "with inhibition blocked: the median peak's distance from 0 (µs)",
            abs(middle(gerbil.peaks_ms("blocked"))),
            50,
        ),
        Check.under("the same, with inhibition that does not learn", abs(middle(control.result().peaks_ms())), 50),
        Check.under("gerbil: spread of the peaks (µs)", gerbil.spread_us, 100),
        Check.at_least(f"a head of {heads[-1]} cm: spread of the peaks (µs)", largest.spread_us, 200),
        Check.under(f"a head of {heads[-1]} cm: share of peaks outside its range", largest.outside, 0.25),
    ]
    return Findings("gerbil", {"seed": seed, "quick": quick}, checks, partial(_figure, heads, populations))


def _figure(heads: tuple[float, ...], populations: list[Population]) -> "Figure":
    from ..figures.style import COLOURS, GREY, page, styled

    with styled():
        figure, gerbil = page(2.6), populations[0]
        tuning, slope, peaks = figure.subplots(1, 3, width_ratios=[1.3, 1, 1.3])
        tuning.axvspan(-1000 * gerbil.range_ms, 1000 * gerbil.range_ms, color=GREY, alpha=0.2, linewidth=0)
        for (name, curves), colour in zip(gerbil.curves.items(), COLOURS, strict=False):
            tuning.plot(1000 * ITDS_MS, curves.mean(axis=1), color=colour, label=f"inhibition {name}")
        tuning.set(
            xlabel="time difference (µs)", ylabel="mean rate (Hz)", title="gerbil (grey: natural range)", ylim=(0, 640)
        )
        tuning.legend(fontsize=7, loc="upper left")
        slope.plot(AZIMUTHS, gerbil.natural, color=COLOURS[0], linewidth=0.5)
        slope.set(xlabel="azimuth (°)", ylabel="rate (Hz)", title="each cell's slope", xticks=[-90, 0, 90])
        for place, each in enumerate(populations):
            peaks.bar(place, 2000 * each.range_ms, 0.7, -1000 * each.range_ms, color=GREY, alpha=0.2)
            peaks.plot(
                place + np.linspace(-0.25, 0.25, CELLS), 1000 * each.peaks_ms(), ".", color=COLOURS[0], markersize=3
            )
        peaks.set(xticks=range(len(heads)), xticklabels=heads, xlabel="head (cm)", ylabel="each cell's peak (µs)")
        peaks.set(title="from slope code to place code")
    return figure
