"""A page on this machine, with sliders that drive the model."""

import socket
import subprocess
import sys
import time
import webbrowser
from collections.abc import Callable
from pathlib import Path

from ...sw_model.errors import InputError, ToolError, needing
from ...sw_model.quantities import whole

_HOST = "127.0.0.1"


def explore(*, port: int = 0, browser: bool = True, ready: Callable[[str], None] = print) -> None:
    """Serve the page until Ctrl-C, on any free port unless one is given. `ready` is told its address."""
    with needing("explore"):
        import marimo
    try:
        with socket.create_server((_HOST, whole(port, "port", 0, 65535))) as free:
            port = free.getsockname()[1]
    except OSError as error:
        raise InputError(f"cannot use port {port}: {error.strerror}; leave --port out to get a free one") from None
    command = [
        sys.executable,
        "-P",
        "-m",
        marimo.__name__,
        "--quiet",
        "--yes",
        "run",
        str(Path(__file__).with_name("page.py")),
    ]
    command += ["--host", _HOST, "--port", str(port), "--headless", "--no-sandbox", "--no-check"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True) as server:
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(0.05)
            if server.poll() is None:
                ready(address := f"http://{_HOST}:{port}/")
                if browser:
                    webbrowser.open(address)
            raise ToolError(f"the page's server ended, with status {server.wait()}")
        finally:
            server.kill()  # it keeps nothing
            server.wait()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return not probe.connect_ex((_HOST, port))
