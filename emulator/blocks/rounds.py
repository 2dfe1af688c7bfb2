"""From a model's inputs and outputs in each tick, to a check of a block clock by clock."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..cosim.check import Check
from ..cosim.coverage import Coverage
from ..cosim.design import Design
from ..network import Network
from ..network.populations import Population
from ..spikes import Events


class Round(NamedTuple):
    """A value for each port in each tick from a reset on, and where the run met each situation that it must."""

    ports: Mapping[str, NDArray]
    situations: Mapping[str, NDArray]


def check_rounds(
    design: Design, one_round: Callable[[np.random.Generator], Round], *, seed: int, rounds: int, **reset: int
) -> tuple[Check, Coverage]:
    """Now and then a clock has no tick, and junk on the other inputs. Outputs must `reset` to those values, or to 0."""
    random, parts = np.random.default_rng(seed), []
    made = [one_round(random) for _ in range(rounds)]
    coverage = Coverage([*made[0].situations, "a clock with no tick"])
    for ports, situations in made:
        ticks = len(next(iter(ports.values())))
        now = np.repeat(np.arange(ticks), 1 + (random.random(ticks) < 0.03))
        tick = np.diff(now, prepend=-1) == 1
        part = {"rst": np.r_[1, 0 * now], "tick": np.r_[0, tick], "now": np.r_[0, now]}
        for name, (_, width) in (design.stimulus.fields | design.response.fields).items():
            if name not in part:
                values = ports[name].astype(np.int64)[now] & 2**width - 1
                junk = random.integers(2**width, size=len(now)) if name in design.stimulus.fields else values
                part[name] = np.r_[reset.get(name, 0), np.where(tick, values, junk)]
        parts.append(part | {"beats": np.ones(len(now) + 1, int)})
        for name, where in {**situations, "a clock with no tick": ~tick}.items():
            coverage.hit(name, where)
    return Check.of(design, {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}), coverage


def inject(network: Network, cells: Population, levels: NDArray[np.int64], **options: Any) -> None:
    """Give the neurons these levels of input, as [tick][neuron], through a synapse for each."""
    ticks, units = np.nonzero(levels)
    each = np.arange(len(ticks))
    source, weights = network.given(Events(each, each, ticks, 0)), levels[ticks, units] / cells.record.scale
    network.connect(source, cells, pairs=(each, units), weight=weights, **options)
