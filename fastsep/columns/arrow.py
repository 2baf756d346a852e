"""Arrow columns of names to positions, and back, with no Python work for each row.

This loads pyarrow, so it is imported only once such a column has come. pyarrow's own conversions
to and from numpy would load pandas too, which takes longer than ten million names do.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fastsep.core.arrays import Bools, Int32s, Int64s, offsets_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Names, Unread
from fastsep.core.sets import NodeSets

TEXT = pa.large_string()
_TEXTS = pa.string(), TEXT, pa.string_view()
_LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType
# Arrow hashes all of a graph's names on each call, so a short column is looked up in Python. One
# look-up there costs as much as hashing this many names.
_NAMES_A_LOOK_UP = 8


def from_numpy(values: NDArray[Any], valid: Bools | None = None) -> pa.Array:
    """Integers or flags, which are null where they are not `valid`."""
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    buffers = [None if valid is None else _bits(valid), data]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _bits(flags: Bools) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def from_texts(texts: Sequence[str | None]) -> pa.Array:
    """Strings. One that is no valid Unicode is a `UnicodeEncodeError`."""
    encoded = [(text or "").encode() for text in texts]
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(texts)))
    valid = _bits(np.array([text is not None for text in texts], bool))
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(TEXT, len(texts), buffers)


def to_numpy(values: pa.Array | pa.ChunkedArray, null: int = -1) -> NDArray[Any]:
    """Integers, with `null` for each that is missing. They may be read-only."""
    if not len(values):
        return np.empty(0, np.int32)
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if values.null_count:
        values = pc.coalesce(values, from_numpy(np.array([null], np.int32))[0])
    kind = "i" if pa.types.is_signed_integer(values.type) else "u"
    whole = np.frombuffer(
        values.buffers()[1], f"{kind}{values.type.byte_width}", values.offset + len(values)
    )
    return whole[values.offset :]


def is_list(type: pa.DataType) -> bool:
    """Whether each row is a list, in any of Arrow's layouts."""
    return isinstance(type, _LISTS)


def member_type(type: pa.DataType) -> pa.DataType:
    """The type of a column's single values, inside any list and any dictionary."""
    type = type.value_type if is_list(type) else type
    return type.value_type if pa.types.is_dictionary(type) else type


def is_text(type: pa.DataType) -> bool:
    """Whether values are strings, in any of Arrow's layouts."""
    return type in _TEXTS


def holds_names(type: pa.DataType) -> bool:
    """Whether a column of this type has a name, or a list of names, in each row."""
    member = member_type(type)
    return is_text(member) or pa.types.is_integer(member) or pa.types.is_null(member)


def column_of(
    names: Names,
    column: pa.ChunkedArray,
    most: int | None,
    otherwise: Callable[[str], int | None] | None = None,
) -> tuple[NodeSets, Unread]:
    """See `lookup.column_of`. A value that is no name is given to `otherwise`, as text."""
    flat, offsets, unread = column, None, {}
    if is_list(column.type):
        sizes = to_numpy(pc.list_value_length(column))
        if column.null_count:
            unread = dict.fromkeys(np.flatnonzero(sizes < 0)[:most].tolist())
            sizes = np.maximum(sizes, 0)
        flat, offsets = pc.list_flatten(column), offsets_of(sizes)
    found = positions(names, flat)
    if found.min(initial=0) < 0:
        found = found.copy()
        if otherwise:
            texts, codes = distinct(values_at(flat, at := np.flatnonzero(found < 0)))
            again = [-1 if (v := otherwise(text)) is None else v for text in texts]
            found[at] = np.array([*again, -1])[codes]
        rows = at = np.flatnonzero(found < 0)
        found[at] = 0
        if offsets is not None:
            rows, first = np.unique(np.searchsorted(offsets, at, "right") - 1, return_index=True)
            at = at[first]
        unread |= zip(rows[:most].tolist(), values_at(flat, at[:most]).to_pylist(), strict=True)
    return NodeSets.adopt(found, offsets), unread


def values_at(values: pa.ChunkedArray, at: Int64s) -> pa.ChunkedArray:
    """Some names of a column, in its order, as plain strings or integers."""
    parts, start = [], 0
    for chunk in values.chunks:
        here = at[np.searchsorted(at, start) : np.searchsorted(at, start + len(chunk))] - start
        if pa.types.is_dictionary(chunk.type):
            parts.append(_plain(chunk.dictionary).take(chunk.indices.take(from_numpy(here))))
        else:
            parts.append(_plain(chunk).take(from_numpy(here)))
        start += len(chunk)
    return pa.chunked_array(parts, _plain_type(member_type(values.type)))


