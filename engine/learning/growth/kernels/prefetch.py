"""Asking for entries before they are needed. A large node's do not fit in the processor's cache."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from engine.jit import inlined

# The entries in a line of the cache, and how far ahead of a pass over them to ask.
LINE, AHEAD = 8, 512


def _typed_prefetch(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer, flag = context.get_value_type(numba.types.voidptr), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        # To be written, to be kept in every level of the cache, and data. Taking the line from another
        # core now spares the partition a second wait for it.
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), flag(1), flag(3), flag(1)])
        return context.get_dummy_value()

    return numba.void(address), generate


_prefetch = intrinsic(_typed_prefetch)


@inlined
def prefetch(array: NDArray[Any], index: int) -> None:
    """Only a hint, so the index may be beyond the end."""
    _prefetch(numba.int64(array.ctypes.data) + index * array.itemsize)
