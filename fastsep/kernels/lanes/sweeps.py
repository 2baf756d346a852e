"""The single passes over the graph. Each visits a family once, for all lanes at a time."""

from fastsep.kernels.lanes.block import ACTIVE, Block, active, erase, load
from fastsep.kernels.questions import BACK_DOOR, DIRECT, TOTAL, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.runtime.word import Word, no_lanes
from fastsep.kernels.snapshot import Snapshot, parents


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
