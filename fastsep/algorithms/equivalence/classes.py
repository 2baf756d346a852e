"""From a graph to its Markov equivalence class and back, and whether two graphs share one."""

from collections.abc import Callable, Iterator

import numpy as np

from fastsep.algorithms.equivalence.pag import SharedMarks, member_mag
from fastsep.algorithms.equivalence.pdag import member_dag
from fastsep.algorithms.latents.projection import MAX_NEW_EDGES, mag_of
from fastsep.algorithms.links import Links, adjacency
from fastsep.core.edges import Ends, both_ways, distinct, ends_of, flipped, joined, keys_of
from fastsep.core.errors import UnsupportedQuery
from fastsep.core.structure import Structure


def member_of(graph: Structure) -> Structure:
    """One graph of the class that a CPDAG, an MPDAG or a PAG stands for. Other kinds are one."""
    if graph.kind in ("cpdag", "mpdag"):
        return member_dag(graph)
    return member_mag(graph) if graph.kind == "pag" else graph


def observed_mag(graph: Structure, limit: int = MAX_NEW_EDGES) -> Structure:
    """A MAG with the graph's separations among its observed nodes, given its selection nodes."""
    graph = member_of(graph)
    if graph.kind in ("mag", "undirected") and not _has_hidden_nodes(graph):
        return graph.with_edges("mag", graph.edges)
    if graph.kind == "chain" or len(graph.edges["--"][0]):
        marks = " with '--' edges and latent or selected nodes" * (graph.kind != "chain")
        raise UnsupportedQuery(f"fastsep makes no MAG of a graph of kind {graph.kind}{marks}")
    return mag_of(graph, limit)


def pag_of(graph: Structure, limit: int = MAX_NEW_EDGES) -> Structure:
    """The PAG of the graph's observed nodes."""
    return SharedMarks(observed_mag(graph, limit)).pag()


def _has_hidden_nodes(graph: Structure) -> bool:
    return bool(len(graph.marks["latent"]) or len(graph.marks["selected"]))


def are_equivalent(g: Structure, h: Structure) -> bool:
    """Whether two graphs have the same observed nodes, and the same separations among them."""
    g, h = (_without_class(graph) for graph in (g, h))
    if "chain" in (g.kind, h.kind) and any(len(graph.edges["<->"][0]) for graph in (g, h)):
        raise UnsupportedQuery(
            "a chain graph cannot be compared with a graph that needs '<->' edges"
        )
    found = [g.names.find(name) for name in h.names.nodes]
    if len(g.names) != len(h.names) or None in found:
        return False
    in_g = np.array(found, np.int32)

    def agree(feature: Callable[[Structure], Ends]) -> bool:
        u, v = feature(h)
        return np.array_equal(keys_of(distinct(feature(g))), keys_of(distinct((in_g[u], in_g[v]))))

    if not agree(lambda graph: both_ways(joined(*graph.edges.values()))):
        return False
    if "chain" in (g.kind, h.kind):
        return agree(lambda graph: ends_of(_complex_arrows(graph)))
    return agree(lambda graph: SharedMarks(graph).arrowheads())


def _without_class(graph: Structure) -> Structure:
    """A MAG or a chain graph, with no hidden nodes."""
    if graph.kind != "chain":
        return observed_mag(graph)
    if _has_hidden_nodes(graph):
        raise UnsupportedQuery("a chain graph with latent or selected nodes cannot be compared")
    return graph


def _complex_arrows(graph: Structure) -> Iterator[tuple[int, int]]:
    """The arrows of chordless paths a -> c -- ... -- d <- b, which with the skeleton fix the class.

    See Frydenberg (1990) and Studený (1997).
    """
    n, directed, adjacent = len(graph.names), graph.edges["->"], adjacency(graph)
    parents, children = Links(n, flipped(directed)), Links(n, directed)
    neighbours = Links(n, both_ways(graph.edges["--"]))
    for a in np.unique(directed[0]).tolist():
        near, known = adjacent[a] | {a}, dict[int, bool]()
        for c in children.row(a):
            beyond = (v for v in neighbours.row(c) if v not in near)
            if not parents[c] <= near or any(
                _leads_to_stranger(v, near, neighbours, parents, known) for v in beyond
            ):
                yield a, c


def _leads_to_stranger(
    start: int, near: set[int], neighbours: Links, parents: Links, known: dict[int, bool]
) -> bool:
    """Whether a `--` path that avoids `near` leads to a node with a parent outside it."""
    if start not in known:
        reached, seen, found = [start], {start}, False
        for v in reached:
            if found := known.get(v) or not parents[v] <= near:
                break
            reached += (more := [w for w in neighbours.row(v) if w not in seen and w not in near])
            seen.update(more)
        known.update(dict.fromkeys(reached, found))
    return known[start]
