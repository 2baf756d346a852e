"""Chain graphs in the sense of Lauritzen, Wermuth and Frydenberg."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fastsep.core.arrays import Int32s
from fastsep.core.errors import InvalidGraph
from fastsep.graph.cycles import find_cycle, ranks
from fastsep.graph.links import (
    Ends,
    Links,
    both_ways,
    components,
    distinct,
    shortest_path,
    spell,
    where,
)

if TYPE_CHECKING:
    from fastsep.graph.structure import Structure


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
