"""The statements of a basis as pairs of nodes, and what tests say about them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import fastsep as fs
from fastsep.data.common import Array

# Past this many, the missing-edge basis mostly repeats itself, and may never end.
MAX_BY_DEFAULT = 20_000
MAX_STATEMENTS = 1_000_000
MAX_MEMBERS = 20_000_000
DETERMINED = "the given columns determine x or y"


@dataclass(frozen=True)
class Statements:
    """Statement i says that `x[i]` ⊥ `y[i]` given `given[i]`, all as positions in `g.nodes`."""

    x: Array
    y: Array
    given: fs.NodeSets

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[int, int, Sequence[int]]]) -> Self:
        x, y = (np.array([row[side] for row in rows], np.intp) for side in (0, 1))
        return cls(x, y, fs.NodeSets.from_rows(row[2] for row in rows))

    def __len__(self) -> int:
        return len(self.x)

    def rows(self) -> Iterator[tuple[int, int, list[int]]]:
        return zip(self.x.tolist(), self.y.tolist(), self.given.tolist(), strict=True)

    def nodes(self, i: int) -> list[int]:
        return [self.x[i], self.y[i], *self.given[i].tolist()]

    def count(self, marked: Array) -> Array:
        """How many of each statement's nodes are marked."""
        before = np.r_[0, marked[self.given.indices].cumsum()]
        return np.asarray(np.diff(before[self.given.offsets]) + marked[self.x] + marked[self.y])


class Results:
    """A test's outcome for each statement. Where `reason` is not empty, there is none."""

    def __init__(self, count: int) -> None:
        self.estimate, self.low, self.high, self.p = np.full((4, count), np.nan)
        # Twice the log-likelihood that the dependence gains, less what chance alone would. Unlike
        # a p-value it does not underflow, so it ranks the violations.
        self.gain = np.full(count, np.nan)
        self.test, self.reason = np.full((2, count), "", object)

    def withdraw(self, i: int, reason: str) -> None:
        self.estimate[i] = self.low[i] = self.high[i] = self.p[i] = self.gain[i] = np.nan
        self.test[i], self.reason[i] = "", reason


def implied(g: fs.Graph, basis: str | None) -> tuple[str, Statements]:
    """The basis that was asked for. By default, the fullest one that is of a reasonable size."""
    if basis is None and (few := _listed(g, "missing_edge", MAX_BY_DEFAULT)) is not None:
        return "missing_edge", few
    basis = basis or "pairwise"
    if (statements := _listed(g, basis, MAX_STATEMENTS)) is None:
        advice = "use basis='pairwise'" if basis == "missing_edge" else "check a part of the graph"
        raise fs.LimitExceeded(
            f"the {basis} basis is past the limit of {MAX_STATEMENTS:,} statements, or of "
            f"{MAX_MEMBERS:,} given nodes in all; {advice}"
        )
    return basis, statements


def _listed(g: fs.Graph, basis: str, most: int) -> Statements | None:
    chunks, count, members = [], 0, 0
    for chunk in fs.batch.implied_independencies(g, basis):
        chunks.append(chunk)
        count += len(chunk.y.indices)
        members += int(chunk.y.sizes @ chunk.given.sizes)
        if count > most or members > MAX_MEMBERS:
            return None
    if basis == "local" or not chunks:
        return Statements.from_rows(list(dict.fromkeys(_pairs(chunks))))
    xs, ys = zip(*((chunk.x.indices, chunk.y.indices) for chunk in chunks), strict=True)
    sets = fs.NodeSets.concatenate([chunk.given for chunk in chunks])
    return Statements(np.concatenate(xs), np.concatenate(ys), sets)


def given_parents(g: fs.Graph, pairs: set[tuple[int, int]]) -> Statements:
    """For those of the pairs that the local basis covers, one node given the other's parents."""
    local = _pairs(fs.batch.implied_independencies(g, "local"))
    return Statements.from_rows([row for row in local if row[:2] in pairs])


def _pairs(chunks: Iterable[Any]) -> Iterator[tuple[int, int, tuple[int, ...]]]:
    for c in chunks:
        sets = map(tuple, c.given.tolist())
        for (x,), ys, z in zip(c.x.tolist(), c.y.tolist(), sets, strict=True):
            yield from ((min(x, y), max(x, y), z) for y in ys)
