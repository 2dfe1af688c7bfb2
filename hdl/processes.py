"""Running outside tools so that they, and whatever they start, can always be stopped."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path


def run_all(
    commands: Mapping[Path, Sequence[str]],
    environment: Mapping[str, str],
    time_limit_s: float | None = None,
    poll: Callable[[], None] | None = None,
    at_once: int | None = None,
) -> list[int | None]:
    """Run each command in its folder, with its output in a file `log` there.

    Returns their exit statuses, with None for one that was stopped at the time limit.
    """
    waiting, statuses = list(commands), dict[Path, int | None]()
    running: dict[Path, tuple[subprocess.Popen[bytes], float]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < (at_once or len(commands)):
                folder = waiting.pop(0)
                with (folder / "log").open("w") as log:
                    process = subprocess.Popen(
                        commands[folder],
                        cwd=folder,
                        env=environment,
                        stdin=subprocess.DEVNULL,
                        stdout=log,
                        stderr=log,
                        start_new_session=True,
                    )
                running[folder] = process, time.monotonic() + (time_limit_s or float("inf"))
            time.sleep(0.02)
            for folder, (process, deadline) in list(running.items()):
                if process.poll() is not None or time.monotonic() > deadline:
                    statuses[folder] = process.returncode
                    _stop(running.pop(folder)[0])
            if poll:
                poll()
    finally:
        for process, _ in running.values():
            _stop(process)
    return [statuses[folder] for folder in commands]


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
