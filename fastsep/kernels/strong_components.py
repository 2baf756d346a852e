"""Strongly connected components, by Tarjan's search without recursion."""

from fastsep.kernels.runtime.bundle import I32, Bundle
from fastsep.kernels.runtime.jit import kernel, step


class ComponentSearch(Bundle):
    """A digraph by position, and the search's arrays."""

    start: I32  # of each node's edges
    target: I32
    next_edge: I32
    component: I32  # the result
    low: I32  # the earliest place on `stack`, from 1, that the node is known to reach
    stack: I32  # the nodes that were entered, and have no component yet
    path: I32


@step
def _enter(c: ComponentSearch, v: int, size: int, depth: int) -> None:
    c.stack[size], c.path[depth], c.low[v] = v, v, size + 1


@step
def find_components(c: ComponentSearch, n: int) -> None:
    """Give each component a number below that of nodes, which rises along the edges out of it."""
    for v in range(n):
        c.low[v], c.next_edge[v] = 0, c.start[v]
    number = n
    for root in range(n):
        if c.low[root]:
            continue
        _enter(c, root, 0, 0)
        size = depth = 1
        while depth:
            v = c.path[depth - 1]
            edge, low = c.next_edge[v], c.low[v]
            while edge < c.start[v + 1] and c.low[c.target[edge]]:
                low, edge = min(low, c.low[c.target[edge]]), edge + 1
            c.next_edge[v], c.low[v] = edge, low
            if edge < c.start[v + 1]:  # the edge is read again once the child is done
                _enter(c, c.target[edge], size, depth)
                size, depth = size + 1, depth + 1
                continue
            depth -= 1
            if c.stack[low - 1] == v:  # it reaches nothing earlier, so it heads a component
                number -= 1
                for place in range(low - 1, size):
                    c.component[c.stack[place]], c.low[c.stack[place]] = number, n + 1
                size = low - 1


@kernel
def number_components(c: ComponentSearch) -> None:
    """`find_components`, where the arrays have just the size of the graph."""
    find_components(c, len(c.component))
