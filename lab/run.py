"""Running a network from a file, and keeping what it did."""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..emulator.network import Network, Spikes
from ..emulator.network.binary import Binary
from ..emulator.network.part import is_name
from ..emulator.network.populations import Population
from ..emulator.network.projections import Plastic
from ..emulator.network.recorders import SpikeRecorder, StateRecorder
from ..emulator.network.sources import Given
from ..emulator.network.traced import Traced
from ..emulator.progress import Progress
from ..sw_model.errors import InputError, ToolError, located
from ..sw_model.quantities import Number, non_negative, show
from .files import Output
from .network_file import load_network

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..emulator.core.backends import CoreBackend

# Samples of the weights, and synapses in each. A core is asked for each by its address.
_WATCHED, _WATCHED_ON_A_CORE = (200, 10_000), (40, 250)
_VALUES_AT_ONCE = 2**16


@dataclass
class Run:
    """A network that ran from `start_ms`. `weights` has samples of the plastic projections' weights over time."""

    network: Network
    start_ms: float
    backend: "str | CoreBackend" = "native"
    interrupted: bool = False
    failure: ToolError | None = None  # of a board, after some of the run
    spikes: dict[str, SpikeRecorder] = field(default_factory=dict)
    states: dict[str, StateRecorder] = field(default_factory=dict)
    weights: dict[str, StateRecorder] = field(default_factory=dict)
    scratch: tempfile.TemporaryDirectory[str] | None = None  # where recordings stream to; it lasts as long as this

    def summary(self) -> dict[str, Any]:
        """What `--json` prints. `spikes` counts those of the neurons, and not of the sources."""
        return self._summary

    @cached_property
    def _summary(self) -> dict[str, Any]:
        network, seconds = self.network, (self.network.time_ms - self.start_ms) / 1000
        groups = {
            group.name: {"kind": group.kind, "size": len(group), "spikes": group.spike_count}
            | {"rate_hz": group.spike_count / max(len(group), 1) / (seconds or 1)}
            | {key: getattr(group, key) for key in ("saturations", "merged", "salt") if hasattr(group, key)}
            for group in network.groups
        }
        projections = {
            each.name: {"synapses": len(each), "events": each.events}
            | ({"learning": each.learning} if isinstance(each, Plastic) else {})
            | (
                {"set": int(np.count_nonzero(each.weights)), "reached": each.reached}
                if isinstance(each, Binary)
                else {}
            )
            | (
                {"mean_weight": each.weights.sum() / max(len(each), 1), "saturations": each.saturations}
                if isinstance(each, Traced)
                else {}
            )
            for each in network.projections
        }
        return {
            "spikes": sum(group.spike_count for group in network.groups if isinstance(group, Population)),
            "state_digest": network.state_digest(),
            "seed": network.clock.seed,
            "tick_ms": network.clock.tick_ms,
            "start_s": self.start_ms / 1000,
            "end_s": network.time_ms / 1000,
            "interrupted": self.interrupted,
            "groups": groups,
            "projections": projections,
            "backend": "native" if isinstance(self.backend, str) else self.backend.name,
            **self._core(),
        }

    def _core(self) -> dict[str, Any]:
        if isinstance(self.backend, str) or not self.backend.shape:
            return {}
        return {"core": self.backend.shape.describe(), "counters": dict(self.backend.counters)}

    def figure(self) -> "Figure":
        from .figures.network import run_figure

        return run_figure(self)

    def keep_recordings(self) -> Path | None:
        """Give the temporary folder of `.npy` files a lasting name, and return it."""
        if not self.scratch:
            return None
        folder = Path(self.scratch.name)
        return folder.rename(folder.with_name(folder.name.lstrip(".")))

    def save(self, out: Output) -> None:
        """Files of a resumed run are named for its start, so that they do not replace the earlier ones."""
        since = f"_from_{show(self.start_ms / 1000)}s" if self.start_ms else ""
        checkpoint = out.folder / "checkpoint.npz"
        self.network.save(newer := checkpoint.with_stem("checkpoint_new"))
        if checkpoint.is_file():
            checkpoint.replace(checkpoint.with_stem("checkpoint_previous"))
        newer.replace(checkpoint)
        out.written.append(checkpoint.name)
        for name, spikes in self.spikes.items():
            out.table(f"spikes_{name}{since}", ["id", "time_ms"], _rows(spikes.ids, spikes.times_ms))
        for name, states in self.states.items():
            out.table(f"record_{name}{since}", ["time_ms", *states.only], _rows(states.times_ms, *states.values.T))
        for each in self.network.projections:
            if isinstance(each, Binary | Traced):
                columns = dict(zip(("pre", "post"), each.pairs, strict=True))
                columns["bit" if isinstance(each, Binary) else "learned"] = each.weights.ravel()
                for end, group in ("pre", each.pre), ("post", each.post):
                    if (group.ids != np.arange(len(group))).any():
                        columns[f"{end}_id"] = group.ids[columns[end]]
                out.table(f"weights_{each.name}{since}", list(columns), _rows(*columns.values()))
        out.record(f"run{since}", self.summary())
        out.figure(f"run{since}", self.figure())


