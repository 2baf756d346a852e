"""Tests: does a set separate X from Y, perhaps after a cut?"""

from fastsep.kernels.answers import NO, OPEN, YES
from fastsep.kernels.flags import ALL_FLAGS, BLOCKED, TREATED
from fastsep.kernels.index.shortcuts import first_try
from fastsep.kernels.local.back_door import shuts_back_doors
from fastsep.kernels.local.climb import DECIDE, climb
from fastsep.kernels.local.cuts import apply_cut
from fastsep.kernels.questions import BACK_DOOR, Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.scratch import Scratch, clear, mark, no_nodes
from fastsep.kernels.snapshot import LATENT, Snapshot


@step
def by_climbing(g: Snapshot, s: Scratch, x: Span, y: Span, given: Span, budget: int) -> int:
    """`separation` with no shortcut."""
    mark(g, s, given, BLOCKED)
    verdict = climb(g, s, x, no_nodes(s), y, DECIDE, 0, budget)
    clear(s, ALL_FLAGS)
    return verdict


@step
def separation(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Whether the given nodes separate X from Y."""
    verdict = first_try(g, q, budget)
    return by_climbing(g, s, q.x, q.y, q.given, budget) if verdict == OPEN else verdict


@step
def adjustment(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Whether Z is observed, is not forbidden, and separates X from Y after the cut."""
    for position in q.z:
        if g.marks[g.rank[position]] & LATENT:
            return NO
    # Pearl's criterion is about each treatment on its own, with the others as ordinary nodes.
    one_by_one = q.batch.cut == BACK_DOOR and len(q.x) > 1
    verdict, x = shuts_back_doors(g, s, q, budget) if one_by_one else (YES, q.x)
    mark(g, s, q.z, BLOCKED)
    if verdict == YES:
        verdict = apply_cut(g, s, q.x, q.y, q.z, q.batch.cut, budget)
    if verdict == YES:
        if one_by_one:  # what is left of X has no directed path to Y, so it needs no cut
            clear(s, TREATED)
        verdict = climb(g, s, x, no_nodes(s), q.y, DECIDE, 0, budget)
    clear(s, ALL_FLAGS)
    return verdict


@step
def always(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Answer YES: the search for a query that is decided by its preconditions alone."""
    return YES
