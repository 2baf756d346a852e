"""Array types, and the one place where a caller's integers become positions."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Int32s: TypeAlias = NDArray[np.int32]
Int64s: TypeAlias = NDArray[np.int64]
Integers: TypeAlias = NDArray[np.integer[Any]]

MAX_INDEX = 2**31 - 1


def integers(values: ArrayLike, what: str, error: type[Exception]) -> NDArray[np.integer[Any]]:
    """A flat copy of `values` at their own width.

    Range checks then see true values, which no other thread can change afterwards.
    """
    return flat_integers(values, what, error).copy()


def flat_integers(values: ArrayLike, what: str, error: type[Exception]) -> NDArray[np.integer[Any]]:
    """`integers` with no copy, for a caller that checks only what it has copied itself."""
    try:
        array = as_array(values)
    except ValueError:
        raise error(f"{what} must be a flat sequence of integers") from None
    if array.ndim != 1:
        raise error(f"{what} must be a flat sequence of integers, not of shape {array.shape}")
    if not len(array):
        return np.empty(0, np.int32)
    if array.dtype.kind not in "iu":
        raise error(f"{what} must hold integers, not {array.dtype}")
    return array


def as_array(values: Any) -> NDArray[Any]:
    """`np.asarray`, also for a polars series or frame with integers that numpy lacks."""
    try:
        return np.asarray(values)
    except Exception:
        if not type(values).__module__.startswith("polars."):
            raise
        return np.asarray(values.to_list() if hasattr(values, "to_list") else values.rows())


def first_outside(array: NDArray[np.integer[Any]], stop: int) -> int | None:
    """Where `array` first leaves range(stop), or None if it never does."""
    if not len(array) or (array.min() >= 0 and int(array.max()) < stop):
        return None
    return int(np.argmax((array < 0) | (array >= stop)))


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """The same array, made read-only."""
    array.setflags(write=False)
    return array


def offsets_of(sizes: ArrayLike) -> Int64s:
    """Where each of a run of segments starts, and then where the last one ends."""
    sizes = np.asarray(sizes)
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=offsets[1:])
    return offsets
