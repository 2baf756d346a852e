"""A user's table of data as an array of numbers or of category codes, with only numpy.

Nothing is dropped or filled in. A column that a test cannot use is refused by name.
"""

from collections.abc import Mapping
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.columns.lookup import columns_by_title
from fastsep.core.arrays import Bools, Bytes, as_array
from fastsep.core.errors import InvalidGraph, InvalidQuery
from fastsep.core.names import Name, Names, numbered, show

Floats = NDArray[np.float64]
MAX_CATEGORIES = 256


def titled_columns(data: Any) -> tuple[Names, list[Any]]:
    """The columns of a frame, an Arrow table or a dict; or of a matrix, numbered from 0."""
    if isinstance(data, np.ndarray | list | tuple):
        matrix = _matrix(data)
        return numbered(matrix.shape[1]), list(matrix.T)
    try:
        titled = list(data.items()) if isinstance(data, Mapping) else columns_by_title(data)
    except InvalidQuery:
        raise InvalidQuery(
            f"the data must be a data frame, a dict of columns or a numpy array, not {show(data)}"
        ) from None
    try:
        names = Names(title for title, _ in titled)  # type: ignore[misc]
    except InvalidGraph as error:
        raise InvalidQuery(f"the titles of the columns name the nodes, but {error}") from None
    if not titled:
        raise InvalidQuery("the data have no columns")
    return names, [column for _, column in titled]


def as_numbers(data: Any) -> tuple[Names, Floats]:
    """The names, and a matrix with a column for each. It may hold NaN, and may be no copy."""
    if type(data) is np.ndarray and data.dtype.kind in "biuf":
        return numbered(_matrix(data).shape[1]), data.astype(np.float64, copy=False)
    names, columns = titled_columns(data)
    for name, column in zip(names.nodes, columns, strict=True):
        if str(getattr(column, "dtype", "")) == "category":
            raise InvalidQuery(f"column {show(name)} holds categories, where numbers are needed")
    arrays = _arrays(names, columns)
    return names, np.array(list(map(_numbers, names.nodes, arrays))).T


def as_codes(data: Any) -> tuple[Names, Bytes]:
    """The names, and for each a row that numbers its column's distinct values from 0."""
    names, columns = titled_columns(data)
    return names, np.array(list(map(_codes, names.nodes, _arrays(names, columns))))


def refuse_missing(name: Name, is_missing: Bools) -> None:
    """Refuse a column that has a missing value."""
    if is_missing.any():
        raise InvalidQuery(
            f"column {show(name)} has a missing value in {is_missing.sum():,} of its "
            f"{len(is_missing):,} rows; drop those rows, fill them in, or leave the column out"
        )


def constant_column(name: Name) -> InvalidQuery:
    """The error for a column that has one value."""
    return InvalidQuery(f"column {show(name)} is constant, so it cannot be tested; leave it out")


def _matrix(data: Any) -> NDArray[Any]:
    try:
        matrix = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    except ValueError:
        raise InvalidQuery("the rows of the data differ in length") from None
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InvalidQuery(f"the data must have the shape (rows, columns), not {matrix.shape}")
    if matrix.dtype.kind == "U" and not isinstance(data, np.ndarray):
        return np.array(data, object)  # or a NaN among text would become the word "nan"
    return matrix


def _arrays(names: Names, columns: list[Any]) -> list[NDArray[Any]]:
    """Flat arrays of one length, without a missing value."""
    arrays: list[NDArray[Any]] = []
    for name, column in zip(names.nodes, columns, strict=True):
        array = np.array(column, object) if isinstance(column, list | tuple) else as_array(column)
        if array.ndim != 1:
            raise InvalidQuery(f"column {show(name)} must have one value in each row")
        if arrays and len(array) != len(arrays[0]):
            raise InvalidQuery(
                f"column {show(name)} has {len(array):,} rows, "
                f"but {show(names.nodes[0])} has {len(arrays[0]):,}"
            )
        if np.ma.is_masked(column):
            refuse_missing(name, np.ma.getmaskarray(column))
        refuse_missing(name, _where_missing(name, array))
        arrays.append(array)
    if not len(arrays[0]):
        raise InvalidQuery("the data have no rows")
    return arrays


def _where_missing(name: Name, array: NDArray[Any]) -> Bools:
    if array.dtype.kind not in "OUT":
        return np.asarray(array != array)  # NaN and NaT
    values = array.tolist()
    try:
        missing = set(filter(_is_missing, set(values)))
    except TypeError:
        raise InvalidQuery(f"column {show(name)} must have one value in each row") from None
    return np.array([value in missing for value in values] if missing else [], np.bool_)


def _is_missing(value: object) -> bool:
    """None, empty text, and whatever does not plainly equal itself: NaN, NaT and pandas' NA."""
    equals_itself = value == value
    if not (isinstance(equals_itself, bool | np.bool_) and equals_itself):
        return True
    return value is None or (isinstance(value, str) and not value)


def _numbers(name: Name, array: NDArray[Any]) -> Floats:
    if array.dtype.kind not in "biuf":
        for value in array:
            if not isinstance(value, Number | np.bool_) or isinstance(value, complex):
                raise InvalidQuery(f"column {show(name)} holds {show(value)}, which is no number")
    return array.astype(np.float64)


def _codes(name: Name, array: NDArray[Any]) -> Bytes:
    if array.dtype.kind == "O":  # which may mix types that cannot be sorted
        numbers: dict[object, int] = {}
        array = np.array([numbers.setdefault(value, len(numbers)) for value in array.tolist()])
    distinct = np.unique(array)
    if len(distinct) > MAX_CATEGORIES:
        raise InvalidQuery(
            f"column {show(name)} has {len(distinct):,} distinct values, past the limit of "
            f"{MAX_CATEGORIES} categories; group them, leave it out, or use a test for numbers"
        )
    if len(distinct) == 1:
        raise constant_column(name)
    return distinct.searchsorted(array).astype(np.uint8)
