"""The answers of a batch, and operations such as `join` and `take` that work on every form.

They are an array, a `NodeSets`, or a record whose columns are arrays and one `NodeSets`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastsep.core.arrays import Bools
from fastsep.core.sets import NodeSets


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


@dataclass(frozen=True, eq=False)
class MethodSets:
    """A method and a set for each row of a batch. `method[i]` is `methods[codes[i]]`.

    With `method="optimal"`, `guaranteed[i]` says that the row has an adjustment set that is proven
    optimal. For an ensemble, `method`, `codes` and `guaranteed` have the shape of
    `SetAnswers.found`.
    """

    codes: NDArray[np.uint8]
    sets: NodeSets
    methods: tuple[str, ...]
    guaranteed: Bools | None = None

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def method(self) -> NDArray[np.object_]:
        """The name of each row's method."""
        names: NDArray[np.object_] = np.array(self.methods, object)[self.codes]
        return names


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


Answers: TypeAlias = Bools | NodeSets | SetAnswers | MethodSets
# For each row of a batch: why it is bad, or None.
Errors: TypeAlias = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class PartialAnswers:
    """What a batch gives with `keep_going=True`.

    `errors[i]` says why row i is bad, or is None. `answers` is what the batch of only the good rows
    gives, so that a bad row is never mistaken for a no. `to_frame` and `to_arrow` join the two.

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


def join(parts: Sequence[Answers]) -> Answers:
    """The answers to consecutive parts of a batch, at least one, as the answers to the whole."""
    return _by_column(parts, np.concatenate, NodeSets.concatenate)


def take(answers: Answers, rows: NDArray[np.integer[Any]]) -> Answers:
    """Some of the rows, by number."""
    return _by_column([answers], lambda own: own[0][rows], lambda own: own[0].take(rows))


def by_member(answers: Answers, members: int, rows: int) -> Answers:
    """The same answers, with arrays that have a row for each member of an ensemble."""
    return _by_column([answers], lambda own: own[0].reshape(members, rows), lambda own: own[0])


def with_sets(answers: Answers, change: Callable[[NodeSets], NodeSets]) -> Answers:
    """The same answers with their sets changed, if they have any."""
    return _by_column([answers], lambda own: own[0], lambda own: change(own[0]))


def sets_of(answers: Answers) -> NodeSets | None:
    """The column of sets, which the answers of a test lack."""
    if isinstance(answers, np.ndarray):
        return None
    return answers if isinstance(answers, NodeSets) else answers.sets


def members_in(answers: Answers) -> int:
    """How many nodes the sets of some answers hold."""
    sets = sets_of(answers)
    return 0 if sets is None else len(sets.indices)


def _by_column(
    parts: Sequence[Any],
    of_arrays: Callable[[Sequence[Any]], Any],
    of_sets: Callable[[Sequence[NodeSets]], NodeSets],
) -> Answers:
    """Answers of the same type, each of whose columns is made from that column of the parts."""
    first = parts[0]
    if isinstance(first, np.ndarray):
        flags: Bools = of_arrays(parts)
        return flags
    if isinstance(first, NodeSets):
        return of_sets(parts)
    columns = {
        each.name: _by_column([getattr(part, each.name) for part in parts], of_arrays, of_sets)
        for each in fields(first)
        if isinstance(getattr(first, each.name), np.ndarray | NodeSets)
    }
    record: Answers = replace(first, **columns)
    return record
