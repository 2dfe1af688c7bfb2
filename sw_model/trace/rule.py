"""A trace rule in physical units: named traces, and what each spike adds to the weight."""

import keyword
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from ..errors import InputError, choice, located
from ..quantities import Number, curve, exact, non_negative, positive, show, switch, whole
from .expression import Polynomial, parse

SIDES, INTERACTIONS = ("pre", "post"), ("all-to-all", "nearest")
WEIGHT, REFERENCE = "w", "w_ref"
MAX_TRACES, MAX_WEIGHT_BITS, MAX_TRACE_BITS = 12, 30, 22


def _settle(frozen: object, **values: Any) -> None:
    vars(frozen).update(values)


@dataclass(frozen=True, init=False)
class Trace:
    """It decays with `tau_ms`, from `start`. A spike adds `jump` to it, or if `interaction` is "nearest", sets it.

    Or it is `fed_by` another trace x of its side, and not by spikes: tau dy/dt = x - y.
    """

    tau_ms: Fraction
    interaction: str
    jump: Fraction
    start: Fraction
    fed_by: "str | Trace | None"

    def __init__(
        self, tau_ms: Number, interaction: str = "all-to-all", jump: Number = 1, start: Number = 0, fed_by: Any = None
    ) -> None:
        kind = choice("interaction", re.sub(r"(?i)[-_ ]spike$", "", str(interaction)), INTERACTIONS)
        _settle(self, tau_ms=positive(tau_ms, "tau_ms"), interaction=kind, fed_by=fed_by)
        _settle(self, jump=positive(jump, "jump"), start=non_negative(start, "start"))
        if fed_by is not None and (kind, self.jump, self.start) != ("all-to-all", 1, 0):
            raise InputError("a trace that is fed has only a tau_ms")


@dataclass(frozen=True, init=False)
class Window:
    """A function of the time since the side's last spike: lines between `points` of (ms, value), and then 0."""

    points: tuple[tuple[Fraction, Fraction], ...]

    def __init__(self, points: Iterable[Sequence[Number]]) -> None:
        table = curve(points, "a window", exact)
        if not any(value for _, value in table):
            raise InputError("the window is 0 everywhere")
        _settle(self, points=tuple(table))


@dataclass(frozen=True, kw_only=True)
class Consolidation:
    """Each synapse has a reference weight, `w_ref`, which follows w slowly and is drawn to 0 or to `well`.

        tau dw_ref/dt = w - w_ref - strength w_ref (well / 2 - w_ref) (well - w_ref)

    It takes a step of Euler's method `every_ms`, from `start`, and stays within the weight's bounds.
    """

    tau_s: Any = 1200
    every_ms: Any = 1200
    strength: Any = Fraction(256, 15)
    well: Any = 0.5
    start: Any = 0

    def __post_init__(self) -> None:
        readers = {"tau_s": positive, "every_ms": positive, "strength": non_negative, "well": exact, "start": exact}
        _settle(self, **{key: read(getattr(self, key), key) for key, read in readers.items()})

    def pull(self, reference: Any) -> Any:
        """Of the wells."""
        return -self.strength * reference * (self.well / 2 - reference) * (self.well - reference)


