"""Pipelined arithmetic that is generated, where each value is ready when its operands allow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Const, Module, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.memory import Memory

_LIMB_BITS = 17  # with a sign, what a DSP block multiplies


@dataclass(frozen=True, eq=False)
class Timed:
    """A value, `at` clocks after the inputs that it comes from. With None it is steady, and good at any time."""

    value: Any
    at: int | None = None


class Flow:
    """Each operation waits for its operands, and ends in a register. Do not call it inside an `If`.

    If it is `deep`, a wide product takes two clocks, with a register after each DSP block.
    """

    def __init__(self, m: Module, deep: int = 1) -> None:
        self._m, self._deep, self._delayed = m, deep, dict[Timed, list[Any]]()
        self._constants: set[Timed] = set()

    def at(self, timed: Timed, time: int | None) -> Any:
        if timed.at is None or time is None:
            return timed.value
        chain = self._delayed.setdefault(timed, [timed.value])
        while len(chain) <= time - timed.at:
            chain.append(self._register(getattr(timed.value, "name", "delayed"), chain[-1]))
        return chain[time - timed.at]

    def apply(self, name: str, function: Callable[..., Any], *operands: Timed) -> Timed:
        if all(isinstance(each.value, Const) or each in self._constants for each in operands):
            self._constants.add(constant := Timed(function(*(each.value for each in operands))))
            return constant  # a register would hold 0 at power-up
        time = latest(operands)
        value = self._register(name, function(*(self.at(each, time) for each in operands)))
        return Timed(value, None if time is None else time + 1)

    def product(self, name: str, a: Timed, b: Timed, shift: int, bits: int) -> Timed:
        """a b / 2^shift to the nearest, which must fit in `bits` and a sign."""
        if self._deep:
            parts = [
                (low + other_low, self.apply(f"{name}_part", lambda a, b, x=x, y=y: x(a) * y(b), a, b))
                for low, x in _limbs(a.value)
                for other_low, y in _limbs(b.value)
                if low + other_low <= shift + bits
            ]
            places, operands = zip(*parts, strict=True)
            return self.apply(
                name, lambda *each: rounded(tree_sum(list(map(Value.shift_left, each, places))), shift, bits), *operands
            )
        return self.apply(name, lambda a, b: rounded(a * b, shift, bits), a, b)

    def total(self, name: str, values: Sequence[Timed]) -> Timed:
        return values[0] if len(values) == 1 else self.apply(name, lambda *each: tree_sum(list(each)), *values)

    def lookup(self, name: str, table: Sequence[int], index: Timed) -> Timed:
        """From a ROM, which can be a block RAM."""
        rom = Memory(shape=signed(max(map(abs, table)).bit_length() + 1), depth=max(len(table), 2), init=table)
        self._m.submodules += rom
        port = rom.read_port()
        self._m.d.comb += port.addr.eq(index.value)
        entry = Timed(port.data, None if index.at is None else index.at + 1)
        return self.apply(name, lambda value: value, entry) if self._deep else entry

    def _register(self, name: str, value: Any) -> Any:
        """Only single bits are reset, since they say what is valid."""
        register = Signal(value.shape(), name=name, reset_less=len(Value.cast(value)) > 1)
        self._m.d.sync += register.eq(value)
        return register


class Generated(wiring.Component):
    """A component whose logic is made at once, by `_build`, since its `latency` follows from its parameters."""

    def __init__(self, ports: dict[str, Any]) -> None:
        super().__init__(ports)
        self._m = Module()
        self._flow = Flow(self._m)
        self.latency = self._build()

    def _build(self) -> int:
        raise NotImplementedError

    def elaborate(self, platform: object) -> Module:
        return self._m


def latest(values: Sequence[Timed]) -> int | None:
    return max((each.at for each in values if each.at is not None), default=None)


def rounded(value: Value, shift: int, bits: int) -> Value:
    return ((value + (1 << shift >> 1) + Const(0, signed(shift + bits + 1)))[shift:][: bits + 1]).as_signed()


def tree_sum(values: list[Value]) -> Value:
    while len(values) > 1:
        values = [*values[2:], values[0] + values[1]]
    return values[0]


def _limbs(value: Value) -> list[tuple[int, Callable[[Value], Value]]]:
    """Each piece's lowest bit, and what takes it. The top piece has the sign."""
    *lower, top = range(0, max(len(value) - value.shape().signed, 1), _LIMB_BITS)
    pieces: list[tuple[int, Any]] = [(low, lambda each, low=low: each[low : low + _LIMB_BITS]) for low in lower]
    return [*pieces, (top, lambda each: each.shift_right(top))]
