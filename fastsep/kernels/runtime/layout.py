"""Bundles that lie in one buffer, with their table and their arrays.

Making a numpy array costs as much as a kernel spends on a small graph, and takes more memory than
its edges. So a `Layout` allocates once, and has a kernel write the table. Python sees a field as an
array only when it asks for it.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from operator import mul
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numba import types
from numba.mviewbuf import memoryview_get_buffer as address_of
from numpy.typing import NDArray

from fastsep.kernels.runtime.bundle import I64, MARGIN_BYTES, Bundle
from fastsep.kernels.runtime.jit import kernel
from fastsep.kernels.runtime.span import Span, SpanType, make_span, primitive

B = TypeVar("B", bound=Bundle)

_WORD = 8
_MARGIN = MARGIN_BYTES // _WORD


class Length(NamedTuple):
    """A field's length: `times` one of the layout's sizes, and `plus` more."""

    size: str
    times: int = 1
    plus: int = 0


class Fields(Bundle):
    """A layout, with an entry for each field. The arguments lie in the margin before the table."""

    item_bytes: I64  # 0 for an int, or a borrowed array
    argument: I64  # which has the size; for a borrowed array, the next one has the address
    times: I64  # 0 for an int
    plus: I64


def _words_at(typing: Any, address: Any, length: Any) -> Any:
    span = SpanType(types.int64)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.inttoptr(args[0], context.get_value_type(types.int64).as_pointer())
        return make_span(context, builder, span, start, args[1])

    return span(types.int64, types.int64), emit


@primitive(_words_at)
def words_at(address: int, length: int) -> Span:  # type: ignore[empty-body]
    """Memory as a span of int64."""


@kernel
def write_table(f: Fields, buffer: int) -> int:
    """Give each field its address and its length. Returns the address of the table."""
    words = words_at(buffer, _MARGIN + 2 * len(f.times))
    free = buffer + _WORD * len(words)
    for i in range(len(f.times)):
        length = f.times[i] * words[f.argument[i]] + f.plus[i]
        start = free if f.item_bytes[i] else f.times[i] * words[f.argument[i] + 1]
        words[_MARGIN + 2 * i], words[_MARGIN + 2 * i + 1] = start, length
        free += (length * f.item_bytes[i] + _WORD - 1) & -_WORD
    return buffer + MARGIN_BYTES


_write_table = cache(lambda: write_table.entry(Fields, int))


class Layout(Generic[B]):
    """Makes bundles of a class from some `sizes`. It borrows the arrays that have no length."""

    def __init__(self, cls: type[B], sizes: tuple[str, ...], **lengths: Length) -> None:
        self._class, self._bytes_for = cls, [0] * len(sizes)
        self._fixed_bytes = MARGIN_BYTES + 2 * _WORD * len(cls._forms)
        self._borrowed: list[np.dtype[Any]] = []
        rows, views = [], {"_table": _table_of(len(cls._forms))}
        for i, (name, form) in enumerate(cls._forms.items()):
            if form is int:
                rows.append((0, 0, 0, 0))
            elif name in lengths:
                (size, times, plus), item_bytes = lengths[name], form[0].itemsize
                rows.append((item_bytes, sizes.index(size), times, plus))
                self._bytes_for[sizes.index(size)] += item_bytes * times
                self._fixed_bytes += item_bytes * plus + _WORD
                views[name] = _array_of(i, form[0])
            else:
                rows.append((0, len(sizes) + 2 * len(self._borrowed), 1, 0))
                self._borrowed.append(form[0])
        for name, view in views.items():
            setattr(cls, name, lazy := cached_property(view))
            lazy.__set_name__(cls, name)
        columns = np.array(rows, np.int64).T.copy()
        self._fields = Fields(**dict(zip(Fields._forms, columns, strict=True)))
        self._pack = struct.Struct(f"{len(sizes) + 2 * len(self._borrowed)}q").pack_into

    def new(
        self, sizes: tuple[int, ...], borrowed: Sequence[NDArray[Any]] = (), make: Any = np.zeros
    ) -> B:
        """A bundle of zeros, or with `np.empty` of anything. Its ints are 0."""
        buffer = make(sum(map(mul, sizes, self._bytes_for), self._fixed_bytes), np.uint8)
        if borrowed:
            for array, dtype in zip(borrowed, self._borrowed, strict=True):
                # This is the last check before raw memory.
                if array.dtype != dtype or array.ndim != 1 or not array.flags.c_contiguous:
                    raise TypeError(f"{self._class.__name__} takes contiguous {dtype}: {array!r}")
                sizes += (len(array), address_of(array, True))
        self._pack(buffer, 0, *sizes)
        table = _write_table()(self._fields, address_of(buffer))
        bundle = int.__new__(self._class, table)
        bundle.__dict__ = {"_buffer": buffer, "_borrowed": borrowed}
        return bundle


def _table_of(fields: int) -> Callable[[Any], Any]:
    return lambda bundle: bundle._buffer.data[: MARGIN_BYTES + 2 * _WORD * fields].cast("q")


def _array_of(field: int, dtype: np.dtype[Any]) -> Callable[[Any], Any]:
    def view(bundle: Any) -> NDArray[Any]:
        start, length = struct.unpack_from("2q", bundle._buffer, MARGIN_BYTES + 2 * _WORD * field)
        return np.ndarray(length, dtype, bundle._buffer, start - bundle + MARGIN_BYTES)

    return view
