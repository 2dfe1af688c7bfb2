"""The network: its parts, and running, saving and loading it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import psutil
from numpy.typing import ArrayLike

from ...sw_model.arrays import as_written
from ...sw_model.binary import BinaryRecord
from ...sw_model.conductance import Conductance
from ...sw_model.draws import stream_key
from ...sw_model.errors import InputError, choice, located, unknown
from ...sw_model.history import SpikeHistory
from ...sw_model.quantities import (
    MAX_NEURONS,
    MAX_SYNAPSES,
    MAX_TICKS,
    Number,
    as_seed,
    nearest,
    non_negative,
    positive,
    show,
    whole,
)
from ...sw_model.rules import Record, Rule, quantise
from ...sw_model.short_term import ShortTerm
from ..cores import available_cores
from ..progress import Progress
from ..spikes import Events, Spikes
from .axons import Axons
from .binary import Binary
from .checkpoint import read_checkpoint, remake, write_checkpoint
from .conductance import Conductive
from .history import History
from .native import NativeRun
from .part import Clock, Group, Part, is_name
from .populations import Lif, Population
from .projections import Projection, Static
from .recorders import SpikeRecorder, StateRecorder
from .release import Release
from .sources import Given, Periodic, Poisson, Source
from .tone import Tone
from .traced import Traced
from .wiring import Branched, Dense, Listed, Random

if TYPE_CHECKING:
    from ..core.backends import CoreBackend

P = TypeVar("P", bound=Part)
_BYTES_A_UNIT = 100


class Network:
    """Groups of units, and projections between them. Results depend on the `seed` and on nothing else.

    Each method that makes a part returns it, and `network[name]` finds it again. Wherever a number is per unit, it
    may be one number or one for each. `notes` is yours: numbers, text and lists in it go into checkpoints.
    """

    __slots__ = ("_clock", "_free", "_parts", "_recorders", "notes")

    def __init__(self, *, tick_ms: Number = 0.1, seed: int = 0) -> None:
        self._clock = Clock(positive(tick_ms, "tick_ms"), as_seed(seed))
        self.notes: dict[str, Any] = {}
        self._parts: dict[str, Part] = {}
        self._recorders: list[SpikeRecorder | StateRecorder] = []
        self._free = {"units": MAX_NEURONS, "synapses": MAX_SYNAPSES, "bytes": psutil.virtual_memory().available}

    def __getitem__(self, name: str) -> Any:
        if name not in self._parts:
            raise unknown("name", name, self._parts)
        return self._parts[name]

    @property
    def groups(self) -> list[Group]:
        return [part for part in self._parts.values() if isinstance(part, Group)]

    @property
    def projections(self) -> list[Projection]:
        return [part for part in self._parts.values() if isinstance(part, Projection)]

    @property
    def clock(self) -> Clock:
        """A copy: the `tick_ms`, the `seed`, and the tick that comes next (`now`)."""
        return replace(self._clock)

    @property
    def time_ms(self) -> float:
        return float(self._clock.now * self._clock.tick_ms)

    def lif(
        self,
        size: int,
        *,
        tau_ms: ArrayLike | None = 20,
        threshold: ArrayLike = 1,
        rest: ArrayLike = 0,
        reset: ArrayLike | None = None,
        bias: ArrayLike = 0,
        refractory_ms: ArrayLike = 0,
        tau_syn_ms: ArrayLike | None = None,
        v: ArrayLike | None = None,
        headroom: int = 8,
        name: str | None = None,
    ) -> Lif:
        """Leaky integrate-and-fire neurons: tau dv/dt = rest + bias - v, in any unit of v. No `tau_ms` is no leak.

        A spike adds its weight to v: at once, or spread out by a current that decays with `tau_syn_ms`. At
        `threshold` the neuron fires, and v stays at `reset` for `refractory_ms`. `reset` and `v` start as `rest`.
        v has room for `headroom` thresholds either side of rest.
        """
        with self._making(name, "neurons", size) as name:
            shape = {"tau_ms": tau_ms, "tau_syn_ms": tau_syn_ms, "refractory_ms": refractory_ms}
            levels = {"threshold": threshold, "rest": rest, "reset": reset}
            return self._add(Lif(name, self._clock, int(size), bias=bias, v=v, headroom=headroom, **levels, **shape))

    def conductance(self, size: int, neuron: Conductance | None = None, *, name: str | None = None) -> Conductive:
        """Conductance-based adaptive neurons, all alike. Weights onto them are conductances."""
        if not isinstance(neuron, Conductance | None):
            raise InputError("give the neuron as Conductance(tau_ms=..., ...)")
        with self._making(name, "neurons", size) as name:
            return self._add(Conductive(name, self._clock, int(size), neuron or Conductance()))

    def spike_history(
        self, neuron: SpikeHistory, *, stimulus: ArrayLike | None = None, name: str | None = None
    ) -> History:
        """Stochastic neurons with a stimulus filter and spike-history kernels. They fire only in a bin's first tick.

        The `stimulus` is [bin] or [bin][channel], round and round. Without one, it stays at its mean.
        """
        if not isinstance(neuron, SpikeHistory):
            raise InputError("give the neurons as SpikeHistory(size=..., bias=..., kernel=...)")
        with self._making(name, "neurons", neuron.size) as name:
            self._check("bytes", 8 * neuron.size * (neuron.kernel.shape[2] + len(neuron.taus_ms)))
            return self._add(History(name, self._clock, neuron, stimulus))

    def poisson(
        self,
        size: int,
        *,
        rate_hz: ArrayLike,
        every_ms: Number | None = None,
        sequence: Any = None,
        name: str | None = None,
    ) -> Poisson:
        """Poisson spikes. With `every_ms`, each row of `rate_hz` holds for that long, round and round.

        Or a `sequence` of (times_ms, rows) says which row holds from each time on, counted from now.
        """
        with self._making(name, "poisson", size) as name:
            return self._add(Poisson(name, self._clock, int(size), rate_hz, every_ms, sequence))

    def tone(
        self,
        size: int,
        *,
        frequency_hz: Number,
        rate_hz: ArrayLike = 1000,
        jitter_ms: Number = 0.04,
        dead_ms: Number = 0.5,
        ear: ArrayLike = 0,
        itd_ms: ArrayLike = 0,
        phase: ArrayLike = 0,
        every_ms: Number = 100,
        name: str | None = None,
    ) -> Tone:
        """Spikes locked to a tone: a Gaussian of `jitter_ms` in each period, at `rate_hz` before the dead time.

        `ear` is 0 for the left and 1 for the right, and the right leads by `itd_ms`. The tone comes in bursts of
        `every_ms`, which each start with the dead time. `itd_ms` and `phase`, in radians, may be lists,
        which the bursts take in turn.
        """
        shape = {"frequency_hz": frequency_hz, "jitter_ms": jitter_ms, "dead_ms": dead_ms, "every_ms": every_ms}
        with self._making(name, "tone", size) as name:
            return self._add(
                Tone(name, self._clock, int(size), rate_hz=rate_hz, ear=ear, itd_ms=itd_ms, phase=phase, **shape)
            )

    def periodic(
        self, size: int = 1, *, rate_hz: ArrayLike, first_ms: ArrayLike = 0, name: str | None = None
    ) -> Periodic:
        """Regular spikes, from `first_ms` on. Each goes to its nearest tick, so the rate does not drift."""
        with self._making(name, "periodic", size) as name:
            return self._add(Periodic(name, self._clock, int(size), rate_hz, first_ms))

    def given(
        self, spikes: Spikes | Events, *, origin_ms: Number = 0, merge: bool = False, name: str | None = None
    ) -> Given:
        """These spikes. Unit k of the source is `spikes.units[k]`."""
        if not isinstance(spikes, Spikes | Events):
            raise InputError('give spikes as Spikes(times, ids, time_unit="ms")')
        with self._making(name, "given", len(spikes.units), least=0) as name:
            if isinstance(spikes, Spikes):
                spikes = spikes.events(self._clock.tick_ms, origin_ms=origin_ms, merge=merge)
            return self._add(Given(name, self._clock, spikes))

    def connect(
        self,
        pre: Group,
        post: Group,
        *,
        weight: ArrayLike | None = None,
        rule: Rule | Record | None = None,
        probability: Number | None = None,
        pairs: Any = None,
        matrix: Any = None,
        autapses: bool = True,
        delay_ms: ArrayLike | None = None,
        synapse_delay_ms: ArrayLike | None = None,
        short_term: ShortTerm | str | None = None,
        receptor: str | None = None,
        name: str | None = None,
    ) -> Any:
        """Synapses from `pre` to `post`: static ones, or with a `rule` plastic ones.

        A binary synapse transmits `weight` when it is set, and a trace synapse `weight` times its own. With
        `short_term`, that is multiplied by the spike's efficacy, which for a rested synapse is the rule's `use`.

        They join every pair; or each pair with a `probability`; or the `pairs` (pre units, post units); or the
        non-zero entries of a SciPy or NumPy `matrix` [pre][post], which are the weights unless `weight` is given.
        `delay_ms` is per pre unit, and by default the least: none from a source, and one tick from neurons.
        `synapse_delay_ms` has one more for each synapse, shaped like the weights.
        On conductance-based neurons the `receptor` is "excitatory", or if it says so "inhibitory".
        Plastic synapses may end on a source, whose spikes are then their post spikes.
        """
        for group in pre, post:
            self._require(group, Group)
        with self._making(name, f"{pre.name}_to_{post.name}") as name:
            if sum(each is not None for each in (probability, pairs, matrix)) > 1:
                raise InputError("probability, pairs and matrix are three ways of saying one thing; give only one")
            if matrix is not None:
                pairs, values = _entries(matrix, (len(pre), len(post)))
                weight = values if weight is None and rule is None else weight
            wiring = self._wiring(name, pre, post, probability, pairs, skip_own=pre is post and not autapses)
            self._check("synapses", wiring.expected)
            axons = Axons(self._clock, len(pre), delay_ms, least=0 if isinstance(pre, Source) else 1)
            if synapse_delay_ms is not None:
                self._check("bytes", wiring.expected * Branched.bytes_to_make)
                wiring = Branched(wiring, axons.more_delays(synapse_delay_ms, wiring.shape))
                axons = axons.branched(wiring.roots, wiring.delays)
            if weight is None and isinstance(post, Population):
                raise InputError("give a weight, which is what a spike adds to v")

            projection: Any
            if rule is not None:
                record = self._record(rule)
                kind: Any = Binary if isinstance(record, BinaryRecord) else Traced
                projection = kind(name, self._clock, pre, post, wiring, axons, 0 if weight is None else weight, record)
            elif isinstance(post, Population) and weight is not None:
                projection = Static(name, self._clock, pre, post, wiring, axons, weight)
            else:
                raise InputError(
                    f"{post.name} is a source and takes no input, so only synapses with a rule can end on it"
                )
            projection.receptor = _receptor(post, receptor)
            if short_term is not None:
                projection.release = Release(self._clock, wiring.rows, short_term)
            self._check("bytes", projection.bytes)
            self._free["synapses"] -= wiring.expected
            self._free["bytes"] -= projection.bytes
            return self._add(projection)

    def record_spikes(self, group: Group, *, path: str | Path | None = None) -> SpikeRecorder:
        """From now on. With a `path`, which must be new, they stream to that `.npy` file and take no memory."""
        self._require(group, Group)
        self._recorders.append(recorder := SpikeRecorder(self._clock, group, path))
        return recorder

    def record(
        self,
        part: Part,
        variable: str,
        *,
        every_ms: Number | None = None,
        only: ArrayLike | None = None,
        path: str | Path | None = None,
    ) -> StateRecorder:
        """A variable, such as the "v" of neurons or the "weights" of a projection; each tick, or `every_ms`.

        `only` picks neurons, or synapses by their place in the flattened `weights`.
        """
        self._require(part, Part)
        with located(part.name):
            self._recorders.append(recorder := StateRecorder(self._clock, part, variable, every_ms, only, path))
        return recorder

    def stop_recording(self, recorder: SpikeRecorder | StateRecorder) -> None:
        """It keeps what it has."""
        self._recorders = [each for each in self._recorders if each is not recorder]

    def run(
        self,
        *,
        seconds: Number | None = None,
        ms: Number | None = None,
        backend: "str | CoreBackend" = "native",
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Go on for that long. After Ctrl-C the network is between two ticks, and can be read, saved or run on.

        `backend` is "native", "rtl", or an `Rtl` or a `Board` from `hebbit.emulator.core`. It may differ from run to
        run, and the results do not depend on it.
        """
        if (seconds is None) == (ms is None):
            raise InputError("say how long to run, with seconds or with ms")
        length = non_negative(ms, "ms") if ms is not None else 1000 * non_negative(seconds or 0, "seconds")
        ticks = nearest(length / self._clock.tick_ms)
        if abs(ticks * self._clock.tick_ms - length) > self._clock.tick_ms / 1000:
            raise InputError(f"{show(length)} ms is not a whole number of ticks of {show(self._clock.tick_ms)} ms")
        if self._clock.now + ticks > MAX_TICKS:
            raise InputError("that would run past the limit of 2^47 ticks")
        threads = min(available_cores(), 8) if threads is None else whole(threads, "threads", 1, 256)
        parts, stop = (self._clock, self.groups, self.projections, self._recorders), self._clock.now + ticks
        if backend == "native":
            NativeRun(*parts, threads).run(stop, progress)
        else:
            from ..core.backends import core_backend  # which imports Amaranth

            core_backend(backend).run(*parts, stop, progress)

    def reset_activity(self) -> None:
        """Put neurons at rest, and empty axons, delay elements and integrators. Weights stay, and time goes on."""
        for part in self._parts.values():
            part.reset()

    def state_digest(self) -> str:
        """A hash of membranes, weights, integrators, delay elements and spikes in flight."""
        digest = hashlib.sha256()
        for part in [*self.groups, *self.projections]:
            for name, values in sorted(part.state().items()):
                digest.update(f"{name} {values.size};".encode())
                for start in range(0, values.size, 2**20):
                    digest.update(values.reshape(-1)[start : start + 2**20].astype("<i8").tobytes())
        return digest.hexdigest()

    def copy(self) -> "Network":
        """Another that goes on from here, with no recorders."""
        return deepcopy(self, {id(self._recorders): []})

    def save(self, path: str | Path) -> None:
        """Write the whole network, all at once or not at all. Recorders are not part of it."""
        parts = [
            {"kind": part.kind, "name": part.name, "definition": part.definition(), "state": part.state()}
            for part in self._parts.values()
        ]
        write_checkpoint(Path(path), {**vars(self._clock), "notes": self.notes, "parts": parts})

    @classmethod
    def load(cls, path: str | Path) -> "Network":
        """A saved network, which goes on exactly as the one that was saved would have. Its counters start at 0."""
        with located(path):
            document = read_checkpoint(Path(path))
            try:
                network = cls(tick_ms=document["tick_ms"], seed=document["seed"])
                parts = [
                    remake(network, part["kind"], part["name"], **part["definition"]) for part in document["parts"]
                ]
                network._clock.now, network.notes = whole(document["now"], "now", 0, MAX_TICKS), document["notes"]
                for part, stored in zip(parts, document["parts"], strict=True):
                    part.restore(stored["state"])
            except (KeyError, TypeError, IndexError, AttributeError) as error:
                raise InputError(f"it is damaged ({error!r})") from None
        return network

    @contextmanager
    def _making(self, name: str | None, stem: str, size: int | None = None, least: int = 1) -> Iterator[str]:
        """Settle a new part's name, make room for its units, and put any error down to it."""
        if name is None:
            name = next(
                each for number in range(len(self._parts) + 1) if (each := f"{stem}{number or ''}") not in self._parts
            )
        if not is_name(name) or name in self._parts:
            raise InputError(f"the name {name!r} must be new, and of letters, digits, _ and -")
        with located(name):
            units = 0 if size is None else whole(size, "size", least, MAX_NEURONS)
            self._check("units", units)
            self._check("bytes", units * _BYTES_A_UNIT)
            yield name
        self._free["units"] -= units
        self._free["bytes"] -= units * _BYTES_A_UNIT

    def _check(self, what: str, wanted: int) -> None:
        if wanted <= self._free[what]:
            return
        if what == "bytes":
            raise InputError(
                f"it would take {wanted / 1e9:,.1f} GB with room to save it, and "
                f"{self._free[what] / 1e9:,.1f} GB of memory is free"
            )
        limit = "2^24" if what == "units" else "2^31"
        raise InputError(f"with {wanted:,} more {what} the network would pass the limit of {limit}")

    def _add(self, part: P) -> P:
        self._parts[part.name] = part
        part._made = True
        return part

    def _require(self, part: object, kind: type) -> None:
        if not isinstance(part, kind) or not any(part is own for own in self._parts.values()):
            raise InputError(f"{part!r} is not a {kind.__name__.lower()} of this network")

    def _record(self, rule: Rule | Record) -> Record:
        if isinstance(rule, Rule):
            return quantise(rule, tick_ms=self._clock.tick_ms)
        if not isinstance(rule, Record) or rule.tick_ms != self._clock.tick_ms:
            raise InputError("rule must be a BinaryRule or a TraceRule, or a record of one for the network's tick")
        return rule

    def _wiring(
        self, name: str, pre: Group, post: Group, probability: Number | None, pairs: Any, *, skip_own: bool
    ) -> Dense:
        if pairs is not None:
            if skip_own:
                raise InputError("autapses=False is for dense and random projections; leave such pairs out of the list")
            return Listed(len(pre), len(post), pairs)
        if probability is None and not skip_own:
            return Dense(len(pre), len(post))
        if (chance := non_negative(1 if probability is None else probability, "probability")) > 1:
            raise InputError(f"probability must be from 0 to 1, not {probability}")
        return Random(len(pre), len(post), float(chance), stream_key(self._clock.seed, name), skip_own)


def _receptor(post: Group, name: str | None) -> str | None:
    known = post.receptors if isinstance(post, Population) else ()
    if name is not None and not known:
        raise InputError(f"{post.name} has no receptors to choose from")
    return next(iter(known), None) if name is None else choice("receptor", name, known)


def _entries(matrix: Any, shape: tuple[int, int]) -> tuple[Any, Any]:
    """A matrix's non-zero entries, as pairs and their values."""
    from scipy import sparse

    matrix = matrix if sparse.issparse(matrix) else as_written(matrix, "matrix")
    if np.shape(matrix) != shape:
        raise InputError(f"matrix must be of shape {shape}, [pre][post], and not {np.shape(matrix)}")
    entries = sparse.coo_array(matrix, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    return entries.coords, entries.data
