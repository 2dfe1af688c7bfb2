"""Writing a file so that it appears whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..sw_model.errors import InputError

_DEVICES = Path("/dev"), Path("/dev/fd")  # /dev/stdout may be a link to a file that is being added to


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete."""
    target = path.resolve()  # write through a link, and leave the link
    partial = target.parent / f".{secrets.token_hex(4)}.partial"
    try:
        if path.parent in _DEVICES or (target.exists() and not target.is_file()):
            raise InputError(f"{path}: cannot write it: it is not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None
    finally:
        with suppress(OSError):
            partial.unlink()
