"""The board's end of the serial link. `protocol.py` says what it speaks."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from ..core.host import bus_signature, ram
from ..core.sequencer import EVENT
from . import protocol as p


class Link(wiring.Component):
    """Stores a request from `received`, and only if its checksum is right does what it says.

    The reply to events ends when the core is `idle`. Bytes that come while a request is being done are ignored.
    """

    received: Any
    sent: Any
    bus: Any
    to_core: Any
    from_core: Any
    idle: Signal

    def __init__(self, address_bits: int) -> None:
        super().__init__(
            {
                "received": In(stream.Signature(8, always_ready=True)),
                "sent": Out(stream.Signature(8)),
                "bus": Out(bus_signature(address_bits)),
                "to_core": Out(stream.Signature(EVENT)),
                "from_core": In(stream.Signature(EVENT)),
                "idle": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bus = self.bus
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=8).create()
        read, write = ram(m, "request", 8, p.FRAME_BYTES + 1)
        m.d.sync += [crc.valid.eq(0), crc.start.eq(0)]
        send, can_send = self._sender(m, crc)

        # The request is read a byte at a time. `byte` is good when `fetched` is all ones.
        length, place = Signal(len(write.addr)), Signal(len(read.addr))
        byte, fetched, body_done, good = Signal(8), Signal(2), Signal(), Signal()
        m.d.comb += [read.addr.eq(place), write.addr.eq(length), write.data.eq(crc.data)]
        m.d.sync += [byte.eq(read.data), fetched.eq(Cat(1, fetched)), body_done.eq(place + p.CRC_BYTES >= length)]
        m.d.sync += good.eq(crc.match_detected & (length > p.CRC_BYTES))
        consume = [place.eq(place + 1), fetched.eq(0)]

        header, position = Signal(8 * p.COMMAND_BYTES), Signal(3)
        kind, size, count, address = header[:2], header[2:5], header[8:16], header[16:][: len(bus.address)]
        escaped, too_long = Signal(), Signal()
        m.d.comb += [bus.write.eq(kind == p.WRITE), bus.address.eq(address)]
        m.d.comb += [self.to_core.payload.address.eq(bus.data[:15]), self.to_core.payload.last.eq(bus.data[15])]

        with m.FSM():
            with m.State("receive"):
                got = self.received.payload
                with m.If(crc.valid):
                    m.d.comb += write.en.eq(1)
                    m.d.sync += [length.eq(length + ~length.all()), too_long.eq(length.all())]
                with m.If(self.received.valid):
                    m.d.sync += escaped.eq(got == p.ESCAPE)
                    with m.If((got == p.END) & length.any()):
                        m.d.sync += crc.start.eq(1)
                        m.next = "check"
                    with m.Elif((got != p.END) & (got != p.ESCAPE)):
                        plain = Mux(escaped, Mux(got == p.ESCAPED_END, p.END, p.ESCAPE), got)
                        m.d.sync += [crc.data.eq(plain), crc.valid.eq(1)]
            with m.State("check"):
                m.next = "finish"
                with m.If(good & ~too_long):
                    m.next = "tag"
            with m.State("tag"):
                with m.If(can_send):
                    m.d.sync += [*send(byte), *consume]
                    m.next = "command"
            with m.State("command"):
                with m.If(fetched.all() & body_done):
                    m.next = "finish"
                with m.Elif(fetched.all()):
                    m.d.sync += [header.eq(Cat(header[8:], byte)), position.eq(position + 1), *consume]
                    with m.If(position == p.COMMAND_BYTES - 1):
                        m.next = "item"
            with m.State("item"):
                m.d.sync += [position.eq(0), bus.data.eq(0)]
                m.next = "gather"
                with m.If(kind == p.READ):
                    m.d.sync += bus.valid.eq(1)
                    m.next = "act"
            with m.State("gather"):
                with m.If(fetched.all() & body_done):
                    m.next = "finish"
                with m.Elif(fetched.all()):
                    m.d.sync += [bus.data.word_select(position, 8).eq(byte), position.eq(position + 1), *consume]
                    with m.If(position == size):
                        m.d.sync += [bus.valid.eq(kind == p.WRITE), self.to_core.valid.eq(kind != p.WRITE)]
                        m.next = "act"
            with m.State("act"):
                with m.If(bus.done | (self.to_core.valid & self.to_core.ready)):
                    m.d.sync += [bus.valid.eq(0), self.to_core.valid.eq(0)]
                    m.next = "advance"
                    with m.If(kind == p.READ):
                        m.next = "answer"
            with m.State("answer"):
                with m.If(can_send):
                    m.d.sync += [*send(bus.answer.word_select(position, 8)), position.eq(position + 1)]
                    with m.If(position == size):
                        m.next = "advance"
            with m.State("advance"):
                m.d.sync += [address.eq(address + 1), count.eq(count - 1), position.eq(0)]
                m.next = "item"
                with m.If(count == 0):
                    m.next = "command"
            with m.State("finish"):
                m.d.sync += position.eq(0)
                with m.If(self.idle & can_send):
                    m.next = "checksum"
            with m.State("checksum"):
                with m.If(can_send):
                    m.d.sync += [*send(crc.crc.word_select(position[:2], 8), summed=0), position.eq(position + 1)]
                    with m.If(position == p.CRC_BYTES - 1):
                        m.next = "end"
            with m.State("end"):
                with m.If(can_send):
                    m.d.sync += [*send(p.END, summed=0, raw=1), crc.start.eq(1)]
                    m.d.sync += [each.eq(0) for each in (length, place, position, too_long, escaped)]
                    m.next = "receive"
        return m

    def _sender(self, m: Module, crc: Any) -> tuple[Any, Any]:
        """Escapes bytes, and sends events as they come. Returns what sends one byte more, and when it may."""
        byte, full, as_it_is, escaping, high = Signal(8), Signal(), Signal(), Signal(), Signal()
        special = ((byte == p.END) | (byte == p.ESCAPE)) & ~as_it_is
        escaped = Mux(escaping, Mux(byte == p.END, p.ESCAPED_END, p.ESCAPED_ESCAPE), p.ESCAPE)
        m.d.comb += [self.sent.valid.eq(full), self.sent.payload.eq(Mux(special, escaped, byte))]
        with m.If(full & self.sent.ready):
            m.d.sync += [escaping.eq(special & ~escaping), full.eq(special & ~escaping)]

        def send(value: Any, summed: int = 1, raw: int = 0) -> list:
            return [byte.eq(value), full.eq(1), as_it_is.eq(raw), *[crc.data.eq(value), crc.valid.eq(1)] * summed]

        # An event is taken into a register first, since it comes straight from a RAM.
        event, held = Signal(16), Signal()
        m.d.comb += self.from_core.ready.eq(~held)
        with m.If(~held):
            payload = self.from_core.payload
            m.d.sync += [event.eq(Cat(payload.address[:15], payload.last)), held.eq(self.from_core.valid)]
        with m.Elif(~full):
            m.d.sync += [*send(event.word_select(high, 8)), high.eq(~high), held.eq(~high)]
        return send, ~full & ~held & ~crc.valid
