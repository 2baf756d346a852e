"""Front-door sets in linear time (Wienöbst, van der Zander and Liśkiewicz 2024).

The candidates for the set are flagged BLOCKED, and three searches thin them out. None passes X.
"""

from fastsep.kernels.answers import NO, YES
from fastsep.kernels.criteria.rules import (
    ACTIVE,
    ALWAYS,
    ANY,
    FROM_CHILD,
    FROM_PARENT,
    REACHED,
    UNOBSERVED,
    Rules,
    Where,
)
from fastsep.kernels.criteria.search import run, search, start
from fastsep.kernels.criteria.sets import add, any_in, keep_blocked, select
from fastsep.kernels.criteria.surgery import activate_ancestors, fix_excluded, mark_proper
from fastsep.kernels.flags import ALL_FLAGS, BLOCKED, FIXED, FOUND, PROPER, TREATED
from fastsep.kernels.method import Method
from fastsep.kernels.questions import MAXIMAL, MINIMAL, TEST, UNLIMITED, Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.scratch import Scratch, activate, add_found, clear, found, mark, visited
from fastsep.kernels.snapshot import Snapshot

_NOT_X, _NOT_CHOSEN = Where(ACTIVE, outside=TREATED), Where(outside=TREATED | BLOCKED)

# From X: the back-door paths that have no collider. What they reach is no candidate.
_CONFOUNDED_WITH_X = Rules(child=_NOT_X, chain_up=ALWAYS, fork=_NOT_X, chain_down=ALWAYS)
# From Y: the same paths, without the edges out of candidates. One that is reached from a parent is
# dropped, and so are all below it, which opens its own way up from Y if it has one.
_CONFOUNDED_WITH_Y = Rules(
    child=_NOT_X, chain_up=_NOT_CHOSEN, fork=_NOT_CHOSEN, collider=Where(PROPER), chain_down=ALWAYS
)
# From X and the included nodes: the candidates that would leave a path open if they were dropped.
_NEEDED = Rules(
    parent=_NOT_X,
    child=_NOT_X,
    chain_up=_NOT_X,
    fork=Where(outside=BLOCKED),
    collider=Where(BLOCKED),
    chain_down=Where(outside=BLOCKED),
)


@step
def _has_set(g: Snapshot, s: Scratch, q: Question) -> bool:
    """Select and block the candidates. Whether the largest set among them has what is required."""
    search(g, s, _CONFOUNDED_WITH_X, q.x)
    if q.batch.goal != TEST:
        fix_excluded(g, s, q.exclude)
        add(s, select(g, s, ANY, REACHED | UNOBSERVED | FIXED), BLOCKED)
    required = q.z if q.batch.goal == TEST else q.include
    if any_in(g, s, required, REACHED | UNOBSERVED):
        return False
    search(g, s, _CONFOUNDED_WITH_Y, q.y)
    return not (any_in(g, s, q.x, REACHED) or any_in(g, s, required, FROM_PARENT))


@step
def _keep_needed(g: Snapshot, s: Scratch, q: Question) -> None:
    for position in q.include:
        add_found(s, g.rank[position])
    keep_blocked(g, s, FROM_CHILD | FOUND, 0)  # those that are the last before Y
    start(g, s, q.x, found(s))
    run(g, s, _NEEDED, 0, UNLIMITED)
    keep_blocked(g, s, REACHED, 0)


@step
def frontdoor(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Test whether Z is a front-door set, or leave a minimal or the maximal one in `found`."""
    mark(g, s, q.x, TREATED)
    mark(g, s, q.y, FIXED)
    mark(g, s, q.z, BLOCKED)
    mark(g, s, q.include, BLOCKED)
    mark_proper(g, s, q.y)
    for v in range(len(g.position) if q.batch.goal == MAXIMAL else 0):
        activate(s, v)
    activate_ancestors(g, s, 0)
    exists = _has_set(g, s, q)
    if exists and q.batch.goal != TEST:
        keep_blocked(g, s, ANY, FROM_PARENT)
        if q.batch.goal == MINIMAL:
            _keep_needed(g, s, q)
        for v in visited(s):
            add_found(s, v)
    clear(s, ALL_FLAGS)
    return YES if exists else NO


IS_SET = Method(frontdoor)
FIND_SET = {"minimal": Method(frontdoor, MINIMAL), "maximal": Method(frontdoor, MAXIMAL)}
