"""The sequential back door (Pearl and Robins 1995).

A history has the treatments and the covariates in order of time. Each treatment is a stage: in
the graph less the edges out of it and into later treatments, the history so far must separate it
from Y. If any history works, one is found by taking a minimal set at each stage.
"""

from fastsep.kernels.answers import NO, YES
from fastsep.kernels.criteria.rules import ACTIVE_DESCENDANTS, UNOBSERVED
from fastsep.kernels.criteria.sets import any_in
from fastsep.kernels.criteria.surgery import (
    activate_ancestors,
    add_minimal_separator,
    are_connected,
    fix_excluded,
    forbid,
)
from fastsep.kernels.flags import ALL_FLAGS, BLOCKED, FIXED, FORBIDDEN, INTERVENED, PROPER, TREATED
from fastsep.kernels.method import Method
from fastsep.kernels.questions import MINIMAL, TEST, Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.scratch import Scratch, activate, add_found, clear, found, mark
from fastsep.kernels.snapshot import Snapshot


@step
def _passes_stage(g: Snapshot, s: Scratch, q: Question, treatment: Span) -> bool:
    """Test or extend the history in `found`, with all treatments flagged as still to come."""
    for v in found(s):
        activate(s, v)
        s.flags[v] = BLOCKED | FIXED
    s.flags[g.rank[treatment[0]]] = TREATED | FORBIDDEN
    mark(g, s, q.y, 0)
    activate_ancestors(g, s, PROPER)
    forbid(g, s, ACTIVE_DESCENDANTS)
    for v in found(s):
        if s.flags[v] & FORBIDDEN:  # it is an effect of what is yet to come
            return False
    if q.batch.goal == TEST:
        return not are_connected(g, s, treatment, q.y)
    fix_excluded(g, s, q.exclude)
    return add_minimal_separator(g, s, treatment, q.y)


@step
def sequential(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Test a history, or leave in `found` one for the treatments in the order of X."""
    events = q.history if q.batch.goal == TEST else q.x
    holds, i = not any_in(g, s, events, UNOBSERVED), 0
    mark(g, s, q.x, INTERVENED | FORBIDDEN)
    while holds and i < len(events) and not is_raised(q.batch.stop):
        event, i = window(events, i, i + 1), i + 1
        if any_in(g, s, event, INTERVENED):
            holds = _passes_stage(g, s, q, event)
            clear(s, ALL_FLAGS)
            mark(g, s, q.x, INTERVENED | FORBIDDEN)
        mark(g, s, event, 0)
        add_found(s, g.rank[event[0]])
    clear(s, ALL_FLAGS)
    if q.batch.goal == TEST:
        s.found_size = 0
    return YES if holds else NO


IS_HISTORY = Method(sequential)
FIND_HISTORY = Method(sequential, MINIMAL, keeps_order=True)
