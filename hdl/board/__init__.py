"""The core on a board: a serial link to the host, top levels, and the way to a bitstream."""
