"""Learning that spreads along axons lines up a row of the owl's neurons into a map (Kempter and others 2001)."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Network
from ...sw_model.trace import presets
from ..hearing import best_itds, mean_phasor, order, tuning_curves
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AXONS, FREQUENCY_HZ, TAU_MS, THRESHOLD, ETA = 250, 3000, 0.1, 96, 2.5e-3
PERIOD_MS, APART_MS = 1000 / FREQUENCY_HZ, 0.027 / 4  # 27 µm at 4 m/s
SAMPLES = 20


@dataclass(frozen=True)
class Row:
    """`orders` are [time][local, global], each the mean of both ears."""

    delays_ms: NDArray[np.float64]
    weights: NDArray[np.float64]
    times_s: NDArray[np.float64]
    orders: NDArray[np.float64]
    best_ms: NDArray[np.float64]


def learn(seed: int, neurons: int, seconds: int, spread: float) -> Row:
    """The left ear's axons run along the row one way, and the right ear's the other."""
    network, random, ear = Network(tick_ms=0.005, seed=seed), np.random.default_rng(seed), np.repeat([0, 1], AXONS)
    # The delays cover two periods evenly. Drawn at random they would favour one phase, for all the neurons alike.
    delays, along = np.tile(2.5 + 2 * PERIOD_MS * np.arange(AXONS) / AXONS, 2), APART_MS * np.arange(neurons)
    itds, phases = random.uniform(-0.5, 0.5, (2, 10 * seconds)) * [[PERIOD_MS], [2 * np.pi]]
    tone = network.tone(len(ear), frequency_hz=FREQUENCY_HZ, ear=ear, itd_ms=itds, phase=phases)
    cells, rule = network.lif(neurons, tau_ms=TAU_MS, tau_syn_ms=TAU_MS), presets.owl_map(eta=ETA, spread=spread)
    timing = {"delay_ms": delays, "synapse_delay_ms": np.array([along, along[::-1]])[ear]}
    synapses = network.connect(tone, cells, weight=np.e / THRESHOLD, rule=rule, **timing)
    synapses.weights = random.uniform(0.57, 1.23, (len(ear), neurons))
    course = network.record(synapses, "weights", every_ms=1000 * seconds / SAMPLES)
    network.run(ms=1000 * seconds + 0.005, threads=1)
    network.stop_recording(course)

    by_ear = course.values.reshape(-1, 2, AXONS, neurons)
    orders = [[order(*each, FREQUENCY_HZ) for each in zip(now, delays.reshape(2, -1), strict=True)] for now in by_ear]
    tested = PERIOD_MS * np.arange(12) / 12
    best = best_itds(tuning_curves(network, cells, tested, seconds=0.5), tested, FREQUENCY_HZ)
    return Row(delays, synapses.weights, course.times_ms / 1000, np.mean(orders, axis=1), best)


def in_line(row: Row) -> float:
    """1 if each neuron's best time difference is the last one's less twice the conduction time between them."""
    return float(np.abs(mean_phasor(row.best_ms + 2 * APART_MS * np.arange(len(row.best_ms)), FREQUENCY_HZ)))


def experiment(*, quick: bool, seed: int) -> Findings:
    neurons, seconds = (10, 110) if quick else (30, 150)
    with ThreadPoolExecutor() as pool:  # what spreads to each synapse, from all the others, is the same in any row
        alone, spread = pool.map(partial(learn, seed, neurons, seconds), [0, 0.7 / neurons])
    checks = [
        Check.at_least("global order, with spread less without", spread.orders[-1, 1] - alone.orders[-1, 1], 0.15)
    ]
    if not quick:
        checks += [
            Check.at_least("local order, without spread", alone.orders[-1, 0], 0.6),
            Check.under("global order, without spread", alone.orders[-1, 1], 0.25),
            Check.at_least("global order, with spread", spread.orders[-1, 1], 0.6),
            Check.at_least("best time differences in line along the row", in_line(spread), 0.9),
            Check.under("the same, without spread", in_line(alone), 0.5),
        ]
    parameters = {"seed": seed, "quick": quick, "neurons": neurons, "seconds": seconds}
    return Findings("owl-map", parameters, checks, partial(_figure, {"without spread": alone, "with spread": spread}))


def _figure(rows: dict[str, Row]) -> "Figure":
    from ..figures.style import COLOURS, page, styled

    with styled():
        figure = page(4.2)
        for (weights, orders, best), (title, row) in zip(figure.subplots(2, 3), rows.items(), strict=True):
            by_delay, neurons = np.argsort(row.delays_ms[:AXONS]), np.arange(len(row.best_ms))
            weights.pcolormesh(
                row.delays_ms[by_delay], neurons, row.weights[by_delay].T, cmap="Greys", vmin=0, vmax=2, rasterized=True
            )
            weights.set(xlabel="axon's delay (ms)", ylabel="neuron", title=f"{title}: left ear's weights")
            for values, label, colour in zip(row.orders.T, ("local", "global"), COLOURS, strict=False):
                orders.plot(row.times_s, values, color=colour, label=label)
            orders.set(xlabel="time (s)", ylabel="order", ylim=(0, 1))
            orders.legend(loc="upper left")
            best.plot(neurons, 1000 * row.best_ms, "o", color="black", markersize=3)
            best.set(xlabel="neuron", ylabel="best time difference (µs)", ylim=np.array([-520, 520]) * PERIOD_MS)
    return figure
