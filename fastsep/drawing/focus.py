"""The part of a large graph that a question touches."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest

import numpy as np

from fastsep.algorithms.links import Links
from fastsep.core.arrays import Bools, Int64s
from fastsep.core.edges import both_ways, flipped, joined, mask_of, where
from fastsep.core.structure import Structure
from fastsep.drawing.scene import Scene


def focus(scene: Scene, most: int) -> Bools:
    """Which nodes to draw: all, or else up to `most` in the order of `_by_interest`."""
    n = len(scene.graph.names)
    if n <= most:
        return np.ones(n, np.bool_)
    chosen: set[int] = set()
    for v in _by_interest(scene):
        chosen.add(v)
        if len(chosen) == most:
            break
    return mask_of(n, list(chosen))


def edges_cut(graph: Structure, keep: Bools) -> Int64s:
    """For each node that is kept, how many of its edges lead to one that is not."""
    u, v = both_ways(joined(*graph.edges.values()))
    return np.bincount(u[keep[u] & ~keep[v]], minlength=len(keep))[keep]


def _by_interest(scene: Scene) -> Iterator[int]:
    """Nodes, with repeats: the question and its answer, what links them, and what lies near."""
    graph, n = scene.graph, len(scene.graph.names)
    x, y, given = map(graph.names.positions, (scene.x, scene.y, scene.given))
    path = graph.names.positions(scene.path.nodes) if scene.path else []
    yield from _in_turn([x, y, path, path[::-1], given])
    asked = [*x, *y, *given]
    everything = both_ways(joined(*graph.edges.values()))
    if not (x and y):
        yield from (
            _around(Links(n, everything), asked) if asked else _anywhere(Links(n, everything), n)
        )
        return
    # Only these nodes can be on an open path, or in a minimal set.
    level = joined(graph.edges["--"], graph.edges["o-o"])
    arrows = joined(graph.edges["->"], graph.edges["o->"], graph.edges["--o"])
    upward = Links(n, flipped(arrows), both_ways(level))
    matters = mask_of(n, upward.reach([*asked, *graph.marks["selected"].tolist()]))
    links = Links(n, where(everything, matters[everything[0]] & matters[everything[1]]))
    # The ways from each given node to the two sides show what it blocks or opens.
    to_x, to_y = _ways(links, x, [*y, *given], y), _ways(links, y, given, x)
    ways = [to_x[v] for v in y] + [way[v] for v in given for way in (to_x, to_y)]
    yield from chain.from_iterable(ways)
    yield from _around(links, [*asked, *path])


def _in_turn(lists: Iterable[Sequence[int]]) -> Iterator[int]:
    return (v for turn in zip_longest(*lists) for v in turn if v is not None)


def _ways(
    links: Links, start: list[int], goals: list[int], walls: list[int]
) -> dict[int, Iterator[int]]:
    """A shortest path back to `start` from each goal, not through `walls`; or no nodes."""
    before, queue = dict.fromkeys(start, -1), deque(start)
    waiting, closed = set(goals), set(walls)
    while queue and waiting:
        waiting.discard(v := queue.popleft())
        for w in () if v in closed else links.row(v):
            if w not in before:
                before[w] = v
                queue.append(w)

    def back(v: int) -> Iterator[int]:
        while v in before:
            yield v
            v = before[v]

    return {goal: back(goal) for goal in goals}


def _around(links: Links, start: list[int]) -> Iterator[int]:
    """Outward from `start`. Nodes add one neighbour each in turn, so no hub takes all the room."""
    yield from start
    seen, queue = set(start), deque(iter(links.row(v)) for v in dict.fromkeys(start))
    while queue:
        neighbours = queue.popleft()
        if (v := next((w for w in neighbours if w not in seen), None)) is not None:
            seen.add(v)
            queue += neighbours, iter(links.row(v))
            yield v


def _anywhere(links: Links, n: int) -> Iterator[int]:
    return chain.from_iterable(_around(links, [v]) for v in range(n))
