"""The passes over the active edges. Each serves all lanes at a time, and has no branch to miss.

`lit` holds the nodes whose families a flood has reached. A node that is no wall is in its own
family and in those of its children, so an edge joins two families unless its parent is a wall.
A flood is therefore plain connectivity along the edges that do not leave a wall.
"""

from fastsep.kernels.lanes.block import (
    ACTIVE,
    EDGES,
    MAX_SWEEPS,
    Block,
    active,
    erase,
    load,
    load_everywhere,
    meets,
)
from fastsep.kernels.questions import BACK_DOOR, DIRECT, TOTAL, Column, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.runtime.word import Word, any_lane, bit_count, limbs, no_lanes
from fastsep.kernels.snapshot import Snapshot, parents

# Seeing which lanes have reached their goal costs about as much as a sweep of this many edges.
_WORTH_LOOKING = 1000
# A flood may always take this many sweeps, and one more for each lane that needs them.
_FREE_SWEEPS = 8


@step
def ends(edge: int) -> tuple[int, int]:
    """The parent and the child of an edge."""
    return edge >> 32, edge & 0xFFFFFFFF


@step
def edges(b: Block) -> Span:
    """The edges into active nodes, from the last child to the first."""
    return window(b.edge, 0, b.state[EDGES])


@step
def _admit_component(b: Block, start: int, stop: int) -> None:
    """Where one node of a chain component is in the area, all are."""
    lanes, is_active = no_lanes(b.area), False
    for v in range(start, stop):
        if b.is_active[v]:
            lanes, is_active = lanes | b.area[v] | b.wall[v] | b.lit[v], True
    for v in range(start, stop if is_active else start):
        b.area[v], b.is_active[v] = lanes, 1


@step
def close_upward(g: Snapshot, b: Block) -> None:
    """Make the area the ancestors of what it, the walls and `lit` hold. Lists what is active."""
    load_everywhere(g, b, g.selected, b.area)
    nodes = count = 0
    for v in range(len(b.area) - 1, -1, -1):
        if len(g.run_start) > 0 and g.run_start[v] < v and g.run_stop[v] == v + 1:
            _admit_component(b, g.run_start[v], v + 1)
        if b.is_active[v]:
            b.active[nodes] = v
            nodes += 1
            b.area[v] = lanes = b.area[v] | b.wall[v] | b.lit[v]
            for u in parents(g, v):
                b.area[u] |= lanes
                b.is_active[u] = 1
                b.edge[count] = u << 32 | v
                count += 1
    b.state[ACTIVE], b.state[EDGES] = nodes, count


@step
def _sweep(b: Block, todo: Span, into: Span, live: Word, direction: int) -> tuple[Span, Word]:
    """Pass light along each edge. Gives the edges that may yet pass more, and the changed lanes."""
    changed = no_lanes(b.lit)
    first = at = 0 if direction > 0 else len(todo) - 1
    for i in range(len(todo)):
        edge = todo[first + i * direction]
        u, v = ends(edge)
        joined, above, below = b.area[v] & ~b.wall[u] & live, b.lit[u], b.lit[v]
        lit = (above | below) & joined
        b.lit[u], b.lit[v] = above | lit, below | lit
        changed |= lit & ~(above & below)
        into[at] = edge
        at += direction * any_lane(joined & ~lit)
    left = window(into, 0, at) if direction > 0 else window(into, at + 1, len(todo))
    return left, changed


@step
def _count(b: Block, lanes: Word) -> int:
    b.spare[0], count = lanes, 0
    for bits in limbs(b.spare, 0):
        count += bit_count(bits)
    return count


@step
def flood(g: Snapshot, b: Block, q: Questions, goal: Column, live: Word) -> Word:
    """Spread `lit` through the area, up and down in turn. Returns the lanes that are unfinished.

    A lane is finished when a sweep changes nothing, or when it has reached the goal. A zigzag
    of k colliders takes k sweeps, so the flood gives up once it has cost what a linear search
    for each of the lanes that are left would.
    """
    todo, into, direction = edges(b), window(b.pending, 0, b.state[EDGES]), 1
    work, whole = 0, len(todo) + 1
    while any_lane(live) and not is_raised(q.stop):
        if work >= whole * min(b.state[MAX_SWEEPS], _FREE_SWEEPS + _count(b, live)):
            break
        work += len(todo) + 1
        todo, live = _sweep(b, todo, into, live, direction)
        into, direction = todo, -direction
        if len(todo) > _WORTH_LOOKING:
            live &= ~meets(g, b, goal, b.lit)
    return live


@step
def touch_walls(b: Block) -> None:
    """After a flood, light also the walls that are parents in a lit family."""
    for i in range(b.state[EDGES] - 1, -1, -1):
        u, v = ends(b.edge[i])
        b.lit[u] |= b.lit[v]


@step
def apply_cut(g: Snapshot, b: Block, q: Questions, cut: int) -> None:
    """Fill `treated` and `proper`, and leave the forbidden nodes in `lit`."""
    erase(b, b.lit)
    load(g, b, q.x, b.treated)
    load(g, b, q.y, b.proper)
    if cut == TOTAL:
        for edge in edges(b):
            u, v = ends(edge)
            b.proper[u] |= b.proper[v] & ~b.treated[u]
    elif cut == DIRECT:
        load(g, b, q.y, b.lit)
    elif cut == BACK_DOOR:
        for v in active(b):
            b.proper[v] = ~no_lanes(b.proper)
    if is_raised(q.stop):
        return
    for i in range(b.state[EDGES] - 1, -1, -1):
        u, v = ends(b.edge[i])
        b.lit[v] |= b.lit[u] | (b.treated[u] & b.proper[v])


@step
def light_past_cut(b: Block) -> None:
    """Start a flood from X: light the families that X is still in after the cut.

    X then becomes a wall, so that the flood itself need not know which edges are deleted.
    """
    for v in active(b):
        b.lit[v] = b.treated[v]
        b.wall[v] |= b.treated[v]
    for edge in edges(b):
        u, v = ends(edge)
        b.lit[v] |= b.treated[u] & ~b.proper[v] & b.area[v]


@step
def _light_component(b: Block, start: int, stop: int) -> None:
    """A chain component outside the area holds no wall, so all of it is reached at once."""
    lanes = no_lanes(b.lit)
    for v in range(start, stop):
        lanes |= b.lit[v] & ~b.area[v]
    for v in range(start, stop):
        b.lit[v] |= lanes


@step
def descend(g: Snapshot, b: Block) -> None:
    """Add to `lit` all that it leads to without entering a wall, and take the walls out of it."""
    for v in range(len(b.lit)):
        lanes = b.lit[v]
        for u in parents(g, v):
            lanes |= b.lit[u]
        b.lit[v] = lanes & ~b.wall[v]
        b.active[len(b.lit) - 1 - v] = v
        if len(g.run_start) > 0 and g.run_start[v] < v and g.run_stop[v] == v + 1:
            _light_component(b, g.run_start[v], v + 1)
    b.state[ACTIVE] = len(b.lit)
