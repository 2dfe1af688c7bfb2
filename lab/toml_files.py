"""Reading a user's TOML file, with any values that a sweep puts in place of its own."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..sw_model.errors import InputError
from .files import read_text

_changes: ContextVar[tuple[Path, Mapping[str, Any]] | None] = ContextVar("changes", default=None)


def read_toml(path: Path) -> dict[str, Any]:
    """Decimals are kept as they were written."""
    try:
        document = tomllib.loads(read_text(path), parse_float=Decimal)
    except ValueError as error:
        raise InputError(str(error)) from None
    changed, changes = _changes.get() or (None, {})
    for dotted, value in changes.items() if path.resolve() == changed else ():
        (*tables, key), table = dotted.lstrip(".").split("."), document
        for name in tables:
            if not isinstance(table := table.setdefault(name, {}), dict):
                raise InputError(f"{name} is not a table, so there is no {dotted}")
        table[key] = value
    return document


@contextmanager
def changing(path: Path, changes: Mapping[str, Any]) -> Iterator[None]:
    """Meanwhile that file is read as if it had these values, under keys such as `synapse.ltp.threshold`."""
    token = _changes.set((path.resolve(), changes))
    try:
        yield
    finally:
        _changes.reset(token)
