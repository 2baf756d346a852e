"""Graphs with feedback, as acyclic graphs with the same answers.

A *loop* is a strongly connected component of two or more nodes. Solving a loop's equations makes
each member a function of all that enters the loop, which the *hub graph* draws: one latent hub
takes the arrowheads that enter the loop, and points at each member. Its separations are exactly the
sigma-separations (Forré and Mooij 2017), and its size is linear. Its ancestors are not the graph's.
"""

from functools import cache

import numpy as np

from fastsep.core.arrays import Int32s
from fastsep.core.edges import Ends, where
from fastsep.core.structure import Structure
from fastsep.engine import workspaces
from fastsep.kernels.index.feedback import find_components, replace_loops
from fastsep.kernels.index.workspace import Workspace

_find_components = cache(lambda: find_components.entry(Workspace, int, int))
_replace_loops = cache(lambda: replace_loops.entry(Workspace, int, int))


def strong_components(nodes: int, arrows: Ends) -> Int32s:
    """The number of each node's strong component, in topological order."""
    w = workspaces.holding(nodes, arrows)
    _find_components()(w, nodes, len(arrows[0]))
    component = w.component[:nodes].copy()
    workspaces.give_back(w)
    return component


def with_hubs(nodes: int, arrows: Ends) -> tuple[int, Ends]:
    """The number of nodes and the arrows of the hub graph. The hubs come last, in their order."""
    w = workspaces.holding(nodes, arrows)
    _find_components()(w, nodes, len(arrows[0]))
    hubs, count = _replace_loops()(w, nodes, len(arrows[0]))
    acyclic = workspaces.edges_in(w, count)
    workspaces.give_back(w)
    return nodes + hubs, acyclic


def loops_as_chain_components(graph: Structure) -> Structure:
    """A chain graph in which a node's anterior nodes are its ancestors in the graph."""
    arrows = graph.edges["->"]
    component = strong_components(len(graph.names), arrows)
    nodes = np.arange(len(graph.names), dtype=np.int32)
    one_member = np.zeros(len(nodes), np.int32)
    one_member[component] = nodes
    stars = where((one_member[component], nodes), one_member[component] != nodes)
    between = where(arrows, component[arrows[0]] != component[arrows[1]])
    return graph.with_edges("chain", {"->": between, "--": stars})
