"""The local search: climb through the ancestors from the last to the first, uniting each family.

The nodes that are not blocked fall into *parts*: the components of the moral graph so far. Families
are visited in descending order, and every member of a family is at or below its child. So once
the climb has passed a part's lowest node, the part is complete: nothing can join it any more.
That lets most climbs stop long before the ancestors end.
"""

from fastsep.kernels.answers import NO, OPEN, YES
from fastsep.kernels.flags import BLOCKED, FIXED, FORBIDDEN, JOINED, PROPER, TREATED
from fastsep.kernels.primitives import find
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.scratch import (
    Scratch,
    activate_component,
    add_found,
    mark,
    next_below,
    visited,
)
from fastsep.kernels.snapshot import NONE, Snapshot, parents

# The parts that a climb starts with. The lower number leads a union, so these two keep theirs.
X_PART, Y_PART = 0, 1

# What a climb is for, which says when it may stop.
DECIDE = 0  # whether X and Y are separated
X_BOUNDARY = 1  # also the boundary of X
X_NEAREST = 2  # also the boundary of X, with every node blocked that may be chosen
Y_BOUNDARY = 3  # the boundary of Y, when X and Y are known to be separated


@step
def _seed(g: Snapshot, s: Scratch, positions: Span, part: int) -> None:
    for position in positions:
        v = g.rank[position]
        activate_component(g, s, v)
        s.flags[v] |= JOINED | FIXED
        s.part[v] = part
        s.lowest[part] = min(s.lowest[part], v)


@step
def is_blocked(g: Snapshot, s: Scratch, v: int, purpose: int) -> bool:
    """Whether v is kept out of all parts."""
    if purpose == X_NEAREST and (s.flags[v] & (FIXED | FORBIDDEN)) | g.marks[v] == 0:
        return True
    return bool(s.flags[v] & BLOCKED)


@step
def _side(purpose: int) -> int:
    return Y_PART if purpose == Y_BOUNDARY else X_PART


@step
def climb(
    g: Snapshot, s: Scratch, x: Span, more_x: Span, y: Span, purpose: int, floor: int, budget: int
) -> int:
    """Whether the blocked nodes separate Y from X and `more_x`, or OPEN if that is over budget.

    It leaves the child of each family that it united in `visited`. For Y_BOUNDARY, `floor` is the
    lowest blocked node.
    """
    mark(g, s, g.selected, 0)
    s.leader[X_PART], s.leader[Y_PART] = X_PART, Y_PART
    s.lowest[X_PART] = s.lowest[Y_PART] = len(g.position)
    _seed(g, s, x, X_PART)
    _seed(g, s, more_x, X_PART)
    _seed(g, s, y, Y_PART)
    parts = incomplete = 2
    steps, work, verdict = 0, s.work, YES
    v = next_below(s, len(g.position))
    while v != NONE:
        work += 1 + len(parents(g, v))
        if work > budget:
            verdict = OPEN
            break
        family = find(s.leader, s.part[v]) if s.flags[v] & JOINED else NONE
        deleted = TREATED if s.flags[v] & PROPER else 0
        for u in parents(g, v):
            if s.flags[u] & deleted:
                continue
            if not s.flags[u] & JOINED:
                activate_component(g, s, u)
                if is_blocked(g, s, u, purpose):
                    continue
                if family == NONE:
                    family, parts, incomplete = parts, parts + 1, incomplete + 1
                    s.leader[family], s.lowest[family] = family, u
                s.flags[u] |= JOINED
                s.part[u] = family
                s.lowest[family] = min(s.lowest[family], u)
                continue
            other = find(s.leader, s.part[u])
            if family == NONE:
                family = other
            elif other != family:
                family, other = min(family, other), max(family, other)
                if other == Y_PART:
                    s.work = work
                    return NO
                s.leader[other] = family
                s.lowest[family] = min(s.lowest[family], s.lowest[other])
                incomplete -= 1
        s.part[v], s.visited[steps] = family, v
        steps += 1
        if family != NONE and s.lowest[family] == v:
            incomplete -= 1
            if family <= Y_PART and (purpose == DECIDE or family == _side(purpose)):
                break
        if purpose == Y_BOUNDARY and v <= floor and incomplete == 1:
            break  # no blocked node is left for Y to touch, and no other part for it to gain
        v = next_below(s, v)
    s.visited_size, s.work = steps, work
    return verdict


@step
def is_in(s: Scratch, v: int, part: int) -> bool:
    """Whether the family of v, a visited node, ended up in `part`."""
    return s.part[v] != NONE and find(s.leader, s.part[v]) == part


@step
def find_boundary(
    g: Snapshot, s: Scratch, x: Span, more_x: Span, y: Span, purpose: int, floor: int, budget: int
) -> int:
    """`climb`, and leave in `found` the boundary that the purpose asks for, less what is fixed."""
    verdict = climb(g, s, x, more_x, y, purpose, floor, budget)
    s.found_size = 0
    if verdict != YES:
        return verdict
    s.work += s.visited_size
    for v in visited(s):
        if is_in(s, v, _side(purpose)):
            # A hidden or selected node that has no child was never joined, and yet is not blocked.
            if not (s.flags[v] & (JOINED | FIXED) or g.marks[v]):
                add_found(s, v)
            for u in parents(g, v):
                if not s.flags[u] & (JOINED | FIXED):
                    add_found(s, u)
    return YES


@step
def visit(g: Snapshot, s: Scratch, v: int, size: int) -> int:
    """Activate the parents of v, and list it after `size` nodes of `visited`. Returns the size."""
    for u in parents(g, v):
        activate_component(g, s, u)
    s.visited[size] = v
    return size + 1


@step
def visit_all(g: Snapshot, s: Scratch, budget: int) -> int:
    """Climb to the end without uniting, so that all the ancestors are active and in `visited`."""
    steps = 0
    v = next_below(s, len(g.position))
    while v != NONE:
        s.work += 1 + len(parents(g, v))
        if s.work > budget:
            return OPEN
        steps = visit(g, s, v, steps)
        v = next_below(s, v)
    s.visited_size = steps
    return YES
