"""Maximal ancestral graphs (Richardson and Spirtes 2002)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fastsep.core.errors import InvalidGraph
from fastsep.graph.districts import Districts, bits_of, districts_of
from fastsep.graph.links import (
    Links,
    both_ways,
    joined,
    mask_of,
    named,
    pairs_of,
    shortest_path,
    spell,
    where,
)

if TYPE_CHECKING:
    from fastsep.graph.structure import Structure


def check_mag(graph: Structure, drawn: Structure | None = None) -> None:
    """Refuse a graph that is not ancestral, or not maximal. Errors show the edges of `drawn`."""
    drawn = drawn or graph
    _check_undirected_part(graph)
    for districts in districts_of(graph):
        _check_ancestral(graph, districts, drawn)
        _check_maximal(districts, drawn)


def _check_undirected_part(graph: Structure) -> None:
    heads = joined(graph.edges["->"], both_ways(graph.edges["<->"]))
    lines = both_ways(graph.edges["--"])
    for a, b in pairs_of(where(heads, mask_of(len(graph.names), lines[0])[heads[1]])):
        c = int(lines[1][np.argmax(lines[0] == b)])
        raise InvalidGraph(f"an arrowhead meets an undirected edge: {spell(graph, a, b, c)}")


def _check_ancestral(graph: Structure, districts: Districts, drawn: Structure) -> None:
    nodes = districts.nodes
    for b, (spouses, above) in enumerate(zip(districts.spouses, districts.above, strict=True)):
        for a in bits_of(spouses & above):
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
