"""Strongly connected components, by Tarjan's search without recursion."""

from fastsep.kernels.runtime.bundle import I32, I64, Bundle
from fastsep.kernels.runtime.jit import kernel, step


class ComponentSearch(Bundle):
    """A digraph by position, and the search's arrays."""

    child_start: I64
    child: I32
    next_edge: I64  # a copy of `child_start`
    component: I32  # the result
    low: I32  # zeros; then the earliest place on `stack`, from 1, that the node is known to reach
    stack: I32  # the nodes that were entered, and have no component yet
    path: I32


@step
def _enter(c: ComponentSearch, v: int, size: int, depth: int) -> None:
    c.stack[size], c.path[depth], c.low[v] = v, v, size + 1


@kernel
def number_components(c: ComponentSearch) -> None:
    """Give each component a number below that of nodes, which rises along the edges out of it."""
    n = number = len(c.low)
    for root in range(n):
        if c.low[root]:
            continue
        _enter(c, root, 0, 0)
        size = depth = 1
        while depth:
            v = c.path[depth - 1]
            edge, low = c.next_edge[v], c.low[v]
            while edge < c.child_start[v + 1] and c.low[c.child[edge]]:
                low, edge = min(low, c.low[c.child[edge]]), edge + 1
            c.next_edge[v], c.low[v] = edge, low
            if edge < c.child_start[v + 1]:  # the edge is read again once the child is done
                _enter(c, c.child[edge], size, depth)
                size, depth = size + 1, depth + 1
                continue
            depth -= 1
            if c.stack[low - 1] == v:  # it reaches nothing earlier, so it heads a component
                number -= 1
                for place in range(low - 1, size):
                    c.component[c.stack[place]], c.low[c.stack[place]] = number, n + 1
                size = low - 1
