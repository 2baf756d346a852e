"""FCI's rules 8 to 10 (Zhang 2008), which turn a o-> c into a -> c, as one search from each c.

A *step* from u to v is an edge that may be u -> v. It *leads to c* if u -> v would make u an
ancestor of c. That holds if v is c or a parent of c. It also holds if a step from v to w leads to c
and u and w are not adjacent, since u -> v then forces v -> w.

An arrowhead at a, on its edge with c, would say that a is no ancestor of c. So a has a tail there
if a step from a that has a tail leads to c (rule 8). It also has if two steps from a to nodes that
are not adjacent both do, since a is no collider between those (rules 9 and 10).

The search runs backward from c, since few nodes lie above a node where many may lie below it.
It goes no higher than the steps from the nodes in doubt, which keeps it short in a deep graph.
"""

from fastsep.kernels.classes.lists import Lists, listed
from fastsep.kernels.classes.marked import (
    ARROW_IN,
    HALF_ARROW_IN,
    TAIL,
    TAIL_THERE,
    MarkedGraph,
    are_apart,
    expect_lookups,
    put_mark,
)
from fastsep.kernels.classes.separators import Separators, may_have
from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import is_raised
from fastsep.kernels.snapshot import NONE

# Whether any step into u is forced to go on along a step from u.
_UNTRIED, _NONE_BEFORE, _SOME_BEFORE = 0, 1, 2


class TailSearch(Bundle):
    """A step is given by its end at the node that it enters."""

    steps_in: Lists  # a search moves the steps that lead to c behind `untried_stop`
    # Each node's strong component among the steps, in topological order, and the nodes by that.
    component: I32
    order: I32
    height: I32  # of each component: the most steps between components on a path from it
    # Of each node: the number of steps out of it, and the greatest height that one enters.
    steps_out: I32
    highest: I32
    before: U8  # by step. It starts as `_UNTRIED`.
    # For one c. The entries of a node count only if c is its `searched_for` or its `in_doubt_for`.
    searched_for: I32
    untried_stop: I32
    in_doubt_for: I32
    doubtful_end: I32  # at c
    first_step: I32  # a linked list of the steps from a node in doubt that lead to c
    next_step: I32
    doubts: int
    # The nodes whose steps in are to be tried, each with the step out that leads to c, or NONE.
    queued_node: I32
    queued_step: I32
    queued: int
    stop: U8


@step
def _enqueue(t: TailSearch, v: int, step_out: int) -> None:
    t.queued_node[t.queued] = v
    t.queued_step[t.queued] = step_out
    t.queued += 1


@step
def _has_tail(g: MarkedGraph, t: TailSearch, new_step: int) -> bool:
    """Whether a step that was just found to lead to c settles the doubt at its first node."""
    a, b = g.other[new_step], g.node[new_step]
    if g.marks[new_step] & TAIL_THERE:
        return True
    known = t.first_step[a]
    while known != NONE:
        if are_apart(g, b, g.node[known]):
            return True
        known = t.next_step[known]
    t.next_step[new_step] = t.first_step[a]
    t.first_step[a] = new_step
    return False


@step
def _has_step_before(g: MarkedGraph, t: TailSearch, step_out: int) -> bool:
    """In a large clique few steps have one, and knowing that spares most of each search."""
    if t.before[step_out] == _UNTRIED:
        t.before[step_out] = _NONE_BEFORE
        for step_in in listed(t.steps_in, g.other[step_out]):
            if are_apart(g, g.node[step_out], g.other[step_in]):
                t.before[step_out] = _SOME_BEFORE
                break
    return bool(t.before[step_out] == _SOME_BEFORE)


@step
def _try_steps_into(g: MarkedGraph, t: TailSearch, c: int, v: int, step_out: int) -> None:
    steps = t.steps_in.items
    if t.searched_for[v] != c:
        t.searched_for[v] = c
        t.untried_stop[v] = t.steps_in.start[v + 1]
    after = v if step_out == NONE else g.node[step_out]
    expect_lookups(g, after, t.untried_stop[v] - t.steps_in.start[v])
    if step_out != NONE and not _has_step_before(g, t, step_out):
        return
    for at in range(t.untried_stop[v] - 1, t.steps_in.start[v] - 1, -1):
        step_in = steps[at]
        u = g.other[step_in]
        if step_out != NONE and not are_apart(g, after, u):
            continue
        t.untried_stop[v] -= 1
        steps[at] = steps[t.untried_stop[v]]
        steps[t.untried_stop[v]] = step_in
        if t.in_doubt_for[u] == c and _has_tail(g, t, step_in):
            put_mark(g, g.twin[t.doubtful_end[u]], TAIL)
            t.in_doubt_for[u] = NONE
            t.doubts -= 1
            _enqueue(t, u, NONE)
        else:
            _enqueue(t, u, step_in)


@step
def _find_tails_at(g: MarkedGraph, s: Separators, t: TailSearch, c: int) -> None:
    t.doubts = 0
    t.queued = 0
    _enqueue(t, c, NONE)
    # The node in doubt whose steps go highest, how high that is, and how high the others' go.
    tallest, ceiling, ceiling_of_others = c, -1, -1
    for end in listed(t.steps_in, c):
        a = g.other[end]
        if g.marks[end] == ARROW_IN:
            _enqueue(t, a, NONE)
        elif (
            g.marks[end] == HALF_ARROW_IN and t.steps_out[a] > 1 and may_have(s, g.twin[end], TAIL)
        ):
            t.in_doubt_for[a] = c
            t.doubtful_end[a] = end
            t.first_step[a] = NONE
            t.doubts += 1
            ceiling_of_others = max(ceiling_of_others, min(ceiling, t.highest[a]))
            if t.highest[a] > ceiling:
                tallest, ceiling = a, t.highest[a]
    done = 0
    while done < t.queued and t.doubts and not is_raised(t.stop):
        v = t.queued_node[done]
        # No path from a node passes it again, so the steps into a hub are seldom tried.
        may_serve_tallest = v != tallest and t.in_doubt_for[tallest] == c
        if t.height[t.component[v]] <= (ceiling if may_serve_tallest else ceiling_of_others):
            _try_steps_into(g, t, c, v, t.queued_step[done])
        done += 1


@step
def _measure_heights(g: MarkedGraph, t: TailSearch) -> None:
    for i in range(len(t.order) - 1, -1, -1):
        v = t.order[i]
        for end in listed(t.steps_in, v):
            above, below = t.component[g.other[end]], t.component[v]
            t.height[above] = max(t.height[above], t.height[below] + int(above != below))
    for end in t.steps_in.items:
        a = g.other[end]
        t.steps_out[a] += 1
        t.highest[a] = max(t.highest[a], t.height[t.component[g.node[end]]])


@kernel
def find_tails(g: MarkedGraph, s: Separators, t: TailSearch) -> None:
    """Apply the rules. A tail rests only on those of earlier nodes, so one pass is enough."""
    _measure_heights(g, t)
    for c in t.order:
        _find_tails_at(g, s, t, c)
