"""Following edges from Python: adjacent sets, components and shortest paths."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from fastsep.core.arrays import Int32s, offsets_of
from fastsep.core.edges import Ends, both_ways, distinct, ends_of, joined, where
from fastsep.core.structure import Structure


class Links(dict[int, set[int]]):
    """The set of nodes that edges lead to from each node. A set is made when it is first read."""

    def __init__(self, n: int, *edges: Ends) -> None:
        self._ends = sources, targets = distinct(joined(*edges))
        self._start = offsets_of(np.bincount(sources, minlength=n)).data
        self._target = targets.data

    def row(self, v: int) -> Sequence[int]:
        """The nodes that the edges first given lead to from v, in order. It stores nothing."""
        return self._target[self._start[v] : self._start[v + 1]]

    def __missing__(self, v: int) -> set[int]:
        return self.setdefault(v, set(self.row(v)))

    def ends(self) -> Ends:
        """The edges first given, and those that were since added to the sets."""
        added = ends_of((v, w) for v, others in self.items() for w in others)
        return distinct(joined(self._ends, added))

    def reach(self, start: Iterable[int]) -> list[int]:
        """The nodes of `start`, and all that they lead to."""
        reached = list(seen := set(start))
        for v in reached:
            for w in self.row(v):
                if w not in seen:
                    seen.add(w)
                    reached.append(w)
        return reached

    def gap(self, nodes: set[int]) -> tuple[int, int] | None:
        """Two of the nodes that are not linked, or None if they form a clique."""
        for u in nodes:
            if len(nodes & self[u]) < len(nodes) - 1:
                return u, min(nodes - self[u] - {u})
        return None


def adjacency(graph: Structure) -> Links:
    """The nodes that share an edge of any type with each node."""
    return Links(len(graph.names), *map(both_ways, graph.edges.values()))


def components(n: int, edges: Ends) -> Int32s:
    """For each node, the lowest node that the edges connect it with, in either direction."""
    label, (u, v) = np.arange(n, dtype=np.int32), edges
    while len(u):
        np.minimum.at(label, np.maximum(u, v), np.minimum(u, v))
        while not np.array_equal(above := label[label], label):
            label = above
        u, v = where((label[u], label[v]), label[u] != label[v])
    return label


def shortest_path(start: int, goal: int, steps: Callable[[int], Iterable[int]]) -> list[int]:
    """The nodes along a shortest path, or [] if there is none."""
    return list(paths_back([start], [goal], steps)[goal])[::-1]


def paths_back(
    start: list[int], goals: list[int], steps: Callable[[int], Iterable[int]]
) -> dict[int, Iterator[int]]:
    """For each goal, the nodes of a shortest path to it from `start`, last first; or no nodes."""
    before, queue = dict.fromkeys(start, -1), deque(start)
    unreached = set(goals).difference(start)
    while queue and unreached:
        for w in steps(v := queue.popleft()):
            if w not in before:
                before[w] = v
                queue.append(w)
                unreached.discard(w)

    def back(v: int) -> Iterator[int]:
        while v in before:
            yield v
            v = before[v]

    return {goal: back(goal) for goal in goals}
