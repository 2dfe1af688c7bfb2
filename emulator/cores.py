"""How many cores this process may use."""

import os


def available_cores() -> int:
    """At most `OMP_NUM_THREADS`, by which clusters and sweeps share a machine between their workers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(limit) or cores) if limit.isdecimal() else cores
