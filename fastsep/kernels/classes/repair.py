"""A DAG close to a graph of `->` and `--` edges that may stand for none.

This is Dor and Tarsi's (1992) search, which takes away one sink after another. A *sink* has no
child, and pointing its `--` edges at it makes no v-structure. The search keeps every arrow and adds
no v-structure if that is possible. Where it is stuck, it takes the node that reverses the fewest
arrows, and then adds the fewest v-structures. It never reverses a *fixed* arrow.

Taking a node upstream of the trouble would do harm in vain. So the nodes that are left wait in
*parts*, which are strong components with `--` followed both ways. The most downstream goes first.
"""

from fastsep.kernels.classes.marked import ARROW_IN, ARROW_OUT, MarkedGraph, degree, list_triangles
from fastsep.kernels.index.feedback import number_components
from fastsep.kernels.index.workspace import Workspace
from fastsep.kernels.primitives import build_adjacency, copy
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window

# A part is split anew after one in this many of its nodes was taken by force. Splitting it after
# each one would take quadratic time.
_NODES_A_FORCE = 64
# A node's harm is one number: its children, then its new v-structures, then the node itself.
_NODE_BITS, _COLLIDER_BITS, _CHILD_BITS = 28, 20, 14
_NO_HARM_BELOW = 1 << _NODE_BITS
_OUT_OF_REACH = 1 << (_NODE_BITS + _COLLIDER_BITS + _CHILD_BITS)


class Peeling(Bundle):
    """The counts are of the nodes that are left. All arrays but `is_fixed` start as zeros."""

    order: I32  # the result: each node before its parents
    queued: int
    taken: int
    unforced: int  # how many nodes were taken before the search was first stuck
    is_queued: U8
    is_taken: U8
    neighbours: I32
    children: I32
    fixed_children: I32
    is_fixed: U8  # for each end: whether it is the tail of a fixed arrow. Those form no cycle
    turned: I32  # the edges that are no arrow into the node, and would become one
    shielded: I64  # the triangles on those edges
    # A stack of parts, which lie end to end in `waiting`.
    waiting: I32
    part_start: I32
    parts: int
    # The part at hand: where each node is in it, and a tournament tree of their harms.
    first: int
    size: int
    index: I32
    tree: I64
    stop: U8


@step
def _harm(p: Peeling, v: int) -> int:
    if p.is_queued[v] or p.fixed_children[v]:
        return _OUT_OF_REACH
    colliders = p.turned[v] * (p.neighbours[v] - 1) - p.shielded[v]
    harm: int = min(p.children[v], (1 << _CHILD_BITS) - 1)
    harm = harm << _COLLIDER_BITS | min(colliders, (1 << _COLLIDER_BITS) - 1)
    return harm << _NODE_BITS | v


@step
def _is_in_part(p: Peeling, v: int) -> bool:
    return bool(p.index[v] < p.size and p.waiting[p.first + p.index[v]] == v)


@step
def _update(p: Peeling, v: int, by_force: bool) -> None:
    """Queue v if it is a sink or `by_force`, and bring the tree up to date."""
    if not p.is_queued[v] and (by_force or _harm(p, v) < _NO_HARM_BELOW):
        p.is_queued[v] = 1
        p.order[p.queued] = v
        p.queued += 1
    if _is_in_part(p, v):
        at = p.size + p.index[v]
        p.tree[at] = _harm(p, v)
        while at > 1:
            at >>= 1
            p.tree[at] = min(p.tree[2 * at], p.tree[2 * at + 1])


@step
def _count_all(g: MarkedGraph, p: Peeling) -> None:
    for v in range(len(p.order)):
        p.neighbours[v] = degree(g, v)
        for end in range(g.start[v], g.start[v + 1]):
            if g.marks[end] != ARROW_IN and not is_raised(p.stop):
                p.children[v] += g.marks[end] == ARROW_OUT
                p.fixed_children[v] += p.is_fixed[end]
                p.turned[v] += 1
                p.shielded[v] += list_triangles(g, end)


