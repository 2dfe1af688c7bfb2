"""What every part of a network has in common."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...sw_model.errors import InputError
from ...sw_model.quantities import MAX_TICKS, Number, nearest, positive, show


@dataclass
class Clock:
    """`now` is the tick that comes next."""

    tick_ms: Fraction
    seed: int
    now: int = 0

    def ticks(self, ms: Number, name: str) -> int:
        """A length of time, which must be at least one tick."""
        if (ticks := nearest(positive(ms, name) / self.tick_ms)) < 1:
            raise InputError(f"{name} = {ms} is shorter than a tick of {show(self.tick_ms)} ms")
        return min(ticks, MAX_TICKS)

    def ms(self, ticks: NDArray) -> NDArray[np.float64]:
        return ticks * float(self.tick_ms.numerator) / float(self.tick_ms.denominator)


class Part(ABC):
    """A group of units, or a projection."""

    kind: str
    name: str
    _made = False

    def __setattr__(self, name: str, value: object) -> None:
        """Setting what a part does not have, or does not look at again, would silently do nothing."""
        settable = name.startswith("_") or getattr(getattr(type(self), name, None), "fset", None) or not self._made
        if not settable:
            choices = [key for key in dir(type(self)) if getattr(getattr(type(self), key), "fset", None)]
            raise AttributeError(f"{self.name}: {name} cannot be set; {', '.join(choices) or 'nothing'} can")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name!r}>"

    @abstractmethod
    def definition(self) -> dict[str, Any]:
        """Arguments with which `Network` makes this part again, as a checkpoint stores them."""

    def state(self) -> dict[str, NDArray[np.integer]]:
        """All that changes as the network runs, free of layout and time stamps."""
        return {}

    def restore(self, state: dict[str, NDArray[np.integer]]) -> None:  # noqa: B027
        """Take up a `state`."""

    def reset(self) -> None:  # noqa: B027
        """Forget all activity, and keep the weights."""


class Group(Part):
    """Units that spike. `spike_count` is their spikes so far, and `ids` is what recordings call them."""

    size: int
    _spike_count = 0

    def __len__(self) -> int:
        return self.size

    @property
    def spike_count(self) -> int:
        return self._spike_count

    @property
    def ids(self) -> NDArray[np.int64]:
        return np.arange(self.size)

    def collect(self, row: Any) -> None:
        """Take the results of a call of the engine."""
        self._spike_count += int(row["spikes"])


def frozen(array: NDArray) -> NDArray:
    """A copy that is handed out is read-only, since a change to it would never reach the network."""
    array.flags.writeable = False
    return array


def tally(total: int | None, more: Any) -> int | None:
    """None is a count that is not known."""
    return None if total is None or more is None else total + int(more)


def is_name(name: object) -> bool:
    """Whether it is safe in a file's name: letters, digits, _ and -."""
    return isinstance(name, str) and bool(re.fullmatch(r"\w[\w-]*", name))
