"""The moral graph, without building it: a node with n parents gives it n² edges.

A node's neighbours there are its Markov blanket in the graph of the question's ancestors.
"""

import numpy as np

from fastsep import batch
from fastsep.backend.query import QUERIES
from fastsep.core.arrays import Bools, Int64s
from fastsep.core.edges import mask_of, where
from fastsep.core.names import Name
from fastsep.core.sets import NodeSets
from fastsep.core.structure import Structure
from fastsep.graph.graph import Graph
from fastsep.queries.asking import GraphLike, structure_of
from fastsep.queries.closures import anterior, markov_blanket
from fastsep.queries.paths import Path


def anterior_graph(g: GraphLike, within: list[Name]) -> Structure:
    """The part of the graph that `moralize(g, within)` is made from."""
    graph = structure_of(g)
    QUERIES["moralize"].require_support(graph, {})
    if not within:
        return graph
    nodes = anterior(g, [*within, *graph.names.at(graph.marks["selected"].tolist())])
    return graph.restricted(mask_of(len(graph.names), graph.names.positions(nodes)))


def shortest_path(graph: Structure, x: set[Name], y: set[Name], given: set[Name]) -> Path | None:
    """A shortest path in the moral graph that avoids the given and the selected nodes."""
    g, position = _unmarked(graph), graph.names.position
    layers, seen = [frozenset(x)], x | given | graph.names.at(graph.marks["selected"].tolist())
    while layers[-1].isdisjoint(y):
        layers.append(markov_blanket(g, layers[-1]) - seen)
        if not layers[-1]:
            return None
        seen |= layers[-1]
    backwards = [min(layers.pop() & y, key=position)]
    while layers:
        backwards.append(min(layers.pop() & markov_blanket(g, backwards[-1]), key=position))
    return Path(tuple(reversed(backwards)), ("--",) * (len(backwards) - 1))


def moral_part(graph: Structure, keep: Bools) -> tuple[Structure, Int64s]:
    """The moral graph on the nodes to `keep`, and how many edges each has to the others."""
    kept = np.flatnonzero(keep).astype(np.int32)
    neighbours = batch.markov_blanket(_unmarked(graph), NodeSets(kept))
    ends = kept.repeat(neighbours.sizes), neighbours.indices
    is_inside = keep[neighbours.indices]
    part = graph.with_edges("undirected", {"--": where(ends, is_inside)}).restricted(keep)
    return part, np.bincount(ends[0][~is_inside], minlength=len(keep))[keep]


def _unmarked(graph: Structure) -> Graph:
    """Hidden nodes are drawn too, so the blankets must hold them."""
    return Graph.from_structure(graph.without("latent").without("selected"))
