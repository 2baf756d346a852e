"""The passes over the active edges. Each serves all lanes at a time, without branches.

`reached` holds the nodes whose families a flood fill has reached. A node that is not blocked is in
its own family and in those of its children, so an edge joins two families unless its parent is
blocked. A flood is therefore plain connectivity along the edges that do not leave a blocked node.
"""

from typing import TypeAlias

from fastsep.kernels.lanes.block import AHEAD, Block, active, load, load_everywhere, meets
from fastsep.kernels.questions import BACK_DOOR, DIRECT, TOTAL, Questions, SetColumn
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.simd import flagged_in_64
from fastsep.kernels.runtime.span import Span, is_raised, prefetch, window
from fastsep.kernels.runtime.word import Word, any_lane, bit_count, highest_bit, limbs, no_lanes
from fastsep.kernels.snapshot import NONE, Snapshot, component_of, parents

# Seeing which lanes have reached their goal costs about as much as a sweep of this many edges.
_WORTH_LOOKING = 1000
# A flood may always take this many sweeps, and one more for each lane that needs them.
_FREE_SWEEPS = 8
_IN_CACHE = 2048  # active nodes

Planes: TypeAlias = tuple[Span, ...]


@step
def ends(edge: int) -> tuple[int, int]:
    """The parent and the child of an edge."""
    return edge >> 32, edge & 0xFFFFFFFF


@step
def edges(b: Block) -> Span:
    """The edges into active nodes, from the last child to the first."""
    return window(b.edge, 0, b.edge_size)


@step
def _add_component(b: Block, start: int, stop: int) -> None:
    """Where one node of a chain component is ancestral, all are."""
    lanes = no_lanes(b.ancestral)
    for v in range(start, stop):
        if b.is_active[v]:
            lanes |= b.ancestral[v] | b.blocked[v] | b.reached[v]
    for v in range(start, stop):
        b.ancestral[v], b.is_active[v] = lanes, 1


@step
def _active_below(b: Block, v: int) -> int:
    """The highest active node below v, or NONE. It skips the others 64 at a time."""
    if v > 0 and b.is_active[v - 1]:  # a branch, so that a dense block need not wait for the load
        return v - 1
    start = v & -64
    bits = flagged_in_64(b.is_active, start, 1) & ((1 << (v & 63)) - 1)
    while bits == 0 and start > 0:
        start -= 64
        bits = flagged_in_64(b.is_active, start, 1)
    return start + highest_bit(bits) if bits else NONE


@step
def _hand_up(b: Block, edge: int, slot: int) -> None:
    """Pass the lanes up the edge that waited in `slot`, and put `edge` there instead.

    While an edge waits, its parent's word is prefetched.
    """
    u, v = ends(b.delayed[slot])
    b.ancestral[u] |= b.ancestral[v]
    b.delayed[slot] = edge
    prefetch(b.ancestral, ends(edge)[0])


@step
def close_upward(g: Snapshot, b: Block, floor: int) -> None:
    """Fill `ancestral` with the ancestors of all that is loaded, and list what is active.

    The passes that follow leave out the nodes before `floor`, and the edges out of them.
    """
    load_everywhere(g, b, g.selected, b.ancestral)
    # A chain component needs the lanes of all edges below it first, so with components only one
    # edge waits at a time.
    has_components = len(g.component_start) > 0
    slots = 0 if has_components else AHEAD - 1
    nodes = above_floor = count = listed = 0
    v, completed = _active_below(b, len(g.position)), len(g.position)
    while v != NONE:
        if has_components and v < completed:
            _hand_up(b, 0, 0)
            completed, stop = component_of(g, v)
            _add_component(b, completed, stop)
            v = stop - 1
        b.active[nodes] = v
        nodes += 1
        if v >= floor:
            b.ancestral[v] |= b.blocked[v] | b.reached[v]
            above_floor = nodes
        for u in parents(g, v):
            b.is_active[u], b.edge[listed] = 1, u << 32 | v
            _hand_up(b, u << 32 | v, count & slots)
            if floor == 0 and len(g.position) > _IN_CACHE:
                prefetch(b.blocked, u)
                prefetch(b.reached, u)
            count, listed = count + 1, listed + (floor == 0 or u >= floor)
        v = _active_below(b, v)
    for i in range(count, count + slots + 1):
        _hand_up(b, 0, i & slots)
    b.active_size, b.ancestral_size = above_floor, nodes
    b.edge_size, b.swept = listed, nodes + count


@step
def _look_ahead(b: Block, todo: Span, i: int, direction: int, above: Planes, below: Planes) -> None:
    """Where words outgrow the cache, prefetch the words at the two ends of an edge to come."""
    if b.active_size > _IN_CACHE:
        u, v = ends(todo[max(0, min(i + direction * AHEAD, len(todo) - 1))])
        for plane in above:
            prefetch(plane, u)
        for plane in below:
            prefetch(plane, v)


