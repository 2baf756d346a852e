"""A graph's snapshot, with the working memory that its queries reuse."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from fastsep.core.edges import Pair
from fastsep.core.structure import Structure
from fastsep.engine import memory
from fastsep.engine.blocks import lanes_for
from fastsep.engine.classes.transformations import member_of
from fastsep.engine.encoding import SNAPSHOT, snapshot_of
from fastsep.engine.plan import BARE, Plan
from fastsep.engine.preconditions import has_preconditions, preconditions_of
from fastsep.kernels.answers import YES
from fastsep.kernels.criteria.preconditions import Preconditions
from fastsep.kernels.index.build import find_barren
from fastsep.kernels.index.patch import patch
from fastsep.kernels.lanes.block import Block
from fastsep.kernels.lanes.rows import block_class
from fastsep.kernels.method import Method
from fastsep.kernels.questions import DIRECT, TOTAL
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import NONE, Snapshot

# Each arrow of an edit costs a copy of the snapshot, and a new one costs about this many.
_MOST_PATCHES = 8
_NO_ARROW = NONE, NONE
_COMPILED_FROM_A_MEMBER = ("cpdag", "mpdag", "pag")


@dataclass(slots=True, eq=False)
class Compiled:
    """All that the parts of the engine need to know of one graph.

    For an equivalence class, `graph` is the member that the kernels see. If the plan has no
    shortcuts, the snapshot is *bare*: it has no indexes.
    """

    graph: Structure
    plan: Plan
    snapshot: Snapshot
    nodes: int  # of the snapshot
    size: int  # its nodes and edges
    pool: memory.Pool
    _reach: int
    _drawn: Structure
    _preconditions: dict[int, Preconditions]

    @staticmethod
    def of(drawn: Structure, plan: Plan) -> Compiled:
        """Compile a graph. Under one plan, equal graphs get the same order of nodes."""
        graph = member_of(drawn) if drawn.kind in _COMPILED_FROM_A_MEMBER else drawn
        g, nodes, edges, reach = snapshot_of(graph, plan.shortcuts)
        pool = memory.pool_for(nodes, nodes if len(graph.edges["--"][0]) else 0)
        return Compiled(graph, plan, g, nodes, nodes + edges, pool, reach, drawn, {})

    def patched(self, graph: Structure, removed: list[Pair], added: list[Pair]) -> Compiled | None:
        """The bare one of `graph`, a DAG or an ADMG that differs by some arrows.

        Its order depends on the edits, so it must not serve where an answer shows the order.
        None if the arrows make a cycle, or if building anew is quicker.
        """
        # All go before any comes, and the last to go shares a copy with the first to come.
        later = [_NO_ARROW] * (len(removed) - 1) + added
        steps = [*zip_longest(removed, later, fillvalue=_NO_ARROW)]
        if len(steps) > _MOST_PATCHES:
            return None
        g, nodes, size, pool, verdict = self.snapshot, self.nodes, self.size, self.pool, YES
        named, scratch = len(graph.names.nodes), pool.take_scratch()
        run = patch.entry(Snapshot, Snapshot, Scratch, int, int, int, int)
        for cut, new in steps:
            size += (new is not _NO_ARROW) - (cut is not _NO_ARROW)
            old, g = g, SNAPSHOT.new((named, nodes, size - nodes, 0, 0, 0), (), np.empty)
            if (verdict := run(old, g, scratch, *cut, *new)) != YES:
                break
        pool.give_back(scratch)
        if verdict != YES:
            return None
        if steps and len(graph.marks["latent"]):
            find_barren(g)
        return Compiled(graph, BARE, g, nodes, size, pool, self._reach, graph, {})

    def lanes(self, method: Method) -> int:
        """How many queries one block holds."""
        kind = block_class(method.lanes) if method.lanes else Block
        return lanes_for(kind, self.nodes, self.plan)

    @property
    def is_shallow(self) -> bool:
        """Whether the ancestors of a block's queries are typically the lesser part of the graph."""
        return 2 * self._reach < self.size

    def preconditions(self, method: Method) -> Preconditions | None:
        """What rules out rows of an adjustment query before any search, if anything does."""
        if method.cut not in (TOTAL, DIRECT) or not has_preconditions(self._drawn):
            return None
        if method.cut not in self._preconditions:
            self._preconditions[method.cut] = preconditions_of(
                self._drawn, total=method.cut == TOTAL
            )
        return self._preconditions[method.cut]

    def block_cost(self, method: Method) -> float:
        """What one block of lanes costs, in the visits of a local search."""
        # Even a block that makes few nodes active looks at each node once.
        visited = self.size if method.descends else self._reach + self.nodes / 16
        return method.weight * visited + 1

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        """Memory for local searches, which is this thread's alone until the block ends."""
        scratch = self.pool.take_scratch()
        yield scratch
        self.pool.give_back(scratch)
