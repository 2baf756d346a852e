"""Graphs with feedback: their strong components, and their hub graph (see `engine/feedback.py`)."""

from fastsep.kernels.index.workspace import Workspace
from fastsep.kernels.primitives import build_adjacency, fill, list_keys
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import NONE


@step
def _enter(w: Workspace, v: int, size: int, depth: int) -> None:
    w.stack[size] = v
    w.path[depth] = v
    w.low[v] = size + 1


@step
def number_components(w: Workspace, nodes: int) -> None:
    """Tarjan's search, without recursion. The numbers rise along the edges between components."""
    for v in range(nodes):
        w.low[v] = 0
        w.next_edge[v] = w.start[v]
    number = nodes
    for root in range(nodes):
        if w.low[root]:
            continue
        _enter(w, root, 0, 0)
        size = depth = 1
        while depth:
            v = w.path[depth - 1]
            edge = w.next_edge[v]
            while edge < w.start[v + 1] and w.low[w.item[edge]]:
                w.low[v] = min(w.low[v], w.low[w.item[edge]])
                edge += 1
            w.next_edge[v] = edge
            if edge < w.start[v + 1]:  # the edge is read again once the child is done
                _enter(w, w.item[edge], size, depth)
                size += 1
                depth += 1
                continue
            depth -= 1
            first = w.low[v] - 1
            if w.stack[first] == v:  # it reaches nothing earlier, so it heads a component
                number -= 1
                for member in window(w.stack, first, size):
                    w.component[member] = number
                    w.low[member] = nodes + 1  # so that it lowers no other node's
                size = first


@kernel
def find_components(w: Workspace, nodes: int, edges: int) -> None:
    """Fill in `component`: the number of each node's strong component, which is below `nodes`."""
    build_adjacency(window(w.source, 0, edges), w.target, window(w.start, 0, nodes + 1), w.item)
    number_components(w, nodes)


@step
def _number_hubs(w: Workspace, nodes: int, hub: Span) -> int:
    """Give each component its hub, counting from `nodes`, or NONE if it has only one node.

    Returns the number of hubs.
    """
    size = hub
    fill(window(size, 0, nodes), 0)
    for v in range(nodes):
        size[w.component[v]] += 1
    total = nodes
    for number in range(nodes):
        is_loop = size[number] > 1
        hub[number] = total if is_loop else NONE
        total += is_loop
    return total - nodes


@kernel
def replace_loops(w: Workspace, nodes: int, edges: int) -> tuple[int, int]:
    """After `find_components`, turn the edges into those of the hub graph.

    Returns the numbers of hubs and of edges. A member of a loop loses an edge for the one that it
    gains, so there are no more edges than before.
    """
    hub = w.order
    hubs = _number_hubs(w, nodes, hub)
    last_parent = window(w.spare, 0, nodes)  # of each component, so that no edge is repeated
    fill(last_parent, NONE)
    list_keys(window(w.start, 0, nodes + 1), w.key)
    kept = 0
    for i in range(edges):
        u, v = w.key[i], w.item[i]
        entered = w.component[v]
        w.source[kept], w.target[kept] = u, max(v, hub[entered])
        kept += (entered != w.component[u]) & (last_parent[entered] != u)
        last_parent[entered] = u
    for v in range(nodes):
        w.source[kept], w.target[kept] = hub[w.component[v]], v
        kept += hub[w.component[v]] != NONE
    return hubs, kept
