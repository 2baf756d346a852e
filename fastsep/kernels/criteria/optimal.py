"""The forbidden nodes, the optimal adjustment set, and the proof that no valid set is better.

The set is the boundary of Y in the back-door graph (Smucler, Sapienza and Rotnitzky 2022). Whatever
another valid set lacks of it is separated from X by that set. So its variance is the smallest if it
also separates Y from every other permitted node, given X (Henckel, Perković and Maathuis 2022).
"""

from fastsep.kernels.answers import NO, YES
from fastsep.kernels.criteria.rules import DESCENDANTS, UNOBSERVED, Where
from fastsep.kernels.criteria.search import run, search_from, start
from fastsep.kernels.criteria.sets import add, answer_with_reached, select
from fastsep.kernels.criteria.surgery import forbid
from fastsep.kernels.flags import ALL_FLAGS, BLOCKED, FIXED, FORBIDDEN, JOINED, TREATED
from fastsep.kernels.local.climb import X_NEAREST, X_PART, find_boundary, is_in
from fastsep.kernels.local.cuts import apply_cut
from fastsep.kernels.local.separators import finish, prepare
from fastsep.kernels.method import CUTS, Method
from fastsep.kernels.questions import OPTIMAL, TEST, UNLIMITED, Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.scratch import Scratch, add_found, clear, found, no_nodes, visited
from fastsep.kernels.snapshot import Snapshot

_DOWN_TO_A_PERMITTED_NODE = DESCENDANTS._replace(
    child=Where(outside=BLOCKED | TREATED | FORBIDDEN), goal=Where(outside=FIXED | UNOBSERVED)
)


@step
def _is_proven(g: Snapshot, s: Scratch) -> bool:
    """Whether no permitted node descends from Y's side of the boundary, which is in `found`."""
    add(s, found(s), BLOCKED)
    s.found_size = 0
    for v in visited(s):
        if s.flags[v] & (JOINED | FORBIDDEN) == JOINED and is_in(s, v, X_PART):
            add_found(s, v)
    if s.found_size == 0:
        return True
    forbid(g, s, DESCENDANTS)
    start(g, s, no_nodes(s), found(s))
    return run(g, s, _DOWN_TO_A_PERMITTED_NODE, 0, UNLIMITED) == NO


@step
def optimal(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Find the set, or test whether there is one that is proven optimal."""
    verdict = prepare(g, s, q, budget)
    if verdict == YES:
        verdict = find_boundary(g, s, q.y, no_nodes(s), q.x, X_NEAREST, 0, budget)
    if verdict == YES and q.batch.goal == TEST:
        verdict = YES if _is_proven(g, s) else NO
    finish(g, s, q)
    if q.batch.goal == TEST:
        s.found_size = 0
    return verdict


@step
def forbidden(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """The nodes that the cut forbids."""
    apply_cut(g, s, q.x, q.y, no_nodes(s), q.batch.cut, UNLIMITED)
    search_from(g, s, DESCENDANTS, select(g, s, FORBIDDEN, 0))
    answer_with_reached(g, s, 0)
    clear(s, ALL_FLAGS)
    return YES


FORBIDDEN_NODES = {effect: Method(forbidden, cut=cut) for effect, cut in CUTS.items()}
OPTIMAL_SET = {
    effect: Method(optimal, OPTIMAL, cut, guarantee=Method(optimal, cut=cut))
    for effect, cut in CUTS.items()
}
