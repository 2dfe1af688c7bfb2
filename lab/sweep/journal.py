"""The points that have ended, kept until their sweep is whole, so that an interrupted one goes on from there."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ...sw_model.errors import InputError
from ..files import write
from ..toml_files import read_toml
from .point import Outcome, Point

FORMAT_VERSION = 1


class Journal:
    """A point's file is named for its command and for the content of the files that it reads, so none is stale."""

    def __init__(self, folder: Path, points: list[Point]) -> None:
        digests, made_by = cache(_digests), [FORMAT_VERSION, version("hebbit")]

        def path(point: Point) -> Path:
            words = [each.partition("=")[2] if each.startswith("-") else each for each in point["arguments"]]
            words += [each.partition("=")[2] for each in words]  # as in --input NAME=FILE
            named = [digests(Path(point["folder"]), each) for each in words]
            named += [
                digests(Path(point["folder"], point["config"]).parent, each) for each in point["changes"].values()
            ]
            return folder / f"{hashlib.sha256(json.dumps([made_by, point, named]).encode()).hexdigest()[:24]}.json"

        self.folder, self._paths = folder, list(map(path, points))

    def finished(self) -> dict[int, Outcome]:
        return {
            place: json.loads(path.read_text())["outcome"] for place, path in enumerate(self._paths) if path.exists()
        }

    def add(self, place: int, outcome: Outcome) -> None:
        write(self._paths[place], json.dumps({"format_version": FORMAT_VERSION, "outcome": outcome}))

    def clear(self) -> None:
        for path in self._paths:
            path.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()


def _digests(folder: Path, name: str, depth: int = 3) -> list[str]:
    """Of the file of that name if there is one, and of those that it names in turn."""
    found = []
    for path in {folder / name, folder / name.rpartition(":")[0]}:  # a SONATA file's population follows a colon
        with suppress(OSError, ValueError, InputError):
            if path.is_file():
                with path.open("rb") as file:
                    found.append(hashlib.file_digest(file, "sha256").hexdigest())
                if path.suffix.lower() == ".toml" and depth:
                    found += [
                        each for text in _texts(read_toml(path)) for each in _digests(path.parent, text, depth - 1)
                    ]
    return sorted(found)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
