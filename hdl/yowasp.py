"""Running the YoWASP builds of Yosys, nextpnr and SymbiYosys.

They see only the folder that they run in, and a private temporary one. So every path given to them is relative.
"""

import logging
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from ..sw_model.errors import ToolError, install

log = logging.getLogger(__name__)


def find(tool: str) -> str | None:
    """The program beside this Python, or else on PATH."""
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    return shutil.which(f"yowasp-{tool}", path=folders)


def require(tool: str) -> str:
    if program := find(tool):
        return program
    raise ToolError(f"yowasp-{tool} is missing; {install('fpga')}")


def run(tool: str, folder: Path, *arguments: str) -> str:
    """The tool's output. Its very first call compiles it, and the user is told."""
    command, lines = [require(tool), *arguments], []
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        for line in process.stdout or ():
            if line.startswith("Preparing to run"):
                log.warning("Compiling %s for this machine (up to two minutes, only once)", tool)
            lines.append(line)
    if process.returncode:
        raise ToolError(f"{tool} failed:\n" + "".join(lines[-20:]))
    return "".join(lines)
