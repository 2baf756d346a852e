"""A DAG or a CPDAG, made ready for sweeps inside a kernel, so that a member costs no Python."""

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
    waiting: I32


@step
def children(g: Ordered, v: int) -> Span:
    """The nodes that v has an arrow to."""
    return window(g.child, g.child_start[v], g.child_start[v + 1])


@step
def arrange(g: Ordered, edges: Edges, member: int) -> None:
    """Find the children, the order and the chain components of one graph."""
    _link(g, edges, edges.arrow_start[member], edges.arrow_start[member + 1])
    _sort(g)
    _join(g, edges, edges.line_start[member], edges.line_start[member + 1])


@step
def _link(g: Ordered, edges: Edges, first: int, last: int) -> None:
    n, source, target = len(g.order), edges.tail, edges.head
    for v in range(n):
        g.child_start[v] = g.waiting[v] = 0
    g.child_start[n] = 0
    for i in range(first, last):
        g.child_start[source[i]] += 1
        g.waiting[target[i]] += 1
    for v in range(n):
        g.child_start[v + 1] += g.child_start[v]
    for i in range(first, last):  # each list fills from its end, which leaves its start
        g.child_start[source[i]] -= 1
        g.child[g.child_start[source[i]]] = target[i]


@step
def _sort(g: Ordered) -> None:
    size = 0
    for v in range(len(g.order)):
        if g.waiting[v] == 0:
            g.order[size] = v
            size += 1
    for v in g.order:
        for child in children(g, v):
            g.waiting[child] -= 1
            if g.waiting[child] == 0:
                g.order[size] = child
                size += 1


@step
def _root(leader: Span, v: int) -> int:
    while leader[v] != v:
        leader[v] = leader[leader[v]]
        v = leader[v]
    return v


@step
def _join(g: Ordered, edges: Edges, first: int, last: int) -> None:
    for v in range(len(g.order)):
        g.component[v] = v
    for i in range(first, last):
        g.component[_root(g.component, edges.left[i])] = _root(g.component, edges.right[i])
    for v in range(len(g.order)):
        g.component[v] = _root(g.component, v)
