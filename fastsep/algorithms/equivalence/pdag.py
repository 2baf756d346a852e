"""Classes of DAGs: CPDAGs and MPDAGs, their members, and Meek's rules."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from fastsep.algorithms.cycles import check_acyclic, ranks
from fastsep.algorithms.equivalence.chordal import Orient, orient_without_colliders
from fastsep.algorithms.links import Links, Relatives
from fastsep.algorithms.quoting import named, spell
from fastsep.core.edges import (
    among,
    both_ways,
    ends_of,
    first_of,
    flipped,
    joined,
    mask_of,
    pairs_of,
    where,
)
from fastsep.core.errors import InvalidGraph
from fastsep.core.structure import Structure


def member_dag(graph: Structure, orient: Orient = orient_without_colliders) -> Structure:
    """One of the DAGs that a CPDAG or an MPDAG stands for."""
    chosen = orient(graph, "--", graph.edges["->"])
    return graph.with_edges("dag", {"->": joined(graph.edges["->"], chosen)})


def cpdag_of(dag: Structure) -> Structure:
    """The CPDAG of a DAG, by Chickering's (1995) labelling of edges as compelled or reversible."""
    n, edges = len(dag.names), dag.edges["->"]
    (sources, targets), rank = edges, ranks(n, *edges)
    latest_rank = np.zeros(n, np.int32)
    np.maximum.at(latest_rank, targets, rank[sources])
    latest = np.argsort(rank).astype(np.int32)[latest_rank]
    # A parent that is not adjacent to the latest one makes a v-structure, and compels them all.
    unshielded = (sources != latest[targets]) & ~among((sources, latest[targets]), edges)
    undecided = np.flatnonzero(mask_of(n, targets) & ~mask_of(n, targets[unshielded]))
    parents, compelled = Links(n, flipped(edges)), Links(n, flipped(edges))
    reversible: list[tuple[int, int]] = []
    for y in undecided[np.argsort(rank[undecided])].tolist():
        if (inherited := compelled[int(latest[y])]) <= parents[y]:
            compelled[y] = inherited
            reversible += ((x, y) for x in parents[y] - inherited)
    free = ends_of(reversible)
    return dag.with_edges("cpdag", {"->": where(edges, ~among(edges, free)), "--": free})


class Meek(Relatives):
    """A partly directed graph whose `--` edges are being oriented by Meek's (1995) rules."""

    def __init__(self, graph: Structure) -> None:
        super().__init__(graph)
        self.graph = graph
        self.oriented: list[tuple[int, int]] = []

    def reason(self, a: int, b: int) -> tuple[int, list[int]] | None:
        """The rule that turns a -- b into a -> b, and the path that it rests on; or None."""
        parents, adjacent = self.parents, self.adjacent
        if not parents[a] <= adjacent[b]:
            return 1, [next(c for c in parents[a] if c not in adjacent[b]), a, b]
        if between := self.children[a] & parents[b]:
            return 2, [a, min(between), b]
        if apart := adjacent.gap(self.neighbours[a] & parents[b]):
            return 3, [a, apart[0], b, apart[1], a]
        for d in parents[b] & adjacent[a]:
            if far := (parents[d] & self.neighbours[a]) - adjacent[b]:
                return 4, [a, min(far), d, b]
        return None

    def orient(self, a: int, b: int) -> None:
        """Turn a -- b into a -> b."""
        self.neighbours[a].remove(b)
        self.neighbours[b].remove(a)
        self.parents[b].add(a)
        self.children[a].add(b)
        self.oriented.append((a, b))

    def close(self) -> Structure:
        """Apply the rules until none applies. The result is a CPDAG where it can be."""
        waiting = set(np.concatenate(self.graph.edges["--"]).tolist())
        queue = deque(sorted(waiting))
        while queue:
            waiting.remove(v := queue.popleft())
            for w in sorted(self.neighbours[v]):
                for a, b in ((v, w), (w, v)):
                    if b in self.neighbours[a] and self.reason(a, b):
                        self.orient(a, b)
                        affected = {a, b} | (self.neighbours[a] & self.adjacent[b])
                        queue += sorted(affected - waiting)
                        waiting |= affected
        return self._result()

    def _result(self) -> Structure:
        graph, new = self.graph, ends_of(self.oriented)
        left = where(graph.edges["--"], ~among(graph.edges["--"], both_ways(new)))
        result = graph.with_edges("mpdag", {"->": joined(graph.edges["->"], new), "--": left})
        for a, b in self.oriented:
            if others := self.parents[b] - self.adjacent[a] - {a}:
                collider = spell(result, a, b, min(others))
                raise InvalidGraph(f"no DAG fits: it would have the new v-structure {collider}")
        check_acyclic(result)
        whole_class = cpdag_of(member_dag(result))
        return whole_class if len(whole_class.edges["--"][0]) == len(left[0]) else result


def with_knowledge(graph: Structure, arrows: Iterable[tuple[int, int]]) -> Structure:
    """The class of those members that have the given arrows."""
    meek = Meek(graph)
    for a, b in arrows:
        if b in meek.neighbours[a]:
            meek.orient(a, b)
        elif a not in meek.parents[b]:
            cause = "the edge points the other way" if b in meek.parents[a] else "there is no edge"
            raise InvalidGraph(f"no DAG fits {named(graph, a)} -> {named(graph, b)}: {cause}")
    return meek.close()


def _check_closed(graph: Structure) -> None:
    meek = Meek(graph)
    for a, b in pairs_of(both_ways(graph.edges["--"])):
        if found := meek.reason(a, b):
            raise InvalidGraph(
                f"{spell(graph, a, b)} must point at {named(graph, b)}, by Meek's rule {found[0]} "
                f"on {spell(graph, *found[1])}; the kind 'pdag' has the rules applied"
            )


def check_mpdag(graph: Structure) -> None:
    """Refuse a graph that Meek's rules would orient further, or that stands for no DAG."""
    _check_closed(graph)
    member_dag(graph)


def check_cpdag(graph: Structure) -> None:
    """Refuse a graph that is not the CPDAG of any DAG."""
    _check_closed(graph)
    free = both_ways(cpdag_of(member_dag(graph)).edges["--"])
    if edge := first_of(graph.edges["->"], among(graph.edges["->"], free)):
        raise InvalidGraph(
            f"an equivalent DAG reverses {spell(graph, *edge)}, so a CPDAG leaves it undirected; "
            "if its direction is background knowledge, the kind is 'mpdag'"
        )
