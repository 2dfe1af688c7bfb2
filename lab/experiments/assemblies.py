"""Zenke, Agnes and Gerstner's network (2015, Nat Commun 6:6922), and the images that it is shown."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Conductance, Network, ShortTerm
from ...sw_model.trace import presets

SIDE, EXCITATORY, INHIBITORY, FIELD_RADIUS, DELAY_MS = 64, 4096, 1024, 8, 0.8
Image = NDArray[np.bool_]


@dataclass(frozen=True)
class Parameters:
    """Of the authors' simulations. `spontaneous_hz` is what those give in `spontaneous_s` with no stimulus."""

    probability: float
    inhibition: float
    recovery_ms: float
    tau_threshold_ms: float
    homeostasis: bool
    background_hz: float
    extra_hz: float
    cue_hz: float
    spontaneous_s: float
    spontaneous_hz: tuple[float, float]


SETS = {
    "2018": Parameters(0.05, 0.2, 150, 5, True, 5, 25, 50, 20, (6.9, 14.2)),
    "2015": Parameters(0.1, 0.15, 200, 2, False, 10, 35, 35, 10, (7.0, 15.5)),
}


def shapes(turn: float = 0, size: float = 1) -> dict[str, Image]:
    """Four outlines that cross one another, each of about a fifth of the pixels. They are turned by radians.

    They drive their cells about equally, since a weak memory cannot displace a strong one. And each half of a shape
    mostly drives cells that no other shape drives more, or it would recall that other.
    """
    rows, columns = (np.indices((SIDE, SIDE)) - (SIDE - 1) / 2) / size
    z = (columns - 1j * rows) * np.exp(-1j * turn)

    def polygon(sides: int, middle: complex) -> NDArray:
        """The distance to the side that is furthest out."""
        return np.max([((z - middle) * 1j * np.exp(2j * np.pi * side / sides)).real for side in range(sides)], axis=0)

    return {
        "circle": np.abs(np.abs(z + 9 + 6.5j) - 17.5) < 4.2,
        "square": np.abs(polygon(4, 9 + 13.5j) - 12.5) < 4.2,
        "cross": (np.abs(np.abs(z.real + 16) - np.abs(z.imag + 7)) < 5.2) & (polygon(4, -16 - 7j) < 34),
        "triangle": np.abs(polygon(3, 4 - 16.5j) - 9.5) < 4.2,
    }


def cues(seed: int) -> list[Image]:
    """Four for each shape: its upper half and its left half; and then it turned a little, and with a third astray."""
    random, made = np.random.default_rng([seed, 2]), []
    for shape, turned in zip(shapes().values(), shapes(turn=0.1, size=0.95).values(), strict=True):
        made += [shape & (place < np.median(np.extract(shape, place))) for place in np.indices(shape.shape)]
        made += [turned, np.where(random.random(shape.shape) < 1 / 3, random.random(shape.shape) < shape.mean(), shape)]
    return made


def bars() -> list[Image]:
    """Four new images, which cut across the shapes."""
    return [np.abs(place - middle) < 8 for place in np.indices((SIDE, SIDE)) for middle in (15.5, 47.5)]


def receptive_fields(seed: int) -> tuple[NDArray, NDArray]:
    """Each excitatory cell sees a disc of pixels, with a random centre. Returns the pairs of pixel and cell."""
    centres = np.random.default_rng([seed, 1]).integers(SIDE, size=(2, EXCITATORY), dtype=np.int16)
    rows, columns = ((np.arange(SIDE, dtype=np.int16)[:, None] - each) ** 2 for each in centres)
    return np.nonzero((rows[:, None] + columns <= FIELD_RADIUS**2).reshape(SIDE**2, EXCITATORY))  # type: ignore[return-value]


def assembly_network(given: Parameters, seed: int, **rule: Any) -> Network:
    """The keywords are for the excitatory `rule`."""
    network = Network(seed=seed)
    inputs = network.poisson(SIDE**2, rate_hz=given.background_hz, name="input")
    e = network.conductance(EXCITATORY, Conductance(tau_threshold_ms=given.tau_threshold_ms), name="e")
    i = network.conductance(INHIBITORY, Conductance(ampa_share=3 / 13, adaptation=0), name="i")
    rule = {"homeostasis": given.homeostasis} | rule
    short_term = ShortTerm(use=0.2, recovery_ms=given.recovery_ms, facilitation_ms=600)
    exciting: dict[str, Any] = {"short_term": short_term, "delay_ms": DELAY_MS}
    inhibiting: dict[str, Any] = {"receptor": "inhibitory", "delay_ms": DELAY_MS}
    sparse: dict[str, Any] = {"probability": given.probability, "autapses": False}

    network.connect(
        inputs, e, pairs=receptive_fields(seed), weight=1, rule=presets.orchestrated(weight=0.5, **rule), **exciting
    )
    network.connect(e, e, weight=1, rule=presets.orchestrated(**rule), **exciting, **sparse)
    network.connect(e, i, weight=0.6, **exciting, **sparse)
    network.connect(i, e, weight=1, rule=presets.inhibitory(weight=given.inhibition), **inhibiting, **sparse)
    network.connect(i, i, weight=0.2, **inhibiting, **sparse)
    return network
