"""Bundles: named arrays and integers that cross into a kernel as one pointer.

numba inspects, wraps and reference-counts every array argument, which costs more than a whole
query. A bundle is a table of addresses and lengths, made once. In Python its attributes are the
numpy arrays; in a kernel they are spans of the same memory. Its integers lie in the table itself,
and both sides may read and write them.
"""

import array
import typing
from typing import Annotated, Any, ClassVar, Self, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from numba.mviewbuf import memoryview_get_buffer as _address
from numpy.typing import NDArray

from fastsep.kernels.runtime.span import SpanType, make_span
from fastsep.kernels.runtime.word import WordType

U8: TypeAlias = Annotated[NDArray[np.uint8], types.uint8]
I32: TypeAlias = Annotated[NDArray[np.int32], types.int32]
I64: TypeAlias = Annotated[NDArray[np.int64], types.int64]
F64: TypeAlias = Annotated[NDArray[np.float64], types.float64]

_I64 = ir.IntType(64)
# If two threads wrote to one cache line, both would run at half their speed.
MARGIN_BYTES = 128


class BundleType(types.Type):  # type: ignore[misc]
    """A bundle class, as numba sees it."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(name)


class Bundle(int):
    """Subclass it, with an annotation for each array, nested bundle or int. Ints default to 0.

    A bundle is an `int` whose value is the table's address, since no argument is quicker to pass to
    numba.
    """

    numba_type: ClassVar[BundleType]
    _forms: ClassVar[dict[str, Any]]
    _margin: ClassVar[bytes]
    _table: Any

    def __init_subclass__(cls) -> None:
        hints = typing.get_type_hints(cls, include_extras=True)
        del hints["numba_type"], hints["_forms"], hints["_margin"], hints["_table"]
        fields = {name: _numba_type(hint) for name, hint in hints.items()}
        # numba takes two types of one name for the same type.
        cls.numba_type = BundleType(f"{cls.__module__}.{cls.__name__}", fields)
        cls._forms = {
            name: _form(field) if isinstance(field, SpanType) else hints[name]
            for name, field in fields.items()
        }
        cls._margin = bytes(MARGIN_BYTES if int in hints.values() else 0)
        for i, (name, hint) in enumerate(hints.items()):
            if hint is int:
                setattr(cls, name, _entry(MARGIN_BYTES // 8 + 2 * i))

    def __new__(cls, **parts: Any) -> Self:
        table = array.array("q", cls._margin)
        for name, form in cls._forms.items():
            part = parts.pop(name, 0) if form is int else parts[name]
            # This is the last check before raw memory.
            if form is int or form is type(part):
                table.extend((part, 0))
            elif form == (part.dtype, part.shape[1:]) and part.flags.c_contiguous:
                table.extend((_address(part, True), len(part)))
            else:
                raise TypeError(f"{cls.__name__}.{name} must be contiguous {form}, not {part!r}")
        table.frombytes(cls._margin)
        bundle = super().__new__(cls, table.buffer_info()[0] + len(cls._margin))
        bundle.__dict__.update(parts, _table=table)
        return bundle

    def lengths(self) -> memoryview:
        """The length that kernels see of each field. A caller may lower it, to use only a part."""
        return memoryview(self._table)[len(self._margin) // 8 + 1 :: 2]


def _numba_type(hint: Any) -> Any:
    if typing.get_origin(hint):
        return SpanType(hint.__metadata__[0])
    return types.int64 if hint is int else hint.numba_type


def _entry(i: int) -> property:
    return property(lambda b: b._table[i], lambda b, value: b._table.__setitem__(i, value))


def _form(field: Any) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """The dtype of the array behind a span, and the shape of one element."""
    if isinstance(field.element, WordType):
        return np.dtype(np.int64), (field.element.limbs,)
    return np.dtype(field.element.name), ()


@register_model(BundleType)
class _BundleModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, bundle: BundleType) -> None:
        super().__init__(manager, bundle, _I64.as_pointer())


@unbox(BundleType)
def _unbox(bundle: BundleType, value: Any, c: Any) -> Any:
    return NativeValue(c.builder.bitcast(c.pyapi.long_as_voidptr(value), _I64.as_pointer()))


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = BundleType

    def generic_resolve(self, bundle: BundleType, name: str) -> Any:
        return bundle.fields.get(name)


@lower_getattr_generic(BundleType)
def _field(context: Any, builder: Any, bundle: BundleType, table: Any, name: str) -> Any:
    def read(slot: int) -> Any:
        value = builder.load(cgutils.gep_inbounds(builder, table, slot))
        # Addresses and lengths never change, so LLVM may lift these loads out of loops.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    slot, field = 2 * list(bundle.fields).index(name), bundle.fields[name]
    if field == types.int64:
        part = builder.load(cgutils.gep_inbounds(builder, table, slot))
    elif isinstance(field, BundleType):
        part = builder.inttoptr(read(slot), _I64.as_pointer())
    else:
        start = builder.inttoptr(read(slot), context.get_value_type(field.element).as_pointer())
        part = make_span(context, builder, field, start, read(slot + 1))
    return imputils.impl_ret_untracked(context, builder, field, part)


@lower_setattr_generic(BundleType)
def _set_int(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    (bundle, given), (table, value) = signature.args, args
    entry = cgutils.gep_inbounds(builder, table, 2 * list(bundle.fields).index(name))
    builder.store(context.cast(builder, value, given, types.int64), entry)
