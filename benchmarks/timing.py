"""Timing, as the median of several runs."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

RUNS = 3


def seconds(work: Callable[[], object]) -> float:
    """After one run that warms the caches."""
    times = []
    for _ in range(1 + RUNS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def command_seconds(*arguments: object) -> float:
    command = [str(each) for each in (Path(sys.executable).with_name("hebbit"), *arguments)]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True))
