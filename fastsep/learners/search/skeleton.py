"""The skeleton: which pairs are adjacent, and what separates the others.

The search is PC-stable (Colombo and Maathuis 2014). Level k tries the subsets of size k of each
end's *pool*: the neighbours that it had when the level began, less those that knowledge rules out
as its parents. So the edges do not depend on the order of the nodes. A pair is dropped at its first
separator, which does depend on that order, and so plays no part in orienting.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from fastsep.core.arrays import Bools, Int32s, Int64s
from fastsep.core.constraints import Constraints
from fastsep.core.edges import NO_EDGES, Ends, both_ways, flipped, where
from fastsep.graph import seam
from fastsep.learners.search.asking import Asker
from fastsep.learners.search.pairs import ends_in, matrix_of, pairs_in, starts_of

if TYPE_CHECKING:
    from fastsep.engine.learning import SubsetTasks


class Skeleton:
    """The state of a search for the edges. It begins complete, but for what knowledge rules out."""

    def __init__(self, asker: Asker, knowledge: Constraints | None, max_given: int | None) -> None:
        self.asker = asker
        self.knowledge = knowledge
        self.n = n = len(asker.tests.names)
        self.max_given = n if max_given is None else max_given
        self.is_cut_short = False
        # Tables with a separator for each pair. A pair that is in none has the empty set.
        self.separators: list[Int32s] = []

        self.may_cause = ~np.eye(n, dtype=np.bool_)
        self.is_open = self.may_cause.copy()  # the edges that a test may yet remove
        self.is_required = np.zeros((n, n), np.bool_)  # the edges that none may
        # The pairs that knowledge removed, as long as no separator is known for them.
        self.lacks_separator = np.zeros((n, n), np.bool_)
        if knowledge is not None:
            self._apply(knowledge)
        self.in_pool = self.may_cause  # [s, v] says whether s is in the pool of v
        self._pools = NO_EDGES  # the same as pairs (v, s), in order

    def _apply(self, knowledge: Constraints) -> None:
        self.may_cause &= ~knowledge.forbidden_matrix()
        self.may_cause[flipped(knowledge.required)] = False
        self.is_required[both_ways(knowledge.required)] = True
        self.lacks_separator = self.is_open & ~self.may_cause & ~self.may_cause.T
        self.is_open &= ~self.lacks_separator & ~self.is_required

    def adjacent(self) -> Bools:
        """The matrix of the edges."""
        return self.is_open | self.is_required

    def remove(self, table: Int32s) -> None:
        """Remove the edges of the pairs that a table separates, and keep its sets."""
        separated = both_ways(ends_in(table))
        self.is_open[separated] = False
        self.lacks_separator[separated] = False
        if len(table) and table.shape[1] > 2:
            self.separators.append(table)

    def run_levels(self) -> None:
        """Try ever larger subsets of the pools, until there are none."""
        self._test_marginally()
        adjacent = self.adjacent()
        self.in_pool = self.may_cause & adjacent
        edges = pairs_in(adjacent)
        self._pools = where(edges, self.in_pool[flipped(edges)])
        pairs = where(edges, self.is_open[edges])
        tasks = self.tasks_for(pairs)
        room = self._room(tasks, pairs)
        for size in count(1):
            if not self.allows(size, room):
                return
            self.asker.stage = f"sets of {size}, {len(pairs[0]) // 2:,} edges in question"
            made_before = self.asker.made
            if tables := self.asker.first_separators(tasks, size, self.is_open, self.in_pool):
                self.separators.append(table := np.concatenate(tables))
                self.in_pool[both_ways(ends_in(table))] = False
                self._pools = where(self._pools, self.in_pool[flipped(self._pools)])
                pairs = where(pairs, self.is_open[pairs])
                tasks = self.tasks_for(pairs)
                room = self._room(tasks, pairs)
            elif self.asker.made == made_before:
                return  # all its tests were skipped, and larger sets would fare no better

    def _test_marginally(self) -> None:
        """Level 0, in which each node is tested against all the later ones."""
        nodes = np.arange(self.n, dtype=np.int32)
        tasks = seam.engine.SubsetTasks(
            node=nodes,
            target_start=np.arange(1, self.n + 1),
            target_stop=np.full(self.n, self.n),
            targets=nodes,
            pool_start=np.zeros(self.n + 1, np.int64),
            pool=NO_EDGES[0],
        )
        self.asker.stage = "sets of 0"
        self.asker.first_separators(tasks, 0, self.is_open, self.in_pool)

    def tasks_for(self, pairs: Ends) -> SubsetTasks:
        """The tasks that test some pairs (x, y), which are in order, given subsets of x's pool."""
        starts = starts_of(self.n, pairs[0])
        return seam.engine.SubsetTasks(
            node=np.arange(self.n, dtype=np.int32),
            target_start=starts[:-1],
            target_stop=starts[1:],
            targets=pairs[1],
            pool_start=starts_of(self.n, self._pools[0]),
            pool=self._pools[1],
        )

    def _room(self, tasks: SubsetTasks, pairs: Ends) -> int:
        """The size of the largest set that one of the pairs could be given."""
        others = _pool_sizes(tasks)[pairs[0]] - self.in_pool[flipped(pairs)]
        return int(others.max(initial=-1))

    def allows(self, size: int, room: int) -> bool:
        """Whether to try sets of this size, if `room` is that of the largest. Notes a cut."""
        self.is_cut_short |= self.max_given < size <= room
        return size <= min(room, self.max_given)

    def smallest_separators(
        self, pairs: Ends, tasks_for: Callable[[Ends], SubsetTasks], least_size: int = 0
    ) -> Iterator[Int32s]:
        """A table for each size, with all separators of those pairs that have none of fewer nodes.

        `tasks_for` says where to look. No pool may hold the other node of its pair.
        """
        is_wanted = matrix_of(self.n, pairs)
        in_no_pool = matrix_of(self.n, NO_EDGES)
        for size in count(least_size):
            tasks = tasks_for(where(pairs, is_wanted[pairs]))
            room = _pool_sizes(tasks)[tasks.target_stop > tasks.target_start].max(initial=-1)
            if not self.allows(size, int(room)):
                return
            made_before = self.asker.made
            batches = self.asker.every_test(tasks, size, is_wanted, in_no_pool)
            table = np.concatenate([tests[is_independent] for tests, is_independent in batches])
            is_wanted[both_ways(ends_in(table))] = False
            yield table
            if self.asker.made == made_before:
                return


def _pool_sizes(tasks: SubsetTasks) -> Int64s:
    return tasks.pool_start[1:] - tasks.pool_start[:-1]
