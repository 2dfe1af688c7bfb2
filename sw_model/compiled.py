"""How step functions and kernels are compiled and cached."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import extending
from numba.core import cgutils

F = TypeVar("F", bound=Callable[..., object])

# Nothing compiled allocates. Without Numba's runtime, passing an array costs no atomic reference count.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}

intrinsic: Callable[[Any], Any] = extending.intrinsic  # what it makes is called without the first parameter


def step(function: F) -> F:
    """A small function that is inlined into the kernels that call it."""
    return cast(F, numba.njit(forceinline=True, **_OPTIONS)(function))


def routine(function: F) -> F:
    """A larger part of a kernel, which is compiled once and called."""
    return cast(F, numba.njit(**_OPTIONS)(function))


@intrinsic
def like(context: Any, example: Any, value: Any) -> Any:
    """`value` in the integer type of `example`.

    Numba widens all arithmetic to 64 bits. Narrowing each result again lets one step function serve 64-bit levels,
    and 32-bit ones at twice as many to a vector.
    """
    return example(example, value), lambda target, builder, _, arguments: target.cast(
        builder, arguments[1], value, example
    )


@intrinsic
def shifted(context: Any, value: Any, bits: Any) -> Any:
    """`value >> bits` in the signed type of `value`. The compiler cannot narrow a shift by itself."""

    def generate(target: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.ashr(arguments[0], target.cast(builder, arguments[1], bits, value))

    return value(value, bits), generate


@intrinsic
def highest_bit(context: Any, word: Any) -> Any:
    """Its place in a 64-bit word that is not 0."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.sub(arguments[0].type(63), builder.ctlz(arguments[0], cgutils.true_bit))

    return numba.int64(numba.int64), generate


def kernel(function: F) -> F:
    """A loop that Python calls. Its machine code is cached on disk.

    Numba notices only changes to a kernel's own file. It names cache files after the function, so a digest of
    every source that the kernel can call goes into that name, and a stale entry is never found.
    """
    function.__qualname__ += "_" + _digest(Path(__file__).parent, Path(inspect.getfile(function)).parent)
    return cast(F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


@functools.cache
def _digest(*folders: Path) -> str:
    sources = sorted({path for folder in folders for path in folder.rglob("*.py")})
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sources)).hexdigest()[:12]
