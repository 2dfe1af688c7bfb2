"""What an experiment found."""

from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass, field
from typing import TYPE_CHECKING, Any

from ...emulator.cosim.outcome import Score
from ..files import Output

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Check:
    name: str
    reference: str
    value: float
    holds: bool

    @classmethod
    def at_least(cls, name: str, value: float, bound: float) -> "Check":
        return cls(name, f"at least {bound:g}", float(value), bool(value >= bound))

    @classmethod
    def under(cls, name: str, value: float, bound: float) -> "Check":
        return cls(name, f"under {bound:.3g}", float(value), bool(value < bound))

    @classmethod
    def between(cls, name: str, value: float, low: float, high: float) -> "Check":
        return cls(name, f"{low:g} to {high:g}", float(value), bool(low <= value <= high))

    @classmethod
    def near(cls, name: str, value: float, reference: float, share: float) -> "Check":
        return cls(name, f"{reference:.4g} ± {100 * share:g}%", float(value), bool(abs(value / reference - 1) <= share))

    @classmethod
    def agrees(cls, score: Score) -> "Check":
        return cls(
            f"of {score.compared:,} weights in the RTL, those unlike the model's", "0", score.mismatches, score.agree
        )


@dataclass(frozen=True)
class Findings:
    """`beside` has what is shown whatever comes out, and is no check: our value and the published one, by name."""

    name: str
    parameters: dict[str, Any]
    checks: list[Check]
    figure: Callable[[], "Figure"]
    beside: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def hold(self) -> bool:
        return all(check.holds for check in self.checks)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        beside = [{"name": name, "value": ours, "published": theirs} for name, (ours, theirs) in self.beside.items()]
        checks = [asdict(check) for check in self.checks]
        return {"name": self.name, "parameters": self.parameters, "checks": checks, "beside": beside}

    def save(self, out: Output) -> None:
        out.table(self.name, ["name", "reference", "value", "holds"], map(astuple, self.checks))
        out.figure(self.name, self.figure())
        out.record(self.name, self.summary())
