"""Maximal ancestral graphs (Richardson and Spirtes 2002)."""

import numpy as np

from fastsep.algorithms.latents.districts import Districts, bits_of, districts_of
from fastsep.algorithms.links import Links, shortest_path
from fastsep.algorithms.quoting import named, spell
from fastsep.core.edges import both_ways, first_of, joined, mask_of
from fastsep.core.errors import InvalidGraph
from fastsep.core.structure import Structure


def check_mag(graph: Structure, drawn: Structure | None = None) -> None:
    """Refuse a graph that is not ancestral, or not maximal. Errors show the edges of `drawn`."""
    drawn = drawn or graph
    _check_undirected_part(graph, drawn)
    for districts in districts_of(graph):
        _check_ancestral(graph, districts, drawn)
        _check_maximal(districts, drawn)


def _check_undirected_part(graph: Structure, drawn: Structure) -> None:
    heads = joined(graph.edges["->"], both_ways(graph.edges["<->"]))
    lines = both_ways(graph.edges["--"])
    if edge := first_of(heads, mask_of(len(graph.names), lines[0])[heads[1]]):
        c = int(lines[1][np.argmax(lines[0] == edge[1])])
        raise InvalidGraph(f"an arrowhead meets an undirected edge: {spell(drawn, *edge, c)}")


def _check_ancestral(graph: Structure, districts: Districts, drawn: Structure) -> None:
    nodes = districts.nodes
    for b, (spouses, above) in enumerate(zip(districts.spouses, districts.above, strict=True)):
        if both := spouses & above:
            a = both.bit_length() - 1
            path = shortest_path(nodes[a], nodes[b], Links(len(graph.names), graph.edges["->"]).row)
            raise InvalidGraph(
                f"the graph has an almost directed cycle: {spell(drawn, *path, nodes[a])}"
            )


def _check_maximal(districts: Districts, drawn: Structure) -> None:
    """In an ancestral graph, a node has no inducing path to an ancestor but for an edge."""
    if pair := next(districts.unrelated_pairs(), None):
        area = districts.above[pair[0]] | districts.above[pair[1]]
        bits = shortest_path(pair[1], pair[0], lambda i: bits_of(districts.spouses[i] & area))
        path = [districts.nodes[i] for i in bits]
        raise InvalidGraph(
            f"the graph is not maximal: {named(drawn, path[0])} and {named(drawn, path[-1])} share "
            f"no edge, but nothing blocks the inducing path {spell(drawn, *path)}"
        )
