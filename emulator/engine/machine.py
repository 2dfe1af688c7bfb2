"""What the engine needs and Numba lacks: arrays at addresses, atomic counters, and finding set bits."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

from ...sw_model.compiled import step


@intrinsic
def _pointer(context: Any, address: Any) -> Any:
    return types.voidptr(address), lambda _, builder, __, arguments: builder.inttoptr(arguments[0], cgutils.voidptr_t)


@step
def view(address: int, length: int, dtype: Any) -> Any:
    return numba.carray(_pointer(address), length, dtype)


def at(values: Any, index: Any) -> Any:
    """`values[index]`, or `values` itself if it is one number for all."""


@overload(at, inline="always")
def _at(values, index):  # type: ignore[no-untyped-def]
    return (lambda values, index: values[index]) if isinstance(values, types.Array) else (lambda values, index: values)


def _atomic(operation: str) -> Any:
    @intrinsic
    def apply(context: Any, address: Any, value: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
            pointer = builder.inttoptr(arguments[0], ir.IntType(64).as_pointer())
            if operation == "load":
                return builder.load_atomic(pointer, "acquire", 8)
            return builder.atomic_rmw(operation, pointer, arguments[1], "seq_cst")

        return types.int64(types.int64, types.int64), generate

    return apply


# Each takes the address of an int64 and a value, and returns what was there before.
atomic_add, atomic_swap, atomic_load = map(_atomic, ("add", "xchg", "load"))


@intrinsic
def give_way(context: Any) -> Any:
    """Let another thread have this core."""

    def generate(_: Any, builder: Any, *__: Any) -> Any:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.IntType(32), []), "sched_yield")
        return builder.call(function, [])

    return types.int32(), generate


@intrinsic
def lowest_bit(context: Any, word: Any) -> Any:
    return types.int64(word), lambda _, builder, __, arguments: builder.cttz(arguments[0], cgutils.true_bit)


@step
def find_flags(flags: int, count: int, found: Any) -> None:
    """Put into `found` where the first `count` bytes that are 1 lie, from the address `flags`."""
    words, word, index = view(flags, 1 << 40, np.uint64), np.uint64(0), -1
    for place in range(count):
        while not word:
            index += 1
            word = words[np.uint64(index)]
        found[place] = 8 * index + (lowest_bit(word) >> 3)
        word &= word - np.uint64(1)
