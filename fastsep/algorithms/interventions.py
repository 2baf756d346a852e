"""The graphs that describe an intervention."""

from dataclasses import replace

import numpy as np

from fastsep.algorithms.quoting import named
from fastsep.core.arrays import Int32s
from fastsep.core.edges import both_ways, joined, mask_of, where
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Names, show
from fastsep.core.structure import Structure


def intervened(graph: Structure, x: Int32s) -> Structure:
    """The graph in which nothing acts on the nodes of x, while they still act on the others."""
    free, edges = ~mask_of(len(graph.names), x), graph.edges
    lines = both_ways(edges["--"])
    directed = joined(edges["->"], where(lines, ~free[lines[0]]))
    kept = {t: where(edges[t], free[edges[t][0]] & free[edges[t][1]]) for t in ("<->", "--")}
    kept["->"] = where(directed, free[directed[1]])
    if graph.kind in ("dag", "admg"):
        return graph.with_edges("admg" if len(kept["<->"][0]) else "dag", kept)
    return graph.with_edges("cyclic" if graph.kind == "cyclic" else "chain", kept)


def with_regimes(graph: Structure, x: Int32s) -> Structure:
    """The graph with a new parent `F_v` for each node v of x. The new nodes come last."""
    n, x = len(graph.names), np.unique(x)
    regimes: dict[str, int] = {}
    for v in x.tolist():
        name = f"F_{graph.names.nodes[v]}"
        if graph.names.find(name) is not None or regimes.setdefault(name, v) != v:
            raise InvalidQuery(
                f"the new parent of {named(graph, v)} needs the name {show(name)}, which is taken"
            )
    larger = replace(graph, names=Names((*graph.names.nodes, *regimes)), layout=None)
    directed = joined(graph.edges["->"], (np.arange(n, n + len(x), dtype=np.int32), x))
    kind = "chain" if graph.kind == "undirected" else graph.kind
    return larger.with_edges(kind, {**graph.edges, "->": directed})
