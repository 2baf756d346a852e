"""FCI's second stage: the separators that are not among a node's neighbours.

If x and y are not adjacent in the true MAG, D-SEP(x, y) separates them: the nodes that a path of
colliders reaches from x, on which every node is anterior to x or y (Spirtes, Glymour and Scheines
2000). So does D-SEP(y, x). FCI tries the subsets of a set that must hold it, Possible-D-Sep.

The classic set takes all that a walk reaches whose every triple is a collider or a triangle. On
data that can be hundreds of nodes, and no search ends. This one leaves out the nodes that cannot be
anterior to x or y, and searches only at the end whose set is smaller. Both cuts keep it complete.
The sets are fixed before any edge goes, so the order of the nodes plays no part.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fastsep.core.arrays import Bools, Int32s
from fastsep.core.edges import Ends, both_ways, distinct, ends_of, keys_of, pairs_of, where
from fastsep.core.sets import NodeSets
from fastsep.graph import seam
from fastsep.learners.independence.base import DEPENDENT
from fastsep.learners.search.asking import MOST_BATCH_ROWS, Asker
from fastsep.learners.search.colliders import Votes
from fastsep.learners.search.pairs import (
    Triples,
    ancestors_along,
    ends_in,
    matrix_of,
    pairs_in,
    ranges,
)
from fastsep.learners.search.skeleton import Skeleton

if TYPE_CHECKING:
    from fastsep.engine.learning import SubsetTasks


def search_possible_dsep(skeleton: Skeleton, votes: Votes) -> None:
    """Remove the edges that such a set separates, and add the votes of the smallest sets.

    A pair that has no vote yet is searched too, since no subset of its pools separates it.
    """
    if skeleton.max_given == 0:
        return
    skeleton.asker.stage = "Possible-D-Sep"
    adjacent = skeleton.adjacent()
    colliders, non_colliders, _ = votes.unshielded(adjacent)
    walks = _Walks(skeleton, non_colliders, _sure_arrowheads(skeleton, colliders))
    unsettled = skeleton.is_open | matrix_of(skeleton.n, votes.pairs_without(adjacent))
    pools: dict[tuple[int, int], list[int]] = {}
    for x, y in pairs_of(pairs_in(np.triu(unsettled))):
        pools |= walks.untried_pools(x, y)

    def tasks_for(pairs: Ends) -> SubsetTasks:
        sets = NodeSets.from_rows(pools[pair] for pair in pairs_of(pairs))
        starts = np.arange(len(sets) + 1)
        return seam.engine.SubsetTasks(
            pairs[0], starts[:-1], starts[1:], pairs[1], sets.offsets, sets.indices
        )

    for table in skeleton.smallest_separators(ends_of(pools), tasks_for, least_size=1):
        skeleton.remove(table)
        votes.add(table)


def _sure_arrowheads(skeleton: Skeleton, colliders: Triples) -> Bools:
    """A matrix in which [c, b] says that if the edge c - b is true, it has an arrowhead at b.

    A collider a - b - c is not enough, as the edge a - b may be false. But let S separate a and c.
    With a tail at b, any path that S leaves open from a to b would go on to c. So there is an
    arrowhead if a and b are dependent given S (as in RFCI: Colombo and others 2012).
    """
    heads = ~skeleton.may_cause.T  # what knowledge says
    pairs = distinct(both_ways(colliders.ends))
    rows_a_batch = MOST_BATCH_ROWS // max(skeleton.n, 1)  # a pair has under n colliders
    for table in skeleton.smallest_separators(pairs, skeleton.tasks_for):
        table[:, :2].sort(axis=1)
        table = np.unique(table, axis=0)
        # The colliders are in the order of their ends, so those of each row are a run.
        starts, stops = (
            keys_of(colliders.ends).searchsorted(keys_of(ends_in(table)), side)
            for side in ("left", "right")
        )
        for first in range(0, len(table), rows_a_batch):
            part = slice(first, first + rows_a_batch)
            rows, which = ranges(starts[part], stops[part])
            _test_colliders(skeleton.asker, colliders.take(which), table[part][rows, 2:], heads)
    return heads


def _test_colliders(asker: Asker, colliders: Triples, separators: Int32s, heads: Bools) -> None:
    """Set the arrowheads in `heads` that the separator beside each collider makes sure."""
    lacks_middle = (separators != colliders.b[:, None]).all(axis=1)
    a, b, c = colliders.take(lacks_middle)
    if len(b):
        for end, other in ((a, c), (c, a)):
            verdicts = asker.verdicts(np.column_stack([end, b, separators[lacks_middle]]))
            heads[where((other, b), verdicts == DEPENDENT)] = True


class _Walks:
    """The walks that may be paths of colliders in the true MAG."""

    def __init__(self, skeleton: Skeleton, non_colliders: Triples, heads: Bools) -> None:
        adjacent = skeleton.adjacent()
        self._in_pool = skeleton.in_pool
        # [v, u] says that a path leads from u to v, against no sure arrowhead.
        self._ancestors = ancestors_along(skeleton.n, pairs_in(adjacent & ~heads.T))
        self._neighbours: list[list[int]] = [np.flatnonzero(row).tolist() for row in adjacent]
        a, b, c = (column.tolist() for column in non_colliders)
        self._non_colliders = {*zip(a, b, c, strict=True), *zip(c, b, a, strict=True)}

    def untried_pools(self, x: int, y: int) -> dict[tuple[int, int], list[int]]:
        """The smaller of the pair's two sets, or both in a tie, under the key (its end, other).

        There is none if the first stage has tried all the subsets of either.
        """
        pools = {}
        for end, other in ((x, y), (y, x)):
            pool = self._possible_dsep(end, other)
            if all(self._in_pool[v, end] for v in pool):
                return {}
            pools[end, other] = sorted(pool)
        least = min(map(len, pools.values()))
        return {pair: pool for pair, pool in pools.items() if len(pool) == least}

    def _possible_dsep(self, x: int, y: int) -> set[int]:
        may_be_anterior = self._ancestors[x] | self._ancestors[y]
        may_be_anterior[[x, y]] = False
        most = np.count_nonzero(may_be_anterior)

        def neighbours(v: int) -> list[int]:
            return [u for u in self._neighbours[v] if may_be_anterior[u]]

        reached = set(neighbours(x))
        # The first collider has an arrowhead from x, so it can only be an ancestor of y.
        steps = [(x, v) for v in reached if self._ancestors[y, v]]
        untaken: dict[int, list[int]] = {}  # the steps from each node that no walk has taken yet
        for a, b in steps:
            if len(reached) == most:
                break
            onward = untaken[b] if b in untaken else neighbours(b)
            untaken[b] = []
            for c in onward:
                if c == a or (a, b, c) in self._non_colliders:
                    untaken[b].append(c)
                else:
                    steps.append((b, c))
                    reached.add(c)
        return reached
