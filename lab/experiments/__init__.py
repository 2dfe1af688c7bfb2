"""Published experiments. Each is a network, a protocol and a read-out, in one file that uses only the public API."""

import importlib
from typing import TYPE_CHECKING

from ...sw_model.errors import unknown

if TYPE_CHECKING:
    from .findings import Findings

EXPERIMENTS = {
    "synchrony": "Binary STDP makes neurons of unequal excitability fire together (Arthur and Boahen)",
    "pattern-completion": "After that, half of a pattern recalls the rest (Arthur and Boahen)",
}


def reproduce(name: str, *, quick: bool = False, seed: int = 0) -> "Findings":
    if name not in EXPERIMENTS:
        raise unknown("experiment", name, EXPERIMENTS)
    return importlib.import_module(f".{name.replace('-', '_')}", __package__).experiment(quick=quick, seed=seed)
