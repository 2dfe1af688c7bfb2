"""Where points run. Each function gives (its place in the list, its outcome) as a point ends."""

import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import suppress

from ...emulator.cores import available_cores
from ...sw_model.errors import ToolError, needing
from .point import INTERRUPTED, Outcome, Point, failed, run_point

log = logging.getLogger(__name__)

Outcomes = Generator[tuple[int, Outcome], None, None]
_CONNECT_S = 10


def on_processes(points: list[Point], jobs: int) -> Outcomes:
    """A process runs many points. If it dies, only the one that it had is lost, and another takes its place."""
    own, started, stopping = threading.local(), list[subprocess.Popen[str]](), threading.Event()
    environment = os.environ | {"OMP_NUM_THREADS": str(max(available_cores() // min(jobs, len(points)), 1))}
    command = [sys.executable, "-P", "-c", f"from {run_point.__module__} import serve; serve()"]
    starting = threading.Lock()

    def ask(point: Point) -> Outcome:
        with starting:
            if stopping.is_set():
                return failed(INTERRUPTED)
            if not hasattr(own, "worker") or own.worker.poll() is not None:
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
                own.worker = subprocess.Popen(command, text=True, env=environment, start_new_session=True, **pipes)  # type: ignore[call-overload]
                started.append(own.worker)
        with suppress(BrokenPipeError):
            print(json.dumps(point), file=own.worker.stdin, flush=True)
        if (line := own.worker.stdout.readline()).endswith("\n"):
            return json.loads(line)
        return failed(f"its process died, with status {own.worker.wait()}; it may have run out of memory")

    pool = ThreadPoolExecutor(jobs)
    try:
        futures = {pool.submit(ask, point): place for place, point in enumerate(points)}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        with starting:
            stopping.set()
        for worker in started:
            worker.terminate()
        pool.shutdown(cancel_futures=True)
        for worker in started:
            with suppress(BrokenPipeError), worker:
                pass


def on_cluster(points: list[Point], scheduler: str) -> Outcomes:
    """Dask gives a lost worker's points to the others."""
    with needing("cluster"):
        import distributed
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ToolError(f"no Dask scheduler answers at {scheduler} ({error})") from None
    with client:
        if not client.nthreads():
            log.warning("The scheduler has no workers yet, so the sweep waits for one")
        # Dask looks inside dictionaries and lists for its own keys, so each point goes as text.
        sent = client.map(_run_text, [json.dumps(point) for point in points], pure=False)
        places = {future: place for place, future in enumerate(sent)}
        for future in distributed.as_completed(sent, loop=client.loop):
            try:
                outcome = future.result()
            except CancelledError:
                raise ToolError("the scheduler is gone; the same command goes on from the points that ended") from None
            except Exception as error:  # such as a point that killed every worker that it was given to
                outcome = failed(f"the cluster lost it: {error!r}")
            yield places[future], outcome


def _run_text(point: str) -> Outcome:
    return run_point(json.loads(point))
