"""Pipelines that never stall, written from top to bottom."""

from typing import Any

from amaranth import Cat, Module, Signal, Value


class Stages:
    """Named values on their way down a pipeline.

    `s.x = ...` names a value in the present stage, and `s.cut()` moves on a clock. Reading `s.x` gives that value
    through as many registers as it takes. Only `valid` is reset. Use it in a `with` block, which adds the logic.
    """

    clocks: int
    _m: Module
    _values: dict[str, tuple[int, Any]]
    _statements: dict[str, list]
    _valid: list[Value]

    def __init__(self, m: Module, **values: Any) -> None:
        vars(self).update(clocks=0, _m=m, _values={}, _statements={"comb": [], "sync": []}, _valid=[])
        self.expect(0, **values)

    def __enter__(self) -> "Stages":
        return self

    def __exit__(self, *error: object) -> None:
        for domain, statements in self._statements.items():
            self._m.d[domain] += statements

    def cut(self, clocks: int = 1) -> None:
        vars(self)["clocks"] += clocks

    def expect(self, clocks: int, **values: Any) -> None:
        """Name values that belong to a later stage, such as what a memory will answer."""
        for name, value in values.items():
            self._hold(name, value, self.clocks + clocks, "comb")

    @property
    def busy(self) -> Value:
        """Whether anything is valid, from the first stage to this one."""
        return self.valid | Cat(self._valid).any()

    def __getitem__(self, name: str) -> Any:
        if self._values[name][0] > self.clocks:
            raise ValueError(f"{name} is read before its stage")
        while (held := self._values[name])[0] < self.clocks:
            self._hold(name, held[1], held[0] + 1, "sync")
        return held[1]

    def __setitem__(self, name: str, value: Any) -> None:
        self.expect(0, **{name: value})

    def __getattr__(self, name: str) -> Any:
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def _hold(self, name: str, value: Any, stage: int, domain: str) -> None:
        signal = Signal(value.shape(), name=f"{name}_{stage}", reset_less=name != "valid")
        self._statements[domain].append(signal.eq(value))
        self._values[name] = stage, signal
        if name == "valid":
            self._valid.append(signal)
