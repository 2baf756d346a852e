"""Pairs and triples of nodes, as columns and as matrices."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fastsep.core.arrays import Bools, Int32s, Int64s, offsets_of
from fastsep.core.edges import Ends, pairs_of
from fastsep.core.errors import LimitExceeded
from fastsep.core.loading import load

# Listing this many takes about 2 GB. A sparse skeleton of 30,000 nodes has under a million.
MAX_TRIPLES = 50_000_000


class Triples(NamedTuple):
    """Three columns of nodes: the ends a and c, and b between them."""

    a: Int32s
    b: Int32s
    c: Int32s

    def take(self, rows: Bools | Int64s) -> Triples:
        """Some of the triples, by a mask or by number."""
        return Triples(self.a[rows], self.b[rows], self.c[rows])

    @property
    def ends(self) -> Ends:
        """The columns a and c."""
        return self.a, self.c


def paths_of_two(adjacent: Bools) -> Triples:
    """Every path a - b - c with a < c."""
    middles, ends = pairs_in(adjacent)
    # Each entry of an adjacency list is paired with all the later ones of that list.
    first, second = ranges(np.arange(len(ends)) + 1, starts_of(len(adjacent), middles)[middles + 1])
    return Triples(ends[first], middles[first], ends[second])


def ranges(starts: Int64s, stops: Int64s) -> tuple[Int64s, Int64s]:
    """The pairs (i, j) with j in `range(starts[i], stops[i])`, as two columns.

    Callers make a triple of each pair, so the limit on triples is checked here.
    """
    sizes = stops - starts
    if (total := int(sizes.sum())) > MAX_TRIPLES:
        raise LimitExceeded(
            f"the skeleton is too dense to orient: its {total:,} triples are past the limit of "
            f"{MAX_TRIPLES:,}. A larger max_given or a smaller alpha leaves fewer edges"
        )
    owners = np.arange(len(sizes)).repeat(sizes)
    return owners, np.arange(len(owners)) + (starts - offsets_of(sizes)[:-1])[owners]


def pairs_in(matrix: Bools) -> Ends:
    """The row and the column of each entry that is set, in order."""
    entries = np.flatnonzero(matrix)
    rows = entries // max(matrix.shape[1], 1)
    return rows.astype(np.int32), (entries - rows * matrix.shape[1]).astype(np.int32)


def matrix_of(n: int, pairs: Ends) -> Bools:
    """The matrix of n nodes in which these entries are set."""
    matrix = np.zeros((n, n), np.bool_)
    matrix[pairs] = True
    return matrix


def ancestors_along(n: int, arrows: Ends) -> Bools:
    """A matrix in which [v, u] says that the arrows lead from u to v. Cycles are allowed."""
    rustworkx = load("rustworkx")
    graph = rustworkx.PyDiGraph()
    graph.add_nodes_from(range(n))
    graph.add_edges_from_no_data(list(pairs_of(arrows)))
    ancestors = np.zeros((n, n), np.bool_)
    for v in range(n):
        ancestors[v, list(rustworkx.ancestors(graph, v))] = True
    return ancestors


def ends_in(table: Int32s) -> Ends:
    """The x and y of each row of a table."""
    return table[:, 0], table[:, 1]


def starts_of(n: int, nodes: Int32s) -> Int64s:
    """Where the run of each of n nodes starts in a sorted column, and then where the last ends."""
    return offsets_of(np.bincount(nodes, minlength=n))
