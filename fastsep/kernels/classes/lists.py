"""Lists of edges, and adjacency lists, as they pass between Python and these kernels."""

from fastsep.kernels.primitives import build_adjacency, connected_components, list_of
from fastsep.kernels.runtime.bundle import I32, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span


class Pairs(Bundle):
    """Edges, as the node at each end."""

    first: I32
    second: I32


class Lists(Bundle):
    """A list for each node, as in `primitives.py`."""

    start: I32
    items: I32


class Labels(Bundle):
    """A number for each node."""

    label: I32


class NewEdges(Bundle):
    """Edges whose number is not known beforehand. Those that do not fit are only counted."""

    first: I32
    second: I32
    count: int
    limit: int  # a kernel gives up once `count` is past it


@step
def listed(lists: Lists, v: int) -> Span:
    """The list of v."""
    return list_of(lists.start, lists.items, v)


@step
def add_edge(edges: NewEdges, u: int, v: int) -> None:
    """Count an edge, and store it if there is room."""
    if edges.count < len(edges.first):
        edges.first[edges.count] = u
        edges.second[edges.count] = v
    edges.count += 1


@kernel
def group_pairs(pairs: Pairs, lists: Lists) -> None:
    """Put the second node of each pair in the list of the first."""
    build_adjacency(pairs.first, pairs.second, lists.start, lists.items)


@kernel
def label_components(pairs: Pairs, labels: Labels) -> None:
    """Label each node with the lowest node that the pairs connect it with."""
    connected_components(pairs.first, pairs.second, labels.label)
