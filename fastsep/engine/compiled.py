"""A graph's snapshot, with the working memory that its queries reuse."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from fastsep.core.structure import Structure
from fastsep.engine import memory
from fastsep.engine.classes import member_of
from fastsep.engine.encoding import snapshot_of
from fastsep.engine.plan import Plan
from fastsep.engine.preconditions import has_preconditions, preconditions_of
from fastsep.engine.threads import cores
from fastsep.kernels.criteria.preconditions import Preconditions
from fastsep.kernels.method import Method
from fastsep.kernels.questions import DIRECT, TOTAL
from fastsep.kernels.scratch import Scratch

_IN_CACHE = 20_000  # nodes and edges


class Compiled:
    """All that the parts of the engine need to know of one graph.

    For an equivalence class, `graph` is the member that the kernels see.
    """

    def __init__(self, graph: Structure, plan: Plan) -> None:
        self.graph, self.plan, self._drawn = member_of(graph), plan, graph
        self.snapshot, self._reach = snapshot_of(self.graph)
        self._preconditions: dict[int, Preconditions] = {}
        self.size = len(self.snapshot.position) + len(self.snapshot.parent)
        self.lanes = memory.lanes_for(self.snapshot, plan)
        # Words are large, so they outgrow the processor's caches long before a search's flags do.
        self._slowdown = 1 + math.log10(max(1, self._reach / _IN_CACHE))
        self._idle: list[Scratch] = []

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
        visited = self.size if method.descends else self._reach + len(self.snapshot.position) / 16
        return method.weight * self._slowdown * visited + 1

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        """Memory for local searches, which is this thread's alone until the block ends."""
        try:
            scratch = self._idle.pop()
        except IndexError:
            scratch = memory.new_scratch(self.snapshot)
        yield scratch
        if len(self._idle) < cores():
            self._idle.append(scratch)
