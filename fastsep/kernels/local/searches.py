"""Searches: find a set that separates X from Y, perhaps after a cut.

Fence X in with the nearest nodes that may be chosen; then keep those of them that Y can touch.
What is left is the minimal separator closest to X (van der Zander and Liśkiewicz 2020).
"""

from fastsep.kernels.local.climb import (
    BORDER_X,
    BORDER_Y,
    FENCE_X,
    X_PART,
    Y_PART,
    climb,
    is_wall,
    seed,
    start_parts,
    take_border,
)
from fastsep.kernels.local.closures import take_area
from fastsep.kernels.local.cuts import any_flagged, apply_cut
from fastsep.kernels.local.scratch import (
    ALL_FLAGS,
    FIXED,
    FORBIDDEN,
    FOUND,
    JOINED,
    TAKEN,
    WALL,
    Scratch,
    clear,
    mark,
    take,
    taken,
)
from fastsep.kernels.local.tests import verdict_of
from fastsep.kernels.questions import (
    CUT,
    NO,
    NO_CUT,
    OPEN,
    TOTAL,
    YES,
    Question,
    Questions,
)
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import Snapshot


@step
def prepare(g: Snapshot, s: Scratch, question: Question, cut: int, budget: int) -> int:
    """Flag a search's bounds and its cut. NO if they already rule out every set."""
    mark(g, s, question.include, WALL | FIXED)
    # Excluded nodes do not widen the area, so `finish` has to clear their flags by itself.
    for position in question.exclude:
        s.flags[g.rank[position]] |= FIXED
    if cut == NO_CUT:
        return YES
    if not apply_cut(g, s, question.x, question.y, cut, budget):
        return OPEN
    if any_flagged(g, s, question.include, FORBIDDEN):
        return NO
    return NO if cut == TOTAL and any_flagged(g, s, question.x, FORBIDDEN) else YES


@step
def finish(g: Snapshot, s: Scratch, question: Question) -> None:
    """Leave the scratch clear."""
    for position in question.exclude:
        s.flags[g.rank[position]] = 0
    clear(s, ALL_FLAGS)


@step
def _flood(
    g: Snapshot, s: Scratch, question: Question, side: Span, purpose: int, floor: int, budget: int
) -> int:
    """Leave in `found` the border that the purpose asks for."""
    start_parts(g, s)
    seed(g, s, question.x, X_PART)
    seed(g, s, side, X_PART)
    seed(g, s, question.y, Y_PART)
    verdict = verdict_of(climb(g, s, purpose, floor, budget))
    s.count[FOUND] = 0
    if verdict == YES:
        take_border(g, s, purpose)
    return verdict


@step
def _wall_in(g: Snapshot, s: Scratch) -> int:
    """Make the border that was found the only walls that are not fixed. Returns its lowest node."""
    floor = len(g.position)
    for v in taken(s):
        s.flags[v] |= WALL
        floor = min(floor, v)
    clear(s, JOINED | TAKEN)
    return floor


@step
def closest(g: Snapshot, s: Scratch, question: Question, side: Span, budget: int) -> int:
    """Leave in `found` the minimal separator closest to X and `side`, less the included nodes."""
    verdict = _flood(g, s, question, side, FENCE_X, 0, budget)
    if verdict != YES or s.count[FOUND] == 0:
        return verdict
    return _flood(g, s, question, side, BORDER_Y, _wall_in(g, s), budget)


@step
def take_included(g: Snapshot, s: Scratch, question: Question) -> None:
    """Add the included nodes to `found`."""
    for position in question.include:
        take(s, g.rank[position])


@step
def _nothing(question: Question) -> Span:
    return window(question.x, 0, 0)


@step
def minimal(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """Find the minimal set closest to X."""
    verdict = prepare(g, s, question, q.task[CUT], budget)
    if verdict == YES:
        verdict = closest(g, s, question, _nothing(question), budget)
    if verdict == YES:
        take_included(g, s, question)
    finish(g, s, question)
    return verdict


@step
def canonical(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """Find the set of all permitted ancestors, which separates if any set does."""
    verdict = prepare(g, s, question, q.task[CUT], budget)
    if verdict == YES:
        verdict = _flood(g, s, question, _nothing(question), FENCE_X, 0, budget)
    if verdict == YES:
        verdict = take_area(g, s, budget)
        kept = 0
        for v in taken(s):
            s.found[kept] = v
            kept += is_wall(g, s, v, FENCE_X)
        s.count[FOUND] = kept
    finish(g, s, question)
    return verdict


@step
def _wall_candidate(g: Snapshot, s: Scratch, question: Question) -> int:
    """Make walls of Z. Returns how many are not included, or -1 if Z is outside the bounds."""
    free = 0
    for position in question.z:
        v = g.rank[position]
        if g.latent[v] or s.flags[v] & (FIXED | WALL) == FIXED:
            return -1
        free += not s.flags[v] & (WALL | TAKEN)
        s.flags[v] |= TAKEN
    for position in question.include:
        if not s.flags[g.rank[position]] & TAKEN:
            return -1
    for position in question.z:
        s.flags[g.rank[position]] = s.flags[g.rank[position]] & ~TAKEN | WALL
    return free


@step
def confirm(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """Whether Z is a minimal separator: then it is the whole border of both X and Y."""
    prepare(g, s, question, NO_CUT, budget)
    free = _wall_candidate(g, s, question)
    verdict = NO
    if free >= 0:
        verdict = _flood(g, s, question, _nothing(question), BORDER_X, 0, budget)
    if verdict == YES and s.count[FOUND] == free:
        verdict = _flood(g, s, question, _nothing(question), BORDER_Y, _wall_in(g, s), budget)
    if verdict == YES and s.count[FOUND] != free:
        verdict = NO
    # Like the excluded nodes, Z does not widen the area.
    for position in question.z:
        s.flags[g.rank[position]] = 0
    finish(g, s, question)
    s.count[FOUND] = 0
    return verdict
