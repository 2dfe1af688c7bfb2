"""Published experiments. Each is a network, a protocol and a read-out, with no simulation loop of its own."""

import importlib
import inspect
from typing import TYPE_CHECKING

from ...sw_model.errors import InputError, unknown
from ...sw_model.quantities import as_seed

if TYPE_CHECKING:
    from pathlib import Path

    from ...emulator.core.backends import CoreBackend
    from ...emulator.progress import Progress
    from .findings import Findings

EXPERIMENTS = {
    "synchrony": "Binary STDP makes neurons of unequal excitability fire together (Arthur and Boahen)",
    "pattern-completion": "After that, half of a pattern recalls the rest (Arthur and Boahen)",
    "song-miller-abbott": "Pair STDP splits a neuron's weights in two (Song, Miller and Abbott)",
    "triplet": "Triplets of spikes explain data that pairs cannot (Pfister and Gerstner)",
    "bcm": "The triplet rule is the BCM rule, and a sliding threshold makes a neuron selective",
    "dendritic-window": "A window that changes along the dendrite, as a fitted table and as Taylor series",
    "short-term": "Depression and facilitation against their closed forms, and a rare tone's larger response",
    "spike-history": "The kernels of two coupled neurons are found from their spikes",
    "orchestrated": "Four kinds of plasticity together form memories that stay (Zenke, Agnes and Gerstner)",
    "tetanus": "Their heterosynaptic term: bursts move weights both ways, and a neuron has two stable rates",
    "learning-equation": "Spiking, bit-exact learning follows its averaged equation (Kempter, Gerstner and van Hemmen)",
    "owl": "A barn owl's neuron prunes its delays to a coherent set (Gerstner, Kempter, van Hemmen and Wagner)",
    "owl-map": "Learning that spreads along axons makes a map (Kempter, Leibold, Wagner and van Hemmen)",
    "gerbil": "Learned inhibition gives a small head a slope code (after Leibold and van Hemmen)",
}


def reproduce(
    name: str,
    *,
    quick: bool = False,
    small: bool = False,
    seed: int = 0,
    backend: "str | CoreBackend" = "native",
    sim: str | None = None,
    parameters: str | None = None,
    folder: "Path | None" = None,
    progress: "Progress | None" = None,
) -> "Findings":
    """`small` is a network that fits an FPGA core, and is what any `backend` but the native one runs.

    `sim` is for the experiments that check RTL: "icarus", "verilator" or "none". `parameters` names a set of them.
    A long experiment reports its `progress`, and saves as it goes, in `folder` or else in the user's cache.
    """
    if name not in EXPERIMENTS:
        raise unknown("experiment", name, EXPERIMENTS)
    experiment = importlib.import_module(f".{name.replace('-', '_')}", __package__).experiment
    options: dict[str, object] = {"backend": backend, "small": True} if backend != "native" else {}
    options |= {key: value for key, value in (("small", small), ("sim", sim), ("parameters", parameters)) if value}
    for key in options:
        if key not in inspect.signature(experiment).parameters:
            raise InputError(f"{name} does not take --{key}")
    offered = {"folder": folder, "progress": progress}
    options |= {key: offered[key] for key in offered.keys() & inspect.signature(experiment).parameters}
    return experiment(quick=quick, seed=as_seed(seed), **options)
