"""The passes over the graph. Each visits every family once, for all lanes at a time."""

from fastsep.kernels.lanes.block import ACTIVE, MAX_SWEEPS, Block, active, erase, load, meets
from fastsep.kernels.questions import BACK_DOOR, DIRECT, TOTAL, Column, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised
from fastsep.kernels.runtime.word import Word, any_lane, no_lanes
from fastsep.kernels.snapshot import Snapshot, parents

# Seeing which lanes have reached their goal costs about as much as a sweep of this many nodes.
_WORTH_LOOKING = 2000


@step
def from_parents(g: Snapshot, plane: Span, v: int) -> Word:
    """The lanes in which the plane holds a parent of v."""
    lanes = no_lanes(plane)
    for u in parents(g, v):
        lanes |= plane[u]
    return lanes


@step
def close_upward(g: Snapshot, b: Block) -> None:
    """Make the area the ancestors of what it, the walls and `lit` hold, and list active nodes."""
    count = 0
    for v in range(len(b.area) - 1, -1, -1):
        if b.is_active[v]:
            b.active[count] = v
            count += 1
            b.area[v] = lanes = b.area[v] | b.wall[v] | b.lit[v]
            for u in parents(g, v):
                b.area[u] |= lanes
                b.is_active[u] = 1
    b.state[ACTIVE] = count


@step
def _spread(g: Snapshot, b: Block, v: int, live: Word) -> Word:
    """Light all of v's family where a flood is in one member. Returns the lanes that changed."""
    inside, all_lit = b.lit[v] & ~b.wall[v], b.lit[v]
    for u in parents(g, v):
        inside |= b.lit[u] & ~b.wall[u]
        all_lit &= b.lit[u]
    news = inside & b.area[v] & live & ~all_lit
    if any_lane(news):
        b.lit[v] |= news
        for u in parents(g, v):
            b.lit[u] |= news
    return news


@step
def flood(g: Snapshot, b: Block, q: Questions, goal: Column, live: Word) -> Word:
    """Spread `lit` through the area, up and down in turn. Returns the lanes that are unfinished.

    A lane is finished when a sweep changes nothing, or when it has reached the goal. A zigzag
    of k colliders takes k sweeps, so there is a limit, past which a linear search takes over.
    """
    last = b.state[ACTIVE] - 1
    for sweep in range(b.state[MAX_SWEEPS]):
        if not any_lane(live) or is_raised(q.stop):
            break
        changed = no_lanes(b.lit)
        for i in range(last + 1):
            changed |= _spread(g, b, b.active[last - i if sweep & 1 else i], live)
        live = changed
        if last > _WORTH_LOOKING:
            live &= ~meets(g, b, goal, b.lit)
    return live


@step
def apply_cut(g: Snapshot, b: Block, q: Questions, cut: int) -> None:
    """Fill `treated` and `proper`, and leave the forbidden nodes in `lit`."""
    erase(b, b.lit)
    load(g, b, q.x, b.treated)
    load(g, b, q.y, b.proper)
    if cut == DIRECT:
        load(g, b, q.y, b.lit)
    for v in active(b):
        if cut == BACK_DOOR:
            b.proper[v] = ~no_lanes(b.proper)
        elif cut == TOTAL:
            b.proper[v] &= ~b.treated[v]
            for u in parents(g, v):
                b.proper[u] |= b.proper[v]
    for i in range(b.state[ACTIVE] - 1, -1, -1):
        v = b.active[i]
        forbidden = b.lit[v]
        for u in parents(g, v):
            forbidden |= b.lit[u] | (b.treated[u] & b.proper[v])
        b.lit[v] = forbidden


@step
def light_past_cut(g: Snapshot, b: Block) -> None:
    """Start a flood from X: light the families that X is still in after the cut.

    X then becomes a wall, so that the flood itself need not know which edges are deleted.
    """
    for i in range(b.state[ACTIVE] - 1, -1, -1):
        v = b.active[i]
        lanes = (b.treated[v] | (from_parents(g, b.treated, v) & ~b.proper[v])) & b.area[v]
        b.lit[v] = lanes
        b.wall[v] |= b.treated[v]
        for u in parents(g, v):
            b.lit[u] |= lanes
