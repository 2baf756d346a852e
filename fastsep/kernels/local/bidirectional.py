"""Separation in a graph with `--` edges: search from X and from Y in turn, until the two meet.

A climb would visit the whole of every chain component among the ancestors, and one of them may be
most of the graph. This search never works out the ancestors. Each side has two queues of families.
The *certain* ones are known to belong to ancestors of the question. The *tentative* ones were
reached downward; if that leads to a component of the question, all on the way become certain.
"""

from fastsep.kernels.answers import NO, OPEN, YES
from fastsep.kernels.flags import ALL_FLAGS, BLOCKED
from fastsep.kernels.index.common_ancestors import NO_ROOT, root_of_family
from fastsep.kernels.index.reachability import surely_reaches
from fastsep.kernels.index.shortcuts import first_try
from fastsep.kernels.local.separation import by_climbing
from fastsep.kernels.questions import Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.scratch import Scratch, activate, clear, is_active
from fastsep.kernels.snapshot import NONE, Snapshot, children, has_indexes, parents

# A queue's number is _CERTAIN or _TENTATIVE plus its side, which is 0 for X and 1 for Y.
_CERTAIN, _TENTATIVE, QUEUES = 0, 2, 4
_BOTH_CERTAIN = 3 << _CERTAIN  # as bits of `sides`
# A side tries the indexes on this many of the first families of each queue.
_LOOKUPS = 32
# In visits, the lead that a side gets while only the other one has found a root.
_HEAD_START = 256
# In visits, what this search and a climb may each spend in their first turn.
_FIRST_ALLOWANCE = 128
_GROWTH = 4


@step
def _push(s: Scratch, queue: int, v: int) -> bool:
    """Returns whether both sides are now certain of the family."""
    if not s.sides[v] & (1 << queue):
        s.sides[v] |= 1 << queue
        s.frontiers[s.frontier_tail[queue]] = v
        s.frontier_tail[queue] += 1
    return bool(s.sides[v] & _BOTH_CERTAIN == _BOTH_CERTAIN)


@step
def _peek(s: Scratch, queue: int) -> int:
    head = s.frontier_head[queue]
    return int(s.frontiers[head]) if head < s.frontier_tail[queue] else NONE


@step
def _mark_firsts(g: Snapshot, s: Scratch, positions: Span, flags: int, last: int) -> int:
    """`mark`, which activates only the first of each component. Returns the last such node."""
    for position in positions:
        v = g.rank[position]
        activate(s, v)
        activate(s, g.component_start[v])
        s.flags[v] |= flags
        last = max(last, g.component_start[v])
    return last


@step
def _advance(g: Snapshot, s: Scratch, queue: int, last: int) -> bool:
    """Spread from the next node of a queue. Returns whether the sides met."""
    v, side, is_certain, met = _peek(s, queue), queue & 1, queue < _TENTATIVE, False
    s.frontier_head[queue] += 1
    for u in parents(g, v):
        if is_certain and not s.flags[u] & BLOCKED:
            met |= _push(s, queue, u)
        elif not is_certain and u >= g.component_start[v]:
            _push(s, queue, u)
    s.work += 1 + len(parents(g, v))
    if not s.flags[v] & BLOCKED:
        s.work += len(children(g, v))
        for child in children(g, v):
            first = g.component_start[child]
            if first > last:
                continue
            is_known = (is_certain and first <= v) or is_active(s, first)
            if is_known or s.sides[child] & _BOTH_CERTAIN:
                met |= _push(s, _CERTAIN + side, child)
            else:
                _push(s, _TENTATIVE + side, child)
    return met


@step
def _alternate(g: Snapshot, s: Scratch, q: Question, last: int, budget: int) -> int:
    """Advance the side that has done less, until the two meet or one of them ends."""
    x_root = y_root = NO_ROOT
    lead, lookups = 0, _LOOKUPS * has_indexes(g)  # `lead` is how many more visits X has had
    while s.work <= budget:
        side = int(lead + _HEAD_START * (int(x_root < y_root) - int(y_root < x_root)) > 0)
        queue = _CERTAIN + side if _peek(s, _CERTAIN + side) != NONE else _TENTATIVE + side
        if _peek(s, queue) == NONE:
            return YES
        looks_up = s.frontier_head[queue] - queue * len(g.position) < lookups
        if looks_up and is_raised(q.batch.stop):  # each look-up is a pass over the given nodes
            break
        if looks_up and queue >= _TENTATIVE:
            if surely_reaches(g, _peek(s, queue), g.rank[q.x[0] if side else q.y[0]], q.given):
                return NO
        elif looks_up:
            known = y_root if side else x_root
            root = root_of_family(g, _peek(s, queue), q.given, known)
            x_root, y_root = (x_root, root) if side else (root, y_root)
            if root < known:
                if x_root == y_root:
                    return NO
                continue
        before = s.work
        if _advance(g, s, queue, last):
            return NO
        lead += (s.work - before) * (1 - 2 * side)
    return OPEN


@step
def _from_both_sides(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    for queue in range(QUEUES):
        s.frontier_head[queue] = s.frontier_tail[queue] = queue * len(g.position)
    last = _mark_firsts(g, s, q.given, BLOCKED, _mark_firsts(g, s, g.selected, 0, 0))
    for side, positions in ((0, q.x), (1, q.y)):
        last = _mark_firsts(g, s, positions, 0, last)
        for position in positions:
            _push(s, _CERTAIN + side, g.rank[position])
    verdict = _alternate(g, s, q, last, budget)
    for queue in range(QUEUES):
        for v in window(s.frontiers, queue * len(g.position), s.frontier_tail[queue]):
            s.sides[v] = 0
    clear(s, ALL_FLAGS)
    return verdict


@step
def separation_by_component(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Whether the given nodes separate X from Y.

    This search is slow where a side has many descendants, and a climb where it has many ancestors.
    So the two take turns, with an allowance that grows until one of them finishes.
    """
    verdict = first_try(g, q, budget)
    allowance = _FIRST_ALLOWANCE if has_indexes(g) else budget
    while verdict == OPEN and s.work <= budget and not is_raised(q.batch.stop):
        verdict = _from_both_sides(g, s, q, min(budget, s.work + allowance))
        # A climb activates a component whole before it counts the cost.
        if verdict == OPEN and s.work <= budget and g.largest_component <= allowance:
            verdict = by_climbing(g, s, q.x, q.y, q.given, min(budget, s.work + allowance))
        allowance *= _GROWTH
    return verdict
