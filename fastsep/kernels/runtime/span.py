"""Spans: the arrays of kernels.

A span is an address and a length. It can be indexed, looped over and measured. Unlike numba's
arrays it has no reference count, and no test for negative indices on each access. It obeys
`NUMBA_BOUNDSCHECK`, and then a negative index is an error too. Integers are read as int64.
"""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.extending import lower_builtin, models, register_model, type_callable

F = TypeVar("F", bound=Callable[..., Any])


class Span(Protocol):
    """All that a kernel can do with a span."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...
    def __setitem__(self, index: int, value: Any, /) -> None: ...
    def __iter__(self) -> Iterator[Any]: ...


def primitive(generate: Callable[..., Any]) -> Callable[[F], F]:
    """Declare a function whose code is LLVM. Its body in Python is only its documentation.

    `generate(context, *argument_types)` gives the signature and the code generator.
    """

    def declare(declaration: F) -> F:
        emitters = {}

        def signature_for(typing: Any) -> Callable[..., Any]:
            @functools.wraps(declaration)
            def typer(*args: Any) -> Any:
                signature, emit = generate(typing, *args)
                emitters[signature.args] = emit
                return signature

            return typer

        # Not numba's `intrinsic`, whose first use loads all that numba knows of numpy.
        type_callable(declaration)(signature_for)
        lower_builtin(declaration, types.VarArg(types.Any))(
            lambda context, builder, called, args: emitters[called.args](
                context, builder, called, args
            )
        )
        return declaration

    return declare


class SpanType(types.IterableType):  # type: ignore[misc]
    """A span, as numba sees it."""

    def __init__(self, element: Any) -> None:
        self.element = element
        self.value = types.int64 if isinstance(element, types.Integer) else element
        super().__init__(f"Span({element})")

    @property
    def iterator_type(self) -> Any:
        return _SpanIterator(self)


class _SpanIterator(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, span: SpanType) -> None:
        self.span = span
        super().__init__(f"iter({span})", span.value)


@register_model(SpanType)
class _SpanModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, span: SpanType) -> None:
        members = [("start", types.CPointer(span.element)), ("length", types.int64)]
        super().__init__(manager, span, members)


@register_model(_SpanIterator)
class _IteratorModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, iterator: _SpanIterator) -> None:
        members = [("span", iterator.span), ("next", types.EphemeralPointer(types.int64))]
        super().__init__(manager, iterator, members)


def make_span(context: Any, builder: Any, span: SpanType, start: Any, length: Any) -> Any:
    """Emit a span."""
    return cgutils.make_anonymous_struct(builder, [start, length], context.get_value_type(span))


def address_of(context: Any, builder: Any, span: Any, index: Any) -> Any:
    """Emit the address of an element."""
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, builder.extract_value(span, 1))
    return builder.gep(builder.extract_value(span, 0), [index], inbounds=True)


def _load(context: Any, builder: Any, span_type: SpanType, span: Any, index: Any) -> Any:
    element = builder.load(address_of(context, builder, span, index))
    return context.cast(builder, element, span_type.element, span_type.value)


@type_callable(len)
def _type_len(context: Any) -> Any:
    return lambda span: types.int64 if isinstance(span, SpanType) else None


@lower_builtin(len, SpanType)
def _len(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


@type_callable(operator.getitem)
def _type_getitem(context: Any) -> Any:
    return lambda span, index: span.value(span, types.int64) if isinstance(span, SpanType) else None


@lower_builtin(operator.getitem, SpanType, types.Integer)
def _getitem(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _load(context, builder, signature.args[0], *args)


@type_callable(operator.setitem)
def _type_setitem(context: Any) -> Any:
    def typer(span: Any, index: Any, value: Any) -> Any:
        return types.none(span, types.int64, span.value) if isinstance(span, SpanType) else None

    return typer


@lower_builtin(operator.setitem, SpanType, types.Integer, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    span_type, (span, index, value) = signature.args[0], args
    element = context.cast(builder, value, span_type.value, span_type.element)
    builder.store(element, address_of(context, builder, span, index))
    return context.get_dummy_value()


@lower_builtin("getiter", SpanType)
def _getiter(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    iterator = context.make_helper(builder, signature.return_type)
    iterator.span = args[0]
    iterator.next = cgutils.alloca_once_value(builder, context.get_constant(types.int64, 0))
    return iterator._getvalue()


@lower_builtin("iternext", _SpanIterator)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _iternext(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    iterator = context.make_helper(builder, signature.args[0], args[0])
    index = builder.load(iterator.next)
    more = builder.icmp_signed("<", index, builder.extract_value(iterator.span, 1))
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(_load(context, builder, signature.args[0].span, iterator.span, index))
        builder.store(_opaque(builder, cgutils.increment_index(builder, index)), iterator.next)


def _opaque(builder: Any, value: Any) -> Any:
    """The same value, where LLVM cannot see that it is.

    A loop over a span mostly runs two or three times. If LLVM can count it, it unrolls and
    vectorizes it, and the set-up then costs more than the loop. Long loops use `range`.
    """
    return builder.asm(ir.FunctionType(value.type, [value.type]), "", "=r,0", [value], False)


def _window(typing: Any, span: Any, start: Any, stop: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole, first, last = args
        if context.enable_boundscheck:
            bound = cgutils.increment_index(builder, builder.extract_value(whole, 1))
            cgutils.do_boundscheck(context, builder, first, bound)
            cgutils.do_boundscheck(context, builder, last, bound)
        at = builder.gep(builder.extract_value(whole, 0), [first], inbounds=True)
        return make_span(context, builder, span, at, builder.sub(last, first))

    return span(span, types.int64, types.int64), emit


@primitive(_window)
def window(span: Span, start: int, stop: int) -> Span:  # type: ignore[empty-body]
    """`span[start:stop]`."""


def _is_raised(typing: Any, flag: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.load_atomic(builder.extract_value(args[0], 0), "monotonic", 1)
        return cgutils.is_not_null(builder, value)

    return types.boolean(flag), emit


@primitive(_is_raised)
def is_raised(flag: Span) -> bool:  # type: ignore[empty-body]
    """Whether another thread has set the first byte. A plain read would be lifted out of loops."""


def _prefetch(typing: Any, span: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = builder.gep(builder.extract_value(args[0], 0), [args[1]])
        address = builder.bitcast(element, cgutils.voidptr_t)
        for_reading_data_into_all_caches = [cgutils.int32_t(i) for i in (0, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [address.type] + [cgutils.int32_t] * 3)
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *for_reading_data_into_all_caches])
        return context.get_dummy_value()

    return types.none(span, types.int64), emit


@primitive(_prefetch)
def prefetch(span: Span, index: int) -> None:
    """Have the processor start to load `span[index]`, and go on. Any index is harmless."""
