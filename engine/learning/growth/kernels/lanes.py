"""Arithmetic on several columns at once. A small node's loops are too short for the compiler to vectorise.

Lanes are a vector of bytes or of floats. LLVM uses whatever registers the processor has for them.
A comparison of bytes gives 1 or 0 in each lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

BYTE_LANES, FLOAT_LANES = 32, 8
# From a builder and the operands, to the result.
_Instruction = Callable[..., Any]


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, vector: ir.VectorType) -> None:
        super().__init__(name)
        self.vector = vector


_BYTES = _Lanes("byte lanes", ir.VectorType(ir.IntType(8), BYTE_LANES))
_FLOATS = _Lanes("float lanes", ir.VectorType(ir.DoubleType(), FLOAT_LANES))
_LANES_OF = {types.int8: _BYTES, types.float64: _FLOATS}
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    vector = _LANES_OF[signature.args[0].dtype].vector
    return builder.bitcast(builder.gep(first, [arguments[1]]), vector.as_pointer())


def _typed_load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return _LANES_OF[array.dtype](array, types.int64), generate


def _typed_store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return types.void(array, types.int64, _LANES_OF[array.dtype]), generate


def _typed_spread(_: Any, value: Any) -> Any:
    vector = _LANES_OF[value].vector

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(vector(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))

    return _LANES_OF[value](value), generate


# load(array, index) and store(array, index, lanes) check no bounds, so arrays are padded to whole lanes.
load, store, spread = intrinsic(_typed_load), intrinsic(_typed_store), intrinsic(_typed_spread)


def _define(function: Callable[..., Any], kind: _Lanes, instruction: _Instruction) -> None:
    def typed(_: Any, one: Any, other: Any) -> Any:
        return kind(kind, kind), lambda _context, builder, _signature, both: instruction(builder, *both)

    operation = intrinsic(typed)

    def implementation(one: Any, other: Any) -> Any:
        return (lambda one, other: operation(one, other)) if one == other == kind else None

    overload(function, jit_options={"forceinline": True}, strict=False)(implementation)


def _comparison(sign: str) -> _Instruction:
    return lambda builder, *both: builder.zext(builder.icmp_signed(sign, *both), _BYTES.vector)


_define(operator.add, _BYTES, ir.IRBuilder.add)
_define(operator.and_, _BYTES, ir.IRBuilder.and_)
_define(operator.or_, _BYTES, ir.IRBuilder.or_)
_define(operator.lt, _BYTES, _comparison("<"))
_define(operator.ne, _BYTES, _comparison("!="))
_define(operator.add, _FLOATS, ir.IRBuilder.fadd)
_define(operator.mul, _FLOATS, ir.IRBuilder.fmul)
_define(max, _FLOATS, lambda builder, *both: builder.select(builder.fcmp_ordered(">", *both), *both))