def distinct(values: pa.ChunkedArray) -> tuple[list[str], Int32s]:
    """The distinct values as text, and the place of each value among them, or -1 for a null."""
    encoded = values.cast(TEXT).combine_chunks().dictionary_encode()
    return encoded.dictionary.to_pylist(), to_numpy(encoded.indices)


def positions(names: Names, values: pa.ChunkedArray) -> Int32s:
    """The position of each name, or -1 where no node has it."""
    type = _plain_type(member_type(values.type))
    if not pa.types.is_dictionary(values.type):
        return _looked_up(names, values.cast(type))
    # Chunks may share a dictionary that is far longer than each of them.
    chunks = [(_plain(chunk.dictionary), chunk.indices) for chunk in values.chunks]
    words = [own.take(codes) if len(own) > len(codes) else own for own, codes in chunks]
    found, parts, start = _looked_up(names, pa.chunked_array(words, type)), [], 0
    for own, codes in chunks:
        part = found[start : start + min(len(own), len(codes))]
        start += len(part)
        parts.append(part if len(own) > len(codes) else to_numpy(from_numpy(part).take(codes)))
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, np.int32), *parts])


def _plain_type(type: pa.DataType) -> pa.DataType:
    """One of the four types in which names are compared."""
    if pa.types.is_integer(type):
        return type if type == pa.uint64() else pa.int64()
    return type if type == pa.string() else TEXT


def _plain(values: pa.Array) -> pa.Array:
    return values.cast(_plain_type(values.type))


def _looked_up(names: Names, values: pa.ChunkedArray) -> Int32s:
    if isinstance(names.nodes, range):
        if is_text(values.type):
            return np.full(len(values), -1, np.int32)
        numbers = to_numpy(values.cast(pa.int64(), safe=False))
        return np.where((numbers >= 0) & (numbers < len(names)), numbers, -1).astype(np.int32)
    if _NAMES_A_LOOK_UP * len(values) < len(names):
        found = (None if name is None else names.find(name) for name in values.to_pylist())
        return np.array([-1 if v is None else v for v in found], np.int32)
    return to_numpy(pc.index_in(values, _names_as(names, values.type), skip_nulls=True))


def _names_as(names: Names, type: pa.DataType) -> pa.Array:
    """A graph's names, with a null for each that a column of this type cannot hold."""
    if names.in_arrow is None:
        names.in_arrow = {}
    if type not in names.in_arrow:
        if is_text(type):
            texts = [v if isinstance(v, str) and _is_unicode(v) else None for v in names.nodes]
            names.in_arrow[type] = from_texts(texts).cast(type)
        else:
            bounds = np.iinfo(np.uint64 if type == pa.uint64() else np.int64)
            held = range(bounds.min, bounds.max + 1)
            fits = np.array([isinstance(v, int) and v in held for v in names.nodes], bool)
            numbers = np.where(fits, np.array(names.nodes, object), 0).astype(bounds.dtype)
            names.in_arrow[type] = from_numpy(numbers, fits)
    return names.in_arrow[type]


def _is_unicode(text: str) -> bool:
    return text.isascii() or text.encode(errors="ignore").decode() == text


def all_names(names: Names) -> pa.Array:
    """A graph's names in one column: integers if they all are, and text otherwise."""
    if isinstance(names.nodes, range):
        return from_numpy(np.arange(len(names)))
    if not (own := _names_as(names, pa.int64() if names.has_integers else TEXT)).null_count:
        return own
    spelled = list(map(str, names.nodes))
    if len(set(spelled)) < len(spelled):
        raise InvalidQuery("an Arrow column cannot tell a node such as 7 from another named '7'")
    if not all(map(_is_unicode, spelled)):
        raise InvalidQuery("an Arrow column cannot hold a name that is no valid Unicode")
    return from_texts(spelled)


def lists_of(names: pa.Array, sets: NodeSets, valid: Bools | None = None) -> pa.Array:
    """The `names` at some positions, as a list for each row, which is null if not `valid`."""
    members = names.take(from_numpy(sets.indices))
    missing = None if valid is None else from_numpy(~valid)
    return pa.LargeListArray.from_arrays(from_numpy(sets.offsets), members, mask=missing)
