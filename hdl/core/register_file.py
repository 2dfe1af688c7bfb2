"""The registers' logic, made from their description."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Const, Elaboratable, Module, Mux, Shape, Signal

from .host import Host, any_of, below


class RegisterFile(Elaboratable):
    """`file[name]` is a register, which has its entry in `values` after reset.

    `add[name]` is what a counter gains in this clock. A counter stops when its top bit is set. A pulse on
    `ticked` moves the running registers on.
    """

    def __init__(self, host: Host, values: Mapping[str, int]) -> None:
        self._host, self._described = host, host.addresses.registers
        self._signals: dict[str, Any] = {}
        for name, each in self._described.items():
            init, shape = values.get(name, each.value), Shape(each.bits, each.signed)
            fixed = each.kind in ("constant", "command")
            self._signals[name] = Const(init, shape) if fixed else Signal(shape, name=name, init=init)
        shape = host.addresses.shape
        counters = [name for name, each in self._described.items() if each.kind == "counter"]
        self.add = {
            name: Signal(max(shape.lane_bits + 1, 4 if shape.rule else 2), name=f"add_{name}") for name in counters
        }
        self.ticked = Signal()

    def __getitem__(self, name: str) -> Any:
        return self._signals[name]

    def following(self, name: str) -> Any:
        """A running register's next value, with its carry."""
        step = self._described[name].step
        return self[name] + (self[step] if isinstance(step, str) else step)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host = self._host
        for name, added in self.add.items():
            step = Signal.like(added, name=f"step_{name}")
            m.d.sync += step.eq(added)
            with m.If(host.clear):
                m.d.sync += self[name].eq(0)
            with m.Elif(~self[name][-1]):
                m.d.sync += self[name].eq(self[name] + step)

        chosen = Signal(len(self._described), reset_less=True)
        m.d.sync += chosen.eq(Cat(host.index[: len(chosen).bit_length()] == number for number in range(len(chosen))))
        for this, (name, each) in zip(chosen, self._described.items(), strict=True):
            written, given = host.write["registers"] & this, host.data[: each.bits]
            if each.most is not None:
                given = Mux(below(host.data[:32], each.most + 1), given, each.most)
            if each.kind in ("parameter", "mark"):
                with m.If(written | (host.clear & (each.kind == "mark"))):  # while it clears, the data is 0
                    m.d.sync += self[name].eq(given)
            elif each.kind == "running":
                with m.If(written | self.ticked):
                    m.d.sync += self[name].eq(Mux(self.ticked, self.following(name), given))
        read = any_of(
            [
                (this, self[name])
                for this, name in zip(chosen, self._described, strict=True)
                if "r" in host.addresses.access(name)
            ]
        )
        m.d["sync" if host.addresses.shape.deep else "comb"] += host.read["registers"].eq(read)
        return m
