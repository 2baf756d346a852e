"""The edges between each pair of nodes as one integer, and tallies of those over many graphs.

The integer has two bits for each of `EDGE_TYPES`. The first is for an edge from the lower position
to the higher one, or a symmetric edge, and the second for an edge the other way.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsep.answers.distance import EdgeLists
from fastsep.core.arrays import Int64s
from fastsep.core.edges import Ends, flipped, joined, where
from fastsep.core.members import Members
from fastsep.core.structure import EDGE_TYPES, SYMMETRIC, Structure

_BITS = 2 * len(EDGE_TYPES)


def edge_bit(edge_type: str, is_reversed: bool = False) -> int:
    """The bit for one edge."""
    return 1 << (2 * EDGE_TYPES.index(edge_type) + is_reversed)


_HEAD_AT_HIGHER = edge_bit("->") | edge_bit("o->") | edge_bit("<->")
_HEAD_AT_LOWER = edge_bit("->", True) | edge_bit("o->", True) | edge_bit("<->")


def edges_by_pair(n: int, graphs: Sequence[EdgeLists]) -> tuple[Int64s, Int64s]:
    """Each adjacent pair of each graph as `(graph * n + lower) * n + higher`, and its edges.

    `graphs` has a list for each of `EDGE_TYPES`. The pairs ascend.
    """
    keys, bits = [], []
    for edge_type, (start, u, v) in zip(EDGE_TYPES, graphs, strict=True):
        graph = np.arange(len(start) - 1).repeat(np.diff(start))
        keys.append((graph * n + np.minimum(u, v)) * n + np.maximum(u, v))
        bits.append(edge_bit(edge_type) << ((u > v) & (edge_type not in SYMMETRIC)))
    pairs, pair = np.unique(np.concatenate(keys), return_inverse=True)
    edges = np.zeros(len(pairs), np.int64)
    np.bitwise_or.at(edges, pair, np.concatenate(bits))
    return pairs, edges


def _pairs_of(graphs: Structure | Members) -> tuple[Int64s, Int64s]:
    return edges_by_pair(len(graphs.names), [EdgeLists.of(graphs, t) for t in EDGE_TYPES])


def ends_of_pairs(pairs: Int64s, n: int) -> Ends:
    """The lower and the higher node of each pair that `edges_by_pair` gives."""
    lower, higher = np.divmod(pairs % max(n * n, 1), max(n, 1))
    return lower.astype(np.int32), higher.astype(np.int32)


def _by_type(ends: Ends, edges: Int64s) -> dict[str, Ends]:
    def having(bit: int) -> Ends:
        return where(ends, edges & bit != 0)

    return {t: joined(having(edge_bit(t)), flipped(having(edge_bit(t, True)))) for t in EDGE_TYPES}


class Votes:
    """How many members join each pair of nodes in each way."""

    def __init__(self, members: Members) -> None:
        n = len(members.names)
        keys, edges = _pairs_of(members)
        pairs, pair = np.unique(keys % max(n * n, 1), return_inverse=True)
        ways, self._count = np.unique(pair << _BITS | edges, return_counts=True)
        self._pair, self._edges = np.divmod(ways, 1 << _BITS)
        self._ends, self._members = ends_of_pairs(pairs, n), len(members)

    def frequencies(self) -> Iterator[tuple[int, str, int, float]]:
        """Each edge that some member has, as `(u, type, v, share of the members)`."""
        for edge_type in EDGE_TYPES:
            for is_reversed in (False, True):
                shares = self._shares(self._edges & edge_bit(edge_type, is_reversed) != 0)
                u, v = where(flipped(self._ends) if is_reversed else self._ends, shares > 0)
                types = [edge_type] * len(u)
                yield from zip(
                    u.tolist(), types, v.tolist(), shares[shares > 0].tolist(), strict=True
                )

    def winners(self, threshold: float, undecided: str) -> dict[str, Ends]:
        """The most frequent edges of each pair that is adjacent in enough members, by type.

        Where several ways tie, the pair gets an edge of the type `undecided`.
        """
        pairs = len(self._ends[0])
        most = np.zeros(pairs, np.int64)
        np.maximum.at(most, self._pair, self._count)
        is_best = self._count == most[self._pair]
        edges = np.zeros(pairs, np.int64)
        edges[self._pair[is_best]] = self._edges[is_best]
        edges[np.bincount(self._pair[is_best], minlength=pairs) > 1] = edge_bit(undecided)
        edges[self._shares(self._edges != 0) < threshold] = 0
        return _by_type(self._ends, edges)

    def _shares(self, counts: NDArray[np.bool_]) -> NDArray[np.float64]:
        """For each pair, the share of the members that join it in one of the ways that count."""
        return np.bincount(self._pair, self._count * counts, len(self._ends[0])) / self._members


def side_by_side(first: Structure, second: Structure) -> tuple[Ends, Int64s, Int64s]:
    """The pairs that are adjacent in either of two graphs, in order, and their edges in each."""
    (first_pairs, first_edges), (second_pairs, second_edges) = _pairs_of(first), _pairs_of(second)
    pairs, at = np.unique(np.concatenate((first_pairs, second_pairs)), return_inverse=True)
    in_first, in_second = np.zeros((2, len(pairs)), np.int64)
    in_first[at[: len(first_pairs)]] = first_edges
    in_second[at[len(first_pairs) :]] = second_edges
    return ends_of_pairs(pairs, len(first.names)), in_first, in_second


class Tally(NamedTuple):
    """How a learned graph agrees with the true one. Each field has a count for each comparison."""

    differing_pairs: Int64s
    true_adjacencies: Int64s
    learned_adjacencies: Int64s
    shared_adjacencies: Int64s
    true_arrowheads: Int64s
    learned_arrowheads: Int64s
    shared_arrowheads: Int64s


def tally(old: Int64s, new: Int64s, comparison: Int64s, count: int) -> Tally:
    """From the true and the learned edges of some pairs, and the comparison that each is in."""

    def number(*flags: NDArray[np.bool_]) -> Int64s:
        return np.bincount(np.concatenate([comparison[each] for each in flags]), minlength=count)

    old_heads = [old & end != 0 for end in (_HEAD_AT_LOWER, _HEAD_AT_HIGHER)]
    new_heads = [new & end != 0 for end in (_HEAD_AT_LOWER, _HEAD_AT_HIGHER)]
    return Tally(
        number(old != new),
        number(old != 0),
        number(new != 0),
        number((old != 0) & (new != 0)),
        number(*old_heads),
        number(*new_heads),
        number(*map(np.logical_and, old_heads, new_heads)),
    )
