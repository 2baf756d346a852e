"""Bundles: named arrays that cross into a kernel as one pointer.

numba inspects, wraps and reference-counts every array argument, which costs more than a whole
query. A bundle is a table of addresses and lengths, made once. In Python its attributes are the
numpy arrays; in a kernel they are spans of the same memory.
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

_I64 = ir.IntType(64)


class BundleType(types.Type):  # type: ignore[misc]
    """A bundle class, as numba sees it."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(name)


class Bundle(int):
    """Subclass it, with an annotation for each array or nested bundle.

    The value of the integer is the table's address: nothing crosses into numba faster.
    """

    numba_type: ClassVar[BundleType]
    _forms: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        hints = typing.get_type_hints(cls, include_extras=True)
        del hints["numba_type"], hints["_forms"]
        fields = {
            name: SpanType(hint.__metadata__[0]) if typing.get_origin(hint) else hint.numba_type
            for name, hint in hints.items()
        }
        # numba takes two types of one name for the same type.
        cls.numba_type = BundleType(f"{cls.__module__}.{cls.__name__}", fields)
        cls._forms = {
            name: _form(field) if isinstance(field, SpanType) else hints[name]
            for name, field in fields.items()
        }

    def __new__(cls, **parts: Any) -> Self:
        table = array.array("Q")
        for name, form in cls._forms.items():
            part = parts[name]
            # This is the last check before raw memory.
            if form is type(part):
                table.extend((part, 0))
            elif form == (part.dtype, part.shape[1:]) and part.flags.c_contiguous:
                table.extend((_address(part, True), len(part)))
            else:
                raise TypeError(f"{cls.__name__}.{name} must be contiguous {form}, not {part!r}")
        bundle = super().__new__(cls, table.buffer_info()[0])
        bundle.__dict__.update(parts, _table=table)
        return bundle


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
        # The table never changes, so LLVM may lift these loads out of loops.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    slot, field = 2 * list(bundle.fields).index(name), bundle.fields[name]
    if isinstance(field, BundleType):
        part = builder.inttoptr(read(slot), _I64.as_pointer())
    else:
        start = builder.inttoptr(read(slot), context.get_value_type(field.element).as_pointer())
        part = make_span(context, builder, field, start, read(slot + 1))
    return imputils.impl_ret_untracked(context, builder, field, part)
