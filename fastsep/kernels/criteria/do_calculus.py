"""The rules of do-calculus (Pearl 1995), and Lauritzen's two conditions as cases of them."""

from fastsep.kernels.answers import NO, YES
from fastsep.kernels.criteria.rules import FROM_PARENT, UNOBSERVED, sets_of
from fastsep.kernels.criteria.sets import any_in
from fastsep.kernels.criteria.surgery import activate_ancestors, are_connected
from fastsep.kernels.flags import ALL_FLAGS, BLOCKED, INTERVENED, PROPER, TREATED
from fastsep.kernels.method import Method
from fastsep.kernels.questions import Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.scratch import Scratch, add_found, clear, is_active, mark, no_nodes
from fastsep.kernels.snapshot import Snapshot

# Here the goal is a rule's number, or else any of these together.
BD1, BD2 = 8, 16


@step
def _applies(g: Snapshot, s: Scratch, rule: int, x: Span, y: Span, given: Span, do: Span) -> bool:
    mark(g, s, do, BLOCKED | INTERVENED)
    mark(g, s, given, BLOCKED)
    if rule == 3:  # delete the edges into those of X that are no ancestors of what is given
        activate_ancestors(g, s, 0)
        for position in x:
            if not is_active(s, g.rank[position]):
                s.flags[g.rank[position]] |= INTERVENED
    mark(g, s, x, TREATED)
    mark(g, s, y, 0)
    activate_ancestors(g, s, PROPER if rule == 2 else 0)  # rule 2 deletes the edges out of X
    separated = not are_connected(g, s, x, y)
    clear(s, ALL_FLAGS)
    return separated


@step
def do_calculus(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Whether the goal's rule applies, or Z meets the goal's conditions."""
    goal, nothing = q.batch.goal, no_nodes(s)
    if any_in(g, s, q.z, UNOBSERVED):
        return NO
    if goal & BD1 and not _applies(g, s, 3, q.x, q.z, nothing, nothing):
        return NO
    rule, given = (2, q.z) if goal & BD2 else (goal, q.given)
    return YES if goal == BD1 or _applies(g, s, rule, q.x, q.y, given, q.do) else NO


@step
def exchangeable(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Find each given node to which rule 2 applies, with the others given.

    It applies unless an open walk from Y enters the node from a parent. Up to its first such step,
    a walk has not passed that node, so one search with all of them given serves for each.
    """
    mark(g, s, q.do, BLOCKED | INTERVENED)
    mark(g, s, q.given, BLOCKED)
    mark(g, s, q.y, 0)
    activate_ancestors(g, s, 0)
    are_connected(g, s, q.y, q.given)
    for position in q.given:
        if not sets_of(g, s, g.rank[position]) & FROM_PARENT:
            add_found(s, g.rank[position])
    clear(s, ALL_FLAGS)
    return YES


EXCHANGEABLE = Method(exchangeable)
RULES = {str(rule): Method(do_calculus, rule) for rule in (1, 2, 3)}
LAURITZEN = {
    name: Method(do_calculus, goal)
    for name, goal in (("lauritzen", BD1 | BD2), ("BD1", BD1), ("BD2", BD2))
}
