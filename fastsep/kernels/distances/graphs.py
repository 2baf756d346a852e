"""A DAG or a CPDAG, made ready for sweeps inside a kernel, so that a member costs no Python."""

from fastsep.kernels.primitives import (
    build_adjacency,
    connected_components,
    list_of,
    topological_order,
)
from fastsep.kernels.runtime.bundle import I32, I64, Bundle
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window


class Edges(Bundle):
    """The `->` and `--` edges of several graphs. Graph i has those from entry i of a start on."""

    arrow_start: I64
    tail: I32
    head: I32
    line_start: I64
    left: I32
    right: I32


class Ordered(Bundle):
    """Room for the graph that `arrange` was last given."""

    order: I32  # parents before their children
    child_start: I32
    child: I32
    component: I32  # one node of each node's chain component
    spare: I32


@step
def children(g: Ordered, v: int) -> Span:
    """The nodes that v has an arrow to."""
    return list_of(g.child_start, g.child, v)


@step
def arrange(g: Ordered, edges: Edges, member: int) -> None:
    """Find the children, the order and the chain components of one graph."""
    first, last = edges.arrow_start[member], edges.arrow_start[member + 1]
    tails, heads = window(edges.tail, first, last), window(edges.head, first, last)
    build_adjacency(tails, heads, g.child_start, g.child)
    topological_order(tails, heads, g.order, g.spare)
    first, last = edges.line_start[member], edges.line_start[member + 1]
    left, right = window(edges.left, first, last), window(edges.right, first, last)
    connected_components(left, right, g.component)
