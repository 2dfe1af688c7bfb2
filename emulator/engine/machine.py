"""What the engine needs and Numba lacks: arrays at addresses, atomic counters, prefetching, and finding set bits."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import overload

from ...sw_model.compiled import intrinsic, step

ENDLESS = 1 << 40
"""The length of a `view` whose end does not matter."""


@intrinsic
def view(context: Any, address: Any, length: Any, dtype: Any) -> Any:
    """The array at `address`. Unlike `numba.carray`, this works without Numba's runtime."""
    kind = types.Array(dtype.dtype, 1, "C")

    def generate(target: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array, element = target.make_array(kind)(target, builder), target.get_data_type(kind.dtype)
        size = target.get_constant(types.intp, target.get_abi_sizeof(element))
        data = builder.inttoptr(arguments[0], element.as_pointer())
        target.populate_array(array, data=data, shape=[arguments[1]], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return kind(types.int64, types.int64, dtype), generate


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
def _prefetch(context: Any, address: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(arguments[0], cgutils.voidptr_t), word(0), word(3), word(1)])

    return types.void(types.int64), generate


@step
def prefetch(address: int, size: int) -> None:
    """Ask for the start of some bytes early. The processor notices a longer run by itself."""
    for offset in range(0, min(size, 2048), 64):
        _prefetch(address + offset)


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
