"""Flag the edges that a causal query deletes, and the nodes that it forbids."""

from fastsep.kernels.answers import NO, OPEN, YES
from fastsep.kernels.flags import FORBIDDEN, PROPER, TREATED
from fastsep.kernels.questions import BACK_DOOR, DIRECT, TOTAL
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.scratch import Scratch, activate, mark, next_below
from fastsep.kernels.snapshot import NONE, Snapshot, parents


@step
def lowest_rank(g: Snapshot, positions: Span) -> int:
    """The rank of the first of some nodes in topological order."""
    lowest = len(g.position)
    for position in positions:
        lowest = min(lowest, g.rank[position])
    return lowest


@step
def _any_forbidden(g: Snapshot, s: Scratch, positions: Span) -> bool:
    seen = 0
    for position in positions:
        seen |= s.flags[g.rank[position]]
    return seen & FORBIDDEN != 0


@step
def apply_cut(
    g: Snapshot, s: Scratch, x: Span, y: Span, chosen: Span, cut: int, budget: int
) -> int:
    """Set TREATED, PROPER and FORBIDDEN on the ancestors of X, Y and the active nodes.

    NO if that rules out every set with the `chosen` nodes, and OPEN if it is over budget.
    """
    mark(g, s, x, TREATED)
    mark(g, s, y, PROPER | FORBIDDEN if cut == DIRECT else PROPER)
    # Nothing before the floor is forbidden, or has a parent in X.
    floor = min(lowest_rank(g, x), lowest_rank(g, y)) if cut == DIRECT else lowest_rank(g, x)
    steps = 0
    v = next_below(s, len(g.position))
    while v != NONE and v > floor:
        s.work += 1 + len(parents(g, v))
        if s.work > budget:
            return OPEN
        if cut == BACK_DOOR:
            s.flags[v] |= PROPER
        handed_up = s.flags[v] & PROPER if cut == TOTAL else 0
        for u in parents(g, v):
            activate(s, u)
            if not s.flags[u] & TREATED:
                s.flags[u] |= handed_up
        s.visited[steps] = v
        steps += 1
        v = next_below(s, v)
    s.work += steps
    for i in range(steps - 1, -1, -1):
        v, above = s.visited[i], 0
        for u in parents(g, v):
            above |= s.flags[u]
        if above & FORBIDDEN or (above & TREATED and s.flags[v] & PROPER):
            s.flags[v] |= FORBIDDEN
    return NO if _any_forbidden(g, s, chosen) or (cut == TOTAL and _any_forbidden(g, s, x)) else YES
