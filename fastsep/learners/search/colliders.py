"""Which unshielded triples are colliders: the majority rule (Colombo and Maathuis 2014).

In an unshielded triple a - b - c, the ends are not adjacent. If the tests never err, b is in every
separator of a and c or in none, and it is a collider if in none. Tests on data do err, and trusting
the first separator makes many false colliders. So the subsets of either end's final pool vote: b is
a collider if it is in fewer than half of those that separate. No order of the nodes plays a part.
"""

from __future__ import annotations

import numpy as np

from fastsep.core.arrays import Bools, Int32s, Int64s
from fastsep.core.edges import Ends, both_ways, distinct, keys_of, where
from fastsep.graph import seam
from fastsep.learners.search.pairs import (
    Triples,
    matrix_of,
    paths_of_two,
    ranges,
    starts_of,
)
from fastsep.learners.search.skeleton import Skeleton

# Larger sets vote only for a pair that no smaller one separates. The subsets of a pool grow
# exponentially in number, and letting them all vote corrects few more triples.
LARGEST_VOTING_SET = 4


class Votes:
    """For each of some triples, how many separators of a and c hold b, and how many do not."""

    def __init__(self, n: int, triples: Triples) -> None:
        self.triples = triples.take(np.argsort(keys_of(triples.ends)))
        self._tally = seam.engine.Tally(n, *self.triples.ends, self.triples.b)

    def add(self, table: Int32s, is_independent: Bools | None = None) -> None:
        """Count the separators in a table. By default, every row has one."""
        if is_independent is None:
            is_independent = np.ones(len(table), np.bool_)
        self._tally.add(table, is_independent)

    def margins(self) -> Int64s:
        """For each triple, the separators that hold b, less those that do not."""
        separators, holding = self._tally.counts()
        return 2 * holding - separators

    def unshielded(self, adjacent: Bools) -> tuple[Triples, Triples, Triples]:
        """The colliders, the non-colliders, and the undecided triples: those with a tied vote."""
        a, b, c = self.triples
        is_unshielded = adjacent[a, b] & adjacent[c, b] & ~adjacent[a, c]
        margins = self.margins()
        return (
            self.triples.take(is_unshielded & (margins < 0)),
            self.triples.take(is_unshielded & (margins > 0)),
            self.triples.take(is_unshielded & (margins == 0)),
        )

    def pairs_without(self, adjacent: Bools) -> Ends:
        """The pairs that have neither an edge nor a vote, both ways and in order."""
        separators, _ = self._tally.counts()
        ends = self.triples.ends
        return distinct(both_ways(where(ends, (separators == 0) & ~adjacent[ends])))


def triples_for_pc(adjacent: Bools) -> Triples:
    """The unshielded triples."""
    paths = paths_of_two(adjacent)
    return paths.take(~adjacent[paths.ends])


def triples_for_fci(adjacent: Bools) -> Triples:
    """All the triples that FCI's rules may ask about, even after more edges have gone.

    Those are the paths of two edges, and what rule 4 asks: whether the separators of such a path's
    ends hold a node that lies in a triangle with one of them.
    """
    paths = paths_of_two(adjacent)
    triangles = paths.take(adjacent[paths.ends])
    corners, partners = distinct(both_ways(triangles.ends))
    starts = starts_of(len(adjacent), corners)
    end, other = distinct(both_ways(paths.ends))
    pair, at = ranges(starts[end], starts[end + 1])
    end, other, b = end[pair], other[pair], partners[at]
    more = Triples(np.minimum(end, other), b, np.maximum(end, other))
    # A partner that is adjacent to both ends is among the paths already.
    more = more.take(~adjacent[other, b] & (b != other))
    return Triples(*map(np.concatenate, zip(paths, more, strict=True)))


def vote(skeleton: Skeleton, triples: Triples) -> Votes:
    """Have the subsets of the pools vote on the triples whose ends are not adjacent."""
    skeleton.asker.stage = "colliders"
    votes = Votes(skeleton.n, triples)
    adjacent = skeleton.adjacent()
    pairs = votes.pairs_without(adjacent)
    if skeleton.knowledge is not None:
        untested = where(pairs, skeleton.lacks_separator[pairs])
        for table in skeleton.smallest_separators(untested, skeleton.tasks_for):
            skeleton.remove(table)
    is_wanted = matrix_of(skeleton.n, pairs)
    tasks = skeleton.tasks_for(pairs)
    for size in range(min(LARGEST_VOTING_SET, skeleton.max_given) + 1):
        for batch in skeleton.asker.every_test(tasks, size, is_wanted, skeleton.in_pool):
            votes.add(*batch)
    rest = votes.pairs_without(adjacent)
    if len(rest[0]):
        next_size = min(LARGEST_VOTING_SET, skeleton.max_given) + 1
        for table in skeleton.smallest_separators(rest, skeleton.tasks_for, next_size):
            votes.add(table)
    return votes
