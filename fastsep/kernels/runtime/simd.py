"""Many elements of a span at a time.

A loop over a short row mispredicts its end, which costs more than the row. These read past the
row's end instead, so the span must go on for as many as they read.
"""

from typing import Any

from llvmlite import ir
from numba import types

from fastsep.kernels.runtime.span import Span, address_of, primitive


def _address(context: Any, builder: Any, span: Any, index: Any, count: int = 8) -> Any:
    address_of(context, builder, span, builder.add(index, index.type(count - 1)))  # checks bounds
    first = address_of(context, builder, span, index)
    return builder.bitcast(first, ir.VectorType(first.type.pointee, count).as_pointer())


def _repeated(builder: Any, vector: Any, value: Any) -> Any:
    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _copy_eight(typing: Any, source: Any, start: Any, into: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        eight = builder.load(_address(context, builder, *args[:2]), align=1)
        builder.store(eight, _address(context, builder, *args[2:]), align=1)
        return context.get_dummy_value()

    return types.none(source, types.int64, source, types.int64), emit


@primitive(_copy_eight)
def copy_eight(source: Span, start: int, into: Span, at: int) -> None:
    """`into[at : at + 8] = source[start : start + 8]`."""


def _find_in_eight(typing: Any, span: Any, start: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        eight = builder.load(_address(context, builder, *args[:2]), align=1)
        wanted = _repeated(builder, eight.type, args[2])
        equal = builder.bitcast(builder.icmp_signed("==", eight, wanted), ir.IntType(8))
        return builder.zext(equal, ir.IntType(64))

    return types.int64(span, types.int64, span.element), emit


@primitive(_find_in_eight)
def find_in_eight(span: Span, start: int, value: int) -> int:  # type: ignore[empty-body]
    """Eight bits, of which bit i says whether `span[start + i] == value`."""


def _flagged_in_64(typing: Any, span: Any, start: Any, flags: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        many = builder.load(_address(context, builder, args[0], args[1], 64), align=1)
        flagged = builder.and_(many, _repeated(builder, many.type, args[2]))
        bits = builder.icmp_unsigned("!=", flagged, many.type(None))
        return builder.bitcast(bits, ir.IntType(64))

    return types.int64(span, types.int64, span.element), emit


@primitive(_flagged_in_64)
def flagged_in_64(span: Span, start: int, flags: int) -> int:  # type: ignore[empty-body]
    """64 bits, of which bit i says whether `span[start + i] & flags != 0`."""
