"""The optimal adjustment set, and the proof that no valid set has a smaller variance.

The set is the border of Y in the back-door graph (Smucler, Sapienza and Rotnitzky 2022). Whatever
another valid set lacks of it is separated from X by that set. So it is optimal if it also
separates Y from every other permitted node, given X (Henckel, Perković and Maathuis 2022).
"""

from fastsep.kernels.local.climb import (
    FENCE_X,
    X_PART,
    Y_PART,
    climb,
    is_in,
    is_wall,
    seed,
    start_parts,
    take_border,
)
from fastsep.kernels.local.closures import take_area
from fastsep.kernels.local.cuts import apply_cut
from fastsep.kernels.local.scratch import (
    ALL_FLAGS,
    FORBIDDEN,
    FOUND,
    JOINED,
    SPENT,
    TAKEN,
    TREATED,
    WALKED,
    WALL,
    Scratch,
    clear,
    enter,
    take,
    taken,
    walked,
)
from fastsep.kernels.local.searches import finish, prepare, take_included
from fastsep.kernels.local.tests import verdict_of
from fastsep.kernels.questions import CUT, GOAL, NO, OPEN, YES, Question, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.snapshot import Snapshot, children

# The goals.
FIND, PROVE = 0, 1


@step
def nearest(g: Snapshot, s: Scratch, near: Span, far: Span, budget: int) -> int:
    """Leave in `found` all that may be chosen and is next to `near`, if that separates."""
    start_parts(g, s)
    seed(g, s, near, X_PART)
    seed(g, s, far, Y_PART)
    verdict = verdict_of(climb(g, s, FENCE_X, 0, budget))
    if verdict == YES:
        take_border(g, s, FENCE_X)
    return verdict


@step
def _take_forbidden(g: Snapshot, s: Scratch) -> None:
    """Make `found` all the forbidden nodes, from those that the trail has."""
    s.count[FOUND] = 0
    for v in walked(s):
        if s.flags[v] & FORBIDDEN:
            take(s, v)
    done = 0
    while done < s.count[FOUND]:
        s.count[SPENT] += 1 + len(children(g, s.found[done]))
        for v in children(g, s.found[done]):
            enter(s, v)
            s.flags[v] |= FORBIDDEN
            take(s, v)
        done += 1


@step
def _is_loose(s: Scratch, v: int) -> bool:
    """Whether v, of the trail, is on Y's side of the border without being forbidden."""
    return s.flags[v] & (JOINED | FORBIDDEN) == JOINED and is_in(s, v, X_PART)


@step
def _shields(g: Snapshot, s: Scratch) -> bool:
    """Whether no permitted node hangs below Y's side of the border, which is in `found`."""
    loose = 0
    for v in walked(s):
        loose += _is_loose(s, v)
    if loose == 0:
        return True
    for v in taken(s):
        s.flags[v] |= WALL
    _take_forbidden(g, s)
    s.count[FOUND] = done = 0
    for v in walked(s):
        if _is_loose(s, v):
            take(s, v)
    while done < s.count[FOUND]:
        s.count[SPENT] += 1 + len(children(g, s.found[done]))
        for v in children(g, s.found[done]):
            if not s.flags[v] & (WALL | TREATED | TAKEN):
                if is_wall(g, s, v, FENCE_X):
                    return False
                enter(s, v)
                take(s, v)
        done += 1
    return True


@step
def optimal(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """Find the set, or say whether there is one that is proven optimal."""
    verdict = prepare(g, s, question, q.task[CUT], budget)
    if verdict == YES:
        verdict = nearest(g, s, question.y, question.x, budget)
    if verdict == YES and q.task[GOAL] == PROVE:
        verdict = YES if _shields(g, s) else NO
        s.count[FOUND] = 0
    elif verdict == YES:
        take_included(g, s, question)
    finish(g, s, question)
    return verdict


@step
def forbidden(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """The nodes that the cut forbids."""
    verdict = YES if apply_cut(g, s, question.x, question.y, q.task[CUT], budget) else OPEN
    if verdict == YES:
        verdict = take_area(g, s, budget)
    if verdict == YES:
        for i in range(s.count[FOUND]):
            s.trail[i] = s.found[i]
        s.count[WALKED] = s.count[FOUND]
        _take_forbidden(g, s)
    clear(s, ALL_FLAGS)
    return verdict
