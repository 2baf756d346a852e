"""Conditional instruments (Henckel, Buttenschoen and Maathuis 2024), for one x and one y.

z is valid given W if neither is forbidden, W separates it from y once the first edges of the causal
paths are deleted, and W leaves it connected to x.
"""

from fastsep.kernels.criteria.operations import (
    Rows,
    Runner,
    add,
    any_of,
    forget,
    mark,
    reject,
    remove,
    search,
)
from fastsep.kernels.criteria.rules import (
    ANCESTRAL_DESCENDANTS,
    DESCENDANTS,
    FROM_CHILD,
    FROM_PARENT,
    NEVER_LISTED,
    REACHED,
    UNOBSERVED,
    Rules,
    Where,
)
from fastsep.kernels.criteria.runners import method_of, on_rows
from fastsep.kernels.criteria.surgery import (
    MORAL_GRAPH,
    add_minimal_separator,
    are_connected,
    block_all,
    close_ancestors,
    forbid,
    forbid_first_steps,
    mark_proper,
)
from fastsep.kernels.flags import ALL_FLAGS, ANCESTRAL, BLOCKED, FIXED, FORBIDDEN, FOUND, TREATED
from fastsep.kernels.method import Method
from fastsep.kernels.questions import MINIMAL, TEST
from fastsep.kernels.runtime.jit import step

# From x: the walks that stay clear of y's side, with their colliders among the ancestors of y.
_PAST_Y = Rules(
    chain_up=Where(outside=BLOCKED),
    fork=Where(outside=BLOCKED),
    collider=Where(ANCESTRAL),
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
def _prepare(r: Runner, q: Rows) -> None:
    """Cut the causal paths, and find the ancestors. Reject a z or a given node that is barred."""
    mark(r, q.x, TREATED)  # but not ANCESTRAL, as it may be no ancestor after the cut
    mark_proper(r, q.y, 0)
    forbid_first_steps(r, q.x)
    mark(r, q.z, ANCESTRAL)
    mark(r, q.given, BLOCKED | FIXED | ANCESTRAL)
    close_ancestors(r)
    forbid(r, ANCESTRAL_DESCENDANTS)
    barred = FORBIDDEN | UNOBSERVED
    reject(r, any_of(r, q.z, barred) | any_of(r, q.given, barred))


@step
def _require_exogenous(r: Runner, q: Rows) -> None:
    _prepare(r, q)
    if r.goal == TEST:
        reject(r, are_connected(r, q.z, q.y))
    else:
        mark(r, q.x, FIXED)
        mark(r, q.given, FOUND)
        add_minimal_separator(r, q.y, q.z)


@step
def _require_relevant(r: Runner, q: Rows) -> None:
    add(r, Where(FOUND, 0), BLOCKED | ANCESTRAL)
    mark(r, q.given, BLOCKED | ANCESTRAL)
    mark(r, q.x, ANCESTRAL)
    mark(r, q.z, ANCESTRAL)
    close_ancestors(r)
    reject(r, ~are_connected(r, q.z, q.x))


@step
def instrument(r: Runner, q: Rows) -> None:
    """Test z with the given nodes, or find the W closest to y that is minimal but for them."""
    _require_exogenous(r, q)
    forget(r, ALL_FLAGS & ~FOUND)
    _require_relevant(r, q)


@step
def _block_side_of_y(r: Runner, q: Rows) -> None:
    """Block what no set can separate from y among the ancestors. Any z only adds to that."""
    mark(r, q.x, FIXED)
    mark(r, q.y, FIXED)
    block_all(r)
    search(r, MORAL_GRAPH, q.y)
    remove(r, Where(BLOCKED, REACHED | FIXED), BLOCKED)
    add(r, Where(REACHED, 0), BLOCKED)
    forget(r, FIXED)


@step
def candidates(r: Runner, q: Rows) -> None:
    """The nodes that are worth trying as z: those that two searches from x both reach.

    Each that is an ancestor of y or of a given node, after the cut, is an instrument. Another may
    fail, as its own ancestors can bring it to y's side.
    """
    _prepare(r, q)
    _block_side_of_y(r, q)
    search(r, _PAST_Y, q.x)
    forget(r, ANCESTRAL)
    add(r, Where(REACHED, 0), ANCESTRAL)  # which from here on holds what the first search reached
    forbid(r, DESCENDANTS)
    mark(r, q.y, FORBIDDEN)
    search(r, _UNBLOCKABLE, q.y)
    add(r, Where(FROM_CHILD, 0), BLOCKED)
    add(r, Where(FROM_PARENT, 0), FIXED)
    search(r, _CAN_BE_OPEN, q.x)
    add(r, Where(REACHED, ANCESTRAL), FIXED)
    add(r, Where(REACHED, TREATED | BLOCKED | FIXED | UNOBSERVED | NEVER_LISTED), FOUND)


IS_INSTRUMENT = method_of(instrument, weight=6.0)
FIND_GIVEN = method_of(instrument, MINIMAL, weight=8.0)
CANDIDATES = Method(on_rows(candidates))  # it is only ever asked one row
