"""Columns of node sets: what batches take and give."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsep.core.arrays import (
    MAX_INDEX,
    Bools,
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


@dataclass(frozen=True, eq=False)
class SetAnswers:
    """The answers of a batch of searches.

    Where `found[i]` is false no set exists, and `sets[i]` is empty. Where it is true, `sets[i]`
    is the set in ascending order, and may be empty too: the empty set works. With
    `method="optimal"`, `guaranteed[i]` is what `OptimalSet.guaranteed` is for a single set.
    For adjustment in a cyclic graph, a false `found[i]` does not prove that no set exists.

    For each row of each member of an ensemble, the flags have the shape (count, rows), and the set
    of `found[m, i]` is `sets[m * rows + i]`.
    """

    found: Bools
    sets: NodeSets
    guaranteed: Bools | None = None

    def __len__(self) -> int:
        return len(self.found)

    def found_sets(self) -> NodeSets:
        """The sets of the rows that have one."""
        return NodeSets.adopt(self.sets.indices, self.sets.offsets[np.r_[True, self.found.ravel()]])


class OptimalSet(frozenset[Any]):
    """The valid adjustment set that `method="optimal"` finds.

    If `guaranteed`, no permitted set gives a smaller asymptotic variance in any model. If not, it
    is still the best among the ancestors of x, y and `include`, but another may beat it.
    """

    guaranteed: bool

    def __new__(cls, nodes: Iterable[Any] = (), guaranteed: bool = False) -> OptimalSet:
        self = super().__new__(cls, nodes)
        self.guaranteed = guaranteed
        return self

    def __repr__(self) -> str:
        return f"OptimalSet({set(self)}, guaranteed={self.guaranteed})"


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


Answers: TypeAlias = Bools | SetAnswers | NodeSets
# For each row of a batch: why it is bad, or None.
Errors: TypeAlias = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class PartialAnswers:
    """What a batch gives with `keep_going=True`.

    `errors[i]` says why row i is bad, or is None. `answers` is what the batch of only the good
    rows gives, so that no bad row can pass for a no. `to_frame` and `to_arrow` join the two.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C")])
    >>> some = fs.batch.is_separated(g, ["A", "Q", "C"], "C", {"B"}, keep_going=True)
    >>> some.answered.tolist(), some.answers.tolist()
    ([True, False, False], [True])
    >>> some.errors.tolist()
    [None, "unknown node 'Q'", "x and y must be disjoint, but both hold 'C'"]
    """

    answers: Answers
    errors: Errors
    members: int = 1  # of an ensemble, how many answered each good row

    @property
    def answered(self) -> Bools:
        """Whether each row has an answer."""
        return ~self.errors.astype(np.bool_)


def join(parts: Sequence[Any]) -> Answers:
    """The answers to consecutive parts of a batch, at least one, as the answers to the whole."""
    if isinstance(parts[0], NodeSets):
        return NodeSets.concatenate(parts)
    if isinstance(parts[0], SetAnswers):
        found = np.concatenate([part.found for part in parts])
        sets = NodeSets.concatenate([part.sets for part in parts])
        if parts[0].guaranteed is None:
            return SetAnswers(found, sets)
        return SetAnswers(found, sets, np.concatenate([part.guaranteed for part in parts]))
    return np.concatenate(parts)
