"""Reading a user's text, and writing files so that they appear whole or not at all."""

import csv
import io
import json
import platform
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w
from bs4.dammit import UnicodeDammit

from ..emulator.atomic import replacing
from ..sw_model.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RECORD_FORMAT = 1
_LIBRARIES = ("hebbit", "amaranth", "cocotb", "numba", "numpy")
# With no dates in them, the same figure is the same bytes.
_FIGURE_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}


def read_text(path: Path) -> str:
    try:
        text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    if "\0" in text:
        raise InputError("it is not a text file; from a spreadsheet, save it as CSV")
    return text


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def to_json(document: Mapping[str, Any]) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, Fraction):
            return float(value)
        return str(value) if isinstance(value, Path) else value.tolist()

    return json.dumps(document, default=plain, allow_nan=False)


def to_toml(document: Mapping[str, Any]) -> str:
    return tomli_w.dumps(json.loads(to_json(document)), indent=2)


class Output:
    """A folder of results. It is made at once, so that a bad path is refused before the work and not after."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.written: list[str] = []
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: cannot make this folder: {error.strerror}") from None

    def file(self, name: str, content: str | bytes) -> None:
        write(self.folder / name, content)
        self.written.append(name)

    def table(self, name: str, header: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
        with replacing(self.folder / f"{name}.csv") as file:
            text = io.TextIOWrapper(file, encoding="utf-8", newline="")
            writer = csv.writer(text, lineterminator="\n")
            writer.writerow(header)
            writer.writerows(rows)
            text.detach()
        self.written.append(f"{name}.csv")

    def figure(self, name: str, figure: "Figure") -> None:
        from .figures.style import styled

        for kind, metadata in _FIGURE_METADATA.items():
            with styled(), replacing(self.folder / f"{name}.{kind}") as file:
                figure.savefig(file, format=kind, metadata=metadata)
            figure.set_layout_engine("none")  # it was laid out for the first format, which takes half the time
            self.written.append(f"{name}.{kind}")

    def record(self, name: str, document: Mapping[str, Any]) -> None:
        """Parameters and results, with the versions that made them."""
        versions = {"python": platform.python_version()} | {library: version(library) for library in _LIBRARIES}
        self.file(
            f"{name}.json",
            to_json({"format_version": RECORD_FORMAT, "versions": versions, **document}) + "\n",
        )
