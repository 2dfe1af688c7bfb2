"""The host's way into the registers and memories, and the clearing of them."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from .registers import ENTRY_BITS, AddressMap


def bus_signature(address_bits: int) -> wiring.Signature:
    """The master holds a request steady, with `valid`, up to the one clock in which `done` is high.

    `answer` and `error` are good from then until the next request. An error is an address that has no entry.
    """
    request = {"valid": Out(1), "write": Out(1), "address": Out(address_bits), "data": Out(ENTRY_BITS)}
    return wiring.Signature(request | {"done": In(1), "answer": In(ENTRY_BITS), "error": In(1)})


def any_of(choices: Sequence[tuple[Value, Value]]) -> Value:
    """The value whose condition holds, given that at most one does."""
    values = [Mux(chosen, Value.cast(value).as_unsigned(), 0) for chosen, value in choices]
    while len(values) > 1:
        values = [*values[2:], values[0] | values[1]]
    return values[0]


def below(value: Value, count: int) -> Value:
    """value < count. For a power of two that takes no comparator."""
    bits = (count - 1).bit_length()
    return ~value[bits:].any() & (count == 1 << bits or value[:bits] < count)


class Host(wiring.Component):
    """While it is `granted`, it takes over the memories' ports for one request of the `bus`. Then it is `finished`.

    Reset begins with it granted, and with a `clear`, which counts `index` through every memory.

    The parts of the core see `index` and `data`, and for each region, and for "registers", a pulse in `write`.
    They answer in `read`.
    """

    bus: Any
    granted: Signal
    finished: Signal

    def __init__(self, addresses: AddressMap) -> None:
        self.addresses = addresses
        super().__init__({"bus": In(bus_signature(addresses.address_bits)), "granted": In(1), "finished": Out(1)})
        self.index, self.data = Signal(addresses.index_bits), Signal(ENTRY_BITS)
        self.active, self.clear = Signal(init=1), Signal(init=1)
        self.access_clocks = 7  # and a lane's latency: long enough to go through the array's pipeline
        self.waiting = Signal()  # the proofs look at it
        widths = {"registers": ENTRY_BITS} | {name: each.layout.size for name, each in addresses.regions.items()}
        self.write = {name: Signal(name=f"write_{name}") for name in widths}
        self.read = {name: Signal(width, name=f"read_{name}") for name, width in widths.items()}

    @property
    def for_memory(self) -> Value:
        return self.bus.address[len(self.index) :].any()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bus, addresses, shape = self.bus, self.addresses, self.addresses.shape
        counts = [len(addresses.registers), *(each.count for each in addresses.regions.values())]
        region, chosen = Signal(range(len(counts))), Signal(len(counts))
        m.d.sync += [
            chosen.eq(Cat((region == number) & below(self.index, count) for number, count in enumerate(counts))),
            *(pulse.eq(0) for pulse in self.write.values()),
            self.active.eq(self.granted),
            self.finished.eq(0),
        ]
        asked, waited = Signal(), Signal(range(self.access_clocks))
        m.d.comb += bus.done.eq(self.finished & asked)

        with m.FSM() as fsm:
            with m.State("clear"):
                m.d.sync += self.index.eq(self.index + 1)
                with m.If(self.index == max(shape.synapses // shape.lanes, 2 << shape.unit_bits) - 1):
                    m.d.sync += [self.clear.eq(0), self.index.eq(0)]
                    m.next = "wait"
            with m.State("idle"):
                with m.If(self.granted & ~self.finished):
                    m.d.sync += [Cat(self.index, region).eq(bus.address), self.data.eq(bus.data), asked.eq(1)]
                    m.next = "decode"
            with m.State("decode"):
                m.next = "act"
            with m.State("act"):
                m.d.sync += Cat(self.write.values()).eq(Mux(bus.write, chosen, 0))
                m.next = "wait"
                with m.If(bus.write & chosen[0] & (self.index[:6] == addresses.address["clear"])):
                    m.d.sync += [self.clear.eq(1), self.index.eq(0), self.data.eq(0)]
                    m.next = "clear"
            with m.State("wait"):
                m.d.sync += [
                    waited.eq(waited + 1),
                    bus.answer.eq(any_of(list(zip(chosen, self.read.values(), strict=True)))),
                    bus.error.eq(~chosen.any()),
                ]
                with m.If(waited == self.access_clocks - 1):
                    m.d.sync += [waited.eq(0), self.finished.eq(1)]
                    m.next = "idle"
        m.d.comb += self.waiting.eq(fsm.ongoing("idle"))
        return m


def ram(m: Module, name: str, shape: Any, depth: int, *, init: Sequence = (), checked: bool = False) -> tuple[Any, Any]:
    """A block RAM's read port and write port. Unless it is `checked`, reading a word as it is written gives junk."""
    attributes = {} if checked else {"no_rw_check": 1}
    m.submodules[name] = memory = Memory(shape=shape, depth=max(depth, 2), init=init, attrs=attributes)
    return memory.read_port(), memory.write_port()


class Store:
    """A region's memory. A pipeline reads it and writes it, except while the host does.

    `data` answers `address` after `latency` clocks. On an ECP5 a RAM's output takes most of a clock, so it is
    registered before any logic.
    """

    def __init__(self, m: Module, host: Host, name: str, *, init: Sequence[int] = (), checked: bool = False) -> None:
        region = host.addresses.regions[name]
        read, write = ram(m, name, region.layout.size, region.count, init=init, checked=checked)
        self.latency = 1 + host.addresses.shape.deep
        self.address, self.write_address = (Signal(len(read.addr), name=f"{name}_{each}") for each in ("at", "to"))
        self.data = Signal(region.layout, name=f"{name}_data", reset_less=True)
        self.new, self.write = Signal(region.layout, name=f"{name}_new"), Signal(name=f"{name}_write")
        m.d["sync" if self.latency > 1 else "comb"] += self.data.eq(read.data)
        m.d.comb += [
            read.addr.eq(Mux(host.active, host.index, self.address)),
            write.addr.eq(Mux(host.active, host.index, self.write_address)),
            write.data.eq(Mux(host.active, host.data, self.new)),
            write.en.eq(self.write | host.write[name] | (host.clear & (name != "windows"))),
            host.read[name].eq(self.data),
        ]
