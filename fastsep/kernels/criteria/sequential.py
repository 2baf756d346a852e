"""The sequential back door (Pearl and Robins 1995).

A history has the treatments and the covariates in order of time. Each treatment is a stage: in
the graph less the edges out of it and into later treatments, the history so far must separate it
from Y. If any history works, one is found by taking a minimal set at each stage.

While no event is an effect of a later treatment, the stages can share one graph: that less the
edges out of all treatments. Giving a node that Y does not reach there changes nothing that Y does
reach. So one search from Y serves every stage until the history gains a node that it reached.
"""

from fastsep.kernels.answers import NO, YES
from fastsep.kernels.criteria.rules import (
    ACTIVE,
    ACTIVE_DESCENDANTS,
    ANY,
    REACHED,
    UNOBSERVED,
    Rules,
    Where,
)
from fastsep.kernels.criteria.search import search
from fastsep.kernels.criteria.sets import any_in, select
from fastsep.kernels.criteria.surgery import (
    activate_ancestors,
    add_minimal_separator,
    fix_excluded,
    forbid,
)
from fastsep.kernels.flags import ALL_FLAGS, BLOCKED, FIXED, FORBIDDEN, INTERVENED, PROPER, TREATED
from fastsep.kernels.method import Method
from fastsep.kernels.questions import MINIMAL, TEST, Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.scratch import Scratch, activate, add_found, clear, found, mark
from fastsep.kernels.snapshot import NONE, Snapshot, parents

_OPEN = Where(outside=BLOCKED)
_OPEN_WALKS = Rules(
    child=Where(ACTIVE),
    chain_up=_OPEN,
    fork=_OPEN,
    collider=Where(BLOCKED),
    chain_down=_OPEN,
    after_surgery=True,
)


@step
def _is_in_order(g: Snapshot, s: Scratch, q: Question, events: Span) -> bool:
    """Whether no event is an effect of a later treatment."""
    mark(g, s, events, FIXED)
    mark(g, s, q.x, TREATED)
    activate_ancestors(g, s, 0)
    # `latest` is the time of the last treatment that is a node or one of its causes.
    ancestors, time, latest = select(g, s, ANY, 0), s.time, s.latest
    for i in range(len(events)):
        time[g.rank[events[i]]] = i
    for i in range(len(ancestors) - 1, -1, -1):
        v = ancestors[i]
        latest[v] = time[v] if s.flags[v] & TREATED else NONE
        for u in parents(g, v):
            latest[v] = max(latest[v], latest[u])
        if s.flags[v] & FIXED and latest[v] > time[v]:
            return False
    return True


@step
def _start_over(g: Snapshot, s: Scratch, q: Question) -> None:
    """Leave no flags but those of treatments that are still to come, on all of X."""
    clear(s, ALL_FLAGS)
    mark(g, s, q.x, INTERVENED | FORBIDDEN)


@step
def _give_history(s: Scratch) -> None:
    for v in found(s):
        activate(s, v)
        s.flags[v] = BLOCKED | FIXED


@step
def _search_from_y(g: Snapshot, s: Scratch, q: Question) -> None:
    """Reach what the history leaves connected to Y, without the edges out of treatments."""
    clear(s, ALL_FLAGS)
    _give_history(s)
    mark(g, s, q.x, TREATED)
    mark(g, s, q.y, 0)
    mark(g, s, q.history, 0)  # so that the search shows which of the later events it reaches
    activate_ancestors(g, s, PROPER)
    search(g, s, _OPEN_WALKS, q.y)
    _start_over(g, s, q)


@step
def _extend(g: Snapshot, s: Scratch, q: Question, treatment: Span) -> bool:
    """Add to the history in `found` what separates a treatment from Y. False if nothing does."""
    _give_history(s)
    s.flags[g.rank[treatment[0]]] = TREATED | FORBIDDEN
    mark(g, s, q.y, 0)
    activate_ancestors(g, s, PROPER)
    forbid(g, s, ACTIVE_DESCENDANTS)
    fix_excluded(g, s, q.exclude)
    exists = add_minimal_separator(g, s, treatment, q.y)
    _start_over(g, s, q)
    return exists


@step
def sequential(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Test a history, or leave in `found` one for the treatments in the order of X."""
    events = q.history if q.batch.goal == TEST else q.x
    holds = not any_in(g, s, events, UNOBSERVED) and _is_in_order(g, s, q, events)
    i, must_search = 0, True
    _start_over(g, s, q)
    while holds and i < len(events) and not is_raised(q.batch.stop):
        event, i = window(events, i, i + 1), i + 1
        is_treatment = any_in(g, s, event, INTERVENED)
        if is_treatment and must_search:
            _search_from_y(g, s, q)
            must_search = False
        if any_in(g, s, event, REACHED):
            must_search = True
            if is_treatment:
                holds = q.batch.goal != TEST and _extend(g, s, q, event)
        mark(g, s, event, 0)
        add_found(s, g.rank[event[0]])
    clear(s, ALL_FLAGS)
    if q.batch.goal == TEST:
        s.found_size = 0
    return YES if holds else NO


IS_HISTORY = Method(sequential)
FIND_HISTORY = Method(sequential, MINIMAL, keeps_order=True)
