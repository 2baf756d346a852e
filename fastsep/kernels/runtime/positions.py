"""A tuple of Python integers as an argument of a kernel, which sees a span on its stack.

Packing them into an array in Python would cost more than a small search.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, unbox

from fastsep.kernels.runtime.span import Span, SpanType, make_span

_MOST_POSITIONS = 256
_POSITION = ir.IntType(32)


class Positions(Span):
    """The annotation of such an argument.

    The span is empty if the tuple is too long, or holds a bool or a number that no position is.
    The call raises `TypeError` for what is no integer, and `OverflowError` past 64 bits.
    """

    numba_type = SpanType(types.int32)


@unbox(SpanType)
def _unbox(span: SpanType, value: Any, c: Any) -> Any:
    builder, api, integer = c.builder, c.pyapi, ir.IntType(64)
    item_of = ir.FunctionType(api.pyobj, [api.pyobj, integer])
    get_item = cgutils.get_or_insert_function(builder.module, item_of, "PyTuple_GetItem")
    size, start = api.tuple_size(value), cgutils.alloca_once(builder, _POSITION, _MOST_POSITIONS)
    fits = builder.icmp_signed("<=", size, integer(_MOST_POSITIONS))
    length = cgutils.alloca_once_value(builder, integer(0))
    with cgutils.for_range(builder, builder.select(fits, size, integer(0))) as loop:
        item = builder.call(get_item, [value, loop.index])
        number = api.number_as_ssize_t(item)  # -1 if it raised
        is_bool = builder.icmp_unsigned("==", api.get_type(item), api.get_c_object("PyBool_Type"))
        is_outside = builder.icmp_unsigned(">=", number, integer(2**31))
        with builder.if_then(builder.or_(is_bool, is_outside)):
            builder.store(integer(0), length)
            loop.do_break()
        builder.store(builder.trunc(number, _POSITION), builder.gep(start, [loop.index]))
        builder.store(builder.add(loop.index, integer(1)), length)
    positions = make_span(c.context, builder, span, start, builder.load(length))
    return NativeValue(positions, api.c_api_error())