@step
def _lose_edge(g: MarkedGraph, p: Peeling, end: int) -> None:
    """Take the edge out of the counts here, as the node there is taken."""
    v = g.node[end]
    is_turned = int(g.marks[end] != ARROW_IN)
    p.neighbours[v] -= 1
    p.children[v] -= g.marks[end] == ARROW_OUT
    p.fixed_children[v] -= p.is_fixed[end]
    p.turned[v] -= is_turned
    for i in range(list_triangles(g, end)):
        side = g.from_here[i]
        if not p.is_taken[g.other[side]]:
            p.shielded[v] -= is_turned + int(g.marks[side] != ARROW_IN)


@step
def _take_queued(g: MarkedGraph, p: Peeling) -> None:
    while p.taken < p.queued and not is_raised(p.stop):
        v = p.order[p.taken]
        p.taken += 1
        p.is_taken[v] = 1
        for end in range(g.start[v + 1] - 1, g.start[v] - 1, -1):
            if not p.is_queued[g.other[end]]:
                _lose_edge(g, p, g.twin[end])
                _update(p, g.other[end], False)


@step
def _hold_top_part(p: Peeling) -> Span:
    """Make the top part the one at hand, without the nodes that were taken. Returns its nodes."""
    p.first = p.part_start[p.parts - 1]
    p.size = 0
    for i in range(p.first, p.part_start[p.parts]):
        v = p.waiting[i]
        if not p.is_taken[v]:
            p.waiting[p.first + p.size] = v
            p.index[v] = p.size
            p.size += 1
    p.part_start[p.parts] = p.first + p.size
    return window(p.waiting, p.first, p.first + p.size)


@step
def _split_part(g: MarkedGraph, p: Peeling, w: Workspace, nodes: Span) -> None:
    """Put the strong components of the part at hand in its place, the most downstream on top."""
    edges = 0
    for i in range(p.size):
        w.start[i] = edges
        for end in range(g.start[nodes[i]], g.start[nodes[i] + 1]):
            if g.marks[end] != ARROW_IN and _is_in_part(p, g.other[end]):
                w.item[edges] = p.index[g.other[end]]
                edges += 1
    w.start[p.size] = edges
    number_components(w, p.size)
    build_adjacency(window(w.component, 0, p.size), nodes, window(w.start, 0, p.size + 1), w.order)
    copy(window(w.order, 0, p.size), nodes)
    p.parts -= 1
    for number in range(p.size):
        if w.start[number] < w.start[number + 1]:
            p.parts += 1
            p.part_start[p.parts] = p.first + w.start[number + 1]


@step
def _take_by_force(g: MarkedGraph, p: Peeling, nodes: Span) -> None:
    for i in range(p.size):
        p.tree[p.size + i] = _harm(p, nodes[i])
    for at in range(p.size - 1, 0, -1):
        p.tree[at] = min(p.tree[2 * at], p.tree[2 * at + 1])
    for _ in range(1 + p.size // _NODES_A_FORCE):
        if p.tree[1] != _OUT_OF_REACH:
            _update(p, p.tree[1] & (_NO_HARM_BELOW - 1), True)
            _take_queued(g, p)


@kernel
def peel(g: MarkedGraph, p: Peeling, w: Workspace) -> None:
    """Fill in `order`."""
    _count_all(g, p)
    for v in range(len(p.order) - 1, -1, -1):
        p.waiting[v] = v
        _update(p, v, False)
    _take_queued(g, p)
    p.unforced = p.taken
    p.parts = 1
    p.part_start[1] = len(p.order)
    while p.parts and not is_raised(p.stop):
        nodes = _hold_top_part(p)
        if len(nodes):
            _split_part(g, p, w, nodes)
            _take_by_force(g, p, _hold_top_part(p))
        else:
            p.parts -= 1
