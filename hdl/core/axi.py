"""The core behind AXI4-Stream and AXI4-Lite ports."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .core import Core

_OKAY, _SLVERR = 0, 2


class AxiCore(wiring.Component):
    """A tick is one packet on `s_axis` and one on `m_axis`: its spikes, and then a beat with `tlast` and no spike.

    An entry is two 32-bit words on `s_axil`, low word first. Writing the low word stores the entry with zeros above
    it, and the high word may then follow. Reading the two in turn gives one moment's value. A partial word, a high
    word out of turn, and an address with no entry get SLVERR.
    """

    def __init__(self, core: Core) -> None:
        self._core, address = core, core.addresses.address_bits + 3
        events = {"tdata": In(16), "tlast": In(1), "tvalid": In(1), "tready": Out(1)}
        lite = {"awaddr": In(address), "awvalid": In(1), "awready": Out(1)}
        lite |= {"wdata": In(32), "wstrb": In(4), "wvalid": In(1), "wready": Out(1)}
        lite |= {"bresp": Out(2), "bvalid": Out(1), "bready": In(1)}
        lite |= {"araddr": In(address), "arvalid": In(1), "arready": Out(1)}
        lite |= {"rdata": Out(32), "rresp": Out(2), "rvalid": Out(1), "rready": In(1)}
        super().__init__(
            {f"s_axis_{name}": member for name, member in events.items()}
            | {f"m_axis_{name}": member.flip() for name, member in events.items()}
            | {f"s_axil_{name}": member for name, member in lite.items()}
            | {"idle": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        port: Any = self
        m.d.comb += [
            core.i.payload.address.eq(port.s_axis_tdata),
            core.i.payload.last.eq(port.s_axis_tlast),
            core.i.valid.eq(port.s_axis_tvalid),
            port.s_axis_tready.eq(core.i.ready),
            port.m_axis_tdata.eq(core.o.payload.address),
            port.m_axis_tlast.eq(core.o.payload.last),
            port.m_axis_tvalid.eq(core.o.valid),
            core.o.ready.eq(port.m_axis_tready),
            port.idle.eq(core.idle),
        ]

        bus, high, refused, after_low = core.bus, Signal(), Signal(), Signal()

        def take(address: Signal, write: int) -> Any:
            """Returns whether this is the high word of the entry whose low word came just before."""
            m.d.sync += [bus.address.eq(address[3:]), bus.write.eq(write), high.eq(address[2]), refused.eq(0)]
            m.d.sync += after_low.eq(~address[2])
            return address[2] & after_low & (bus.write == write) & (bus.address == address[3:])

        with m.FSM():
            with m.State("idle"):
                # Reads and writes take turns, if both are waiting.
                with m.If(port.s_axil_awvalid & port.s_axil_wvalid & ~(port.s_axil_arvalid & bus.write)):
                    m.next = "write"
                with m.Elif(port.s_axil_arvalid):
                    m.next = "read"
            with m.State("write"):
                m.d.comb += [port.s_axil_awready.eq(1), port.s_axil_wready.eq(1)]
                in_turn = take(port.s_axil_awaddr, 1)
                m.d.sync += bus.data[32:].eq(Mux(in_turn, port.s_axil_wdata, 0))
                with m.If(~port.s_axil_awaddr[2]):
                    m.d.sync += bus.data[:32].eq(port.s_axil_wdata)
                m.next = "request"
                with m.If(~port.s_axil_wstrb.all() | (port.s_axil_awaddr[2] & ~in_turn)):
                    m.d.sync += [refused.eq(1), after_low.eq(0)]
                    m.next = "answer"
            with m.State("read"):
                m.d.comb += port.s_axil_arready.eq(1)
                m.next = "request"
                with m.If(take(port.s_axil_araddr, 0)):
                    m.next = "answer"
            with m.State("request"):
                m.d.comb += bus.valid.eq(1)
                with m.If(bus.done):
                    m.next = "answer"
            with m.State("answer"):
                m.d.comb += [port.s_axil_bvalid.eq(bus.write), port.s_axil_rvalid.eq(~bus.write)]
                with m.If(Mux(bus.write, port.s_axil_bready, port.s_axil_rready)):
                    m.next = "idle"
        response = Mux(refused | bus.error, _SLVERR, _OKAY)
        m.d.comb += [port.s_axil_bresp.eq(response), port.s_axil_rresp.eq(response)]
        m.d.comb += port.s_axil_rdata.eq(bus.answer.word_select(high, 32))
        return m
