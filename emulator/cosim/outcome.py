"""What a simulation leaves behind. Importing this imports neither cocotb nor Amaranth."""

from dataclasses import asdict, dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Mismatch:
    """`actual` is None where the RTL showed X or Z. `reading` counts the readings before this one."""

    tick: int
    signal: str
    expected: int
    actual: int | None
    reading: int
    synapse: str = ""
    at_ns: int | None = None  # where to look in the waveform

    def __str__(self) -> str:
        place = f"{self.synapse}, " if self.synapse else ""
        time = "" if self.at_ns is None else f" (at {self.at_ns:,} ns)"
        actual = "X" if self.actual is None else self.actual
        values = f"{self.signal} is {actual} in the RTL, and the model expects {self.expected}"
        return f"{place}tick {self.tick}{time}: {values}"


@dataclass(frozen=True)
class Score:
    """How many values were compared, how many differed, and the first that did."""

    compared: int = 0
    mismatches: int = 0
    first: Mismatch | None = None

    @property
    def agree(self) -> bool:
        """Comparing nothing is not agreement."""
        return self.compared > 0 and self.mismatches == 0

    def __add__(self, other: "Score") -> "Score":
        return Score(self.compared + other.compared, self.mismatches + other.mismatches, self.first or other.first)

    def of(self, synapse: str) -> "Score":
        """The same, with its mismatch put down to a named synapse."""
        return replace(self, first=self.first and replace(self.first, synapse=synapse))


@dataclass(frozen=True)
class Waveform:
    """FST from Icarus, VCD from Verilator."""

    suffix: str
    content: bytes


@dataclass(frozen=True)
class Outcome:
    simulator: str
    score: Score
    waveform: Waveform | None = None

    def summary(self) -> dict[str, Any]:
        return {
            "simulator": self.simulator,
            "compared": self.score.compared,
            "mismatches": self.score.mismatches,
            "first_mismatch": self.score.first and asdict(self.score.first),
        }
