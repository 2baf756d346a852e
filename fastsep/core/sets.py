"""Columns of node sets: what batches take and give."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsep.core.arrays import (
    MAX_INDEX,
    Int32s,
    Int64s,
    first_outside,
    frozen,
    integers,
    offsets_of,
)
from fastsep.core.errors import InvalidQuery


class NodeSets:
    """An immutable column of node sets, given as positions in `g.nodes`.

    Row i is `indices[offsets[i]:offsets[i + 1]]`. Without offsets, each row is one node. The
    arrays are copied, so changing them afterwards changes nothing here.

    >>> sets = NodeSets([4, 0, 2], [0, 1, 1, 3])
    >>> len(sets), sets[2].tolist(), sets.tolist()
    (3, [0, 2], [[4], [], [0, 2]])
    """

    __slots__ = ("_indices", "_offsets")

    def __init__(self, indices: ArrayLike, offsets: ArrayLike | None = None) -> None:
        given = integers(indices, "indices", InvalidQuery)
        self._offsets = None if offsets is None else _checked_offsets(offsets, len(given))
        if (bad := first_outside(given, MAX_INDEX)) is not None:
            raise InvalidQuery(f"{given[bad]} is not a node position", self.row_of(bad))
        self._indices: Int32s = frozen(given.astype(np.int32, copy=False))

    @classmethod
    def adopt(cls, indices: Int32s, offsets: Int64s | None = None) -> NodeSets:
        """Wrap arrays that fastsep made itself, with no copy or check. Not for users' arrays."""
        sets = object.__new__(cls)
        sets._indices = frozen(indices)
        sets._offsets = None if offsets is None else frozen(offsets)
        return sets

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[int]]) -> NodeSets:
        """One row for each sequence of positions."""
        rows = list(rows)
        return cls(list(chain.from_iterable(rows)), offsets_of([len(row) for row in rows]))

    @classmethod
    def concatenate(cls, parts: Sequence[NodeSets]) -> NodeSets:
        """The rows of all the parts, in order."""
        if len(parts) == 1:
            return parts[0]
        indices = np.concatenate([np.empty(0, np.int32), *(part.indices for part in parts)])
        sizes = np.concatenate([np.empty(0, np.int64), *(part.sizes for part in parts)])
        return cls.adopt(indices, offsets_of(sizes))

    @property
    def indices(self) -> Int32s:
        """The members of all rows, end to end."""
        return self._indices

    @property
    def offsets(self) -> Int64s:
        """Where each row starts in `indices`, and then where the last one ends."""
        return np.arange(len(self) + 1) if self._offsets is None else self._offsets

    @property
    def arrays(self) -> tuple[Int32s, Int64s | None]:
        """The indices, and the offsets unless each row is one node."""
        return self._indices, self._offsets

    @property
    def sizes(self) -> Int64s:
        """The number of members of each row."""
        return np.diff(self.offsets)

    @property
    def one_a_row(self) -> bool:
        """Whether the column was made without offsets."""
        return self._offsets is None

    def row_of(self, at: int) -> int:
        """The row that holds `indices[at]`."""
        if self._offsets is None:
            return at
        return int(np.searchsorted(self._offsets, at, side="right")) - 1

    def take(self, rows: NDArray[np.integer[Any]]) -> NodeSets:
        """Some of the rows, by number. They may come in any order, and more than once.

        >>> NodeSets([4, 0, 2], [0, 1, 3]).take(np.array([1, 1, 0])).tolist()
        [[0, 2], [0, 2], [4]]
        """
        if self._offsets is None:
            return NodeSets.adopt(self._indices[rows])
        starts = self._offsets[:-1][rows]
        offsets = offsets_of(sizes := self._offsets[1:][rows] - starts)
        at = (starts - offsets[:-1]).repeat(sizes) + np.arange(offsets[-1])
        return NodeSets.adopt(self._indices[at], offsets)

    def tolist(self) -> list[list[int]]:
        """The rows as lists of positions."""
        flat, offsets = self._indices.tolist(), self.offsets.tolist()
        return [flat[offsets[i] : offsets[i + 1]] for i in range(len(self))]

    def __len__(self) -> int:
        return len(self._indices) if self._offsets is None else len(self._offsets) - 1

    @overload
    def __getitem__(self, row: int) -> Int32s: ...
    @overload
    def __getitem__(self, row: slice) -> NodeSets: ...
    def __getitem__(self, row: int | slice) -> Int32s | NodeSets:
        if isinstance(row, slice):
            return self._slice(range(len(self))[row])
        i = range(len(self))[operator.index(row)]
        start, stop = (i, i + 1) if self._offsets is None else self._offsets[i : i + 2]
        return self._indices[start:stop]

    def _slice(self, rows: range) -> NodeSets:
        if rows.step != 1 or not rows:
            return NodeSets.from_rows(self[i].tolist() for i in rows)
        if self._offsets is None:
            return NodeSets.adopt(self._indices[rows.start : rows.stop])
        offsets = self._offsets[rows.start : rows.stop + 1]
        return NodeSets.adopt(self._indices[offsets[0] : offsets[-1]], offsets - offsets[0])

    def __iter__(self) -> Iterator[Int32s]:
        return (self[i] for i in range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, NodeSets):
            return NotImplemented
        return np.array_equal(self.indices, other.indices) and np.array_equal(
            self.offsets, other.offsets
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return NodeSets, (self._indices, self._offsets)

    def __repr__(self) -> str:
        return f"<NodeSets: {len(self)} rows, {len(self._indices)} members>"


def _checked_offsets(offsets: ArrayLike, members: int) -> Int64s:
    # An unsigned value that wraps in the cast turns negative, and so fails the order check.
    copy = integers(offsets, "offsets", InvalidQuery).astype(np.int64, copy=False)
    if not len(copy) or copy[0] != 0 or copy[-1] != members:
        raise InvalidQuery(f"offsets must start at 0 and end at the number of indices, {members}")
    falls = copy[1:] < copy[:-1]
    if falls.any():
        raise InvalidQuery("offsets must not decrease", int(np.argmax(falls)))
    return frozen(copy)


class Chunk:
    """A chunk of a listing: columns of the same length, as attributes."""

    def __init__(self, **columns: NodeSets) -> None:
        vars(self).update(columns)

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    def rows(self) -> Iterator[tuple[list[int], ...]]:
        """Each row, as a list of numbers for each column."""
        return zip(*(column.tolist() for column in vars(self).values()), strict=True)


@dataclass(frozen=True)
class Independencies(Chunk):
    """A chunk of statements in columns: row i says that `x[i]` ⊥ `y[i]` given `given[i]`."""

    x: NodeSets
    y: NodeSets
    given: NodeSets
