"""Someone's own Verilog as a design under test, through a single synapse's six ports."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...hdl.verilog import check_module_name
from ...sw_model.errors import InputError
from .design import Bus, Design

IDLE_CLOCKS = 4
_PORTS = {"clk", "rst", "tick", "pre", "post", "state"}


def user_design(files: Sequence[str | Path], top: str | None = None) -> Design:
    """Without `top`, it is the one module that has the six ports and is not inside another that has."""
    paths = tuple(dict.fromkeys(Path(file).absolute() for file in files))
    try:
        text = "\n".join(path.read_text(encoding="latin-1") for path in paths)
    except OSError as error:
        raise InputError(f"{error.filename}: cannot read it: {error.strerror}") from None
    top = top or _top_module(text)
    check_module_name(top)
    stimulus = Bus(dict.fromkeys(["rst", "tick", "pre", "post"], 1))
    return Design(top=top, files=paths, stimulus=stimulus, response=Bus({"state": 1}), latency=0, idle=IDLE_CLOCKS)


def _top_module(text: str) -> str:
    code = re.sub(r'"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/', " ", text, flags=re.DOTALL)
    found = re.findall(r"\bmodule\s+(\w+)(?:\s*import\b[^;]*;)*([^;]*)(.*?)(?:\bendmodule\b|\Z)", code, re.DOTALL)
    # If none has the ports, the compiler will say what is wrong with the one that must be the top.
    modules = [module for module in found if set(re.findall(r"\w+", module[1])) >= _PORTS] or found
    used = {word for name, _, body in modules for word in re.findall(r"\w+", body) if word != name}
    tops = list(dict.fromkeys(name for name, _, _ in modules if name not in used))
    if len(tops) != 1:
        raise InputError(
            f"the top module could be {' or '.join(tops)}; choose with --top" if tops else "no Verilog module was found"
        )
    return tops[0]
