"""Front-door sets in linear time (Wienöbst, van der Zander and Liśkiewicz 2024).

Only paths without colliders matter: they climb, and then descend. One walk along such paths is
run three times, and never enters X.

1. From X's parents, it finds the nodes that are confounded with X. The rest are *candidates*.
2. From Y, it finds the candidates that are confounded with Y, and drops them. What is left is the
   largest front-door set, if there is any.
3. From X's children, it finds the candidates that a set cannot do without.
"""

from fastsep.kernels.causal.surgery import AREA, append, close_area, flag
from fastsep.kernels.local.scratch import ALL_FLAGS, SPENT, Scratch, clear, mark, walked
from fastsep.kernels.questions import GOAL, NO, YES, Question, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.snapshot import Snapshot, children, parents

# The goals.
TEST, MINIMAL, MAXIMAL = 0, 1, 2

# A node's flags, once the area is closed.
_TREATED, _CANDIDATE, _CLIMBED, _DESCENDED, _STACKED = 2, 4, 8, 16, 32
_MET = _CLIMBED | _DESCENDED


@step
def _meet(s: Scratch, v: int, way: int, dropping: bool, top: int) -> int:
    """Arrive at v, and stack it in `part` if the walk goes on. Returns the stack's size."""
    if s.flags[v] & (AREA | _TREATED | way) != AREA:
        return top
    s.flags[v] |= way
    if dropping and s.flags[v] & _CANDIDATE:
        if way == _CLIMBED:
            return top  # its edges out are deleted, for as long as it is a candidate
        s.flags[v] &= ~_CANDIDATE
    if s.flags[v] & _STACKED:
        return top
    s.flags[v] |= _STACKED
    s.part[top] = v
    return top + 1


@step
def _walk(g: Snapshot, s: Scratch, dropping: bool, top: int) -> None:
    """Go on from the stacked nodes. At a candidate that stays, start anew from its parents."""
    while top > 0:
        top -= 1
        v = s.part[top]
        s.flags[v] &= ~_STACKED
        s.count[SPENT] += 1 + len(children(g, v))
        if s.flags[v] & (_CLIMBED | _CANDIDATE):
            for u in parents(g, v):
                top = _meet(s, u, _CLIMBED, dropping, top)
        if not s.flags[v] & _CANDIDATE:
            for child in children(g, v):
                top = _meet(s, child, _DESCENDED, dropping, top)


@step
def _nominate(g: Snapshot, s: Scratch, question: Question, goal: int) -> None:
    top = 0
    # Not a loop over X, which may hold a node of high degree many times.
    for v in walked(s):
        if s.flags[v] & _TREATED:
            for u in parents(g, v):
                top = _meet(s, u, _CLIMBED, False, top)
    _walk(g, s, False, top)
    mark(g, s, question.y, _MET)
    mark(g, s, question.exclude, _MET)
    mark(g, s, question.z, _CANDIDATE)
    for v in walked(s):
        if s.flags[v] & (_MET | _TREATED) or g.latent[v]:
            s.flags[v] &= ~_CANDIDATE
        elif goal != TEST:
            s.flags[v] |= _CANDIDATE
    clear(s, _MET)


@step
def _is_door(g: Snapshot, s: Scratch, question: Question, required: Span) -> bool:
    """Drop what is confounded with Y. Whether the rest holds `required` and shuts X off from Y."""
    top = 0
    for position in question.y:
        top = _meet(s, g.rank[position], _CLIMBED, True, top)
    _walk(g, s, True, top)
    for u in walked(s):
        if s.flags[u] & _TREATED:
            for v in children(g, u):
                if s.flags[v] & (_CLIMBED | _CANDIDATE) == _CLIMBED:
                    return False
    kept = _CANDIDATE
    for position in required:
        kept &= s.flags[g.rank[position]]
    return kept != 0


@step
def _meet_the_needed(g: Snapshot, s: Scratch, question: Question) -> None:
    """Of the candidates that are the last before Y, meet those that would leave a path open."""
    for v in walked(s):
        s.flags[v] &= ~_MET if s.flags[v] & _CLIMBED else ~(_MET | _CANDIDATE)
    mark(g, s, question.include, _CANDIDATE)
    top = 0
    for position in question.include:
        top = _meet(s, g.rank[position], _DESCENDED, False, top)
    for u in walked(s):
        if s.flags[u] & _TREATED:
            for v in children(g, u):
                top = _meet(s, v, _DESCENDED, False, top)
    _walk(g, s, False, top)


@step
def frontdoor(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """Test whether Z is a front-door set, or leave one in `found`."""
    goal = q.task[GOAL]
    required = question.z if goal == TEST else question.include
    for positions in (question.x, question.y, required):
        mark(g, s, positions, AREA)
    for v in range(len(g.position) if goal == MAXIMAL else 0):
        flag(s, v, AREA)
    close_area(g, s)
    mark(g, s, question.x, _TREATED)
    _nominate(g, s, question, goal)
    exists = _is_door(g, s, question, required)
    if exists and goal == MINIMAL:
        _meet_the_needed(g, s, question)
    if exists and goal != TEST:
        for v in walked(s):
            if s.flags[v] & _CANDIDATE and (goal == MAXIMAL or s.flags[v] & _MET):
                append(s, v)
    clear(s, ALL_FLAGS)
    return YES if exists else NO
