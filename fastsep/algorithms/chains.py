"""Chain graphs in the sense of Lauritzen, Wermuth and Frydenberg."""

import numpy as np

from fastsep.algorithms.cycles import find_cycle, ranks
from fastsep.algorithms.links import Links, components, shortest_path
from fastsep.algorithms.quoting import spell
from fastsep.core.arrays import Int32s
from fastsep.core.edges import Ends, both_ways, distinct, where
from fastsep.core.errors import InvalidGraph
from fastsep.core.structure import Structure


def check_chain(graph: Structure) -> None:
    """Refuse a cycle that holds an arrow, and whose arrows all point the same way."""
    n, (sources, targets) = len(graph.names), graph.edges["->"]
    label = components(n, graph.edges["--"])
    if cycle := find_cycle(n, *distinct((label[sources], label[targets]))):
        closing = (label[sources] == cycle[-1]) & (label[targets] == cycle[0])
        tail, head = (int(ends[np.argmax(closing)]) for ends in (sources, targets))
        steps = Links(n, graph.edges["->"], both_ways(graph.edges["--"]))
        path = spell(graph, tail, *shortest_path(head, tail, steps.row))
        raise InvalidGraph(f"the graph has a semi-directed cycle: {path}")


def levels(n: int, directed: Ends, undirected: Ends) -> Int32s:
    """A number that the nodes of a component share, and that rises along arrows between them."""
    label = components(n, undirected)
    between = label[directed[0]], label[directed[1]]
    return ranks(n, *distinct(where(between, between[0] != between[1])))[label]
