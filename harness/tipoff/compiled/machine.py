"""Two processor instructions that numba has no name for. The plain functions say what they do."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from tipoff.arrays import Array


def add_shared(counts: Array, index: int, amount: int) -> None:
    """Add to an int64 that other threads may be adding to."""
    counts[index] += amount


def prefetch(array: Array, index: int) -> None:
    """Start to load an element or a row that will be needed soon."""


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    array = context.make_array(kind)(context, builder, arguments[0])
    return cgutils.get_item_pointer(
        context, builder, kind, array, [index, *[index.type(0)] * (kind.ndim - 1)]
    )


def _add_shared(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    amount = context.cast(builder, arguments[2], signature.args[2], types.int64)
    builder.atomic_rmw("add", _address(context, builder, signature, arguments), amount, "monotonic")
    return context.get_dummy_value()


def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
    number = cgutils.int32_t
    shape = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
    instruction = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    builder.call(instruction, [address, number(0), number(3), number(1)])  # To read, and keep, data.
    return context.get_dummy_value()


type_callable(add_shared)(lambda context: lambda counts, index, amount: types.none)
lower_builtin(add_shared, types.Array, types.Integer, types.Integer)(_add_shared)
type_callable(prefetch)(lambda context: lambda array, index: types.none)
lower_builtin(prefetch, types.Array, types.Integer)(_prefetch)
