"""Nodes, edges and paths, as error messages quote them."""

from itertools import pairwise

from fastsep.core.names import show
from fastsep.core.structure import Structure

_MIRRORED = {"->": "<-", "o->": "<-o", "--o": "o--"}
_NODES_SHOWN = 20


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
