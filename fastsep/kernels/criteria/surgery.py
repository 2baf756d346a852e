"""Separation after surgery: in the graph less the edges into some nodes and out of others.

A criterion marks the nodes that it asks about as ANCESTRAL, adds their ancestors, and searches
among those.
"""

from fastsep.kernels.criteria.operations import (
    Condition,
    Nodes,
    Runner,
    add,
    any_of,
    follow,
    mark,
    reject,
    remove,
    search,
    search_from,
    start_at,
    start_in,
)
from fastsep.kernels.criteria.rules import ALWAYS, FROM_PARENT, REACHED, UNOBSERVED, Rules, Where
from fastsep.kernels.flags import ANCESTRAL, BLOCKED, FIXED, FORBIDDEN, FOUND, PROPER, TREATED
from fastsep.kernels.runtime.jit import step

_OPEN = Where(outside=BLOCKED)
_UP_AROUND_X = Rules(parent=Where(outside=TREATED), chain_up=ALWAYS)
_ONE_PROPER_STEP = Rules(child=Where(PROPER), fork=ALWAYS)
_NEW_ANCESTORS = Rules(
    parent=Where(outside=ANCESTRAL), chain_up=ALWAYS, component=ALWAYS, after_surgery=True
)
# Among the ancestors of a question, every collider joins its parents.
MORAL_GRAPH = Rules(
    child=Where(ANCESTRAL),
    chain_up=_OPEN,
    fork=_OPEN,
    collider=ALWAYS,
    chain_down=_OPEN,
    after_surgery=True,
)


@step
def mark_proper(r: Runner, y: Nodes, floor: int) -> None:
    """Make PROPER and ANCESTRAL the nodes with a directed path to Y around the treated nodes.

    That deletes the first edge of each proper causal path. Nodes before `floor` are left out.
    """
    start_at(r, y)
    follow(r, _UP_AROUND_X, floor)
    add(r, Where(REACHED, 0), PROPER | ANCESTRAL)


@step
def forbid_first_steps(r: Runner, x: Nodes) -> None:
    """After `mark_proper`, forbid the nodes that the deleted edges led to."""
    search(r, _ONE_PROPER_STEP, x)
    add(r, Where(FROM_PARENT, 0), FORBIDDEN)


@step
def add_ancestors(r: Runner, sources: Where, floor: int) -> None:
    """Make ANCESTRAL some nodes and their ancestors from `floor` on. It leaves those REACHED.

    It does not go on through a node that is ANCESTRAL already, unless that is one of the sources.
    """
    start_in(r, sources)
    follow(r, _NEW_ANCESTORS, floor)
    add(r, Where(REACHED, 0), ANCESTRAL)


@step
def close_ancestors(r: Runner) -> None:
    """Add the ancestors of all ANCESTRAL nodes. `mark_proper` has left none above its own."""
    add_ancestors(r, Where(ANCESTRAL, PROPER), 0)


@step
def forbid(r: Runner, rules: Rules) -> None:
    """Forbid what can be reached from the nodes that are forbidden already."""
    search_from(r, rules, Where(FORBIDDEN, 0))
    add(r, Where(REACHED, 0), FORBIDDEN)


@step
def are_connected(r: Runner, x: Nodes, y: Nodes) -> Condition:
    """Whether the blocked nodes leave X connected to Y. All ancestors must be ANCESTRAL."""
    search(r, MORAL_GRAPH, x)
    return any_of(r, y, REACHED)


@step
def block_all(r: Runner) -> None:
    """Block every ancestral node that a search may choose."""
    add(r, Where(ANCESTRAL, FIXED | FORBIDDEN | UNOBSERVED), BLOCKED)


@step
def add_minimal_separator(r: Runner, near: Nodes, far: Nodes) -> None:
    """Add to FOUND the minimal separator closest to `near`, or reject the row if there is none.

    All ancestors must be ANCESTRAL, and the blocked nodes FIXED. A single row finds the nodes in
    topological order.
    """
    mark(r, near, FIXED)
    mark(r, far, FIXED)
    block_all(r)
    for side, other in ((near, far), (far, near)):
        reject(r, are_connected(r, side, other))
        remove(r, Where(BLOCKED, REACHED | FIXED), BLOCKED)
    add(r, Where(BLOCKED, FIXED), FOUND)
