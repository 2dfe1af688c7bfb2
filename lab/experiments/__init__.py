"""Published experiments. Each is a network, a protocol and a read-out, in one file that uses only the public API."""

import importlib
from typing import TYPE_CHECKING

from ...sw_model.errors import unknown

if TYPE_CHECKING:
    from ...emulator.core.backends import CoreBackend
    from .findings import Findings

EXPERIMENTS = {
    "synchrony": "Binary STDP makes neurons of unequal excitability fire together (Arthur and Boahen)",
    "pattern-completion": "After that, half of a pattern recalls the rest (Arthur and Boahen)",
}


def reproduce(
    name: str, *, quick: bool = False, small: bool = False, seed: int = 0, backend: "str | CoreBackend" = "native"
) -> "Findings":
    """`small` is a network that fits an FPGA core, and is what any `backend` but the native one runs."""
    if name not in EXPERIMENTS:
        raise unknown("experiment", name, EXPERIMENTS)
    module = importlib.import_module(f".{name.replace('-', '_')}", __package__)
    return module.experiment(quick=quick, small=small or backend != "native", seed=seed, backend=backend)
