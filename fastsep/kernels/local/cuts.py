"""Flag the edges that a causal query deletes, and the nodes that it forbids."""

from fastsep.kernels.local.scratch import (
    FORBIDDEN,
    NONE,
    PROPER,
    SPENT,
    TREATED,
    Scratch,
    enter,
    mark,
    next_below,
)
from fastsep.kernels.questions import BACK_DOOR, DIRECT, TOTAL
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.snapshot import Snapshot, parents


@step
def lowest_rank(g: Snapshot, positions: Span) -> int:
    """The rank of the earliest node, or the number of nodes if there is none."""
    lowest = len(g.position)
    for position in positions:
        lowest = min(lowest, g.rank[position])
    return lowest


@step
def any_flagged(g: Snapshot, s: Scratch, positions: Span, flags: int) -> bool:
    """Whether any of the nodes has one of the flags."""
    seen = 0
    for position in positions:
        seen |= s.flags[g.rank[position]]
    return seen & flags != 0


@step
def apply_cut(g: Snapshot, s: Scratch, x: Span, y: Span, cut: int, budget: int) -> bool:
    """Set TREATED, PROPER and FORBIDDEN throughout the area. False if that is over budget.

    The query's other nodes must be in the area already.
    """
    mark(g, s, x, TREATED)
    mark(g, s, y, PROPER | FORBIDDEN if cut == DIRECT else PROPER)
    # Nothing before the floor is forbidden, or has a parent in X.
    floor = min(lowest_rank(g, x), lowest_rank(g, y)) if cut == DIRECT else lowest_rank(g, x)
    steps = 0
    v = next_below(s, len(g.position))
    while v != NONE and v > floor:
        s.count[SPENT] += 1 + len(parents(g, v))
        if s.count[SPENT] > budget:
            return False
        if cut == BACK_DOOR:
            s.flags[v] |= PROPER
        handed_up = s.flags[v] & PROPER if cut == TOTAL else 0
        for u in parents(g, v):
            enter(s, u)
            if not s.flags[u] & TREATED:
                s.flags[u] |= handed_up
        s.trail[steps] = v
        steps += 1
        v = next_below(s, v)
    s.count[SPENT] += steps
    for i in range(steps - 1, -1, -1):
        v, above = s.trail[i], 0
        for u in parents(g, v):
            above |= s.flags[u]
        if above & FORBIDDEN or (above & TREATED and s.flags[v] & PROPER):
            s.flags[v] |= FORBIDDEN
    return True
