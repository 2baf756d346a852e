"""Whether two graphs are Markov equivalent."""

from collections.abc import Iterator

import numpy as np

from fastsep.algorithms.equivalence.classes import observed_mag
from fastsep.algorithms.equivalence.pag import SharedMarks
from fastsep.algorithms.equivalence.pdag import cpdag_of
from fastsep.algorithms.links import Relatives
from fastsep.core.edges import Ends, among, distinct, ends_of, joined, mask_of, where
from fastsep.core.errors import UnsupportedQuery
from fastsep.core.structure import Structure


def are_equivalent(g: Structure, h: Structure) -> bool:
    """Whether two graphs have the same observed nodes, and the same separations among them."""
    g, h = (_without_class(graph) for graph in (g, h))
    if "chain" in (g.kind, h.kind) and any(len(graph.edges["<->"][0]) for graph in (g, h)):
        raise UnsupportedQuery(
            "a chain graph cannot be compared with a graph that needs '<->' edges"
        )
    if (aligned := h.in_order_of(g.names)) is None or not _same(g.skeleton, aligned.skeleton):
        return False
    if "chain" in (g.kind, h.kind):
        return _same(*(ends_of(_complex_arrows(graph)) for graph in (g, aligned)))
    if all(graph.edge_count == len(graph.edges["->"][0]) for graph in (g, h)):
        return _same_colliders(g, aligned)
    return _same(*(SharedMarks(graph).arrowheads() for graph in (g, aligned)))


def _same(these: Ends, those: Ends) -> bool:
    return np.array_equal(distinct(these), distinct(those))


def _same_colliders(g: Structure, h: Structure) -> bool:
    """Whether two DAGs on one skeleton have the same v-structures.

    One that they do not share has a reversed edge, so only the ends of such edges and their
    parents need to be compared.
    """
    n, both = len(g.names), joined(g.edges["->"], h.edges["->"])
    reversed_ = where(g.edges["->"], ~among(g.edges["->"], h.edges["->"]))
    near = mask_of(n, both[0][mask_of(n, np.concatenate(reversed_))[both[1]]])

    def compelled(dag: Structure) -> Ends:
        u, v = dag.edges["->"]
        return cpdag_of(dag.with_edges("dag", {"->": where((u, v), near[u] & near[v])})).edges["->"]

    return _same(compelled(g), compelled(h))


def _without_class(graph: Structure) -> Structure:
    """A MAG or a chain graph, with no hidden nodes."""
    if graph.kind != "chain":
        return observed_mag(graph)
    if len(graph.hidden):
        raise UnsupportedQuery("a chain graph with latent or selected nodes cannot be compared")
    return graph


def _complex_arrows(graph: Structure) -> Iterator[tuple[int, int]]:
    """The arrows of chordless paths a -> c -- ... -- d <- b, which with the skeleton fix the class.

    See Frydenberg (1990) and Studený (1997).
    """
    links = Relatives(graph)
    for a in np.unique(graph.edges["->"][0]).tolist():
        near, known = links.adjacent[a] | {a}, dict[int, bool]()
        for c in links.children.row(a):
            beyond = (v for v in links.neighbours.row(c) if v not in near)
            if not links.parents[c] <= near or any(
                _leads_outside(v, near, links, known) for v in beyond
            ):
                yield a, c


def _leads_outside(start: int, near: set[int], links: Relatives, known: dict[int, bool]) -> bool:
    """Whether a `--` path that avoids `near` leads to a node with a parent outside it."""
    if start not in known:
        reached, seen, found = [start], {start}, False
        for v in reached:
            if found := known.get(v) or not links.parents[v] <= near:
                break
            more = [w for w in links.neighbours.row(v) if w not in seen and w not in near]
            reached += more
            seen.update(more)
        known.update(dict.fromkeys(reached, found))
    return known[start]
