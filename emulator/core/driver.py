"""The host's driver: registers and memories by name, and ticks in batches, over any port."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...hdl.board.protocol import LAST
from ...hdl.core.registers import IDENTITY, AddressMap
from ...hdl.core.shape import CoreShape
from ...hdl.core.values import require_rule
from ...sw_model.errors import ToolError
from ...sw_model.trace import TraceRecord

Addresses = NDArray[np.int64]
Entries = NDArray[np.uint64]
Events = NDArray[np.uint16]


class LinkError(ToolError):
    """The way to the core failed, and what the core now holds is not known."""


class Port(Protocol):
    """A way to a core. Entries have at most `bits` bits. Events are a unit's address, or LAST to end a tick."""

    def write(self, addresses: Addresses, entries: Entries, bits: int) -> None: ...

    def read(self, addresses: Addresses, bits: int) -> Entries: ...

    def exchange(self, events: Events, most: int) -> Events:
        """Send whole ticks, and return the answer to every one. That cannot be more than `most` events."""


class Driver:
    """It asks the core for its `shape`. A core for a trace `rule` knows only a hash of it, so that must be given."""

    def __init__(self, port: Port, rule: TraceRecord | None = None) -> None:
        self._port, self.addresses = port, AddressMap(CoreShape())
        found = self.get(*(name for name, each in self.addresses.registers.items() if each.kind == "constant"))
        if (identity := found.pop("identity")) != IDENTITY:
            raise ToolError(f"the core says it is {identity:#x}, and not {IDENTITY:#x}; build its bitstream again")
        require_rule(found.pop("rule"), rule)
        self.shape = CoreShape(inputs=found.pop("rows"), rule=rule, **found)  # type: ignore[arg-type]
        self.addresses = AddressMap(self.shape)

    def get(self, *names: str) -> dict[str, int]:
        registers = [self.addresses.registers[name] for name in names]
        entries = self._port.read(self._at(names), max(each.bits for each in registers))
        return {
            each.name: int(_field(entry, 0, each.bits, each.signed))
            for each, entry in zip(registers, entries, strict=True)
        }

    def set(self, **values: int) -> None:
        registers = [self.addresses.registers[name] for name in values]
        entries = np.array([values[each.name] % 2**each.bits for each in registers], np.uint64)
        self._port.write(self._at(tuple(values)), entries, max(each.bits for each in registers))

    def counters(self) -> dict[str, int]:
        return self.get(*(name for name, each in self.addresses.registers.items() if each.kind == "counter"))

    def store(self, region: str, indices: ArrayLike, fields: Mapping[str, ArrayLike]) -> None:
        """A field that is left out is 0."""
        layout, addresses = self.addresses.regions[region].layout, self._in(region, indices)
        entries = np.zeros(len(addresses), np.uint64)
        for name, values in fields.items():
            entries |= (np.asarray(values, np.int64) % 2 ** layout[name].width).astype(np.uint64) << layout[name].offset
        self._port.write(addresses, entries, layout.size)

    def fetch(self, region: str, indices: ArrayLike) -> dict[str, NDArray[np.int64]]:
        layout = self.addresses.regions[region].layout
        entries = self._port.read(self._in(region, indices), layout.size)
        return {
            name: _field(entries, each.offset, each.width, getattr(each.shape, "signed", False))
            for name, each in layout
        }

    def run(self, ticks: int, at: NDArray, rows: NDArray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Run that many ticks, in which `rows` spike `at` ticks in rising order. Returns the same for the neurons."""
        events = np.full(ticks + len(rows), LAST, np.uint16)
        events[at + np.arange(len(rows))] = rows
        answer = self._port.exchange(events, ticks * (self.shape.neurons + 1))
        places = np.flatnonzero(answer != LAST)
        if len(answer) - len(places) != ticks or answer[-1] != LAST or (answer[places] >= self.shape.neurons).any():
            raise LinkError(f"the core was sent {ticks:,} ticks, and its answer is not to those")
        return places - np.arange(len(places)), answer[places].astype(np.int64)

    def _at(self, names: tuple[str, ...]) -> Addresses:
        return np.array([self.addresses.address[name] for name in names], np.int64)

    def _in(self, region: str, indices: ArrayLike) -> Addresses:
        return self.addresses.address[region] + np.asarray(indices, np.int64)


def _field(entries: Entries, offset: int, bits: int, signed: bool) -> NDArray[np.int64]:
    values = (entries >> offset & 2**bits - 1).astype(np.int64)
    return values - (values >> bits - 1 << bits) * signed
