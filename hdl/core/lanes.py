"""Moving values between lanes, in a pipeline. Each function goes on for some stages, and gives its result there."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from amaranth import Cat, Mux, Value

from ..stages import Stages

_LEVELS_A_CLOCK = 3  # of two-way multiplexers
_ORS_A_CLOCK = 16


def rotate(s: Stages, name: str, values: Sequence[Value], amount: str) -> list[Value]:
    """Lane n gets the value of lane n - s[amount]."""
    values = list(values)
    for level in range(len(values).bit_length() - 1):
        if level and not level % _LEVELS_A_CLOCK:
            values = carry(s, name, values)
        values = [Mux(s[amount][level], values[lane - 2**level], value) for lane, value in enumerate(values)]
    return carry(s, name, values)


def select(s: Stages, name: str, values: Sequence[Value], lane: str) -> Value:
    """The value of lane s[lane].

    Among many lanes, the others' registers are cleared and all are ORed, which takes a third of a multiplexer's LUTs.
    """
    values = [Mux(s[lane][: len(values).bit_length() - 1] == n, value, 0) for n, value in enumerate(values)]
    for _ in range(select_clocks(len(values)) - 1):
        values = carry(s, name, values)
        values = [reduce(or_, values[n : n + _ORS_A_CLOCK]) for n in range(0, len(values), _ORS_A_CLOCK)]
    return carry(s, name, [reduce(or_, values)])[0]


def select_clocks(lanes: int) -> int:
    return 1 if lanes <= 4 else 2 if lanes <= _ORS_A_CLOCK else 3


def count(s: Stages, **flags: Value) -> None:
    """Name, for each of `flags`, how many of its bits are set."""
    groups = {name: list(bits) for name, bits in flags.items()}
    while len(next(iter(groups.values()))) > 1:
        for name, values in groups.items():
            groups[name] = [sum(values[n + 1 : n + 4], values[n]) for n in range(0, len(values), 4)]
            s.expect(0, **{f"{name}{n}": value for n, value in enumerate(groups[name])})
        s.cut()
        groups = {name: [s[f"{name}{n}"] for n in range(len(values))] for name, values in groups.items()}
    s.expect(0, **{name: Cat(values) for name, values in groups.items()})


def carry(s: Stages, name: str, values: Sequence[Value], clocks: int = 1) -> list[Value]:
    s.expect(0, **{f"{name}{lane}": value for lane, value in enumerate(values)})
    s.cut(clocks)
    return [s[f"{name}{lane}"] for lane in range(len(values))]
