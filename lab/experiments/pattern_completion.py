"""The synapses that synchronised a pattern also store it: driving half of it recalls the rest, and nothing else."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .chip import Chip
from .findings import Check, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEST_CYCLES = 10


def experiment(*, quick: bool, seed: int, small: bool = False, backend: Any = "native") -> Findings:
    # The second pattern is within reach of the first, so recall has a stored pattern that it could spill into.
    centres = [(4.4, 4.2), (11.4, 10.2)] if small else [(15.4, 9.7), (15.4, 21.7)]
    cycles = 50 if quick else 150
    firing = {}
    for name, learning in ("after learning", True), ("learning off", False):
        chip = Chip(seed, small=small, backend=backend)
        pattern, neighbour = (chip.patch(*centre) for centre in centres)
        cue = np.isin(
            np.arange(len(pattern)), chip.random.choice(np.flatnonzero(pattern), pattern.sum() // 2, replace=False)
        )
        for each in pattern, neighbour:
            chip.present(each, cycles, learning=learning)
            chip.network.reset_activity()
        firing[name] = np.isfinite(chip.present(cue, TEST_CYCLES, learning=False))

    # A neuron of the pattern counts in the cycles in which it fires, and any other if it fires at all.
    rest = pattern & ~cue
    checks = [
        Check.at_least("share of the rest of the pattern recruited", firing["after learning"][:, rest].mean(), 0.8),
        Check.under("share of other neurons recruited", firing["after learning"][:, ~pattern].any(axis=0).mean(), 0.05),
        Check.under("share of the rest recruited, with learning off", firing["learning off"][:, rest].mean(), 0.05),
    ]
    maps = {"the two patterns": pattern + 0.4 * neighbour, "the cue": cue} | {
        name: each.mean(axis=0) for name, each in firing.items()
    }
    parameters = {"seed": seed, "quick": quick, "small": small, "learning_cycles": cycles}
    return Findings("pattern-completion", parameters, checks, partial(_figure, maps))


def _figure(maps: dict[str, NDArray]) -> "Figure":
    from ..figures.style import page, styled

    with styled():
        figure = page(1.9)
        for axes, (title, values) in zip(figure.subplots(1, len(maps)), maps.items(), strict=True):
            image = axes.imshow(values.reshape(-1, math.isqrt(len(values))), cmap="Blues", vmin=0, vmax=1)
            axes.set(title=title, xticks=[], yticks=[])
            axes.spines[:].set_visible(False)
        figure.colorbar(image, label="share of cycles with a spike", shrink=0.8)
    return figure
