"""What must hold of X and Y before any set can adjust: in a class, with feedback or selection.

No such condition depends on the set, so the rows that fail are settled before any other search.
All ask what lies on the way up from Y, where that way may not pass through X.
"""

from fastsep.kernels.answers import NO, YES, AnswerBuffer
from fastsep.kernels.criteria.by_row import RowRunner, follow, start_at
from fastsep.kernels.criteria.rules import ALWAYS, MARK_SHIFT, Rules, Where
from fastsep.kernels.flags import BLOCKED, FIXED, PROPER, TREATED
from fastsep.kernels.local.rows import VISITS_A_CALL
from fastsep.kernels.questions import NO_CUT, TEST, UNLIMITED, Questions, members
from fastsep.kernels.runtime.bundle import I32, U8
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import Digraph

# Two more marks, beside those of a snapshot.
UNCERTAIN = 16  # an edge that may leave it is not visible, or is within a loop
BIASED = 32  # it is an ancestor of a selection node

_UP_TO_BIAS = Rules(parent=Where(outside=FIXED), chain_up=ALWAYS, goal=Where(BIASED << MARK_SHIFT))
_UP_TO_X = Rules(chain_up=Where(outside=FIXED | BLOCKED), goal=Where(TREATED), after_surgery=True)


class Preconditions(Digraph):
    """The graph of the edges that may be arrows. Its nodes are ranked by level."""

    is_arrow: U8  # for each entry of `parent`: whether the edge is surely an arrow
    is_visible: U8  # for each entry of `child`: whether also no latent cause hides behind it
    floor: I32  # the first rank of each node's level
    has_selection: int
    has_feedback: int


@step
def _climbs_to_goal(g: Preconditions, s: Scratch, rules: Rules, y: Span, floor: int) -> bool:
    r = RowRunner(g, s, TEST, NO_CUT, UNLIMITED)  # type: ignore[arg-type]  # a search reads only lists
    s.verdict = YES
    start_at(r, y)
    return follow(r, rules, floor)


@step
def _toggle(g: Preconditions, s: Scratch, x: int) -> None:
    """Block the sure parents of x and delete its visible edges, or undo that."""
    s.flags[x] ^= TREATED
    if g.has_feedback:
        return
    for edge in range(g.parent_start[x], g.parent_start[x + 1]):
        s.flags[g.parent[edge]] ^= BLOCKED * g.is_arrow[edge]
    for edge in range(g.child_start[x], g.child_start[x + 1]):
        s.flags[g.child[edge]] ^= PROPER * g.is_visible[edge]


@step
def _is_amenable(g: Preconditions, s: Scratch, x: int, y: Span) -> bool:
    """Whether every proper, possibly directed path from x to Y starts with a visible edge.

    In an MPDAG no later node of such a path may point at an earlier one. A shortest path has that
    property as soon as it avoids the parents of x.

    With feedback, no other member of the loop of x may lead to Y. The search can then end at the
    loop's hub, without crossing the loop.
    """
    x = g.floor[x] - 1 if g.has_feedback else x
    _toggle(g, s, x)
    is_reached = _climbs_to_goal(g, s, _UP_TO_X, y, g.floor[x])
    _toggle(g, s, x)
    return not is_reached


@kernel
def rule_out(
    g: Preconditions, s: Scratch, q: Questions, answers: AnswerBuffer, first: int, stop: int
) -> int:
    """Answer NO in the rows of a range that no set can serve. Returns where it stopped."""
    s.work = 0
    for row in range(first, stop):
        if s.work > VISITS_A_CALL or is_raised(q.stop):
            return row
        x, y, failed = members(q.x, row), members(q.y, row), False
        for position in x:
            s.flags[g.rank[position]] = FIXED
        if g.has_selection:  # then Y must have no biased ancestor once the causal paths are cut
            failed = _climbs_to_goal(g, s, _UP_TO_BIAS, y, 0)
        for position in x:
            if g.marks[g.rank[position]] & UNCERTAIN and not (failed or is_raised(q.stop)):
                failed = not _is_amenable(g, s, g.rank[position], y)
        for position in x:
            s.flags[g.rank[position]] = 0
        if failed:
            answers.verdict[row] = NO
    return stop
