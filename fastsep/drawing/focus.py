"""The part of a large graph that a question touches."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

import numpy as np

from fastsep.algorithms.links import Links, path_back, search
from fastsep.core.arrays import Bools, Int64s
from fastsep.core.edges import both_ways, flipped, joined, mask_of, where
from fastsep.core.structure import Structure
from fastsep.drawing.scene import Scene

# Of a path that does not fit, so many nodes are drawn at each end. The room is better spent nearby.
_PATH_ENDS = 5
# Links between the question's nodes are sought among so many of their nearest ancestors, so that
# the search takes no longer on a large graph than on a small one.
_ANCESTORS_SEARCHED = 2000


def focus(scene: Scene, most: int) -> Bools:
    """Which nodes to draw: all, or else up to `most` in the order of `_by_interest`."""
    n = len(scene.graph.names)
    if n <= most:
        return np.ones(n, np.bool_)
    chosen: set[int] = set()
    for v in _by_interest(scene, most):
        chosen.add(v)
        if len(chosen) == most:
            break
    return mask_of(n, list(chosen))


def edges_cut(graph: Structure, keep: Bools) -> Int64s:
    """For each node that is kept, how many of its edges lead to one that is not."""
    u, v = both_ways(joined(*graph.edges.values()))
    return np.bincount(u[keep[u] & ~keep[v]], minlength=len(keep))[keep]


def _by_interest(scene: Scene, most: int) -> Iterator[int]:
    """Nodes, with repeats: the question and its answer, what links them, and what lies near."""
    graph, n = scene.graph, len(scene.graph.names)
    x, y, given = map(graph.names.positions, (scene.x, scene.y, scene.given))
    paths = [graph.names.positions(path.nodes) for path in scene.paths]
    paths = [
        path if len(path) <= most else path[:_PATH_ENDS] + path[-_PATH_ENDS:] for path in paths
    ]
    from_both_ends = [*paths, *(path[::-1] for path in paths)]
    yield from _in_turn(x, y, *from_both_ends)
    yield from _in_turn(given, graph.names.positions(scene.named))
    asked = [*x, *y, *given]
    everything = both_ways(joined(*graph.edges.values()))
    if not (x and y):
        links = Links(n, everything)
        for start in [asked] if asked else ([v] for v in range(n)):
            yield from _around(links, start)
        return
    # Only these nodes can be on an open path, or in a minimal set.
    undirected = joined(graph.edges["--"], graph.edges["o-o"])
    arrows = joined(graph.edges["->"], graph.edges["o->"], graph.edges["--o"])
    upward = Links(n, flipped(arrows), both_ways(undirected))
    ancestors = _around(upward, [*asked, *graph.marks["selected"].tolist()])
    on_paths = list(chain.from_iterable(paths))
    matters = mask_of(n, [*islice(ancestors, _ANCESTORS_SEARCHED), *on_paths])
    links = Links(n, where(everything, matters[everything[0]] & matters[everything[1]]))
    # The paths from each given node to the two sides show what it blocks or opens.
    xs, ys = set(x), set(y)
    to_x = search(x, lambda v: () if v in ys else links.row(v), [*y, *given])
    to_y = search(y, lambda v: () if v in xs else links.row(v), given)
    yield from chain.from_iterable(path_back(to_x, v) for v in y)
    yield from chain.from_iterable(path_back(side, v) for v in given for side in (to_x, to_y))
    yield from _around(links, [*asked, *on_paths])


def _in_turn(*lists: list[int]) -> Iterator[int]:
    """The first node of each list, then the second of each, and so on."""
    return (v for turn in zip_longest(*lists) for v in turn if v is not None)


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
