"""The rules of do-calculus (Pearl 1995), and Lauritzen's two conditions as cases of them."""

from fastsep.kernels.criteria.operations import (
    Nodes,
    Rows,
    Runner,
    add,
    any_of,
    forget,
    mark,
    reject,
    search,
)
from fastsep.kernels.criteria.rules import FROM_PARENT, UNOBSERVED, Where
from fastsep.kernels.criteria.runners import method_of, on_rows
from fastsep.kernels.criteria.surgery import MORAL_GRAPH, close_ancestors
from fastsep.kernels.flags import (
    ALL_FLAGS,
    ANCESTRAL,
    BLOCKED,
    FIXED,
    FOUND,
    INTERVENED,
    PROPER,
    TREATED,
)
from fastsep.kernels.method import Method
from fastsep.kernels.runtime.jit import step

# Here the goal is a rule's number, or else any of these together.
BD1, BD2 = 8, 16
_TO_Y = MORAL_GRAPH._replace(goal=Where(FIXED))


@step
def _require_rule(r: Runner, q: Rows, rule: int, y: Nodes, given: Nodes) -> None:
    mark(r, q.do, BLOCKED | INTERVENED | ANCESTRAL)
    mark(r, given, BLOCKED | ANCESTRAL)
    mark(r, q.x, TREATED)
    if rule == 3:  # delete the edges into those of X that are no ancestors of what is given
        close_ancestors(r)
        add(r, Where(TREATED, ANCESTRAL), INTERVENED)
    mark(r, q.x, ANCESTRAL)
    mark(r, y, FIXED | ANCESTRAL)
    close_ancestors(r)
    if rule == 2:  # delete the edges out of X
        add(r, Where(ANCESTRAL, 0), PROPER)
    reject(r, search(r, _TO_Y, q.x))
    forget(r, ALL_FLAGS)


@step
def do_calculus(r: Runner, q: Rows) -> None:
    """Whether the goal's rule applies, or Z meets the goal's conditions."""
    reject(r, any_of(r, q.z, UNOBSERVED))
    if r.goal & BD1:  # a back-door question has nothing given
        _require_rule(r, q, 3, q.z, q.given)
    if r.goal != BD1:
        rule, given = (2, q.z) if r.goal & BD2 else (r.goal, q.given)
        _require_rule(r, q, rule, q.y, given)


@step
def exchangeable(r: Runner, q: Rows) -> None:
    """Find each given node to which rule 2 applies, with the others given.

    It applies unless an open walk from Y enters the node from a parent. Up to its first such step,
    a walk has not passed that node, so one search with all of them given serves for each.
    """
    mark(r, q.do, BLOCKED | INTERVENED | ANCESTRAL)
    mark(r, q.given, BLOCKED | ANCESTRAL)
    mark(r, q.y, ANCESTRAL)
    close_ancestors(r)
    search(r, MORAL_GRAPH, q.y)
    add(r, Where(BLOCKED, INTERVENED | FROM_PARENT), FOUND)


EXCHANGEABLE = Method(on_rows(exchangeable))  # it is only ever asked one row
RULES = {str(rule): method_of(do_calculus, rule, weight=4.0) for rule in (1, 2, 3)}
LAURITZEN = {
    name: method_of(do_calculus, goal, weight=4.0)
    for name, goal in (("lauritzen", BD1 | BD2), ("BD1", BD1), ("BD2", BD2))
}
