"""From a user's column of names to positions: lists, numpy arrays, pandas and Arrow."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.core.arrays import first_outside, offsets_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Names
from fastsep.core.sets import NodeSets

_NAMES = {str, int}
_COLLECTIONS = {list, tuple, set, frozenset, np.ndarray}


def as_rows(column: Any) -> list[Any] | NDArray[Any]:
    """A column as something that has a length and can be sliced.

    Looping over a data frame gives its titles, and over an Arrow array gives wrappers, so these
    are asked for their values. Neither library has to be imported for that.
    """
    if hasattr(column, "to_pylist"):
        is_numbers = str(getattr(column, "type", "")).startswith(("int", "uint"))
        # numpy has no missing integer: it would turn the whole column into floats.
        return np.asarray(column) if is_numbers and not column.null_count else column.to_pylist()
    if hasattr(column, "to_numpy"):
        values = column.to_numpy()
        return column.to_numpy(dtype=object) if values.dtype.kind == "f" else values  # type: ignore[no-any-return]
    return column if isinstance(column, np.ndarray) else list(column)


def column_of(names: Names, rows: list[Any] | NDArray[Any]) -> NodeSets:
    """The positions of a column that has one node argument in each row."""
    if isinstance(rows, np.ndarray):
        if rows.dtype.kind in "iu" and rows.ndim <= 2 and isinstance(names.nodes, range):
            return _numbered(names, rows)
        rows = rows.tolist()
    kinds = set(map(type, rows))
    with suppress(KeyError, ValueError, TypeError):
        if kinds <= _NAMES:
            return NodeSets(_looked_up(names, rows))
        if kinds <= _COLLECTIONS and set(map(type, flat := list(chain(*rows)))) <= _NAMES:
            return NodeSets(_looked_up(names, flat), offsets_of(list(map(len, rows))))
    return _row_by_row(names, rows)


def _numbered(names: Names, rows: NDArray[Any]) -> NodeSets:
    width, flat = rows.shape[1] if rows.ndim == 2 else 1, rows.reshape(-1)
    if (bad := first_outside(flat, len(names))) is not None:
        raise InvalidQuery(names.unknown(flat[bad]), bad // width)
    return NodeSets(flat, np.arange(len(rows) + 1) * width if rows.ndim == 2 else None)


def _looked_up(names: Names, flat: list[Any]) -> NDArray[np.int32]:
    if isinstance(names.nodes, range) and str in map(type, flat):
        raise KeyError  # a range would compare the text with each of its numbers
    return np.fromiter(map(names.index, flat), np.int32, len(flat))


def _row_by_row(names: Names, rows: Iterable[object]) -> NodeSets:
    """For rows of mixed forms, and to find the row that holds an unknown name."""
    members: list[int] = []
    sizes: list[int] = []
    try:
        for nodes in rows:
            members += (positions := names.positions(nodes))
            sizes.append(len(positions))
    except InvalidQuery as error:
        raise InvalidQuery(error.reason, len(sizes)) from None
    return NodeSets(members, offsets_of(sizes))
