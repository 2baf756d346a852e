"""Tests: does Z separate X from Y, perhaps after a cut?"""

from fastsep.kernels.local.climb import (
    APART,
    DECIDE,
    MET,
    X_PART,
    Y_PART,
    climb,
    seed,
    start_parts,
)
from fastsep.kernels.local.cuts import any_flagged, apply_cut
from fastsep.kernels.local.scratch import ALL_FLAGS, FORBIDDEN, WALL, Scratch, clear, mark
from fastsep.kernels.local.shortcuts import shortcut
from fastsep.kernels.questions import (
    BACK_DOOR,
    CUT,
    NO,
    OPEN,
    TOTAL,
    YES,
    Question,
    Questions,
)
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.snapshot import Snapshot, is_unobserved


@step
def verdict_of(outcome: int) -> int:
    """Whether a climb found X and Y apart."""
    return YES if outcome == APART else NO if outcome == MET else OPEN


@step
def _decide(g: Snapshot, s: Scratch, x: Span, y: Span, budget: int) -> int:
    start_parts(g, s)
    seed(g, s, x, X_PART)
    seed(g, s, y, Y_PART)
    return verdict_of(climb(g, s, DECIDE, 0, budget))


@step
def by_climbing(g: Snapshot, s: Scratch, question: Question, budget: int) -> int:
    """`separation` with no shortcut."""
    mark(g, s, question.z, WALL)
    verdict = _decide(g, s, question.x, question.y, budget)
    clear(s, ALL_FLAGS)
    return verdict


@step
def separation(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """Whether Z separates X from Y."""
    verdict = shortcut(g, question, q.task, budget)
    return by_climbing(g, s, question, budget) if verdict == OPEN else verdict


@step
def _adjusts(g: Snapshot, s: Scratch, x: Span, question: Question, cut: int, budget: int) -> int:
    mark(g, s, question.z, WALL)
    if not apply_cut(g, s, x, question.y, cut, budget):
        return OPEN
    if any_flagged(g, s, question.z, FORBIDDEN):
        return NO
    if cut == TOTAL and any_flagged(g, s, x, FORBIDDEN):
        return NO
    return _decide(g, s, x, question.y, budget)


@step
def adjustment(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """Whether Z is observed, is not forbidden, and separates X from Y after the cut."""
    for position in question.z:
        if is_unobserved(g, g.rank[position]):
            return NO
    # Pearl's criterion is about each treatment on its own, with the others as ordinary nodes.
    together = 1 if q.task[CUT] == BACK_DOOR else len(question.x)
    for i in range(0, len(question.x), together):
        verdict = _adjusts(g, s, window(question.x, i, i + together), question, q.task[CUT], budget)
        clear(s, ALL_FLAGS)
        if verdict != YES:
            return verdict
        if is_raised(q.stop):
            return OPEN
    return YES


@step
def anything(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """The test of a query that is decided at the gate alone."""
    return YES
