"""Conditional instruments (Henckel, Buttenschoen and Maathuis 2024), for one x and one y.

z is valid given W if neither is forbidden, W separates it from y once the first edges of the causal
paths are deleted, and W leaves it connected to x.
"""

from fastsep.kernels.answers import NO, YES
from fastsep.kernels.criteria.rules import (
    ACTIVE,
    ACTIVE_DESCENDANTS,
    ANY,
    DESCENDANTS,
    FROM_CHILD,
    FROM_PARENT,
    REACHED,
    UNOBSERVED,
    Rules,
    Where,
)
from fastsep.kernels.criteria.search import reached, search
from fastsep.kernels.criteria.sets import add, answer_with_reached, any_in, keep_blocked, select
from fastsep.kernels.criteria.surgery import (
    activate_ancestors,
    add_minimal_separator,
    are_connected,
    block_all,
    forbid,
    mark_proper,
)
from fastsep.kernels.flags import ALL_FLAGS, BLOCKED, FIXED, FORBIDDEN, JOINED, PROPER, TREATED
from fastsep.kernels.method import Method
from fastsep.kernels.questions import MINIMAL, TEST, Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.scratch import Scratch, add_found, clear, found, mark
from fastsep.kernels.snapshot import Snapshot, children

# From x: the walks that stay clear of y's side, with their colliders among the ancestors of y.
_PAST_Y = Rules(
    chain_up=Where(outside=BLOCKED),
    fork=Where(outside=BLOCKED),
    collider=Where(ACTIVE),
    chain_down=Where(outside=BLOCKED),
    after_surgery=True,
)
# From y: the paths that nothing can block, since none of their inner nodes may be given.
_UNBLOCKABLE = Rules(
    parent=Where(outside=TREATED),
    chain_up=Where(UNOBSERVED | FORBIDDEN),
    fork=Where(UNOBSERVED | FORBIDDEN),
    chain_down=Where(UNOBSERVED),
)
# From x: the walks that can be open without joining one of those paths. A node where such a path
# starts with a tail must be given, and one where it starts with an arrowhead is fixed as not given.
_CAN_BE_OPEN = Rules(
    parent=Where(outside=FORBIDDEN),
    child=Where(outside=FORBIDDEN),
    chain_up=Where(outside=BLOCKED),
    fork=Where(outside=BLOCKED | FIXED),
    collider=Where(outside=UNOBSERVED | FIXED),
    chain_down=Where(outside=BLOCKED | FIXED),
)


@step
def _cut_causal_paths(g: Snapshot, s: Scratch, q: Question) -> None:
    """Delete the first edges of the causal paths, and forbid the nodes that they led to."""
    x = g.rank[q.x[0]]
    s.flags[x] = TREATED  # but not active, as it may be no ancestor after the cut
    mark_proper(g, s, q.y)
    for v in children(g, x):
        if s.flags[v] & PROPER:
            s.flags[v] |= FORBIDDEN


@step
def _prepare(g: Snapshot, s: Scratch, q: Question) -> bool:
    """Cut, and activate the ancestors. Whether z and the given nodes are permitted."""
    _cut_causal_paths(g, s, q)
    mark(g, s, q.z, 0)
    mark(g, s, q.given, BLOCKED | FIXED)
    activate_ancestors(g, s, 0)
    forbid(g, s, ACTIVE_DESCENDANTS)
    barred = FORBIDDEN | UNOBSERVED
    return not (any_in(g, s, q.z, barred) or any_in(g, s, q.given, barred))


@step
def _is_exogenous(g: Snapshot, s: Scratch, q: Question) -> bool:
    if not _prepare(g, s, q):
        return False
    if q.batch.goal == TEST:
        return not are_connected(g, s, q.z, q.y)
    s.flags[g.rank[q.x[0]]] |= FIXED
    for v in select(g, s, BLOCKED, 0):
        add_found(s, v)
    return add_minimal_separator(g, s, q.y, q.z)


@step
def _is_relevant(g: Snapshot, s: Scratch, q: Question) -> bool:
    add(s, found(s), BLOCKED)
    mark(g, s, q.given, BLOCKED)
    mark(g, s, q.x, 0)
    mark(g, s, q.z, 0)
    activate_ancestors(g, s, 0)
    return are_connected(g, s, q.z, q.x)


@step
def _clear(g: Snapshot, s: Scratch, q: Question) -> None:
    s.flags[g.rank[q.x[0]]] = 0
    clear(s, ALL_FLAGS)


@step
def instrument(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Test z with the given nodes, or find the W closest to y that is minimal but for them."""
    valid = _is_exogenous(g, s, q)
    _clear(g, s, q)
    valid = valid and _is_relevant(g, s, q)
    _clear(g, s, q)
    return YES if valid else NO


@step
def _block_side_of_y(g: Snapshot, s: Scratch, q: Question) -> None:
    """Block what no set can separate from y among the active nodes. Any z only adds to that."""
    s.flags[g.rank[q.x[0]]] |= FIXED
    mark(g, s, q.y, FIXED)
    block_all(g, s)
    are_connected(g, s, q.y, q.x)
    keep_blocked(g, s, REACHED, 0)
    add(s, reached(s), BLOCKED)
    clear(s, FIXED)
    s.flags[g.rank[q.x[0]]] &= ~FIXED


@step
def candidates(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """The nodes that are worth trying as z: those that two searches from x both reach.

    Each that is an ancestor of y or of a given node, after the cut, is an instrument. Another may
    fail, as its own ancestors can bring it to y's side.
    """
    if _prepare(g, s, q):
        _block_side_of_y(g, s, q)
        add(s, search(g, s, _PAST_Y, q.x), JOINED)
        forbid(g, s, DESCENDANTS)
        mark(g, s, q.y, FORBIDDEN)
        add(s, search(g, s, _UNBLOCKABLE, q.y), 0)
        add(s, select(g, s, FROM_CHILD, 0), BLOCKED)
        add(s, select(g, s, FROM_PARENT, 0), FIXED)
        add(s, search(g, s, _CAN_BE_OPEN, q.x), 0)
        add(s, select(g, s, ANY, JOINED), FIXED)
        answer_with_reached(g, s, TREATED | BLOCKED | FIXED | UNOBSERVED)
    _clear(g, s, q)
    return YES


IS_INSTRUMENT = Method(instrument)
CANDIDATES, FIND_GIVEN = Method(candidates), Method(instrument, MINIMAL)
