"""Looking along a graph's edges from Python: adjacent sets, components, paths and their text."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from fastsep.core.arrays import Bools, Int32s, Int64s, offsets_of
from fastsep.core.names import show

if TYPE_CHECKING:
    from fastsep.graph.structure import Structure

Ends: TypeAlias = tuple[Int32s, Int32s]

_MIRRORED = {"->": "<-", "o->": "<-o"}
_NODES_SHOWN = 20


def joined(*edges: Ends) -> Ends:
    """Several lists of edges as one."""
    return np.concatenate([u for u, _ in edges]), np.concatenate([v for _, v in edges])


def flipped(edges: Ends) -> Ends:
    """The edges with their ends swapped."""
    return edges[1], edges[0]


def both_ways(edges: Ends) -> Ends:
    """Each edge, and its reverse."""
    return joined(edges, flipped(edges))


def where(edges: Ends, keep: Bools) -> Ends:
    """Some of the edges."""
    return edges[0][keep], edges[1][keep]


def ends_of(pairs: Iterable[tuple[int, int]]) -> Ends:
    """Pairs as two columns."""
    table = np.array(list(pairs), np.int32).reshape(-1, 2)
    return table[:, 0], table[:, 1]


def pairs_of(edges: Ends) -> Iterator[tuple[int, int]]:
    """Two columns as pairs."""
    return zip(edges[0].tolist(), edges[1].tolist(), strict=True)


def keys_of(edges: Ends) -> Int64s:
    """A number for each edge, which sorts by the first end and then by the second."""
    return edges[0].astype(np.int64) << 32 | edges[1]


def distinct(edges: Ends) -> Ends:
    """The edges in order, once each."""
    keys = np.sort(keys_of(edges))
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def among(edges: Ends, others: Ends) -> Bools:
    """Whether each edge is one of `others`."""
    known, keys = np.append(np.sort(keys_of(others)), np.iinfo(np.int64).max), keys_of(edges)
    return np.asarray(known[np.searchsorted(known, keys)] == keys)


def mask_of(n: int, nodes: Int32s | Sequence[int]) -> Bools:
    """Whether each of n nodes is one of `nodes`."""
    mask = np.zeros(n, np.bool_)
    mask[np.asarray(nodes, np.int32)] = True
    return mask


class Links(dict[int, set[int]]):
    """The set of nodes that edges lead to from each node. A set is made when it is first read."""

    def __init__(self, n: int, *edges: Ends) -> None:
        sources, targets = distinct(joined(*edges))
        self._start = offsets_of(np.bincount(sources, minlength=n)).data
        self._target = targets.data

    def row(self, v: int) -> Sequence[int]:
        """The nodes that the edges first given lead to from v, in order. It stores nothing."""
        return self._target[self._start[v] : self._start[v + 1]]

    def __missing__(self, v: int) -> set[int]:
        return self.setdefault(v, set(self.row(v)))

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
    before, queue = {start: start}, deque([start])
    while queue and goal not in before:
        for w in steps(v := queue.popleft()):
            if w not in before:
                before[w] = v
                queue.append(w)
    path = [goal] if goal in before else []
    while path and path[-1] != start:
        path.append(before[path[-1]])
    return path[::-1]


def named(graph: Structure, v: int) -> str:
    """A node as messages quote it."""
    return show(graph.names.nodes[v])


def arrows(graph: Structure, u: int, v: int) -> list[str]:
    """The edges between two nodes, as they read from u to v."""
    return [
        edge_type if first == u else _MIRRORED.get(edge_type, edge_type)
        for edge_type, (sources, targets) in graph.edges.items()
        for first, second in ((u, v), (v, u))
        if ((sources == first) & (targets == second)).any()
    ]


def spell(graph: Structure, *path: int) -> str:
    """A path with its edges, as messages quote it. The middle of a long one is left out."""
    if len(path) > _NODES_SHOWN + 2:
        first, last = spell(graph, *path[:_NODES_SHOWN]), spell(graph, *path[-2:])
        return f"{first} ({len(path) - _NODES_SHOWN - 2:,} more) {last}"
    steps = (f" {arrows(graph, u, v)[0]} {named(graph, v)}" for u, v in pairwise(path))
    return named(graph, path[0]) + "".join(steps)
