"""Functional coverage: the situations that a run must put a design in, and how often it did."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike


class Coverage:
    """Named bins. It is `full` when each has been hit, or was waived with a reason."""

    def __init__(self, bins: Iterable[str]) -> None:
        self.hits = dict.fromkeys(bins, 0)
        self.waived: dict[str, str] = {}

    def hit(self, name: str, where: ArrayLike = True) -> None:
        """Count the true values of `where`, if this coverage has that bin."""
        if name in self.hits:
            self.hits[name] += int(np.count_nonzero(where))

    def waive(self, name: str, reason: str) -> None:
        if not self.hits[name]:
            self.waived[name] = reason

    @property
    def missing(self) -> list[str]:
        return [name for name, hits in self.hits.items() if not hits and name not in self.waived]

    @property
    def full(self) -> bool:
        return not self.missing