@dataclass(frozen=True, kw_only=True)
class TraceRule:
    """At a pre spike the weight changes by `on_pre`, and at a post spike by `on_post`. It stays within its bounds.

    Each is a sum of products of numbers, `constants`, traces and the weight `w`. `pre` and `post` name each side's
    traces; a number there is a time constant in ms. A `population` trace is the mean of a post trace over all post
    units. A side's spikes count for learning after its `pre_delay_ms` or `post_delay_ms`. `noise` is the standard
    deviation of an error in each update. With `consolidation`, a product may have `w_ref` in place of `w`.
    With `prune`, a synapse that reaches the lower bound stays there. With `spread`, that share of each change also goes
    to every synapse of the same pre unit, once in `spread_every_ms`.

    The rest is for quantisation. Left out, the widths are chosen to follow the formula closely, and a narrower weight
    is rounded stochastically. An all-to-all trace has room for a steady `max_rate_hz`.
    """

    pre: Mapping[str, Any] = field(default_factory=dict)
    post: Mapping[str, Any] = field(default_factory=dict)
    population: Mapping[str, Any] = field(default_factory=dict)
    on_pre: str = ""
    on_post: str = ""
    constants: Mapping[str, Any] = field(default_factory=dict)
    weight: Any = None  # at the start; by default, halfway
    weight_min: Any = 0
    weight_max: Any = 1
    pre_delay_ms: Any = 0
    post_delay_ms: Any = 0
    noise: Any = 0
    consolidation: Consolidation | None = None
    prune: bool = False
    spread: Any = 0
    spread_every_ms: Any = 10
    weight_bits: int | None = None
    trace_bits: int | None = None
    rounding: str | None = None
    max_rate_hz: Any = 1000

    def __post_init__(self) -> None:
        if isinstance(self.consolidation, bool):
            _settle(self, consolidation=Consolidation() if self.consolidation else None)
        if not isinstance(self.consolidation, Consolidation | None):
            raise InputError("consolidation must be true, false or a table, or in Python a Consolidation")
        names = list(self.weights)
        for group in *SIDES, "population", "constants":
            if not isinstance(given := getattr(self, group), Mapping):
                raise InputError(f"{group} must be a table of names, as in {group}.x = 20")
            for name in given:
                if keyword.iskeyword(name):
                    raise InputError(f"{group}: {name} is a reserved word; call it {name}_")
                if not re.fullmatch(r"[A-Za-z]\w{0,30}", name, re.ASCII) or name in names:
                    raise InputError(f"{group}: {name!r} must be a new name, of letters, digits and _; w is the weight")
                names.append(name)
            _settle(self, **{group: {name: _member(group, name, value) for name, value in given.items()}})
        if len(self.traces) > MAX_TRACES:
            raise InputError(f"a rule may have at most {MAX_TRACES} traces")
        for traces in self.pre, self.post, self.population:
            for name, trace in traces.items():
                if (feeder := getattr(trace, "fed_by", None)) is not None:
                    other = traces.get(str(feeder)) if traces is not self.population else None
                    if not isinstance(other, Trace) or other != Trace(other.tau_ms, jump=other.jump):
                        raise InputError(
                            f"{name} must be fed by the name of an all-to-all trace of its own side, which spikes feed "
                            "and which starts at 0"
                        )
        _settle(
            self,
            prune=switch(self.prune, "prune"),
            spread=non_negative(self.spread, "spread"),
            spread_every_ms=positive(self.spread_every_ms, "spread_every_ms"),
        )

        low, high = exact(self.weight_min, "weight_min"), exact(self.weight_max, "weight_max")
        weight = (low + high) / 2 if self.weight is None else exact(self.weight, "weight")
        if low >= high:
            raise InputError(f"weight_min = {show(low)} must be below weight_max = {show(high)}")
        if not low <= weight <= high:
            raise InputError(
                f"weight = {show(weight)} is outside [{show(low)}, {show(high)}]; set weight_min and weight_max"
            )
        if self.consolidation and not low <= self.consolidation.start <= high:
            raise InputError(f"consolidation.start is outside the weight's bounds, [{show(low)}, {show(high)}]")
        _settle(
            self, weight=weight, weight_min=low, weight_max=high, max_rate_hz=positive(self.max_rate_hz, "max_rate_hz")
        )
        _settle(
            self, **{key: non_negative(getattr(self, key), key) for key in ("pre_delay_ms", "post_delay_ms", "noise")}
        )
        for key, least, most in ("weight_bits", 2, MAX_WEIGHT_BITS), ("trace_bits", 6, MAX_TRACE_BITS):
            if getattr(self, key) is not None:
                _settle(self, **{key: whole(getattr(self, key), key, least, most)})
        if self.rounding is not None:
            _settle(self, rounding=choice("rounding", self.rounding, ["nearest", "stochastic"]))
        if not any(self.changes):
            raise InputError("on_pre and on_post are both 0, so nothing is learned")

    @property
    def traces(self) -> dict[str, Trace | Window]:
        return {**self.pre, **self.post, **self.population}

    def trace(self, name: str) -> Trace | Window:
        """With its feeder itself, if it has one, in place of that one's name."""
        trace = self.traces[name]
        if isinstance(trace, Trace) and trace.fed_by:
            return Trace(trace.tau_ms, fed_by=self.traces[str(trace.fed_by)])
        return trace

    @property
    def weights(self) -> tuple[str, ...]:
        return (WEIGHT, REFERENCE) if self.consolidation else (WEIGHT,)

    @property
    def delays_ms(self) -> tuple[Fraction, Fraction]:
        return self.pre_delay_ms, self.post_delay_ms

    @cached_property
    def changes(self) -> list[Polynomial]:
        """`on_pre` and `on_post`, multiplied out."""
        changes = []
        for side in SIDES:
            with located(f"on_{side}"):
                changes.append(parse(getattr(self, f"on_{side}"), [*self.traces, *self.weights], self.constants))
                if any(sum(map(names.count, self.weights)) > 1 for names in changes[-1]):
                    raise InputError(f"a product may have the weight {' or '.join(self.weights)} only once")
        return changes


def _member(group: str, name: str, value: Any) -> Trace | Window | Fraction:
    with located(f"{group}.{name}"):
        if group == "constants":
            return exact(value, "it")
        trace = value if isinstance(value, Trace | Window) else Trace(value)
        if group == "population" and getattr(trace, "interaction", None) != "all-to-all":
            raise InputError("a population's trace is all-to-all")
        return trace
