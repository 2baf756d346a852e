"""The sequential back door (Pearl and Robins 1995).

A history has the treatments and the covariates in order of time. Each treatment is a stage: in
the graph less the edges out of it and into later treatments, the history so far must separate it
from Y. If any history works, one is found by taking a minimal set at each stage.

While no event is an effect of a later treatment, the stages can share one graph: that less the
edges out of all treatments. Giving a node that Y does not reach there changes nothing that Y does
reach. So one search from Y serves every stage until the history gains a node that it reached.

The stages differ from row to row, so this criterion has no lanes.
"""

from fastsep.kernels.answers import YES
from fastsep.kernels.criteria.by_row import RowRunner, candidates
from fastsep.kernels.criteria.operations import add, any_of, forget, mark, reject, search
from fastsep.kernels.criteria.rules import ANCESTRAL_DESCENDANTS, REACHED, UNOBSERVED, Rules, Where
from fastsep.kernels.criteria.runners import on_rows
from fastsep.kernels.criteria.surgery import add_minimal_separator, close_ancestors, forbid
from fastsep.kernels.flags import (
    ALL_FLAGS,
    ANCESTRAL,
    BLOCKED,
    FIXED,
    FORBIDDEN,
    FOUND,
    INTERVENED,
    PROPER,
    TREATED,
)
from fastsep.kernels.method import Method
from fastsep.kernels.questions import MINIMAL, TEST, Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.scratch import activate, found
from fastsep.kernels.snapshot import NONE, parents

_OPEN = Where(outside=BLOCKED)
_OPEN_WALKS = Rules(
    child=Where(ANCESTRAL),
    chain_up=_OPEN,
    fork=_OPEN,
    collider=Where(BLOCKED),
    chain_down=_OPEN,
    after_surgery=True,
)


@step
def _is_in_order(r: RowRunner, q: Question, events: Span) -> bool:
    """Whether no event is an effect of a later treatment."""
    g, s = r.g, r.s
    mark(r, events, FIXED | ANCESTRAL)
    mark(r, q.x, TREATED | ANCESTRAL)
    close_ancestors(r)
    for i in range(len(events)):
        s.time[g.rank[events[i]]] = i
    # `latest` is the time of the last treatment that is a node or one of its causes.
    for v in candidates(r, ANCESTRAL):
        s.latest[v] = s.time[v] if s.flags[v] & TREATED else NONE
        for u in parents(g, v):
            s.latest[v] = max(s.latest[v], s.latest[u])
        if s.flags[v] & FIXED and s.latest[v] > s.time[v]:
            return False
    return True


@step
def _start_over(r: RowRunner, q: Question) -> None:
    """Leave no flags but those of treatments that are still to come, on all of X."""
    forget(r, ALL_FLAGS)
    mark(r, q.x, INTERVENED | FORBIDDEN | ANCESTRAL)


@step
def _give_history(r: RowRunner) -> None:
    for v in found(r.s):
        activate(r.s, v)
        r.s.flags[v] = BLOCKED | FIXED | ANCESTRAL


@step
def _cut_edges_out_of_treated(r: RowRunner) -> None:
    close_ancestors(r)
    add(r, Where(ANCESTRAL, 0), PROPER)


@step
def _search_from_y(r: RowRunner, q: Question) -> None:
    """Reach what the history leaves connected to Y, without the edges out of treatments."""
    forget(r, ALL_FLAGS)
    _give_history(r)
    mark(r, q.x, TREATED | ANCESTRAL)
    mark(r, q.y, ANCESTRAL)
    mark(r, q.history, ANCESTRAL)  # so that the search shows which later events it reaches
    _cut_edges_out_of_treated(r)
    search(r, _OPEN_WALKS, q.y)
    _start_over(r, q)


@step
def _extend(r: RowRunner, q: Question, treatment: Span) -> None:
    """Add to the history what separates a treatment from Y. Reject the row if nothing does."""
    _give_history(r)
    r.s.flags[r.g.rank[treatment[0]]] = TREATED | FORBIDDEN | ANCESTRAL
    mark(r, q.y, ANCESTRAL)
    _cut_edges_out_of_treated(r)
    forbid(r, ANCESTRAL_DESCENDANTS)
    mark(r, q.exclude, FIXED)
    add_minimal_separator(r, treatment, q.y)
    _start_over(r, q)


@step
def sequential(r: RowRunner, q: Question) -> None:
    """Test a history, or find one for the treatments in the order of X."""
    events = q.history if r.goal == TEST else q.x
    reject(r, any_of(r, events, UNOBSERVED) or not _is_in_order(r, q, events))
    _start_over(r, q)
    must_search = True
    for i in range(len(events)):
        if r.s.verdict != YES or is_raised(q.batch.stop):
            break
        event = window(events, i, i + 1)
        is_treatment = any_of(r, event, INTERVENED)
        if is_treatment and must_search:
            _search_from_y(r, q)
            must_search = False
        if any_of(r, event, REACHED):
            must_search = True
            reject(r, is_treatment and r.goal == TEST)
            if is_treatment:
                _extend(r, q, event)
        mark(r, event, FOUND | ANCESTRAL)
    if r.goal == TEST:
        r.s.found_size = 0


IS_HISTORY = Method(on_rows(sequential))
FIND_HISTORY = Method(on_rows(sequential), MINIMAL, keeps_order=True)
