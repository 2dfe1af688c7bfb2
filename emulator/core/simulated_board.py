"""A board's whole top level, simulated at its pins, behind a pseudo-terminal."""

import functools
import os
import select
import threading
import tty
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...hdl.board.boards import find_board
from ...hdl.board.protocol import END
from ...hdl.board.top import TOP, Top, divisor
from ...hdl.core.shape import CoreShape
from ...hdl.verilog import convert
from .verilated import Verilated

_CLOCKS_A_CALL, _BYTES_A_CALL = 20_000, 256

# The PLLs are analogue. These stand-ins pass the oscillator through, so a simulated clock is one of its cycles.
_PLLS = """
module SB_PLL40_PAD #(parameter FEEDBACK_PATH = "", DIVR = 0, DIVF = 0, DIVQ = 0, FILTER_RANGE = 0)
    (input PACKAGEPIN, RESETB, BYPASS, output PLLOUTGLOBAL, LOCK);
  assign PLLOUTGLOBAL = PACKAGEPIN;
  assign LOCK = RESETB & !BYPASS;
endmodule
module EHXPLLL #(parameter CLKI_DIV = 0, CLKFB_DIV = 0, CLKOP_DIV = 0, CLKOP_CPHASE = 0, CLKOP_ENABLE = "",
    FEEDBK_PATH = "") (input CLKI, CLKFB, RST, STDBY, output CLKOP, LOCK);
  assign CLKOP = CLKI;
  assign LOCK = !RST & !STDBY;
endmodule
"""


@functools.cache
def _verilog(board: str, core: CoreShape) -> str:
    return convert(Top(find_board(board), core), TOP) + _PLLS


@contextmanager
def simulated_board(board: str = "icebreaker", core: CoreShape | None = None) -> Iterator[str]:
    """Gives the name of a serial port, which `Board` takes as it would a real one. It needs Linux or macOS."""
    design = Verilated(_verilog(board, core or find_board(board).core), TOP, "board_harness.cpp", junk=1)
    (ours, theirs), closing = os.openpty(), threading.Event()
    tty.setraw(theirs)
    os.set_blocking(ours, False)

    def serve() -> None:
        answer, unsent, awaited = np.empty(_BYTES_A_CALL + _CLOCKS_A_CALL, np.uint8), b"", False
        while not closing.is_set():
            readable, writable, _ = select.select([ours], [ours] * bool(unsent), [], 0 if awaited else 0.02)
            if writable:
                unsent = unsent[os.write(ours, unsent) :]
            request = os.read(ours, _BYTES_A_CALL) if readable else b""
            if request or awaited:  # the board's clock stands still while it has nothing to do
                awaited |= END in request
                sent = np.frombuffer(request, np.uint8), len(request)
                count = design.call("talk", *sent, answer, divisor(find_board(board)), _CLOCKS_A_CALL * awaited, END)
                awaited &= END not in answer[:count]
                unsent += answer[:count].tobytes()

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield os.ttyname(theirs)
    finally:
        closing.set()
        thread.join()
        os.close(ours)
        os.close(theirs)
