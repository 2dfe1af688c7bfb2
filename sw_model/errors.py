"""The errors that a user can mend. The command line prints their message and exits with status 2."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class HebbitError(Exception):
    """Something stopped the job, and the message says how to mend it."""


class InputError(HebbitError, ValueError):
    """A parameter or a file is wrong."""


class ToolError(HebbitError, RuntimeError):
    """A simulator or another tool is missing, or did not finish its job."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, which offers the nearest known one."""
    choices = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"
    return InputError(f"unknown {kind} {name!r}; {hint}")


def choice(kind: str, name: object, known: Collection[str]) -> str:
    """The known name that is meant, whatever the case, and with _ or a space for -."""
    if (spelt := str(name).lower().replace("_", "-").replace(" ", "-")) not in known:
        raise unknown(kind, name, known)
    return spelt


def checked(table: object, known: Iterable[str]) -> dict[str, Any]:
    """A copy of `table`, once it is known to be one, with no key that is not `known`."""
    if not isinstance(table, dict):
        raise InputError(f"a table is expected, not {table!r}")
    for key in table:
        if key not in known:
            raise unknown("key", key, known)
    return dict(table)


def install(extra: str) -> str:
    return f"install it with: pip install '.[{extra}]' in hebbit's folder"


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the import of a library that comes with this extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ToolError(f"{error.name} is missing; {install(extra)}") from None


@contextmanager
def located(place: object) -> Iterator[None]:
    """Start the message of any `InputError` raised inside with the file, table or part that it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
