"""From a user's column of names to positions: lists, numpy, pandas, polars and Arrow."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.core.arrays import first_outside, offsets_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.extras import ARROW, require
from fastsep.core.loading import load
from fastsep.core.names import Names, Unread, each, is_name
from fastsep.core.sets import NodeSets

_NAMES = {str, int}
_COLLECTIONS = {list, tuple, set, frozenset, np.ndarray}


@dataclass(frozen=True)
class SideBySide:
    """The columns of a table, which together hold each row's names."""

    parts: Sequence[Any]

    def __len__(self) -> int:
        return len(self.parts[0])


def is_column(value: object) -> bool:
    """Whether an argument has a value for each row, and not the nodes that all rows share."""
    if isinstance(value, str | set | frozenset):
        return False
    return isinstance(value, Iterable) or _speaks_arrow(value)


def as_rows(column: Any) -> Any:
    """A column as a list, a numpy array, an Arrow chunked array of names, or `SideBySide`."""
    if isinstance(column, list | np.ndarray):
        return column
    if parts := _frame_columns(column):
        return SideBySide([as_rows(part) for _, part in parts])
    if (array := _in_arrow(column)) is not None:
        if _is_table(array):
            return SideBySide(list(map(as_rows, array.flatten())))
        if load("fastsep.columns.arrow:holds_names")(array.type):
            return array
        if not hasattr(column, "to_list"):
            with _as_bad_input():
                return array.to_pylist()
    # Converting these to numpy would turn integers into floats if any value is missing.
    if hasattr(column, "to_list") and not isinstance(column.dtype, np.dtype):
        return column.to_list()
    # Looping over a data frame would give its titles.
    return column.to_numpy() if hasattr(column, "to_numpy") else list(column)


def columns_by_title(table: Any) -> list[tuple[object, Any]]:
    """The columns of a data frame, or of any table that has Arrow's C stream interface."""
    if (columns := _frame_columns(table)) is not None:
        return columns
    if _speaks_arrow(table):
        pyarrow = require("pyarrow", "`table`", ARROW)
        with _as_bad_input():
            array = pyarrow.chunked_array(_stream_of(table))
        if _is_table(array):
            return list(zip((field.name for field in array.type), array.flatten(), strict=True))
    raise InvalidQuery(f"table must be a data frame or an Arrow table, not {type(table).__name__}")


def to_pandas(frame: Any) -> Any:
    """A polars or Arrow table in pandas. What Arrow has no type for goes value by value."""
    if not (parts := _frame_columns(frame)) or all(_in_arrow(c) is not None for _, c in parts):
        return frame.to_pandas()
    return load("pandas").DataFrame(
        {title: c.to_list() if _in_arrow(c) is None else c.to_pandas() for title, c in parts}
    )


def _frame_columns(value: Any) -> list[tuple[object, Any]] | None:
    """The titled columns of a pandas or polars frame, some of which Arrow may have no type for."""
    if _is_pandas(value, "DataFrame"):
        return list(value.items())
    if (polars := sys.modules.get("polars")) is None:
        return None
    if isinstance(value, polars.Series) and value.dtype == polars.Struct:
        value = value.struct.unnest()
    return list(value.to_dict().items()) if isinstance(value, polars.DataFrame) else None


@contextmanager
def _as_bad_input() -> Iterator[None]:
    try:
        yield
    except (sys.modules["pyarrow"].ArrowException, OverflowError) as error:
        if isinstance(error, MemoryError):
            raise
        raise InvalidQuery(f"a column cannot be read as text or integers: {error}") from None


def _speaks_arrow(value: object) -> bool:
    return hasattr(type(value), "__arrow_c_stream__") or hasattr(type(value), "__arrow_c_array__")


def _is_table(array: Any) -> bool:
    return bool(sys.modules["pyarrow"].types.is_struct(array.type) and array.type.num_fields)


