"""Verilog and a small C++ harness, compiled by Verilator into a library that Python calls."""

import ctypes
import functools
import hashlib
import logging
import shutil
import sys
import tempfile
from importlib import resources
from pathlib import Path

import filelock

from ...hdl.processes import run_all
from ...sw_model.errors import ToolError
from ..cache import cache_folder
from ..cores import available_cores
from ..cosim.simulators import get_simulator

log = logging.getLogger(__name__)

# Every register and RAM that has no initial value starts as junk, which the harness seeds.
_FLAGS = "--cc --exe --build -O3 --x-initial unique --x-assign fast --no-timing -Wno-fatal -Wno-lint -Wno-style --quiet"
_COMPILER = ["-CFLAGS", "-fPIC -fvisibility=hidden -fno-semantic-interposition", "-LDFLAGS", "-shared"]
if sys.platform == "linux":  # Verilator's compiler may be newer than the C++ library that Python has loaded
    _COMPILER[-1] += " -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL"
_MAKE = ["-MAKEFLAGS", "OPT_FAST=-O2 OPT_SLOW=-O0"]


@functools.cache
def library(verilog: str, top: str, harness: str) -> ctypes.CDLL:
    """`harness` is a file in this package. A build is kept under a hash of all that goes into it."""
    simulator = get_simulator("verilator")
    sources = {"design.v": verilog} | {
        name: resources.files(__package__).joinpath(name).read_text() for name in (harness, "harness.h")
    }
    options = [*_FLAGS.split(), *_COMPILER, *_MAKE, "--top-module", top, "--prefix", "Design", "design.v", harness]
    key = hashlib.sha256(repr((simulator.version, options, sources)).encode()).hexdigest()[:32]
    path = cache_folder() / "compiled" / f"{key}.so"
    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.with_suffix(".lock")):
        if not path.exists():
            log.warning(
                "Compiling the gateware with Verilator (once for each core; seconds, or a minute with many lanes)"
            )
            with tempfile.TemporaryDirectory(prefix="hebbit-") as name:
                folder = Path(name)
                for file, text in sources.items():
                    (folder / file).write_text(text)
                command = [str(simulator.program), *options, "-j", str(available_cores()), "-o", "design.so"]
                if run_all({folder: command}, simulator.environment()) != [0]:
                    raise ToolError("Verilator could not compile the core:\n" + (folder / "log").read_text()[-2000:])
                Path(shutil.move(folder / "obj_dir" / "design.so", path.with_suffix(".new"))).replace(path)
    loaded = ctypes.CDLL(str(path))
    loaded.power_up.restype = ctypes.c_void_p
    return loaded


class Verilated:
    """One instance of a design, just powered up with `junk` as the seed of its RAM."""

    def __init__(self, verilog: str, top: str, harness: str, junk: int) -> None:
        self._library = library(verilog, top, harness)
        self._design = ctypes.c_void_p(self._library.power_up(junk))

    def __del__(self) -> None:
        if hasattr(self, "_design"):
            self._library.power_down(self._design)

    def call(self, function: str, *arguments: object) -> int:
        """Arrays go as their addresses, and numbers as C ints."""
        plain = (ctypes.c_void_p(each.ctypes.data) if hasattr(each, "ctypes") else each for each in arguments)
        return int(getattr(self._library, function)(self._design, *plain))