def run(
    path: str | Path,
    *,
    seconds: Number,
    seed: int | None = None,
    inputs: Mapping[str, Spikes] | None = None,
    origin_ms: Number = 0,
    merge: bool = False,
    freeze: bool = False,
    backend: "str | CoreBackend" = "native",
    threads: int | None = None,
    record: bool = True,
    scratch: Path | None = None,
    progress: Progress | None = None,
) -> Run:
    """Run a TOML file's network, or go on from a `.npz` checkpoint. Ctrl-C, or a lost board, gives the run so far.

    `inputs` are spikes for given sources to `play`, by name. With `freeze` nothing learns, now or after a checkpoint.
    Recordings stream to a temporary folder, in `scratch` if that is given.
    """
    network = load_network(path, seed=seed)
    for name, spikes in (inputs or {}).items():
        if not isinstance(source := network[name], Given):
            raise InputError(f"{name} is not a source of given spikes, so it takes no --input")
        source.play(spikes, origin_ms=origin_ms, merge=merge)
    for each in network.projections:
        if freeze and isinstance(each, Plastic):
            each.learning = False
    if backend != "native":
        from ..emulator.core.backends import core_backend

        backend = core_backend(backend)
    result = Run(network, network.time_ms, backend)
    length_ms = 1000 * non_negative(seconds, "seconds")

    if record:
        result.scratch = tempfile.TemporaryDirectory(prefix=".recording-", dir=scratch)
    # These are made even if they are not wanted, so that a mistake in the file is always found.
    for name, stored in network.notes.get("record", {}).items():
        options = dict(stored)
        with located(f"{path}: [record.{name}]"):
            if not is_name(name):
                raise InputError("its name must be letters, digits, _ and -")
            file = Path(result.scratch.name) / f"record_{name}.npy" if result.scratch else None
            result.states[name] = network.record(network[str(options.pop("of"))], **options, path=file)
            if not record:
                network.stop_recording(result.states.pop(name))
    if result.scratch:
        for group in network.groups:
            result.spikes[group.name] = network.record_spikes(
                group, path=Path(result.scratch.name) / f"spikes_{group.name}.npy"
            )
        samples, most = _WATCHED if backend == "native" else _WATCHED_ON_A_CORE
        every_ms = max(length_ms / samples, network.clock.tick_ms)
        for each in network.projections:
            if isinstance(each, Plastic) and len(each):
                some = np.random.default_rng(0).choice(len(each), min(len(each), most), replace=False)
                result.weights[each.name] = network.record(each, "weights", every_ms=every_ms, only=some)
    try:
        network.run(ms=length_ms, backend=backend, threads=threads, progress=progress)
    except (KeyboardInterrupt, ToolError) as error:
        if network.time_ms == result.start_ms:
            raise
        result.interrupted, result.failure = True, error if isinstance(error, ToolError) else None
    return result


def _rows(*columns: NDArray) -> Iterator[tuple[Any, ...]]:
    step = _VALUES_AT_ONCE // len(columns) + 1
    for start in range(0, len(columns[0]), step):
        yield from zip(*(column[start : start + step].tolist() for column in columns), strict=True)
