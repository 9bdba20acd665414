"""Adding four numbers in one instruction, which numba does not do for so short a loop."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from engine.arrays import Floats
from engine.jit import inlined

LANES = 4
Four = tuple[float, float, float, float]


def _typed_add(_: Any, address: Any, four: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(ir.DoubleType(), LANES)
        pointer, vector = builder.inttoptr(arguments[0], kind.as_pointer()), kind(None)
        for lane in range(LANES):
            vector = builder.insert_element(
                vector, builder.extract_value(arguments[1], lane), ir.IntType(32)(lane)
            )
        builder.store(builder.fadd(builder.load(pointer, align=8, typ=kind), vector), pointer, align=8)
        return context.get_dummy_value()

    return numba.void(address, four), generate


_add = intrinsic(_typed_add)


@inlined
def four_from(values: Floats, start: int) -> Four:
    """Past the end, the last one is repeated."""
    last = len(values) - 1
    return (
        values[start],
        values[min(start + 1, last)],
        values[min(start + 2, last)],
        values[min(start + 3, last)],
    )


@inlined
def add_four(cells: Floats, row: int, start: int, four: Four) -> None:
    """`cells` is C-contiguous, and its width is a multiple of four."""
    _add(numba.int64(cells.ctypes.data) + 8 * (row * cells.shape[1] + start), four)
