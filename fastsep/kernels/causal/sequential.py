"""The sequential back door (Pearl and Robins 1995).

A *history* has the treatments and the covariates in order of time. Each treatment is a stage: in
the graph less the edges out of it and into later treatments, the history so far must separate it
from Y. If any history works, one is found by taking a minimal set at each stage.
"""

from fastsep.kernels.causal.surgery import (
    AREA,
    BARRED,
    NO_IN,
    NO_OUT,
    WALL,
    any_latent,
    append,
    bar_descendants,
    close_area,
    flag,
    reaches,
    wall_off,
)
from fastsep.kernels.local.scratch import ALL_FLAGS, FOUND, Scratch, clear, mark, taken
from fastsep.kernels.questions import GOAL, NO, YES, Question, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.snapshot import Snapshot

# The goals. To test, `exclude` has the history. To find, X has the treatments in order.
TEST, FIND = 0, 1


@step
def _open_stage(g: Snapshot, s: Scratch, y: Span, treatment: int) -> bool:
    """Wall in the history in `found`. False if some of it is an effect of what is yet to come."""
    for v in taken(s):
        flag(s, v, 0)
        s.flags[v] = AREA | WALL
    s.flags[treatment] = AREA | BARRED | NO_OUT
    mark(g, s, y, AREA)
    close_area(g, s)
    bar_descendants(g, s)
    for v in taken(s):
        if s.flags[v] & BARRED:
            return False
        s.flags[v] |= BARRED
    return True


@step
def sequential(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """Test a history, or leave one in `found`."""
    finding = q.task[GOAL] == FIND
    events = question.x if finding else question.exclude
    holds = not any_latent(g, events)
    mark(g, s, question.x, NO_IN | BARRED)
    for i in range(len(events)):
        v, treatment = g.rank[events[i]], window(events, i, i + 1)
        holds = holds and not is_raised(q.stop)
        if holds and s.flags[v] & NO_IN:
            holds = _open_stage(g, s, question.y, v)
            if holds and finding:
                mark(g, s, question.exclude, BARRED)
                holds = wall_off(g, s, treatment, question.y)
            elif holds:
                holds = not reaches(g, s, treatment, question.y)
            clear(s, ALL_FLAGS)
            mark(g, s, question.x, NO_IN | BARRED)
        append(s, v)
    clear(s, ALL_FLAGS)
    if not finding:
        s.count[FOUND] = 0
    return YES if holds else NO
