"""Orienting symmetric edges so that no cycle and no v-structure arises, in linear time.

Maximum cardinality search visits the node with most visited neighbours next. In a chordal graph
each node's earlier neighbours then form a clique (Tarjan and Yannakakis 1984). Where some edges
already have a direction and Meek's rules hold, it is enough to let a node wait for its parents
(Wienöbst, Bannach and Liśkiewicz 2021).
"""

from collections.abc import Callable

import numpy as np

from fastsep.algorithms.links import Links, components, shortest_path
from fastsep.algorithms.quoting import spell
from fastsep.core.edges import Ends, both_ways, flipped, joined, where
from fastsep.core.errors import InvalidGraph
from fastsep.core.structure import Structure

# `orient_without_colliders`, or the engine's compiled form of it.
Orient = Callable[[Structure, str, Ends], Ends]


def orient_without_colliders(graph: Structure, edge_type: str, directed: Ends) -> Ends:
    """The edges of one type, each given a direction that fits with `directed`."""
    n, free = len(graph.names), graph.edges[edge_type]
    label = components(n, free)
    fixed = where(directed, label[directed[0]] == label[directed[1]])
    adjacent = Links(n, both_ways(joined(free, fixed)))
    order = _search(np.unique(np.concatenate(free)).tolist(), adjacent, Links(n, flipped(fixed)))
    place = np.zeros(n, np.int32)
    place[order] = np.arange(len(order))
    _check_cliques(graph, order, adjacent)
    forward = place[free[0]] < place[free[1]]
    return joined(where(free, forward), flipped(where(free, ~forward)))


def _search(nodes: list[int], adjacent: Links, parents: Links) -> list[int]:
    """The order of the visits. A node is filed anew whenever its count rises."""
    count = dict.fromkeys(nodes, 0)
    waiting = {v: len(parents.row(v)) for v in nodes}
    by_count = [[v for v in reversed(nodes) if not waiting[v]]]
    order = []
    while by_count:
        if not by_count[-1]:
            by_count.pop()
        elif (v := by_count[-1].pop()) in count:
            del count[v]
            order.append(v)
            for w in reversed(adjacent.row(v)):
                if w in count:
                    count[w] += 1
                    waiting[w] -= bool(waiting[w]) and v in parents[w]
                    if not waiting[w]:
                        by_count += ([] for _ in range(count[w] + 1 - len(by_count)))
                        by_count[count[w]].append(w)
    return order


def _check_cliques(graph: Structure, order: list[int], adjacent: Links) -> None:
    """It is enough that the latest of a node's earlier neighbours is adjacent to the others."""
    place: dict[int, int] = {}
    for v in order:
        earlier = [u for u in adjacent.row(v) if u in place]
        place[v] = len(place)
        if len(earlier) > 1:
            latest = max(earlier, key=place.__getitem__)
            for u in earlier:
                if u != latest and u not in adjacent[latest]:
                    raise InvalidGraph(_obstacle(graph, adjacent, u, v, latest))


def _obstacle(graph: Structure, adjacent: Links, a: int, v: int, b: int) -> str:
    closed = (adjacent[v] | {v}) - {a}
    if way_round := shortest_path(b, a, lambda u: adjacent[u] - closed):
        return (
            f"the cycle {spell(graph, a, v, *way_round)} has no chord, so any way to orient it "
            "makes a directed cycle or a new v-structure"
        )
    return f"the edges around {spell(graph, a, v, b)} cannot be oriented without a new v-structure"
