"""A network as a TOML file. A table such as `[lif.cells]` is the call `network.lif(name="cells", ...)`."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..emulator.network import Conductance, Network, SpikeHistory
from ..emulator.spikes import Spikes
from ..sw_model.errors import InputError, checked, located, unknown
from ..sw_model.quantities import switch
from .binned import read_binned
from .blocks import load_neuron, short_term_rule
from .config import synapse_rule
from .spike_files import read_spikes
from .tables import read_table
from .toml_files import read_toml

_GROUPS = ("given", "poisson", "periodic", "tone", "conductance", "spike_history", "lif")
_PAIR_COLUMNS = {"pre": "pre", "source": "pre", "i": "pre", "post": "post", "target": "post", "j": "post"}


def load_network(path: str | Path, *, seed: int | None = None) -> Network:
    """A TOML file's network, or a `.npz` checkpoint's. `seed` overrides the file's. Files are looked for beside it.

    Its `[record.NAME]` tables go into the network's `notes`, from where `run` takes them, also after a checkpoint.
    """
    if Path(path).suffix.lower() == ".npz":
        if seed is not None:
            raise InputError("a checkpoint goes on with its own seed; leave --seed out")
        return Network.load(path)
    if Path(path).suffix.lower() == ".nir":
        raise InputError(f"{path}: `hebbit nir import` makes a network of a NIR graph")
    folder = Path(path).parent
    with located(path):
        if "neuron" in (document := read_toml(Path(path))):
            raise InputError(
                'it describes a neuron; a network takes that as in [spike_history.cells] file = "neuron.toml"'
            )
        checked(document, ["tick_ms", "seed", *_GROUPS, "connect", "record"])
        network = Network(tick_ms=document.get("tick_ms", 0.1), seed=document.get("seed", 0) if seed is None else seed)
        for kind in filter(_GROUPS.__contains__, document):
            for name, table in _tables(document, kind).items():
                if kind == "given":
                    _given(network, name, table, folder)
                elif kind == "conductance":
                    with located(f"[conductance.{name}]"):
                        neuron, keys = _neuron(Conductance, table, folder, "size")
                    network.conductance(keys.get("size", 1), neuron, name=name)
                elif kind == "spike_history":
                    _spike_history(network, name, table, folder)
                else:
                    getattr(network, kind)(name=name, **_arguments(getattr(network, kind), f"{kind}.{name}", table))
        if not network.groups:
            raise InputError(f"it has no units; add a table such as [lif.cells], or one of {', '.join(_GROUPS[:-1])}")
        # Bits are set last, so that every projection is known to fit before any is allocated.
        settings = [_connect(network, name, table, folder) for name, table in _tables(document, "connect").items()]
        for projection, values in settings:
            with located(f"[connect.{projection.name}]"):
                for key, value in values.items():
                    setattr(projection, key, value)
        network.notes["record"] = {
            name: _arguments(network.record, f"record.{name}", table, without=("part", "path"), more={"of": True})
            for name, table in _tables(document, "record").items()
        }
    return network


def _tables(document: dict[str, Any], kind: str) -> dict[str, Any]:
    tables = document.get(kind, {})
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise InputError(f"each [{kind}] needs a name, as in [{kind}.my_name]")
    return tables


def _arguments(
    method: Callable[..., Any],
    place: str,
    table: object,
    without: tuple[str, ...] = (),
    more: dict[str, bool] | None = None,
) -> dict[str, Any]:
    """`table`, once its keys are known to be the method's parameters, or among `more` (True if it must be there)."""
    parameters = inspect.signature(method).parameters
    keys = {key: each.default is each.empty for key, each in parameters.items() if key not in ("name", *without)}
    keys |= more or {}
    with located(f"[{place}]"):
        arguments = checked(table, keys)
        if missing := [key for key, needed in keys.items() if needed and key not in arguments]:
            raise InputError(f"{missing[0]} is missing")
        for key in {"autapses", "merge", "learning"} & set(arguments):
            switch(arguments[key], key)
    return arguments


