"""The serial link's protocol, which the gateware and the driver share.

The host sends a frame and waits for the board's. A frame is a body and its CRC-32, escaped and ended as in SLIP
(RFC 1055). Numbers are little-endian.

    request   a tag byte, and then commands
    command   kind + 4 (size - 1), count - 1, a 4-byte address; then, unless it reads, `count` items of `size` bytes
    reply     the same tag, and then the entries that were read or the events that came out

The board does nothing for a request that is damaged or too long, and its reply has no body.
"""

END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE = 0xC0, 0xDB, 0xDC, 0xDD
READ, WRITE, EVENTS = range(3)
COMMAND_BYTES, CRC_BYTES = 6, 4
MOST_ITEMS = 256
FRAME_BYTES = 511
"""The longest request before it is escaped, with its CRC."""

LAST = 1 << 15
"""An event is two bytes: a unit's address, or this, which ends a tick."""

BAUD = 3_000_000
