"""How the distribution of a chain graph factorizes: by components, and within each by cliques."""

from collections.abc import Iterator
from heapq import heappop, heappush

import numpy as np

from fastsep.algorithms.links import Links, Relatives, components
from fastsep.core.edges import distinct
from fastsep.core.structure import Structure


def chain_components(graph: Structure) -> Iterator[list[int]]:
    """The `--`-connected sets in topological order. Ties go to the set with the lowest node."""
    n, (sources, targets) = len(graph.names), graph.edges["->"]
    label = components(n, graph.edges["--"])
    between = distinct((label[sources], label[targets]))
    members, children = Links(n, (label, np.arange(n, dtype=np.int32))), Links(n, between)
    waiting = np.bincount(between[1], minlength=n).tolist()
    ready = [each for each in np.unique(label).tolist() if not waiting[each]]
    while ready:
        yield list(members.row(each := heappop(ready)))
        for child in children.row(each):
            waiting[child] -= 1
            if not waiting[child]:
                heappush(ready, child)


def factor_cliques(graph: Structure) -> Iterator[list[int]]:
    """For each component in turn, the maximal cliques that meet it, once its parents are joined."""
    links = Relatives(graph)
    for component in chain_components(graph):
        # With the small neighbourhoods first, a hub has few candidates left when its turn comes.
        done: set[int] = set()
        for v in sorted(component, key=lambda v: len(links.neighbours.row(v))):
            yield from _cliques_at(v, done, links.neighbours, links.parents)
            done.add(v)


def _cliques_at(v: int, done: set[int], neighbours: Links, parents: Links) -> Iterator[list[int]]:
    """The maximal cliques with v and no node of `done`, by Bron and Kerbosch's search with a pivot.

    The parents are never joined in fact: a clique is some members with all their common parents.
    """
    around = neighbours[v]
    stack = [([v], set(parents.row(v)), around - done, around & done)]
    while stack:
        members, common, candidates, passed = stack.pop()
        # A node that has all the common parents extends any clique that holds only its neighbours.
        pivots = [u for u in candidates | passed if common <= parents[u]]
        if not pivots:
            yield sorted([*members, *common])
        covered = max((candidates & neighbours[u] for u in pivots), key=len, default=set[int]())
        for u in sorted(candidates - covered):
            near = neighbours[u]
            stack.append(([*members, u], common & parents[u], candidates & near, passed & near))
            candidates.remove(u)
            passed.add(u)
