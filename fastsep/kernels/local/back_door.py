"""Pearl's back-door criterion for all the treatments that are ancestors of Y, in one climb.

Split each such treatment in two: one half has its parents, and the other its children. If Z holds
no effect of a treatment, the second half has an open directed path to Y. So the treatment has no
open back-door path just when its halves are joined by nothing else in the moral graph, less Z. That
holds for all of them just when no part of that graph has two first halves, or one and Y.
"""

from fastsep.kernels.answers import NO, OPEN, YES
from fastsep.kernels.flags import ALL_FLAGS, BLOCKED, JOINED, TREATED
from fastsep.kernels.primitives import find
from fastsep.kernels.questions import Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.scratch import Scratch, activate, clear, is_active, mark, next_below
from fastsep.kernels.snapshot import NONE, Snapshot, parents


@step
def _has_end(g: Snapshot, s: Scratch, part: int) -> bool:
    """Whether a part holds Y or a first half. Such a part leads every union that it is in."""
    return part == len(g.position) or s.flags[part] & TREATED != 0


@step
def _keeps_ends_apart(g: Snapshot, s: Scratch, y: Span, budget: int) -> int:
    """Unite each family. A part has the number of the node that began it, and Y's the next one."""
    y_part = len(g.position)
    s.leader[y_part] = y_part
    mark(g, s, y, JOINED)
    for position in y:
        s.part[g.rank[position]] = y_part
    v = next_below(s, len(g.position))
    while v != NONE:
        s.work += 1 + len(parents(g, v))
        if s.work > budget:
            return OPEN
        s.leader[v] = v
        family = find(s.leader, s.part[v]) if s.flags[v] & (JOINED | TREATED) == JOINED else v
        for u in parents(g, v):
            if not s.flags[u] & (JOINED | BLOCKED):
                activate(s, u)
                s.flags[u] |= JOINED
                s.part[u] = family
            other = family if s.flags[u] & BLOCKED else find(s.leader, s.part[u])
            if other != family and _has_end(g, s, other):
                if _has_end(g, s, family):
                    return NO
                family, other = other, family
            s.leader[other] = family
        v = next_below(s, v)
    return YES


@step
def shuts_back_doors(g: Snapshot, s: Scratch, q: Question, budget: int) -> tuple[int, Span]:
    """Whether Z blocks the back doors of those treatments, and the positions of the others.

    Both mean nothing if Z holds an effect of a treatment.
    """
    mark(g, s, q.z, BLOCKED)
    for position in q.x:
        s.flags[g.rank[position]] = TREATED  # but not active, as it may be no ancestor
    verdict, others = _keeps_ends_apart(g, s, q.y, budget), 0
    for position in q.x:
        v = g.rank[position]
        if s.flags[v] and not is_active(s, v):
            s.flags[v], s.found[others] = 0, position
            others += 1
    clear(s, ALL_FLAGS)
    return verdict, window(s.found, 0, others)
