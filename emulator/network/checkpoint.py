"""The checkpoint file: a NumPy `.npz` archive with no pickle in it.

Its member `header` is JSON. Wherever that has {"array": NAME} the value is the member NAME, and wherever it has
{"fraction": "a/b"} the value is that exact number. The archive's checksums cover every member.
"""

import json
import zipfile
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...sw_model.binary import BinaryRecord, HalfRecord
from ...sw_model.conductance import Conductance
from ...sw_model.errors import InputError
from ...sw_model.history import SpikeHistory
from ...sw_model.short_term import ShortTerm
from ...sw_model.trace import TraceRecord
from ..atomic import replacing
from ..spikes import Events
from .part import Part

if TYPE_CHECKING:
    from .network import Network

FORMAT = "hebbit checkpoint"
FORMAT_VERSION = 1


def write_checkpoint(path: Path, document: dict[str, Any]) -> None:
    arrays: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, Fraction | Decimal):
            return {"fraction": str(Fraction(value))}
        if np.asarray(value).dtype.hasobject:
            raise InputError(f"a checkpoint holds numbers, text, lists and arrays, and not a {type(value).__name__}")
        arrays[name := f"array_{len(arrays)}"] = value
        return {"array": name}

    header = json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, **document}, default=encode)
    with replacing(path) as file:
        np.savez(file, header=np.frombuffer(header.encode(), np.uint8), allow_pickle=False, **arrays)


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:

            def decode(value: dict[str, Any]) -> Any:
                if value.keys() == {"fraction"}:
                    return Fraction(value["fraction"])
                return archive[value["array"]] if value.keys() == {"array"} else value

            document = json.loads(archive["header"].tobytes(), object_hook=decode)
            kind, version = document["format"], int(document["format_version"])
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    except Exception as error:  # what a damaged archive raises depends on where the damage is
        cause = "it is cut short, or its checksum is wrong" if isinstance(error, zipfile.BadZipFile) else error
        raise InputError(f"it is damaged, or not a checkpoint ({cause})") from None
    if kind != FORMAT or version > FORMAT_VERSION:
        raise InputError(f"it is a {kind} of version {version}, and this hebbit reads up to {FORMAT_VERSION}; upgrade")
    return document


def remake(network: "Network", kind: str, name: str, **definition: Any) -> Part:
    """Add a part to `network` from its stored definition, through the calls that check a user's values."""
    if kind == "given":
        return network.given(Events(**definition), name=name)
    if kind == "poisson":
        since = definition.pop("since")
        source = network.poisson(name=name, **definition)
        source.schedule(definition["rate_hz"], since)
        return source
    if kind == "tone":
        since = definition.pop("since")
        tone = network.tone(name=name, **definition)
        tone.play(definition["itd_ms"], definition["phase"], since=since)
        return tone
    if kind == "conductance":
        return network.conductance(definition["size"], Conductance(**definition["neuron"]), name=name)
    if kind == "spike_history":
        cells = network.spike_history(SpikeHistory(**definition["neuron"]), name=name)
        cells.schedule(definition["stimulus"], definition["since"])
        return cells
    if kind != "projection":
        return {"lif": network.lif, "periodic": network.periodic}[kind](name=name, **definition)  # type: ignore[operator]
    pre, post, learning = (
        network[definition.pop("pre")],
        network[definition.pop("post")],
        definition.pop("learning", None),
    )
    if "short_term" in definition:
        definition["short_term"] = ShortTerm(**definition["short_term"])
    if "traces" in definition.get("rule", {}):
        definition["rule"] = TraceRecord.of(definition["rule"])
    elif "rule" in definition:
        halves = [HalfRecord(**half | {"table": tuple(half["table"])}) for half in definition["rule"].values()]
        definition["rule"] = BinaryRecord.of(*halves, tick_ms=network.clock.tick_ms)
    projection = network.connect(pre, post, name=name, **definition)
    if learning is not None:
        projection.learning = learning
    return projection
