"""One point of a sweep, and running it in this process. `serve` is a local worker."""

import io
import json
import os
import signal
import sys
import threading
import tomllib
from contextlib import chdir, redirect_stdout, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, TypedDict

from cyclopts import CycloptsError

from ...sw_model.errors import HebbitError
from ..cli.main import app
from ..toml_files import changing

INTERRUPTED = "it was interrupted"
_ONE_AT_A_TIME = threading.Lock()  # the working folder and standard output belong to the whole process


class Point(TypedDict):
    """A command line, run in `folder` as if the file `config` had the `changes`."""

    arguments: list[str]
    folder: str
    config: str
    changes: dict[str, str]


class Outcome(TypedDict):
    """The command's exit status and its JSON document; or, with no document, why it gave none."""

    status: int
    document: dict[str, Any] | None
    failure: str | None


def failed(why: str) -> Outcome:
    return {"status": 2, "document": None, "failure": why}


def run_point(point: Point) -> Outcome:
    changes = {key: _toml_value(text) for key, text in point["changes"].items()}
    try:
        with _ONE_AT_A_TIME, chdir(point["folder"]), changing(Path(point["config"]), changes):
            with redirect_stdout(printed := io.StringIO()):
                status = app(point["arguments"], exit_on_error=False, print_error=False) or 0
        if status > 2:
            return failed(INTERRUPTED)
        return {"status": status, "document": json.loads(printed.getvalue()), "failure": None}
    except (HebbitError, CycloptsError) as error:
        return failed(str(error))
    except Exception as error:  # a fault in one point must not lose the others
        return failed(repr(error))


def _toml_value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}", parse_float=Decimal)["value"]
    except tomllib.TOMLDecodeError:
        return text


def serve() -> None:
    """Answer each line of standard input, which is a point, with a line that is its outcome."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, BrokenPipeError), os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)  # so that nothing that a tool prints is taken for an answer
        for line in sys.stdin:
            print(json.dumps(outcome := run_point(json.loads(line))), file=answers, flush=True)
            if outcome["failure"] == INTERRUPTED:
                return
