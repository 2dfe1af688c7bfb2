"""A back end, from the words that name it on a command line."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..sw_model.errors import InputError

if TYPE_CHECKING:
    from ..emulator.core.backends import CoreBackend

SIMULATED = "simulated"


@contextmanager
def open_backend(backend: str, port: str | None = None, core: str | None = None) -> Iterator["str | CoreBackend"]:
    """`port` is a board's serial port, or "simulated". `core` is a board's name or a TOML file with a `[core]`."""
    if port is not None and backend != "board":
        raise InputError("--port goes with --backend board")
    if core is not None and backend != "rtl" and port != SIMULATED:
        raise InputError(f"--core goes with --backend rtl, or with --port {SIMULATED}; a real board has its own")
    if backend == "native":
        yield backend
        return

    from ..emulator.core import Board, Rtl
    from ..emulator.core.simulated_board import simulated_board
    from .core_config import load_core

    named = core is not None and not Path(core).suffix
    shape = None if core is None else (load_core(board=core) if named else load_core(core))[0]
    with ExitStack() as stack:
        if backend == "rtl":
            yield Rtl(shape)
        elif port == SIMULATED:
            board = core if core and named else "icebreaker"
            yield Board(stack.enter_context(simulated_board(board, shape)), timeout_s=30)
        else:
            yield Board(port)
