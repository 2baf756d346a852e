"""Graphs with feedback, as acyclic graphs with the same answers.

A *loop* is a strongly connected component of two or more nodes. Solving a loop's equations makes
each member a function of all that enters the loop, which the *hub graph* draws: one latent hub
takes the arrowheads that enter the loop, and points at each member. Its separations are exactly the
sigma-separations (Forré and Mooij 2017), and its size is linear.

Every function takes `component`, which has for each node one node of its strong component.
"""

from dataclasses import replace

import numpy as np

from fastsep.core.arrays import Bools, Int32s
from fastsep.core.edges import Ends, joined, pairs_of, where
from fastsep.core.names import Names
from fastsep.core.structure import Structure


def strong_components(graph: Structure) -> Int32s:
    """Find `component` without compiling. The engine has a kernel that is far quicker."""
    import rustworkx

    digraph: rustworkx.PyDiGraph[int | None, None] = rustworkx.PyDiGraph()
    digraph.add_nodes_from(range(len(graph.names)))
    digraph.extend_from_edge_list(list(pairs_of(graph.edges["->"])))
    component = np.arange(len(graph.names), dtype=np.int32)
    for members in rustworkx.strongly_connected_components(digraph):
        if len(members) > 1:
            component[members] = members[0]
    return component


def in_loop(component: Int32s) -> Bools:
    """Whether each node has a directed cycle through another node."""
    return np.bincount(component)[component] > 1


def leaving(edges: Ends, component: Int32s) -> Ends:
    """The edges that join two components."""
    return where(edges, component[edges[0]] != component[edges[1]])


def hub_graph(graph: Structure, component: Int32s) -> Structure:
    """The hub graph, an ADMG whose nodes are positions. The hubs come last."""
    n = len(graph.names)
    members = np.flatnonzero(in_loop(component)).astype(np.int32)
    is_loop = np.bincount(component, minlength=n) > 1
    hubs = np.arange(n, n + is_loop.sum(), dtype=np.int32)
    entrance = np.arange(n, dtype=np.int32)
    entrance[is_loop] = hubs
    entrance = entrance[component]
    (tail, head), (left, right) = (leaving(graph.edges[t], component) for t in ("->", "<->"))
    edges = {
        "->": joined((tail, entrance[head]), (entrance[members], members)),
        "<->": (entrance[left], entrance[right]),
    }
    marks = {**graph.marks, "latent": np.concatenate((graph.marks["latent"], hubs))}
    larger = replace(graph, names=Names(range(n + len(hubs))), marks=marks, layout=None)
    return larger.with_edges("admg", edges)
