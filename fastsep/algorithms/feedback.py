"""Graphs with feedback, as acyclic graphs with the same answers.

A *loop* is a strongly connected component of two or more nodes. Solving a loop's equations makes
each member a function of all that enters the loop, which the *hub graph* draws: one latent hub
takes the arrowheads that enter the loop, and points at each member. Its separations are exactly the
sigma-separations (Forré and Mooij 2017), and its size is linear. Its ancestors are not the graph's.

`component` has the number of each node's strong component.
"""

import numpy as np

from fastsep.core.arrays import Int32s
from fastsep.core.edges import Ends, joined, pairs_of, where
from fastsep.core.names import Names
from fastsep.core.structure import Structure


def components_without_compiling(graph: Structure) -> Int32s:
    """`component`, for work off the query path."""
    import rustworkx

    digraph: rustworkx.PyDiGraph[int | None, None] = rustworkx.PyDiGraph()
    digraph.add_nodes_from(range(len(graph.names)))
    digraph.extend_from_edge_list(list(pairs_of(graph.edges["->"])))
    component = np.zeros(len(graph.names), np.int32)
    for number, members in enumerate(rustworkx.strongly_connected_components(digraph)):
        component[members] = number
    return component


def _between(edges: Ends, component: Int32s) -> Ends:
    return where(edges, component[edges[0]] != component[edges[1]])


def hub_graph(graph: Structure, component: Int32s) -> Structure:
    """The hub graph, an ADMG whose names are positions. The hubs come last."""
    n, is_loop = len(graph.names), np.bincount(component) > 1
    hub = np.cumsum(is_loop, dtype=np.int32) + np.int32(n - 1)
    members = np.flatnonzero(is_loop[component]).astype(np.int32)
    entrance = np.arange(n, dtype=np.int32)
    entrance[members] = hub[component[members]]
    (tail, head), (left, right) = (_between(graph.edges[t], component) for t in ("->", "<->"))
    edges = {
        "->": joined((tail, entrance[head]), (entrance[members], members)),
        "<->": (entrance[left], entrance[right]),
    }
    nodes = n + int(is_loop.sum())
    latent = np.concatenate((graph.marks["latent"], np.arange(n, nodes, dtype=np.int32)))
    marks = {**graph.marks, "latent": latent}
    return Structure(Names(range(nodes)), "admg", {}, marks).with_edges("admg", edges)
