"""Running the YoWASP builds of Yosys, nextpnr and SymbiYosys.

They see only the folder that they run in, and a private temporary one. So every path given to them is relative.
"""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from ..sw_model.errors import ToolError

INSTALL = "install it with: pip install '.[fpga]' in hebbit's folder"


def find(tool: str) -> str | None:
    """The program beside this Python, or else on PATH."""
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    return shutil.which(f"yowasp-{tool}", path=folders)


def require(tool: str) -> str:
    if program := find(tool):
        return program
    raise ToolError(f"yowasp-{tool} is missing; {INSTALL}")


def run(tool: str, folder: Path, *arguments: str) -> str:
    """The tool's output. The very first call of a tool compiles it, which takes Yosys over a minute."""
    command = [require(tool), *arguments]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode:
        raise ToolError(f"{tool} failed:\n" + "\n".join(done.stdout.splitlines()[-20:]))
    return done.stdout
