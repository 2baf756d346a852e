"""Front-door sets in linear time (Wienöbst, van der Zander and Liśkiewicz 2024).

The candidates for the set are BLOCKED, and three searches thin them out. None passes X.
"""

from fastsep.kernels.criteria.operations import (
    Rows,
    Runner,
    add,
    any_of,
    mark,
    reject,
    remove,
    search,
    search_from,
)
from fastsep.kernels.criteria.rules import (
    ALWAYS,
    FROM_CHILD,
    FROM_PARENT,
    REACHED,
    UNOBSERVED,
    Rules,
    Where,
)
from fastsep.kernels.criteria.runners import method_of
from fastsep.kernels.criteria.surgery import close_ancestors, mark_proper
from fastsep.kernels.flags import ANCESTRAL, BLOCKED, FIXED, FOUND, PROPER, TREATED
from fastsep.kernels.questions import MAXIMAL, MINIMAL, TEST
from fastsep.kernels.runtime.jit import step

_NOT_X, _NOT_CHOSEN = Where(ANCESTRAL, outside=TREATED), Where(outside=TREATED | BLOCKED)

# From X: the back-door paths that have no collider. What they reach is no candidate.
_CONFOUNDED_WITH_X = Rules(child=_NOT_X, chain_up=ALWAYS, fork=_NOT_X, chain_down=ALWAYS)
# From Y: the same paths, without the edges out of candidates. One that is reached from a parent is
# dropped, and so are all below it, which opens its own way up from Y if it has one.
_CONFOUNDED_WITH_Y = Rules(
    child=_NOT_X,
    chain_up=_NOT_CHOSEN,
    fork=_NOT_CHOSEN,
    collider=Where(PROPER),
    chain_down=ALWAYS,
    goal=Where(TREATED),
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
def _block_largest_set(r: Runner, q: Rows) -> None:
    """Leave the largest front-door set BLOCKED. Reject a row unless it has all that is required."""
    required = q.z if r.goal == TEST else q.include
    search(r, _CONFOUNDED_WITH_X, q.x)
    reject(r, any_of(r, required, REACHED | UNOBSERVED))
    if r.goal != TEST:
        add(r, Where(ANCESTRAL, REACHED | UNOBSERVED | FIXED), BLOCKED)
    reject(r, search(r, _CONFOUNDED_WITH_Y, q.y))
    reject(r, any_of(r, required, FROM_PARENT))
    remove(r, Where(FROM_PARENT, 0), BLOCKED)


@step
def _keep_needed(r: Runner) -> None:
    remove(r, Where(BLOCKED, FROM_CHILD | FOUND), BLOCKED)  # all but the last ones before Y
    search_from(r, _NEEDED, Where(TREATED | FOUND, 0))
    remove(r, Where(BLOCKED, REACHED), BLOCKED)


@step
def frontdoor(r: Runner, q: Rows) -> None:
    """Test whether Z is a front-door set, or find a minimal or the maximal one."""
    mark(r, q.x, TREATED | ANCESTRAL)
    mark(r, q.y, FIXED)
    mark(r, q.z, BLOCKED | ANCESTRAL)
    mark(r, q.include, BLOCKED | FOUND | ANCESTRAL)
    mark(r, q.exclude, FIXED)
    mark_proper(r, q.y, 0)
    if r.goal == MAXIMAL:
        add(r, ALWAYS, ANCESTRAL)
    else:
        close_ancestors(r)
    _block_largest_set(r, q)
    if r.goal == MINIMAL:
        _keep_needed(r)
    if r.goal != TEST:
        add(r, Where(BLOCKED, 0), FOUND)


IS_SET = method_of(frontdoor, weight=4.0)
FIND_SET = {
    "minimal": method_of(frontdoor, MINIMAL, weight=4.0),
    "maximal": method_of(frontdoor, MAXIMAL, weight=4.0, descends=True),
}