@step
def _sweep(b: Block, todo: Span, into: Span, live: Word, direction: int) -> tuple[Span, Word]:
    """Spread along each edge. Gives the edges that may yet spread more, and the changed lanes."""
    changed = no_lanes(b.reached)
    first = at = 0 if direction > 0 else len(todo) - 1
    for i in range(len(todo)):
        here = first + i * direction
        _look_ahead(b, todo, here, direction, (b.blocked, b.reached), (b.ancestral, b.reached))
        edge = todo[here]
        u, v = ends(edge)
        joined, above, below = b.ancestral[v] & ~b.blocked[u] & live, b.reached[u], b.reached[v]
        reached = (above | below) & joined
        b.reached[u], b.reached[v] = above | reached, below | reached
        changed |= reached & ~(above & below)
        into[at] = edge
        at += direction * any_lane(joined & ~reached)
    left = window(into, 0, at) if direction > 0 else window(into, at + 1, len(todo))
    return left, changed


@step
def _count(b: Block, lanes: Word) -> int:
    b.spare[0], count = lanes, 0
    for bits in limbs(b.spare, 0):
        count += bit_count(bits)
    return count


@step
def flood(g: Snapshot, b: Block, q: Questions, goal: SetColumn, live: Word) -> Word:
    """Spread `reached` through the ancestors, up and down in turn. Returns the unfinished lanes.

    A lane is finished when a sweep changes nothing, or when it has reached the goal. A zigzag
    of k colliders takes k sweeps, so the flood gives up once it has cost what a linear search
    for each of the lanes that are left would.
    """
    todo, into, direction = edges(b), window(b.pending, 0, b.edge_size), 1
    work, whole = 0, len(todo) + 1
    while any_lane(live) and not is_raised(q.stop):
        if work >= whole * min(b.max_sweeps, _FREE_SWEEPS + _count(b, live)):
            break
        work += len(todo) + 1
        todo, live = _sweep(b, todo, into, live, direction)
        into, direction = todo, -direction
        if len(todo) > _WORTH_LOOKING:
            live &= ~meets(g, b, goal, b.reached)
    return live


@step
def reach_boundary(b: Block) -> None:
    """After a flood, reach also the blocked parents in each family that it reached."""
    for i in range(b.edge_size - 1, -1, -1):
        _look_ahead(b, edges(b), i, -1, (b.reached,), (b.reached,))
        u, v = ends(b.edge[i])
        b.reached[u] |= b.reached[v]


@step
def reach_descendants(b: Block) -> None:
    """Reach the active descendants of all that is reached."""
    for i in range(b.edge_size - 1, -1, -1):
        _look_ahead(b, edges(b), i, -1, (b.reached,), (b.reached,))
        u, v = ends(b.edge[i])
        b.reached[v] |= b.reached[u]


@step
def apply_cut(g: Snapshot, b: Block, q: Questions) -> None:
    """Fill `treated` and `proper`, and reach what the deleted edges lead to, which is forbidden."""
    b.has_cut = 1
    load(g, b, q.x, b.treated)
    load(g, b, q.y, b.proper)
    if q.cut == TOTAL:
        for i in range(b.edge_size):
            _look_ahead(b, edges(b), i, 1, (b.proper, b.treated), (b.proper,))
            u, v = ends(b.edge[i])
            b.proper[u] |= b.proper[v] & ~b.treated[u]
    elif q.cut == DIRECT:
        load(g, b, q.y, b.reached)
    elif q.cut == BACK_DOOR:
        for v in active(b):
            b.proper[v] = ~no_lanes(b.proper)
    if not is_raised(q.stop):
        for i in range(b.edge_size - 1, -1, -1):
            _look_ahead(b, edges(b), i, -1, (b.reached, b.treated), (b.reached, b.proper))
            u, v = ends(b.edge[i])
            b.reached[v] |= b.reached[u] | (b.treated[u] & b.proper[v])


@step
def start_past_cut(b: Block) -> None:
    """Start a flood from X: reach the families that X is still in after the cut.

    X is then blocked, so that the flood itself need not know which edges are deleted.
    """
    for v in active(b):
        b.reached[v] = b.treated[v]
        b.blocked[v] |= b.treated[v]
    for i in range(b.edge_size):
        _look_ahead(b, edges(b), i, 1, (b.treated,), (b.reached, b.proper, b.ancestral))
        u, v = ends(b.edge[i])
        b.reached[v] |= b.treated[u] & ~b.proper[v] & b.ancestral[v]
