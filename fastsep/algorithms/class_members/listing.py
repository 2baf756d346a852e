"""Every DAG of a class, with linear delay (Wienöbst, Luttermann, Bannach and Liśkiewicz 2023).

A maximum cardinality search orders the nodes so that no new v-structure arises. Two choices of its
next node lead to different members exactly if the candidates connect them. So the search
backtracks over the candidates that are connected with its first choice, and over no others.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from fastsep.algorithms.links import Links, components, search
from fastsep.core.edges import Ends, both_ways, joined, where
from fastsep.core.structure import Structure


def orientations(graph: Structure) -> Iterator[Ends]:
    """For each member, the tails and the heads that it gives to the `--` edges."""
    left, right = graph.edges["--"]
    state = _Search(graph)
    # For each visit, the other nodes that are left to try in its place; None until that is needed.
    untried: list[list[int] | None] = []
    while True:
        while (v := state.candidate()) is not None:
            state.visit(v)
            untried.append(None)
        is_forward = state.place[left] < state.place[right]
        yield np.where(is_forward, left, right), np.where(is_forward, right, left)
        others = None
        while not others:
            if not untried:
                return
            last = state.undo()
            others = untried.pop()
            if others is None:
                others = state.alternatives(last)
        state.visit(others.pop())
        untried.append(others)


class _Search:
    """A maximum cardinality search of the buckets, in which a node waits for its parents."""

    def __init__(self, graph: Structure) -> None:
        n, lines, arrows = len(graph.names), graph.edges["--"], graph.edges["->"]
        bucket = components(n, lines)
        inner = where(arrows, bucket[arrows[0]] == bucket[arrows[1]])
        self._adjacent, self._children = Links(n, both_ways(joined(lines, inner))), Links(n, inner)
        self._waiting: list[int] = np.bincount(inner[1], minlength=n).tolist()
        self._count = [0] * n  # of each node's visited neighbours
        self._order: list[int] = []
        self.place = np.zeros(n, np.int32)
        # The unvisited nodes that wait for no parent, by their count. A dict keeps them in order.
        self._ready: dict[int, dict[int, None]] = defaultdict(dict)
        self._unvisited = set(np.concatenate(lines).tolist())
        for v in sorted(self._unvisited, reverse=True):
            self._file(v)

    def candidate(self) -> int | None:
        """A ready node with the most visited neighbours, or None at the end."""
        highest = self._count[self._order[-1]] + 1 if self._order else 0
        for count in range(highest, -1, -1):
            if self._ready[count]:
                return next(reversed(self._ready[count]))
        return None

    def alternatives(self, v: int) -> list[int]:
        """The other candidates that are connected with v through candidates."""
        candidates = self._ready[self._count[v]]
        connected = search([v], lambda u: (w for w in self._adjacent.row(u) if w in candidates))
        return list(connected)[1:]

    def visit(self, v: int) -> None:
        self._ready[self._count[v]].pop(v)
        self._unvisited.remove(v)
        self.place[v] = len(self._order)
        self._order.append(v)
        self._count_for_neighbours(v, 1)

    def undo(self) -> int:
        """Take back the last visit, and return its node."""
        v = self._order.pop()
        self._count_for_neighbours(v, -1)
        self._unvisited.add(v)
        self._file(v)
        return v

    def _count_for_neighbours(self, v: int, change: int) -> None:
        children = self._children[v]
        for w in self._adjacent.row(v):
            if w in self._unvisited:
                self._ready[self._count[w]].pop(w, None)
                self._count[w] += change
                if w in children:
                    self._waiting[w] -= change
                self._file(w)

    def _file(self, v: int) -> None:
        if not self._waiting[v]:
            self._ready[self._count[v]][v] = None
