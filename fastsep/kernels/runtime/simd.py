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
        wanted = eight.type(None)
        for i in range(8):
            wanted = builder.insert_element(wanted, args[2], ir.IntType(32)(i))
        equal = builder.bitcast(builder.icmp_signed("==", eight, wanted), ir.IntType(8))
        return builder.zext(equal, ir.IntType(64))

    return types.int64(span, types.int64, span.element), emit


@primitive(_find_in_eight)
def find_in_eight(span: Span, start: int, value: int) -> int:  # type: ignore[empty-body]
    """Eight bits, of which bit i says whether `span[start + i] == value`."""


def _nonzero_in_64(typing: Any, span: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        many = builder.load(_address(context, builder, args[0], args[1], 64), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", many, many.type(None)), ir.IntType(64))

    return types.int64(span, types.int64), emit


@primitive(_nonzero_in_64)
def nonzero_in_64(span: Span, start: int) -> int:  # type: ignore[empty-body]
    """64 bits, of which bit i says whether `span[start + i] != 0`."""
