"""Proofs that settle a row without a search, at the same cost in a graph of any size."""

from fastsep.kernels.answers import NO, OPEN, YES, AnswerBuffer
from fastsep.kernels.index.common_ancestors import few_parents, have_common_root
from fastsep.kernels.index.reachability import may_reach, roots_above, surely_reaches
from fastsep.kernels.questions import NO_CUT, TOTAL, UNLIMITED, Question, Questions, members
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised
from fastsep.kernels.snapshot import Snapshot, children, has_indexes, parents

# What trying the shortcuts costs in visits, beside one for each given or selected node.
SHORTCUT_COST = 4
_PILOT_ROWS = 32
# The local Markov property is tried only with this many parents, or children of one.
_SMALL_FAMILY = 8


@step
def _is_given(g: Snapshot, v: int, z: Span) -> bool:
    given = False
    for position in z:
        given |= position == g.position[v]
    return given


@step
def _may_reach_any(g: Snapshot, u: int, other: int, z: Span) -> bool:
    reaches = may_reach(g, u, other)
    for position in z:
        reaches = reaches or may_reach(g, u, g.rank[position])
    return reaches


@step
def _is_dead_end(g: Snapshot, u: int, v: int, other: int, z: Span) -> bool:
    """Whether u is a root, such as that of a `<->` edge, whose only child that matters is v."""
    if len(parents(g, u)) > 0 or u == other or len(children(g, u)) > _SMALL_FAMILY:
        return False
    dead = True
    for child in children(g, u):
        dead = dead and (child == v or not _may_reach_any(g, child, other, z))
    return dead


@step
def _has_parents_given(g: Snapshot, v: int, other: int, z: Span) -> bool:
    """The local Markov property: given its parents, v is separated from all but its descendants."""
    if len(parents(g, v)) > _SMALL_FAMILY:
        return False
    for u in parents(g, v):
        if not (_is_given(g, u, z) or _is_dead_end(g, u, v, other, z)):
            return False
    return not _may_reach_any(g, v, other, z)


@step
def _leads_to(g: Snapshot, v: int, other: int, z: Span) -> bool:
    """Whether an open directed path is known to `other`, from v or from a parent of v."""
    leads = surely_reaches(g, v, other, z)
    for u in few_parents(g, v):
        leads = leads or surely_reaches(g, u, other, z)
    return leads


@step
def prove(g: Snapshot, xs: Span, ys: Span, z: Span) -> int:
    """Whether Z separates X from Y, or OPEN if the indexes do not tell."""
    x, y = g.rank[xs[0]], g.rank[ys[0]]
    if have_common_root(g, x, y, z):
        return NO
    # With chain components or selection, a node's parents do not separate it.
    is_markov = (
        len(xs) == 1 and len(ys) == 1 and len(g.component_start) == 0 and len(g.selected) == 0
    )
    for v, other in ((x, y), (y, x)):
        if is_markov and _has_parents_given(g, v, other, z):
            return YES
        if _leads_to(g, v, other, z):
            return NO
    return OPEN


@step
def first_try(g: Snapshot, q: Question, budget: int) -> int:
    """`prove`, unless the search has a budget, in which case `take_shortcuts` has tried it."""
    if budget < UNLIMITED or not has_indexes(g):
        return OPEN
    return prove(g, q.x, q.y, q.given)


@kernel
def take_shortcuts(
    g: Snapshot, q: Questions, answers: AnswerBuffer, start: int, stop: int, price: int
) -> int:
    """Settle rows for as long as that pays, each saving the `price` of a lane. Returns how many."""
    settled, credit = 0, _PILOT_ROWS * price
    for row in range(start, stop):
        z = members(q.given, row)
        credit -= SHORTCUT_COST + len(z) + len(g.selected)
        if credit < 0 or is_raised(q.stop):
            break
        answers.verdict[row] = prove(g, members(q.x, row), members(q.y, row), z)
        if answers.verdict[row] != OPEN:
            settled, credit = settled + 1, credit + price
    return settled


@kernel
def find_empty_sets(g: Snapshot, q: Questions, answers: AnswerBuffer, start: int, stop: int) -> int:
    """Settle searches for a minimal set where it is plain that none is needed. Returns how many.

    That is where x and y have no common ancestor, or the treatment has no parent.
    """
    is_plain = len(g.selected) + len(g.component_start) + len(q.include.indices) == 0
    settled = 0
    for row in range(start, stop if is_plain else start):
        xs, ys = members(q.x, row), members(q.y, row)
        x, is_empty = g.rank[xs[0]], False
        if q.cut == NO_CUT:
            is_empty = roots_above(g, x) & roots_above(g, g.rank[ys[0]]) == 0
        elif q.cut == TOTAL:
            is_empty = len(parents(g, x)) == 0
        is_empty &= (len(xs) + len(ys) == 2) & (answers.verdict[row] == OPEN)
        answers.verdict[row] += (YES - OPEN) * is_empty  # with no branch to mispredict
        settled += is_empty
    return settled
