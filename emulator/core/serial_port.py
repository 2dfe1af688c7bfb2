"""The host's end of the serial link. `hebbit.hdl.board.protocol` says what it speaks."""

import struct
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np
import serial
from numpy.typing import NDArray
from serial.tools.list_ports import comports

from ...hdl.board import protocol as p
from ...sw_model.errors import ToolError
from .driver import Addresses, Entries, Events, LinkError

_END, _ESCAPE = bytes([p.END]), bytes([p.ESCAPE])
_ESCAPES = [(_ESCAPE, bytes([p.ESCAPE, p.ESCAPED_ESCAPE])), (_END, bytes([p.ESCAPE, p.ESCAPED_END]))]
_BODY_BYTES = p.FRAME_BYTES - p.CRC_BYTES - 1
_MOST_READ = 2048  # bytes in one reply. The line has no flow control, and a terminal's buffer holds 4,096.
_QUIET_S = 0.25

Command = tuple[bytes, int]
"""Its bytes, and the most that it can add to the reply."""


class SerialPort:
    """Any damage, and a silence of `timeout_s`, is a `LinkError`. The next request starts afresh."""

    def __init__(self, device: str, timeout_s: float) -> None:
        try:
            self._line = serial.Serial(device, p.BAUD, timeout=timeout_s, write_timeout=timeout_s, exclusive=True)
        except (OSError, ValueError) as error:
            raise ToolError(f"cannot open the serial port {device} ({error}); {serial_ports()}") from None
        with suppress(AttributeError, NotImplementedError, ValueError):  # or a USB bridge holds each reply for 16 ms
            self._line.set_low_latency_mode(True)
        self._timeout_s, self._tag, self._in_step = timeout_s, time.monotonic_ns() % 256, True

    def close(self) -> None:
        self._line.close()

    def write(self, addresses: Addresses, entries: Entries, bits: int) -> None:
        size = -(-bits // 8)
        items = entries.astype("<u8").view(np.uint8).reshape(-1, 8)[:, :size]
        runs = _runs(addresses, (_BODY_BYTES - p.COMMAND_BYTES) // size)
        self._send((_command(p.WRITE, size, b - a, addresses[a]) + items[a:b].tobytes(), 0) for a, b in runs)

    def read(self, addresses: Addresses, bits: int) -> Entries:
        size, entries = -(-bits // 8), np.zeros((len(addresses), 8), np.uint8)
        reply = self._send((_command(p.READ, size, b - a, addresses[a]), size * (b - a)) for a, b in _runs(addresses))
        entries[:, :size] = _items(reply, size, len(addresses))
        return entries.view("<u8").ravel()

    def exchange(self, events: Events, most: int) -> Events:
        step = (_BODY_BYTES - p.COMMAND_BYTES) // 2
        parts = (events[start : start + step].astype("<u2") for start in range(0, len(events), step))
        reply = self._send((_command(p.EVENTS, 2, len(part), 0) + part.tobytes(), 2 * most) for part in parts)
        return _items(reply, 2, len(reply) // 2).view("<u2").ravel()

    def _send(self, commands: Iterable[Command]) -> bytes:
        """In as few frames as will hold them."""
        replies, body, most = [], b"", 0
        for command, more in commands:
            if body and (len(body) + len(command) > _BODY_BYTES or most + more > _MOST_READ):
                replies.append(self._ask(body, most))
                body, most = b"", 0
            body, most = body + command, most + more
        return b"".join([*replies, self._ask(body, most) if body else b""])

    def _ask(self, body: bytes, most: int) -> bytes:
        self._tag = (self._tag + 1) % 256
        frame = bytes([self._tag]) + body
        frame += struct.pack("<I", zlib.crc32(frame))
        for plain, escaped in _ESCAPES:
            frame = frame.replace(plain, escaped)
        try:
            if not self._in_step:
                self._wait_for_quiet()
            self._in_step = False
            self._line.write(frame + _END)
            reply = self._receive(2 * (1 + most + p.CRC_BYTES))
        except OSError as error:
            raise LinkError(f"the serial port failed ({error})") from None
        for plain, escaped in reversed(_ESCAPES):
            reply = reply.replace(escaped, plain)
        reply, checksum = reply[: -p.CRC_BYTES], reply[-p.CRC_BYTES :]
        if checksum != struct.pack("<I", zlib.crc32(reply)):
            raise LinkError("a reply from the board was damaged")
        if not reply:
            raise LinkError("a request reached the board damaged")
        if reply[0] != self._tag:
            raise LinkError("the board answered an earlier request")
        self._in_step = True
        return reply[1:]

    def _receive(self, longest: int) -> bytes:
        reply = bytearray()
        while not reply.endswith(_END):
            if len(reply) > longest:
                raise LinkError("the board's reply does not end")
            if not (more := self._line.read(max(self._line.in_waiting, 1))):
                said = "stopped in the middle of a reply" if reply else "did not answer"
                raise LinkError(f"the board {said} for {self._timeout_s:g} s")
            reply += more
        return bytes(reply[:-1])

    def _wait_for_quiet(self) -> None:
        """End any request that the board has half received, and let all that it still has to say go by."""
        self._line.write(_END)
        deadline = time.monotonic() + self._timeout_s
        while time.monotonic() < deadline:
            time.sleep(_QUIET_S)
            if not self._line.in_waiting:
                return
            while (waiting := self._line.in_waiting) and time.monotonic() < deadline:
                self._line.read(waiting)


def serial_ports() -> str:
    found = [f"{each.device} ({each.description})" for each in comports() if each.vid]
    return f"this machine has {', '.join(found)}" if found else "this machine has no USB serial port"


def _command(kind: int, size: int, count: int, address: int) -> bytes:
    return struct.pack("<BBI", kind + 4 * (size - 1), count - 1, address)


def _runs(addresses: Addresses, longest: int = p.MOST_ITEMS) -> Iterator[tuple[int, int]]:
    """Where each run of consecutive addresses starts and stops."""
    edges, longest = (
        [0, *(np.flatnonzero(np.diff(addresses) != 1) + 1).tolist(), len(addresses)],
        min(longest, p.MOST_ITEMS),
    )
    for first, last in pairwise(edges):
        yield from ((start, min(start + longest, last)) for start in range(first, last, longest))


def _items(reply: bytes, size: int, count: int) -> NDArray[np.uint8]:
    if len(reply) != size * count:
        raise LinkError("a reply from the board has the wrong length")
    return np.frombuffer(reply, np.uint8).reshape(count, size)
