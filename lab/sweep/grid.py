"""From a command and a grid to the points."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any

from cyclopts import CoercionError, CycloptsError

from ...sw_model.errors import InputError, unknown
from ..cli.main import app
from .point import Point

MAX_POINTS = 100_000
_COMMANDS = ("pairing", "cost", "verify", "fit", "mismatch", "replay", "spikes", "run", "reproduce", "verilog", "build")
_ONLY_WRITE = ("verilog", "build")


def grid(over: Mapping[str, Iterable[Any]]) -> list[dict[str, str]]:
    """Every combination of the values, as text. The last name changes fastest."""
    axes = {}
    for name, values in over.items():
        given = [values] if isinstance(values, str) or not isinstance(values, Iterable) else values
        texts = [str(each).lower() if isinstance(each, bool) else str(each) for each in islice(given, MAX_POINTS + 1)]
        if not texts or "" in texts:
            raise InputError(f"{name} needs one value or more, and none may be empty")
        if (key := name if "." in name else name.lstrip("-").replace("-", "_")) in axes:
            raise InputError(f"{key} is swept twice")
        axes[key] = list(dict.fromkeys(texts))
    if not axes:
        raise InputError("say what to sweep, as in --over threshold=2,4,8 or --seeds 0:4")
    if math.prod(map(len, axes.values())) > MAX_POINTS:
        raise InputError(f"that is more than {MAX_POINTS:,} points, which is the limit")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def make_point(command: Sequence[str], values: Mapping[str, str], out: Path | None) -> Point:
    """A name is a `{name}` in the command; or with a dot, a key in its TOML file; or else one of its options."""
    if not command or command[0] not in _COMMANDS:
        raise unknown("command to sweep", "".join(command[:1]), _COMMANDS)
    if any(each.partition("=")[0] in ("-o", "--output", "--out") for each in command):
        raise InputError("every point would write to that one place; --out DIR --files gives each a folder of its own")
    arguments, options, changes = list(command), ["--json"], {}
    for name, value in values.items():
        if any(f"{{{name}}}" in each for each in command):
            arguments = [each.replace(f"{{{name}}}", value) for each in arguments]
        elif "." in name:
            changes[name] = value
        else:
            options.append(f"--{name.replace('_', '-')}={value}")
    fixed = {each.partition("=")[0] for each in arguments + options}
    for name in changes:
        option = "--" + name.rpartition(".")[2].replace("_", "-")
        if option in fixed and name.partition(".")[0] in ("", "synapse", "core"):
            raise InputError(f"{option} would override every value of {name}; leave one out")
    if out and command[0] == "spikes":
        raise InputError("spikes writes no files; leave --files out")
    if out:
        options.append(f"--output={out / 'design.v'}" if command[0] == "verilog" else f"--out={out}")
    elif command[0] in _ONLY_WRITE:
        raise InputError(f"{command[0]} writes files; --out DIR --files gives each point a folder for them")
    configs = [each for each in arguments if each.lower().endswith(".toml") and not each.startswith("-")]
    if changes and not configs:
        raise InputError(f"{min(changes)} is a key of a TOML file, and the command names none")
    config = configs[0] if configs else ""
    return {"arguments": arguments + options, "folder": str(Path.cwd()), "config": config, "changes": changes}


def check(point: Point) -> None:
    """Refuse at once a command line that no value could mend."""
    try:
        app.parse_args(point["arguments"], exit_on_error=False, print_error=False)
    except CoercionError:
        pass
    except CycloptsError as error:
        raise InputError(f"{point['arguments'][0]}: {error}") from None
