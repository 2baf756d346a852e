"""Separation after surgery: in the graph less the edges into some nodes and out of others.

A criterion marks the nodes that it asks about, activates their ancestors, and searches among those.
"""

from fastsep.kernels.criteria.rules import ACTIVE, ALWAYS, ANY, REACHED, UNOBSERVED, Rules, Where
from fastsep.kernels.criteria.search import search, search_from
from fastsep.kernels.criteria.sets import add, any_in, keep_blocked, select
from fastsep.kernels.flags import BLOCKED, FIXED, FORBIDDEN, PROPER, TREATED
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.scratch import Scratch, add_found, is_active, mark
from fastsep.kernels.snapshot import Snapshot

_OPEN = Where(outside=BLOCKED)
_UP_AROUND_X = Rules(parent=Where(outside=TREATED), chain_up=ALWAYS)
_NEW_ANCESTORS = Rules(parent=Where(outside=ACTIVE), chain_up=ALWAYS, after_surgery=True)
# Among the ancestors of a question, every collider joins its parents.
_MORAL_GRAPH = Rules(
    child=Where(ACTIVE),
    chain_up=_OPEN,
    fork=_OPEN,
    collider=ALWAYS,
    chain_down=_OPEN,
    after_surgery=True,
)


@step
def mark_proper(g: Snapshot, s: Scratch, y: Span) -> None:
    """Flag as PROPER the nodes that have a directed path to Y around the treated nodes."""
    add(s, search(g, s, _UP_AROUND_X, y), PROPER)


@step
def activate_ancestors(g: Snapshot, s: Scratch, flags: int) -> None:
    """Activate the ancestors of the active nodes, and flag them all.

    It skips the proper nodes, as `mark_proper` leaves nothing above them to do.
    """
    add(s, search_from(g, s, _NEW_ANCESTORS, select(g, s, ANY, PROPER)), flags)


@step
def forbid(g: Snapshot, s: Scratch, rules: Rules) -> None:
    """Forbid what can be reached from the nodes that are forbidden already."""
    add(s, search_from(g, s, rules, select(g, s, FORBIDDEN, 0)), FORBIDDEN)


@step
def fix_excluded(g: Snapshot, s: Scratch, exclude: Span) -> None:
    """Flag the excluded nodes as FIXED, without making further nodes active."""
    for position in exclude:
        if is_active(s, g.rank[position]):
            s.flags[g.rank[position]] |= FIXED


@step
def are_connected(g: Snapshot, s: Scratch, x: Span, y: Span) -> bool:
    """Whether the blocked nodes leave X connected to Y. The ancestors must be active."""
    search(g, s, _MORAL_GRAPH, x)
    return any_in(g, s, y, REACHED)


@step
def block_all(g: Snapshot, s: Scratch) -> None:
    """Select and block every active node that a search may choose."""
    add(s, select(g, s, ANY, FIXED | FORBIDDEN | UNOBSERVED), BLOCKED)


@step
def add_minimal_separator(g: Snapshot, s: Scratch, near: Span, far: Span) -> bool:
    """Append to `found`, in topological order, the minimal separator closest to `near`.

    False if there is none. The ancestors must be active, and the blocked nodes fixed.
    """
    mark(g, s, near, FIXED)
    mark(g, s, far, FIXED)
    block_all(g, s)
    for side, other in ((near, far), (far, near)):
        if are_connected(g, s, side, other):
            return False
        keep_blocked(g, s, REACHED, 0)
    for i in range(s.visited_size - 1, -1, -1):
        add_found(s, s.visited[i])
    return True