def _given(network: Network, name: str, table: object, folder: Path) -> None:
    more = dict.fromkeys(["file", "time_unit", "times_ms", "ids", "units"], False)
    keys = _arguments(network.given, f"given.{name}", table, without=("spikes",), more=more)
    with located(f"[given.{name}]"):
        if (
            ("file" in keys) == ("times_ms" in keys)
            or {"file", "ids"} <= set(keys)
            or {"times_ms", "time_unit"} <= set(keys)
        ):
            raise InputError("give either a file (perhaps with its time_unit), or times_ms (perhaps with ids)")
        if "file" in keys:
            files = [folder / str(file) for file in np.atleast_1d(keys.pop("file"))]
            spikes = read_spikes(files, time_unit=keys.pop("time_unit", None))
        else:
            spikes = Spikes(keys.pop("times_ms"), keys.pop("ids", None), time_unit="ms")
        spikes = spikes.select(keys.pop("units")) if "units" in keys else spikes
    network.given(spikes, name=name, **keys)


def _neuron(kind: type, table: object, folder: Path, other: str) -> tuple[Any, dict[str, Any]]:
    """From the table's keys, over those of its `file`; and the `other` key, if that is there."""
    keys = checked(table, ["file", other, *inspect.signature(kind).parameters])
    file, others = keys.pop("file", None), {other: keys.pop(other)} if other in keys else {}
    if file is None:
        return kind(**keys), others
    if not isinstance(stored := load_neuron(folder / str(file)), kind):
        raise InputError(f"{file} has another kind of neuron")
    return replace(stored, **keys), others  # type: ignore[type-var]


def _spike_history(network: Network, name: str, table: object, folder: Path) -> None:
    with located(f"[spike_history.{name}]"):
        neuron, keys = _neuron(SpikeHistory, table, folder, "stimulus")
        stimulus = keys.get("stimulus")
        if isinstance(stimulus, dict):
            if len(checked(stimulus, ["file", "columns"])) < 2:
                raise InputError("a stimulus is a list of numbers, or a table of a file and its columns")
            columns = list(map(str, np.atleast_1d(stimulus["columns"])))
            stimulus = read_binned(folder / str(stimulus["file"]), stimulus=columns, bin_ms=neuron.bin_ms).stimulus
    network.spike_history(neuron, stimulus=stimulus, name=name)


def _connect(network: Network, name: str, table: object, folder: Path) -> tuple[Any, dict[str, Any]]:
    """The projection, and the attributes to set on it."""
    more = dict.fromkeys(["synapse", "weights", "learning"], False)
    keys = _arguments(network.connect, f"connect.{name}", table, without=("rule",), more=more)
    settings: dict[str, Any] = {key: keys.pop(key) for key in ("weights", "learning") if key in keys}
    with located(f"[connect.{name}]"):
        keys |= {end: network[str(keys[end])] for end in ("pre", "post")}
        if isinstance(keys.get("pairs"), str):
            with located(folder / keys["pairs"]):
                listed = _read_pairs(folder / keys["pairs"])
            learned = [listed.pop(name) for name in ("bit", "learned") if name in listed]
            if ("weight" in listed and "weight" in keys) or len(learned) + ("weights" in settings) > 1:
                raise InputError("the weights are given both here and in the file of pairs")
            if learned:
                settings["weights"] = learned[0]
            keys |= listed
        if "short_term" in keys:
            with located("short_term"):
                keys["short_term"] = short_term_rule(keys["short_term"])
        if "synapse" in keys:
            keys["rule"] = synapse_rule(keys.pop("synapse"), {}, folder)
        elif settings:
            raise InputError(f"{min(settings)} is for plastic synapses, which have a `synapse` table")
    return network.connect(name=name, **keys), settings


def _read_pairs(path: Path) -> dict[str, Any]:
    """A table of `pre`, `post` and perhaps `weight`, or a plastic synapse's `bit` or `learned` weight."""
    table = read_table(path, is_header=lambda names: {"pre", "post"} <= {_PAIR_COLUMNS.get(name) for name in names})
    if not table.header:
        raise InputError("it needs a header with the columns pre and post")
    header = [_PAIR_COLUMNS.get(name, name) for name in table.header]
    for name in set(header) - {"weight", "bit"}:
        if re.match("w|delay|bits", name):  # other columns are remarks, but these were meant to have an effect
            raise unknown("column", name, ["pre", "post", "weight", "bit", "learned"])
    names = [name for name in ("pre", "post", "weight", "bit", "learned") if name in header]
    pre, post, *values = table.columns(*map(header.index, names))
    return {"pairs": (pre, post), **dict(zip(names[2:], values, strict=True))}
