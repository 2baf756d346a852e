"""Checking, sorting and linking the edges of a small graph, in memory that all graphs share.

Most loops run over all the edges at once. One over each node's few would end unpredictably.
"""

from fastsep.kernels.runtime.bundle import I32, I64, U8
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import HIDDEN, LATENT, NONE, Snapshot
from fastsep.kernels.strong_components import ComponentSearch, find_components

REFUSED = -1
_BLOCK = 32  # cells of a matrix, which one instruction can show to be all 0


class EdgeSorter(ComponentSearch):
    """Edges of one type on their way from a caller to a graph, with working arrays."""

    given_source: I64  # not checked
    given_target: I64
    cells: U8  # or else an adjacency matrix, row after row
    source: I32  # the result, with `target`
    spare_source: I32
    spare_target: I32
    waiting: I32
    queue: I32


@step
def _narrow(e: EdgeSorter, nodes: int, edges: int, is_symmetric: int, may_cycle: int) -> bool:
    """Copy the given edges, a symmetric one with its lower end first. False if one is bad."""
    good = True
    for i in range(edges):
        u, v = e.given_source[i], e.given_target[i]
        low, high = min(u, v), max(u, v)
        good &= (low >= 0) & ((low < high) | (may_cycle != 0)) & (high < nodes)
        e.source[i], e.target[i] = low if is_symmetric else u, high if is_symmetric else v
    return good


@step
def _find_starts(keys: Span, count: int, start: Span) -> None:
    """Where the run of each key begins once they are sorted."""
    for v in range(len(start)):
        start[v] = 0
    for i in range(count):
        start[keys[i] + 1] += 1
    for v in range(1, len(start)):
        start[v] += start[v - 1]


@step
def _sort(
    keys: Span, values: Span, count: int, start: Span, new_keys: Span, new_values: Span
) -> None:
    """A stable counting sort."""
    _find_starts(keys, count, start)
    for i in range(count):
        at = start[keys[i]]
        start[keys[i]], new_keys[at], new_values[at] = at + 1, keys[i], values[i]


@step
def _drop_repeats(e: EdgeSorter, edges: int) -> int:
    kept, last_u, last_v = 0, -1, -1
    for i in range(edges):
        u, v = e.source[i], e.target[i]
        e.source[kept], e.target[kept] = u, v
        kept += (u != last_u) | (v != last_v)
        last_u, last_v = u, v
    return kept


@step
def _is_acyclic(e: EdgeSorter, nodes: int, edges: int) -> bool:
    """Kahn's algorithm, which leaves an order in `queue`. A spare entry there saves a branch."""
    _find_starts(e.source, edges, window(e.start, 0, nodes + 1))
    for v in range(nodes):
        e.waiting[v] = 0
    for i in range(edges):
        e.waiting[e.target[i]] += 1
    head = tail = 0
    for v in range(nodes):
        e.queue[tail] = v
        tail += e.waiting[v] == 0
    while head < tail:
        u, head = e.queue[head], head + 1
        for v in window(e.target, e.start[u], e.start[u + 1]):
            e.waiting[v] -= 1
            e.queue[tail] = v
            tail += e.waiting[v] == 0
    return tail == nodes


@kernel
def sort_edges(e: EdgeSorter, nodes: int, edges: int, is_symmetric: int, may_cycle: int) -> int:
    """How many distinct edges there are, or REFUSED for a node out of range.

    Unless it `may_cycle`, an edge from a node to itself is refused too, as is a directed cycle.
    """
    if not _narrow(e, nodes, edges, is_symmetric, may_cycle):
        return REFUSED
    start = window(e.start, 0, nodes + 1)
    _sort(e.target, e.source, edges, start, e.spare_target, e.spare_source)
    _sort(e.spare_source, e.spare_target, edges, start, e.source, e.target)
    kept = _drop_repeats(e, edges)
    return kept if is_symmetric or may_cycle or _is_acyclic(e, nodes, kept) else REFUSED


@kernel
def find_arrows(e: EdgeSorter, nodes: int) -> int:
    """How many cells are 1. REFUSED for any other value than 0, too many, or a cycle."""
    edges, size = 0, nodes * nodes
    for start in range(0, size, _BLOCK):
        block, bits = window(e.cells, start, min(start + _BLOCK, size)), 0
        for cell in block:
            bits |= cell
        if bits > 1 or edges + _BLOCK >= len(e.source):
            return REFUSED
        for i in range(len(block) if bits else 0):
            e.given_source[edges] = start + i
            edges += block[i] != 0
    for i in range(edges):
        e.source[i], e.target[i] = divmod(e.given_source[i], nodes)
    return edges if _is_acyclic(e, nodes, edges) else REFUSED


@step
def _number_hubs(e: EdgeSorter, nodes: int, hub: Span) -> int:
    """Give each component its hub, or NONE if it is no loop. Returns how many nodes that makes."""
    size, total = hub, nodes
    for number in range(nodes):
        size[number] = 0
    for v in range(nodes):
        size[e.component[v]] += 1
    for number in range(nodes):
        is_loop = size[number] > 1
        hub[number] = total if is_loop else NONE
        total += is_loop
    return total


@kernel
def replace_loops(e: EdgeSorter, nodes: int, edges: int) -> int:
    """Turn edges that are sorted by source into those of the hub graph, and say how many there are.

    See `algorithms/feedback.py`. A member of a loop loses an edge for the one that it gains, so
    there are no more than before. The hubs are numbered from `nodes` on.
    """
    hub, last_parent, kept = e.queue, e.waiting, 0
    _find_starts(e.source, edges, window(e.start, 0, nodes + 1))
    find_components(e, nodes)
    total = _number_hubs(e, nodes, hub)
    for number in range(nodes):
        last_parent[number] = NONE
    for i in range(edges):
        u, v = e.source[i], e.target[i]
        entered = e.component[v]
        e.spare_source[kept], e.spare_target[kept] = u, max(v, hub[entered])
        kept += (entered != e.component[u]) & (last_parent[entered] != u)
        last_parent[entered] = u
    for v in range(nodes):
        e.spare_source[kept], e.spare_target[kept] = hub[e.component[v]], v
        kept += hub[e.component[v]] != NONE
    _sort(e.spare_source, e.spare_target, kept, window(e.start, 0, total + 1), e.source, e.target)
    return kept


@step
def _group(keys: Span, values: Span, start: Span, new_keys: Span, new_values: Span) -> None:
    """`_sort`, after which `start` has the starts again."""
    _sort(keys, values, len(new_values), start, new_keys, new_values)
    for v in range(len(start) - 1, 0, -1):
        start[v] = start[v - 1]
    start[0] = 0


@kernel
def link(e: EdgeSorter, g: Snapshot) -> None:
    """Fill `g`, but for indexes and named nodes' marks, from acyclic `source` and `target`.

    The edges are sorted by source. The ranks are in plain Kahn's order, unlike those of `build`.
    """
    nodes, edges, rank = len(g.position), len(g.parent), e.waiting
    _is_acyclic(e, nodes, edges)
    for v in range(nodes):
        g.position[v], rank[e.queue[v]] = e.queue[v], v
    for position in range(len(g.rank), nodes):
        g.marks[rank[position]] = LATENT | HIDDEN
    for position in range(len(g.rank)):
        g.rank[position] = rank[position]
    for i in range(edges):
        e.source[i], e.target[i] = rank[e.source[i]], rank[e.target[i]]
    _group(e.source, e.target, g.child_start, e.spare_source, g.child)
    _group(g.child, e.spare_source, g.parent_start, e.spare_target, g.parent)
