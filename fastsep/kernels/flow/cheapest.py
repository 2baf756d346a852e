"""The search for the cheapest set.

In a long graph most ancestors lie far above the cut. So the network starts with the last ancestors
only, and grows until its cut separates in the whole graph too. That cut is then the cheapest there,
since more families can only add to the flow.
"""

from fastsep.kernels.answers import YES
from fastsep.kernels.flow.network import (
    IN,
    NO_MEMBERSHIP,
    OUT,
    VERTICES_A_NODE,
    FlowScratch,
    add_family,
    family_size,
    member,
    membership,
    slot_to_in,
)
from fastsep.kernels.flow.push_relabel import SOURCE, push_maximum_flow, reaches_sink
from fastsep.kernels.index.parent_sets import prove_parent_set
from fastsep.kernels.local.climb import X_NEAREST, find_boundary, visit
from fastsep.kernels.local.cuts import lowest_rank
from fastsep.kernels.local.separators import finish, prepare
from fastsep.kernels.questions import NO_CUT, UNLIMITED, Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised
from fastsep.kernels.scratch import (
    add_found,
    forget_found,
    next_below,
    no_nodes,
    visited,
)
from fastsep.kernels.snapshot import NONE, Snapshot, parents

# By this factor the network grows, each time that its cut does not hold in the whole graph.
_GROWTH = 3


@step
def _lower_floor(g: Snapshot, s: FlowScratch, first_end: int) -> None:
    """Take more ancestors into the network, and list them in `visited`.

    It grows by `_GROWTH`, once it has all down to the rank `first_end`. If it would leave out fewer
    nodes than it has, it takes all, and the floor is then 0.
    """
    size, wanted = s.visited_size, UNLIMITED
    v = next_below(s, s.floor)
    while v != NONE:
        if v < first_end and wanted == UNLIMITED:
            wanted = _GROWTH * size
        if size >= wanted and v > size:
            break
        s.work += family_size(g, v)
        add_family(g, s, v)
        size = visit(g, s, v, size)
        v = next_below(s, v)
    s.visited_size = size
    s.floor = v + 1


@step
def _sources_pass_floor(g: Snapshot, s: FlowScratch) -> bool:
    """Whether the sources reach a node below the floor without limit."""
    for family in visited(s):
        for v in parents(g, family):
            if v < s.floor and s.level[VERTICES_A_NODE * v + OUT] == SOURCE:
                return True
    return False


@step
def _is_one_side_below_floor(g: Snapshot, s: FlowScratch) -> bool:
    """Whether the members below the floor all lie on one side of the cut.

    Then the cut separates in the whole graph, as the families that are left out join only them.
    """
    any_near, any_far = False, False
    for family in visited(s):
        for v in parents(g, family):
            if v < s.floor:
                any_near |= reaches_sink(s, v, IN)
                any_far |= not reaches_sink(s, v, OUT)
    return not (any_near and any_far)


@step
def _read_cut(g: Snapshot, s: FlowScratch) -> None:
    """Leave in `found` the nodes whose OUT reaches a sink, and whose IN does not."""
    forget_found(s)
    for family in visited(s):
        for i in range(family_size(g, family)):
            v = member(g, family, i)
            if reaches_sink(s, v, OUT) & (not reaches_sink(s, v, IN)):
                add_found(s, v)


@step
def _drain_node(s: FlowScratch, v: int) -> None:
    s.flow[v] = 0
    for vertex in range(VERTICES_A_NODE * v, VERTICES_A_NODE * (v + 1)):
        s.excess[vertex] = s.level[vertex] = 0


@step
def _drain(g: Snapshot, s: FlowScratch) -> None:
    """Take all flow and all levels out of the network."""
    for family in visited(s):
        _drain_node(s, family)
        first_slot = slot_to_in(g, membership(g, family, 0))
        for slot in range(first_slot, first_slot + 2 * family_size(g, family)):
            s.flow[slot] = 0
        for v in parents(g, family):
            if v < s.floor:
                _drain_node(s, v)


@step
def _remove_families(g: Snapshot, s: FlowScratch) -> None:
    for family in visited(s):
        for i in range(family_size(g, family)):
            s.first_membership[member(g, family, i)] = NO_MEMBERSHIP


@step
def _cheapest_cut(g: Snapshot, s: FlowScratch, near: Span, far: Span) -> None:
    """Leave in `found` the cheapest separator closest to `near`."""
    first_end = min(lowest_rank(g, near), lowest_rank(g, far))
    s.visited_size = 0
    s.floor = len(g.position)
    is_final = False
    while not (is_final or is_raised(s.stop)):
        _lower_floor(g, s, first_end)
        forget_found(s)
        if push_maximum_flow(g, s, far, near):
            is_final = s.floor == 0 or not _sources_pass_floor(g, s)
        else:
            is_final = s.floor == 0 or _is_one_side_below_floor(g, s)
            _read_cut(g, s)
        _drain(g, s)
    _remove_families(g, s)


@step
def minimum(g: Snapshot, s: FlowScratch, q: Question, budget: int) -> int:
    """Find the cheapest separator closest to X, or the cheapest adjustment set closest to Y."""
    if prove_parent_set(g, s, q) == YES and s.found_size == 0:
        return YES
    s.found_size = 0
    near, far = (q.x, q.y) if q.batch.cut == NO_CUT else (q.y, q.x)
    verdict = prepare(g, s, q, budget)
    if verdict == YES:  # only if some set separates does the flow have a bound
        verdict = find_boundary(g, s, near, no_nodes(s), far, X_NEAREST, 0, budget)
    if verdict == YES and s.found_size > 0:
        _cheapest_cut(g, s, near, far)
    finish(g, s, q)
    return verdict
