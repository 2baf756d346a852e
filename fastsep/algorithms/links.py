"""Following edges from Python: adjacent sets, components and shortest paths."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from fastsep.core.arrays import Int32s
from fastsep.core.edges import Ends, both_ways, distinct, flipped, joined, list_starts, where
from fastsep.core.structure import Structure

Steps = Callable[[int], Iterable[int]]
_NO_NODE = -1


class Links(dict[int, set[int]]):
    """The set of nodes that edges lead to from each node. A set is made when it is first read."""

    def __init__(self, n: int, *edges: Ends) -> None:
        sources, targets = distinct(joined(*edges))
        self._start = list_starts(n, sources).data
        self._target = targets.data

    def row(self, v: int) -> Sequence[int]:
        """The nodes that the edges first given lead to from v, in order. It stores nothing."""
        return self._target[self._start[v] : self._start[v + 1]]

    def __missing__(self, v: int) -> set[int]:
        return self.setdefault(v, set(self.row(v)))

    def reach(self, start: Iterable[int]) -> list[int]:
        """The nodes of `start`, and all that they lead to."""
        return list(search(start, self.row))


def adjacency(graph: Structure) -> Links:
    """The nodes that share an edge of any type with each node."""
    return Links(len(graph.names), *map(both_ways, graph.edges.values()))


class Relatives:
    """Each node's parents, its children, its `--` neighbours, and all that are adjacent to it."""

    def __init__(self, graph: Structure) -> None:
        n, directed = len(graph.names), graph.edges["->"]
        self.parents, self.children = Links(n, flipped(directed)), Links(n, directed)
        self.neighbours, self.adjacent = Links(n, both_ways(graph.edges["--"])), adjacency(graph)


def components(n: int, edges: Ends) -> Int32s:
    """For each node, the lowest node that the edges connect it with, in either direction."""
    label, (u, v) = np.arange(n, dtype=np.int32), edges
    while len(u):
        np.minimum.at(label, np.maximum(u, v), np.minimum(u, v))
        while not np.array_equal(above := label[label], label):
            label = above
        u, v = where((label[u], label[v]), label[u] != label[v])
    return label


def search(
    start: Iterable[int], steps: Steps, goals: Iterable[int] = (_NO_NODE,)
) -> dict[int, int]:
    """Each node that the steps lead to, with the one before it, until all `goals` are reached."""
    before = dict.fromkeys(start, _NO_NODE)
    queue, unreached = list(before), set(goals).difference(before)
    for v in queue:
        if not unreached:
            break
        for w in steps(v):
            if w not in before:
                before[w] = v
                queue.append(w)
                unreached.discard(w)
    return before


def path_back(before: dict[int, int], v: int) -> Iterator[int]:
    """The nodes of the shortest path to v that a `search` found, last first; or no nodes."""
    while v in before:
        yield v
        v = before[v]


def shortest_path(start: int, goal: int, steps: Steps) -> list[int]:
    """The nodes along a shortest path, or [] if there is none."""
    return list(path_back(search([start], steps, [goal]), goal))[::-1]
