"""From edges to the arrays that the kernels take, and back."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fastsep.core.arrays import Bools, Bytes, Int32s
from fastsep.core.control import Control
from fastsep.core.edges import NO_EDGES, Ends, joined
from fastsep.core.errors import LimitExceeded
from fastsep.core.structure import EDGELESS, SYMMETRIC, Structure
from fastsep.kernels.classes import marked as marks
from fastsep.kernels.classes.lists import (
    Labels,
    Lists,
    NewEdges,
    Pairs,
    group_pairs,
    label_components,
)
from fastsep.kernels.classes.marked import GivenEdges, MarkedGraph, link

# One latent node with 100,000 children would make five billion.
MAX_NEW_EDGES = 50_000_000
# The marks of each type of edge, as seen from its first node.
_MARKS = {
    "->": marks.ARROW_OUT,
    "<->": marks.ARC,
    "--": marks.LINE,
    "o->": marks.HALF_ARROW_OUT,
    "o-o": marks.CIRCLES,
    "--o": marks.HALF_LINE_OUT,
}


def loose(graph: Structure, kind: str, edges: Mapping[str, Ends]) -> Structure:
    """`graph.with_edges`, which leaves the edges as they are given."""
    return Structure(graph.names, kind, {**EDGELESS, **edges}, graph.marks, graph.layout)


def ints(size: int, value: int | None = None) -> Int32s:
    """An array for a kernel, which holds `value` or else anything."""
    return np.empty(size, np.int32) if value is None else np.full(size, value, np.int32)


def flags(size: int) -> Bytes:
    """An array of zeros for a kernel."""
    return np.zeros(size, np.uint8)


def positions(holds: Bools) -> Int32s:
    """Where something holds."""
    return holds.nonzero()[0].astype(np.int32)


def pairs(edges: Ends) -> Pairs:
    """Edges as a kernel takes them."""
    return Pairs(first=np.ascontiguousarray(edges[0]), second=np.ascontiguousarray(edges[1]))


def adjacency(n: int, edges: Ends) -> Lists:
    """The nodes that the edges lead to from each node, in the order of the edges."""
    lists = Lists(start=ints(n + 1), items=ints(len(edges[0])))
    group_pairs(pairs(edges), lists)
    return lists


def components(n: int, edges: Ends) -> Int32s:
    """For each node, the lowest node that the edges connect it with."""
    labels = Labels(label=ints(n))
    label_components(pairs(edges), labels)
    return labels.label


def linked(n: int, first: Int32s, second: Int32s, edge_marks: Bytes) -> MarkedGraph:
    """The graph of some edges, with the marks of each as seen from its first node.

    The edges of one pair must all have the same marks.
    """
    size = 2 * len(first)
    given = GivenEdges(
        first=first,
        second=second,
        marks=edge_marks,
        node=ints(size),
        numbers=ints(size),
        ordered=ints(size),
    )
    by_end: dict[str, Any] = {
        "node": ints(size),
        "other": ints(size),
        "twin": ints(size),
        "marks": flags(size),
    }
    by_node = {name: ints(n + 1) for name in ("start", "noted_end", "from_here", "from_there")}
    g = MarkedGraph(place=ints(size), **by_end, **by_node)
    link(given, g)
    if (used := g.start[n]) == size:
        return g
    trimmed = {name: array[:used] for name, array in by_end.items()}
    return MarkedGraph(place=g.place, noted_node=g.noted_node, **trimmed, **by_node)


def marked(n: int, edges: Mapping[str, Ends]) -> MarkedGraph:
    """`linked`, for the edges of each type."""
    types = np.array([_MARKS[edge_type] for edge_type in edges], np.uint8)
    counts = [len(first) for first, _ in edges.values()]
    return linked(n, *joined(*edges.values()), types.repeat(counts))


def edges_of(g: MarkedGraph) -> dict[str, Ends]:
    """The edges of each type, sorted."""
    edges, is_upward = {}, g.node < g.other
    for edge_type, edge_marks in _MARKS.items():
        is_of_type = g.marks == edge_marks
        ends = (is_of_type & is_upward if edge_type in SYMMETRIC else is_of_type).nonzero()[0]
        edges[edge_type] = (g.node.take(ends), g.other.take(ends)) if len(ends) else NO_EDGES
    return edges


def edge_limit(control: Control) -> int:
    """The most edges that one step may add to a graph."""
    return min(MAX_NEW_EDGES, control.max_members)


def admit_edges(count: int, what: str, control: Control) -> None:
    """Refuse to add that many edges, if they are too many."""
    if count > (limit := edge_limit(control)):
        raise LimitExceeded(f"{what} is past the limit of {limit:,} new edges")


def new_edges(find: Callable[[NewEdges], None], guess: int, what: str, control: Control) -> Ends:
    """The edges that a kernel finds. If they are more than the `guess`, it runs once more."""
    found = NewEdges(first=ints(guess), second=ints(guess), limit=edge_limit(control))
    find(found)
    control.check()
    admit_edges(found.count, what, control)
    if found.count > guess:
        return new_edges(find, found.count, what, control)
    return found.first[: found.count], found.second[: found.count]