def _is_pandas(value: object, *classes: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and any(isinstance(value, pandas.__dict__[c]) for c in classes)


@cache
def _has_pyarrow() -> bool:
    return find_spec("pyarrow") is not None


def _stream_of(value: Any) -> Any:
    if hasattr(type(value), "__arrow_c_stream__"):
        return value
    array = sys.modules["pyarrow"].array(value)
    # A column of pandas 2 may give several chunks. In a list, they would be read value by value.
    return getattr(array, "chunks", [array])


def _in_arrow(column: Any) -> Any:
    """The column as a chunked array, or None if it has to be read as Python objects."""
    if hasattr(column, "to_numpy") and not _has_pyarrow():
        return None  # pandas and polars do without pyarrow
    if _is_pandas(column, "DataFrame", "Series", "Index", "Categorical"):
        if isinstance(getattr(column, "dtype", np.dtype(object)), np.dtype):
            return None
        pyarrow = load("pyarrow")
        try:
            return pyarrow.chunked_array(_stream_of(sys.modules["pandas"].Series(column)))
        except (pyarrow.ArrowException, TypeError, ValueError, OverflowError):
            return None  # such as categories that mix text and numbers
    if not _speaks_arrow(column):
        return None
    pyarrow = require("pyarrow", f"a column from {type(column).__name__}", ARROW)
    if isinstance(column, pyarrow.ChunkedArray):
        return column
    # polars has types that Arrow lacks, such as Int128.
    with suppress(pyarrow.ArrowInvalid) if hasattr(column, "to_list") else _as_bad_input():
        return pyarrow.chunked_array(_stream_of(column))
    return None


def python_cells(rows: Any) -> Iterable[object]:
    """Those cells of `as_rows` that may be any Python object."""
    if isinstance(rows, SideBySide):
        return chain.from_iterable(map(python_cells, rows.parts))
    return rows if isinstance(rows, list | np.ndarray) else ()


def without_nulls(column: Any) -> tuple[Any, Unread]:
    """A column of numbers with 0 for each null, and the rows that had one."""
    rows = column if (array := _in_arrow(column)) is None else array
    if array is not None and array.null_count:
        rows = array.to_pylist()
    elif hasattr(rows, "has_nulls") and rows.has_nulls():
        rows = rows.to_list()
    elif isinstance(rows, np.ndarray) and hasattr(rows, "mask"):
        rows = rows.tolist()
    if not isinstance(rows, list) or type(None) not in set(map(type, rows)):
        return column, {}
    missing = dict.fromkeys(row for row, number in enumerate(rows) if number is None)
    return [0 if number is None else number for number in rows], missing


def column_of(names: Names, rows: Any, most: int | None) -> tuple[NodeSets, Unread]:
    """The positions of `as_rows`, and the rows that hold something other than nodes.

    Those bad rows get arbitrary positions. Reading may stop after `most` bad rows, and the
    positions of all later rows are then arbitrary too.
    """
    if isinstance(rows, SideBySide):
        return _side_by_side([column_of(names, part, most) for part in rows.parts])
    if not isinstance(rows, list | np.ndarray):
        return load("fastsep.columns.arrow:column_of")(names, rows, most)  # type: ignore[no-any-return]
    if isinstance(rows, np.ndarray):
        is_numbers = rows.dtype.kind in "iu" and rows.ndim <= 2 and isinstance(names.nodes, range)
        is_numbers &= not hasattr(rows, "mask")  # a masked cell may hold any number
        if is_numbers and first_outside(flat := rows.reshape(-1), len(names)) is None:
            offsets = np.arange(len(rows) + 1) * rows.shape[1] if rows.ndim == 2 else None
            return NodeSets(flat, offsets), {}
        rows = rows.tolist()
    kinds = set(map(type, rows))
    with suppress(KeyError, ValueError, TypeError):
        if kinds <= _NAMES:
            return NodeSets.adopt(_looked_up(names, rows)), {}
        if kinds == {np.ndarray}:  # as pandas reads lists; looping over each is slower
            rows = list(map(np.ndarray.tolist, rows))
        if kinds <= _COLLECTIONS and set(map(type, rows)) <= _COLLECTIONS:
            members = list(chain.from_iterable(rows))
            if set(map(type, members)) <= _NAMES:
                offsets = np.fromiter(accumulate(map(len, rows), initial=0), np.int64)
                return NodeSets.adopt(_looked_up(names, members), offsets), {}
    return _row_by_row(names, rows, most)


def _side_by_side(parts: Sequence[tuple[NodeSets, Unread]]) -> tuple[NodeSets, Unread]:
    if len(parts) == 1:
        return parts[0]
    columns, width = [sets for sets, _ in parts], len(parts)
    unread = {row: value for _, own in reversed(parts) for row, value in own.items()}
    rows = len(columns[0])
    if all(sets.one_a_row for sets in columns):
        members = np.column_stack([sets.indices for sets in columns]).ravel()
        return NodeSets.adopt(members, np.arange(rows + 1) * width), unread
    cells = NodeSets.concatenate(columns).take(np.arange(rows * width).reshape(width, -1).T.ravel())
    return NodeSets.adopt(cells.indices, cells.offsets[::width].copy()), unread


def _looked_up(names: Names, flat: list[Any]) -> NDArray[np.int32]:
    if isinstance(names.nodes, range) and str in map(type, flat):
        raise KeyError  # a range would compare the text with each of its numbers
    return np.fromiter(map(names.index, flat), np.int32, len(flat))


def _row_by_row(names: Names, rows: list[Any], most: int | None) -> tuple[NodeSets, Unread]:
    """For rows of mixed forms, and for those among which some are bad."""
    members: list[int] = []
    sizes, unread = np.zeros(len(rows), np.int64), {}
    for row, nodes in enumerate(rows):
        start = len(members)
        for name in each(nodes):
            if (position := names.find(name) if is_name(name) else None) is None:
                unread[row] = name
                break
            members.append(position)
        sizes[row] = len(members) - start
        if len(unread) == most:
            break
    return NodeSets(members, offsets_of(sizes)), unread
