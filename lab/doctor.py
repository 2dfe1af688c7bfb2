"""Which of the tools that hebbit can use are on this machine, and getting them ready."""

import platform
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from find_libpython import find_libpython

from ..emulator.cosim.simulators import REQUIREMENTS, find_simulator
from ..hdl import yowasp
from ..sw_model.errors import install


@dataclass(frozen=True)
class Tool:
    """`version` and `path` are None if it is missing. `advice` says how to get it."""

    purpose: str
    version: str | None
    path: str | None
    advice: str


def find_tools() -> dict[str, Tool]:
    tools = {}
    for name, need in REQUIREMENTS.items():
        found = find_simulator(name)
        advice = f"fetched on first use ({need.size}), or now by: hebbit doctor --install --sim {name}"
        number, path = (found.version, str(found.program)) if found else (None, None)
        tools[name] = Tool(f"--sim {name}" + ", --backend rtl" * (name == "verilator"), number, path, advice)
    purposes = {"yosys": "--formal, --netlist, build", "boolector": "--formal"}
    for name, purpose in (purposes | {"nextpnr-ice40": "build", "nextpnr-ecp5": "build --board ulx3s"}).items():
        path = yowasp.find(name)
        tools[name] = Tool(purpose, path and version(f"yowasp-{name}"), path, install("fpga"))
    library = find_libpython()
    advice = "install your Python's shared library (Debian: libpython3-dev), or build it with --enable-shared"
    tools["libpython"] = Tool("cocotb", library and platform.python_version(), library, advice)
    return tools


def compile_ahead() -> None:
    """Do now what would hold up the first run: compile the engine, and Yosys if it is installed."""
    from ..emulator.network import Network

    with ThreadPoolExecutor() as pool:
        yosys = pool.submit(yowasp.run, "yosys", Path(), "-V") if yowasp.find("yosys") else None
        network = Network()
        network.connect(network.poisson(2, rate_hz=1), network.lif(2), probability=0.5, weight=1)
        network.run(ms=1)
        if yosys:
            yosys.result()
