"""Tables of numbers, as simulators, spreadsheets and people save them.

Cells are separated by tabs, semicolons, commas, bars or spaces. Titles above the header, empty rows and `#`
comments are passed over, and decimal commas are read. Whatever is ambiguous is refused, with its line.
"""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..sw_model.errors import InputError
from .files import read_text

_SEPARATORS = ("\t", ";", ",", "|", " ")
_LINES_LOOKED_AT, _BLOCK = 1000, 2**18
_NUMBER = re.compile(r"[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_SURELY_DECIMAL = re.compile(r"(?![-+−]?[1-9]\d{0,2},\d{3}$).*,.*")  # a comma that cannot be for thousands
_TIME_UNITS = {"s": "s|secs?|seconds?", "ms": "ms|msecs?|milliseconds?", "us": "us|usecs?|microseconds?"}
_BLANKS = ("", "-", "na", "n/a", "#n/a", "none", "null", "never")
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")  # but a spreadsheet's #N/A or #DIV/0! is a bad value


def column_name(cell: str) -> str:
    """A header in one spelling: `Time (µs)`, `time [us]` and `timeUs` are all `time_us`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).casefold().replace("μ", "u")
    return "_".join(re.findall(r"[^\W_]+", spaced))


def time_unit_named(spelling: str) -> str:
    """The unit at the end of a column's name, as "s", "ms" or "us"."""
    for unit, pattern in _TIME_UNITS.items():
        if re.fullmatch(pattern, spelling):
            return unit
    raise InputError(f"a column is in {spelling!r}, which is not a known time unit; use s, ms or us")


class _Doubt(Exception):
    """Only the whole of a column can say what its marks mean."""


@dataclass(frozen=True)
class Table:
    """`header` has the columns' names as `column_name` spells them, or is None if the file has none."""

    text: str
    separator: str
    header: list[str] | None
    width: int
    skipped_lines: int
    first_line: int = 1

    def columns(self, *indices: int, blank: bool = False) -> list[NDArray[np.float64]]:
        """Those columns' numbers. An empty cell, or a word for one, is NaN if `blank` ones are allowed."""
        with suppress(_Doubt), warnings.catch_warnings(action="ignore"):
            return self._in_bulk(indices, blank)
        return self._cell_by_cell(indices, blank)

    def cells(self, index: int) -> list[str]:
        return [cells[index] for _, cells in self._rows()]

    def require(self, good: NDArray[np.bool_], index: int, problem: str) -> None:
        """Refuse the first row that is not `good`, by its line and its cell in column `index`."""
        if not good.all():
            line, cells = next(islice(self._rows(), int(np.argmin(good)), None))
            raise InputError(f"line {line}: {cells[index]!r} {problem}")

    def _in_bulk(self, indices: tuple[int, ...], blank: bool) -> list[NDArray[np.float64]]:
        """In C, a block at a time. A block with comments or gaps is tidied first."""
        sample = [cells for _, cells in islice(self._rows(), _LINES_LOOKED_AT)]
        with suppress(InputError):
            end = self.text[-_BLOCK // 16 :].partition("\n")[2] if len(self.text) > _BLOCK else ""
            sample += [cells for _, cells in replace(self, text=end, skipped_lines=0)._rows()]
        wanted = " ".join(cells[index] for cells in sample for index in indices)
        commas = "," in wanted or (self.separator != "," and "." not in wanted and "," in self.text)
        kinds = dict.fromkeys(indices, "f8")
        for index in indices if commas and self.separator != ";" else ():
            if not any(_SURELY_DECIMAL.fullmatch(cells[index]) for cells in sample):
                kinds[index] = "i8"  # so that a comma, which may be for thousands, is a doubt

        def parse(text: str, separator: str) -> NDArray | None:
            lines = (text.replace(".", "?").replace(",", ".") if commas else text).split("\n")
            delimiter = None if separator == " " else separator
            count = max(len(lines[0].split(delimiter)), self.width)
            fields = [(str(index), kinds.get(index, "U1")) for index in range(count)]
            with suppress(ValueError):
                rows = np.loadtxt(lines, fields, None, delimiter, ndmin=1, quotechar='"')
                swallowed = '"' in text and len(rows) != len(lines) - lines.count("")  # by a quote that is not closed
                if not (swallowed or any((rows[name] != "").any() for name, _ in fields[self.width :])):
                    return rows
            return None

        lines, blocks, first_line = _lines(self.text), [], self.skipped_lines + 1
        for _ in islice(lines, self.skipped_lines):
            pass
        while text := lines.read(_BLOCK) + lines.readline():
            rows = None
            if 0 in kinds or "#" not in text:  # or a row that is commented out would be read
                rows = parse(text, self.separator)
                if rows is None:
                    rows = parse(re.sub(f"\n[{self.separator}]+(?=\n)", "", text), self.separator)
            if rows is None:
                block = replace(self, text=text, skipped_lines=0, first_line=first_line)
                cells = {index: block._numerals(index, blank) for index in indices}
                tidy = zip(*(cells.get(index, repeat("-")) for index in range(self.width)), strict=False)
                if (rows := parse("\n".join(map("\t".join, tidy)), "\t")) is None:
                    raise _Doubt
            blocks.append([rows[str(index)] for index in indices])
            first_line += text.count("\n")
        return [np.concatenate([np.empty(0), *(block[place] for block in blocks)]) for place in range(len(indices))]

    def _cell_by_cell(self, indices: tuple[int, ...], blank: bool) -> list[NDArray[np.float64]]:
        columns = [self._numerals(index, blank) for index in indices]
        any_commas = any("," in cell for cells in columns for cell in cells)
        for index, cells in zip(indices, columns, strict=True):
            commas = np.array(["," in cell for cell in cells], bool)
            if any("." in cell for cell in cells):
                self.require(~commas, index, "has a comma where others have a point; use one decimal mark")
            if self.separator != ";" and not any(map(_SURELY_DECIMAL.fullmatch, cells)):
                self.require(~commas, index, "may have a decimal or a thousands comma; save it with decimal points")
            if any_commas and not any(_SURELY_DECIMAL.fullmatch(cell.replace(".", ",")) for cell in cells):
                points = np.array(["." in cell for cell in cells], bool)
                self.require(~points, index, "may have a thousands point, as other columns have decimal commas")
        return [np.array([float(cell.replace(",", ".").replace("−", "-")) for cell in cells]) for cells in columns]

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        for number, line in islice(enumerate(_lines(self.text), self.first_line), self.skipped_lines, None):
            cells = [] if _COMMENT.match(line) else _split(line, self.separator)
            if len(cells) > self.width:
                raise InputError(
                    f"line {number}: {len(cells)} cells where {self.width} are expected: {line.strip()[:80]!r}"
                )
            if cells and not (cells[0][:1].isalpha() and [column_name(cell) for cell in cells] == self.header):
                yield number, cells + [""] * (self.width - len(cells))

    def _numerals(self, index: int, blank: bool) -> list[str]:
        cells = ["nan" if blank and cell.lower() in _BLANKS else cell for cell in self.cells(index)]
        name = self.header[index] if self.header else f"column {index + 1}"
        good = np.array([bool(_NUMBER.fullmatch(cell)) for cell in cells], bool)
        self.require(good, index, f"is not a number ({name})")
        return cells


def read_table(path: Path, is_header: Callable[[list[str]], bool]) -> Table:
    """Find where the table in a file starts. `is_header` is shown lines as column names."""
    text = read_text(path)
    top = list(islice(enumerate(_lines(text), 1), _LINES_LOOKED_AT))
    top = [(number, line) for number, line in top if re.search(r"\w", line)]
    found, named = None, False
    for position, (number, line) in enumerate(top):
        below = next((later for _, later in top[position + 1 :] if not _COMMENT.match(later)), "")
        if not (named and _COMMENT.match(line)) and (header := _as_header(line, below, is_header)):
            named = not _COMMENT.match(line)
            found = Table(text, header[0], header[1], len(header[1]), number)
            continue
        if _COMMENT.match(line) or not _starts_with_a_number(line):
            continue
        if found:
            return found
        rest = [later for _, later in top[position:] if not _COMMENT.match(later)]
        # A title may start with a number too, but then it has a header below it.
        if _all_numbers(line) or not any(_as_header(later, "", is_header) for later in rest):
            table = _headless(text, number, rest)
            for above, title in top[:position]:
                if not _COMMENT.match(title) and len(_split(title, table.separator)) == table.width:
                    raise InputError(
                        f"line {above}: {title.strip()[:80]!r} is neither a known header nor a row of numbers; "
                        "rename the columns, or start the line with # if it is a title"
                    )
            return table
    if found is None and any(not _COMMENT.match(line) for _, line in top):
        raise InputError("it has neither a known header nor a row of numbers")
    return found or _headless(text, len(top) and top[-1][0] + 1, [])


def _as_header(line: str, below: str, is_header: Callable[[list[str]], bool]) -> tuple[str, list[str]] | None:
    """The separator and names. A commented-out header counts only if it fits the row below it."""
    commented = _COMMENT.match(line)
    bare = line.lstrip("# ") if commented else line
    separator = _separator(bare)
    if separator == " ":
        if _separator(below) != " " or len(below.split()) == 1:
            separator = "\t"  # one name with spaces in it, over cells that may have decimal commas
        else:
            bare = re.sub(r" +([(\[]\w+[)\]])", r"\1", bare)  # a unit belongs to the name before it
            if len(spread := re.split(" {2,}", bare.strip())) == len(below.split()):
                bare = " ".join(name.replace(" ", "_") for name in spread)
    names = [column_name(cell) for cell in _split(bare, separator)]
    if separator == "\t" and len(names) > 1 and _separator(below) == " " and len(below.split()) == len(names):
        separator = " "
    if not is_header(names) or (commented and len(_split(below, separator)) != len(names)):
        return None
    return separator, names


def _headless(text: str, first_line: int, lines: list[str]) -> Table:
    separator = _separator(lines[0]) if lines else " "
    if separator == "," and all(len(line.split()) > 1 and ", " not in line for line in lines):
        separator = " "  # the commas are decimal
    width = len(_split(lines[0], separator)) if lines else 0
    return Table(text, separator, None, width, max(first_line - 1, 0))


def _lines(text: str) -> io.TextIOWrapper:
    """StringIO would take four bytes for each character."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")


def _separator(line: str) -> str:
    unquoted = re.sub(r'"[^"]*"', "x", line).rstrip()
    return next((separator for separator in _SEPARATORS if separator in unquoted), " ")


def _split(line: str, separator: str) -> list[str]:
    """The cells, up to the last that is not empty."""
    if separator == " ":
        line = " ".join(line.split())
    if '"' in line:
        cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1].strip(",;"):
        cells.pop()
    return cells


def _starts_with_a_number(line: str) -> bool:
    return bool(_NUMBER.fullmatch(next(filter(None, _split(line, _separator(line))), "")))


def _all_numbers(line: str) -> bool:
    return all(_NUMBER.fullmatch(cell) for cell in _split(line, _separator(line)) if cell)
