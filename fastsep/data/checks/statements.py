"""The statements of a basis as pairs of nodes, and what tests say about them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

import fastsep as fs
from fastsep.data.common import Array
from fastsep.queries.independencies import Basis

# Past this many statements, the missing-edge basis mostly repeats itself, and may never end.
MAX_BY_DEFAULT = 20_000
# These keep a check's table within a few gigabytes.
MAX_STATEMENTS = 1_000_000
MAX_GIVEN_NODES = 20_000_000

DETERMINED = "the given columns determine x or y"
TOO_FEW_ROWS = "too few rows"


@dataclass(frozen=True)
class Statements:
    """Statement i says that `x[i]` ⊥ `y[i]` given `given[i]`, all as positions in `g.nodes`."""

    x: Array
    y: Array
    given: fs.NodeSets

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[int, int, Sequence[int]]]) -> Self:
        x = np.array([row[0] for row in rows], np.intp)
        y = np.array([row[1] for row in rows], np.intp)
        return cls(x, y, fs.NodeSets.from_rows(row[2] for row in rows))

    def __len__(self) -> int:
        return len(self.x)

    def rows(self) -> Iterator[tuple[int, int, list[int]]]:
        return zip(self.x.tolist(), self.y.tolist(), self.given.tolist(), strict=True)

    def nodes(self, i: int) -> list[int]:
        """x, y, and then the given nodes."""
        return [int(self.x[i]), int(self.y[i]), *self.given[i].tolist()]

    def at(self, which: Array) -> "Statements":
        """The statements at some positions, which are distinct and in order."""
        if len(which) == len(self):
            return self
        sets = fs.NodeSets.from_rows(self.given[i] for i in which.tolist())
        return Statements(self.x[which], self.y[which], sets)

    def involve(self, is_marked: Array) -> Array:
        """Whether each statement has a marked node."""
        marked_before = np.append(0, is_marked[self.given.indices].cumsum())
        in_given = np.diff(marked_before[self.given.offsets]) > 0
        return np.asarray(in_given | is_marked[self.x] | is_marked[self.y])


class Result(NamedTuple):
    """What the `test` says of one statement, or with arrays of several.

    The `estimate` of the effect size has the limits `low` and `high`. `gain` is twice the
    log-likelihood that the dependence gains, less what chance alone would. Unlike a p-value it does
    not underflow, so it ranks the violations.
    """

    test: str
    p_value: Any
    gain: Any
    estimate: Any = np.nan
    low: Any = np.nan
    high: Any = np.nan


class Results:
    """The fields of `Result` for each statement, and the `rows` that it was tested on.

    A statement that has no result has a `reason`.
    """

    def __init__(self, count: int) -> None:
        self.p_value, self.gain, self.estimate, self.low, self.high = np.full((5, count), np.nan)
        self.test, self.reason = np.full((2, count), "", object)
        self.rows = np.zeros(count, np.intp)

    def record(self, at: int | Array, result: Result) -> None:
        for name, value in result._asdict().items():
            getattr(self, name)[at] = value
        self.reason[at] = ""

    def leave_untested(self, at: int | Array, reason: str) -> None:
        self.record(at, Result("", np.nan, np.nan))
        self.reason[at] = reason


def correlation_gain(correlation: Any, rows: int) -> Any:
    """The `gain` of a correlation between normal variables."""
    return -rows * np.log1p(-np.minimum(correlation**2, 1 - 1e-15)) - 1


def implied(g: fs.Graph, basis: Basis | None) -> tuple[Basis, Statements]:
    """The basis that was asked for. By default, the fullest one that is of a reasonable size."""
    if basis is None:
        statements = _listed(g, "missing_edge", MAX_BY_DEFAULT)
        if statements is not None:
            return "missing_edge", statements
        basis = "pairwise"
    statements = _listed(g, basis, MAX_STATEMENTS)
    if statements is None:
        advice = "use basis='pairwise'" if basis == "missing_edge" else "check a part of the graph"
        raise fs.LimitExceeded(
            f"the {basis} basis is past the limit of {MAX_STATEMENTS:,} statements, or of "
            f"{MAX_GIVEN_NODES:,} given nodes in all; {advice}"
        )
    return basis, statements


def given_parents(g: fs.Graph, pairs: set[tuple[int, int]]) -> Statements:
    """For those of the pairs that the local basis covers, one node given the other's parents."""
    local = _pair_by_pair(fs.batch.implied_independencies(g, "local"))
    return Statements.from_rows([row for row in local if row[:2] in pairs])


def _listed(g: fs.Graph, basis: Basis, most: int) -> Statements | None:
    """The statements of a basis, or None if there are too many."""
    chunks = []
    count = given_nodes = 0
    for chunk in fs.batch.implied_independencies(g, basis):
        chunks.append(chunk)
        count += len(chunk.y.indices)
        given_nodes += int(chunk.y.sizes @ chunk.given.sizes)
        if count > most or given_nodes > MAX_GIVEN_NODES:
            return None
    if basis == "local" or not chunks:
        return Statements.from_rows(list(dict.fromkeys(_pair_by_pair(chunks))))
    x = np.concatenate([chunk.x.indices for chunk in chunks])
    y = np.concatenate([chunk.y.indices for chunk in chunks])
    return Statements(x, y, fs.NodeSets.concatenate([chunk.given for chunk in chunks]))


def _pair_by_pair(chunks: Iterable[Any]) -> Iterator[tuple[int, int, tuple[int, ...]]]:
    """A statement about one node and a set, as one about each pair, with the lower node first."""
    for chunk in chunks:
        rows = zip(chunk.x.tolist(), chunk.y.tolist(), chunk.given.tolist(), strict=True)
        for (x,), ys, given in rows:
            for y in ys:
                yield min(x, y), max(x, y), tuple(given)
