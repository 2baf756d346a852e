"""The forbidden nodes, the optimal adjustment set, and the proof that no valid set is better.

The set is the boundary of Y in the back-door graph (Smucler, Sapienza and Rotnitzky 2022). Whatever
another valid set lacks of it is separated from X by that set. So its variance is the smallest if it
also separates Y from every other permitted node, given X (Henckel, Perković and Maathuis 2022).

No forbidden node comes before all of X and Y in the order. So the searches stay at or after the
first of those, the *floor*, unless Y's side of the boundary reaches further up.
"""

from fastsep.kernels.criteria.operations import (
    Rows,
    Runner,
    add,
    any_node,
    any_of,
    follow,
    forget,
    label,
    lowest_rank,
    mark,
    reject,
    remove,
    search_from,
    start_in,
)
from fastsep.kernels.criteria.rules import (
    ALWAYS,
    ANCESTRAL_DESCENDANTS,
    DESCENDANTS,
    NEVER_LISTED,
    REACHED,
    UNOBSERVED,
    Rules,
    Where,
)
from fastsep.kernels.criteria.runners import method_of
from fastsep.kernels.criteria.surgery import (
    MORAL_GRAPH,
    add_ancestors,
    forbid,
    forbid_first_steps,
    mark_proper,
)
from fastsep.kernels.flags import ANCESTRAL, BLOCKED, FIXED, FORBIDDEN, FOUND, PROPER, TREATED
from fastsep.kernels.method import CUTS
from fastsep.kernels.questions import DIRECT, OPTIMAL, TOTAL
from fastsep.kernels.runtime.jit import step

PROVEN = 1  # the label of a set that is proven optimal
# What the flag BLOCKED stands for, first while the set is sought and then in the proof.
_OUTCOME = _BELOW_THE_SIDE = BLOCKED
_UNKNOWN = PROPER  # in the proof: it is not known yet whether it is forbidden
_UNCHOOSABLE = FIXED | FORBIDDEN | UNOBSERVED
_LEADS_DOWN = Where(FIXED | UNOBSERVED, outside=FOUND | FORBIDDEN)
# The moral graph, with every node blocked that may be chosen. The search starts from Y and the
# forbidden ancestors, which are all on Y's side, so it need not go down from those.
_SIDE_OF_Y = MORAL_GRAPH._replace(
    chain_up=Where(_UNCHOOSABLE, outside=FOUND),
    fork=_LEADS_DOWN,
    chain_down=_LEADS_DOWN,
    goal=Where(TREATED),
)
# From Y's side: down to the first nodes that are observed and not excluded.
_DOWN_FROM_THE_SIDE = Rules(
    child=Where(outside=FOUND | TREATED | FORBIDDEN), fork=ALWAYS, chain_down=_LEADS_DOWN
)
_UP_TO_THE_ANCESTRAL = Rules(chain_up=Where(outside=ANCESTRAL))
_DOWN_AMONG_THE_UNKNOWN = DESCENDANTS._replace(child=Where(_UNKNOWN))


@step
def _cut(r: Runner, q: Rows) -> int:
    """Delete the edges of the effect, and forbid the nodes that they led to. Returns the floor."""
    mark(r, q.x, TREATED | FIXED | ANCESTRAL)
    mark(r, q.y, _OUTCOME | PROPER | FIXED | ANCESTRAL)
    floor = lowest_rank(r, Where(TREATED | PROPER, 0))
    if r.cut == DIRECT:
        mark(r, q.y, FORBIDDEN)
    else:
        mark_proper(r, q.y, floor)
        forbid_first_steps(r, q.x)
    return floor


@step
def _enclose_y(r: Runner, floor: int) -> None:
    """Find the boundary of Y, and leave its side REACHED. Reject a row if X is on that side."""
    while True:
        reject(r, search_from(r, _SIDE_OF_Y, Where(_OUTCOME | FORBIDDEN, 0)))
        add(r, Where(REACHED, _UNCHOOSABLE), FOUND)
        if lowest_rank(r, Where(REACHED, FOUND)) >= floor:
            break
        floor = 0
        add_ancestors(r, Where(ANCESTRAL, 0), floor)


@step
def _prove(r: Runner, floor: int) -> None:
    """Label the set as PROVEN if no permitted node descends from Y's side of it."""
    search_from(r, _DOWN_FROM_THE_SIDE, Where(REACHED, FOUND | FORBIDDEN))
    forget(r, _OUTCOME | PROPER)
    add(r, Where(REACHED, FIXED | UNOBSERVED), _BELOW_THE_SIDE)
    # Those may yet be forbidden, which so far is known only of ancestral nodes.
    start_in(r, Where(_BELOW_THE_SIDE, ANCESTRAL))
    follow(r, _UP_TO_THE_ANCESTRAL, floor)
    add(r, Where(REACHED, ANCESTRAL), _UNKNOWN)
    # Only the forbidden nodes above those need be sources, and no later step reads that set.
    remove(r, Where(FORBIDDEN, REACHED), FORBIDDEN)
    search_from(r, _DOWN_AMONG_THE_UNKNOWN, Where(FORBIDDEN, 0))
    label(r, ~any_node(r, Where(_BELOW_THE_SIDE, REACHED)), PROVEN)


@step
def optimal(r: Runner, q: Rows) -> None:
    """Find the set, and whether it is proven optimal."""
    floor = _cut(r, q)
    mark(r, q.include, FOUND | ANCESTRAL)
    mark(r, q.exclude, FIXED)
    add_ancestors(r, Where(ANCESTRAL, PROPER if r.cut == TOTAL else 0), floor)
    forbid(r, ANCESTRAL_DESCENDANTS)
    reject(r, any_of(r, q.include, FORBIDDEN))
    if r.cut == TOTAL:
        reject(r, any_of(r, q.x, FORBIDDEN))
    _enclose_y(r, floor)
    _prove(r, floor)


@step
def forbidden(r: Runner, q: Rows) -> None:
    """The nodes that the cut forbids."""
    _cut(r, q)
    search_from(r, DESCENDANTS, Where(FORBIDDEN, 0))
    add(r, Where(REACHED, NEVER_LISTED), FOUND)


FORBIDDEN_NODES = {
    effect: method_of(forbidden, cut=cut, weight=1.0, descends=True) for effect, cut in CUTS.items()
}
OPTIMAL_SET = {
    effect: method_of(optimal, OPTIMAL, cut, weight=4.0, has_labels=True)
    for effect, cut in CUTS.items()
}
