"""Long runs that save as they go, and go on from there after being killed."""

import hashlib
import json
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import numpy as np

from ..emulator.cache import cache_folder
from ..emulator.network import Network
from ..emulator.network.recorders import SpikeRecorder
from ..emulator.progress import Progress
from ..sw_model.quantities import show

log = logging.getLogger(__name__)

STRETCH_MS, SAVE_EVERY_S = 2000, 30


class Resumable:
    """Runs that keep checkpoints in `folder`, by default in the user's cache. They take `seconds` of model time in all.

    A checkpoint is named for the network and the state that its run began with, so no other run can take it up.
    """

    def __init__(self, folder: Path | None, seconds: float, progress: Progress | None = None) -> None:
        self._folder, self._total_ms, self._progress = folder or cache_folder() / "unfinished", 1000 * seconds, progress
        self._done_ms: dict[Path, float] = {}
        self._stopping = threading.Event()

    def together(self, *jobs: Callable[[], Any]) -> list[Any]:
        """Their results, from a thread each. After Ctrl-C or a failure, their runs are saved and end.

        Once all are done, the checkpoints are removed.
        """
        with ThreadPoolExecutor(len(jobs)) as pool:
            futures = [pool.submit(job) for job in jobs]
            try:
                for future in as_completed(futures):
                    future.result()
            finally:
                self._stopping.set()
        for path in self._done_ms:
            path.unlink(missing_ok=True)
        return [future.result() for future in futures]

    def run(
        self, network: Network, *, seconds: int, group: str, observe: Callable[[dict, SpikeRecorder], None]
    ) -> Network:
        """The network so much later, which may be a new object.

        After each stretch, `observe` is given the spikes of `group` in it, and the network's notes. Those are saved
        with the network, so whatever it wants to keep goes there.
        """
        parts = [(part.name, part.definition()) for part in [*network.groups, *network.projections]]
        identity = json.dumps(
            [parts, vars(network.clock), network.state_digest(), network.notes, seconds], default=_text
        )
        path = self._folder / f"unfinished-{hashlib.sha256(identity.encode()).hexdigest()[:12]}.npz"
        start, stop, saved = network.time_ms, network.time_ms + 1000 * seconds, time.monotonic()
        self._done_ms[path] = 0
        if path.exists():
            network = Network.load(path)
            log.warning(f"Going on from {show(network.time_ms / 1000)} s, in {path}")
        while True:
            self._done_ms[path] = network.time_ms - start
            if self._progress:
                self._progress(sum(list(self._done_ms.values())) / self._total_ms)
            if network.time_ms >= stop:
                return network
            spikes = network.record_spikes(network[group])
            network.run(ms=np.round(min(STRETCH_MS, stop - network.time_ms), 6), threads=1)
            network.stop_recording(spikes)
            observe(network.notes, spikes)
            stopping = self._stopping.is_set()
            if stopping or time.monotonic() > saved + SAVE_EVERY_S or network.time_ms >= stop:
                network.save(path)
                saved = time.monotonic()
            if stopping:
                raise CancelledError


def _text(value: Any) -> str:
    """The same for a number or an array whether it was made or loaded."""
    return hashlib.sha256(np.asarray(value, float).tobytes()).hexdigest()
