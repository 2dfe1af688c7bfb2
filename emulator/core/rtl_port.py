"""The core's Verilog, compiled, as a port. Python is called once for a batch, and never for a clock."""

import functools

import numpy as np

from ...hdl.core.core import Core
from ...hdl.core.shape import CoreShape
from ...hdl.verilog import convert
from ...sw_model.errors import ToolError
from .driver import Addresses, Entries, Events
from .verilated import Verilated


@functools.cache
def _verilog(shape: CoreShape) -> str:
    return convert(Core(shape), "hebbit_core")


class RtlPort:
    def __init__(self, shape: CoreShape, junk: int = 1) -> None:
        self._core = Verilated(_verilog(shape), "hebbit_core", "core_harness.cpp", junk)
        self._clocks = np.zeros(1, np.int64)
        # Several times the longest that a clear, a settling and a tick can take.
        self._patience = 20 * (shape.synapses // shape.lanes + 4 * (shape.rows + shape.neurons) + 100)

    @property
    def stream_clocks(self) -> int:
        """The clocks that all exchanges have taken."""
        return int(self._clocks[0])

    def write(self, addresses: Addresses, entries: Entries, bits: int) -> None:
        self._call("transfer", 1, addresses, entries.copy(), len(addresses))

    def read(self, addresses: Addresses, bits: int) -> Entries:
        entries = np.zeros(len(addresses), np.uint64)
        self._call("transfer", 0, addresses, entries, len(addresses))
        return entries

    def exchange(self, events: Events, most: int) -> Events:
        answer = np.empty(most + 1, np.uint16)
        return answer[: self._call("exchange", events, len(events), answer, len(answer), self._clocks)]

    def _call(self, function: str, *arguments: object) -> int:
        if (count := self._core.call(function, *arguments, self._patience)) < 0:
            raise ToolError("the simulated core hung, or refused an address")
        return count
