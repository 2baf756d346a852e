"""The one search that all criteria share. It follows a table of `rules.py`.

A table is a constant, so the compiler drops whatever it does not use. What a search reached stays
known until the next one starts, and forgetting it costs no more than finding it did.
"""

from fastsep.kernels.answers import NO, OPEN, YES
from fastsep.kernels.criteria.rules import (
    FROM_CHILD,
    FROM_PARENT,
    STATE_SHIFT,
    Rules,
    matches,
    sets_of,
)
from fastsep.kernels.flags import INTERVENED, PROPER, TREATED
from fastsep.kernels.questions import UNLIMITED
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import Digraph, Snapshot, children, component_of, parents

_WENT_UP, _WENT_DOWN = 4 << STATE_SHIFT, 8 << STATE_SHIFT


@step
def _may_cross(rules: Rules, parent: int, child: int) -> bool:
    is_cut = (parent & TREATED != 0) & (child & PROPER != 0)
    return not rules.after_surgery & (is_cut | (child & INTERVENED != 0))


@step
def _arrive(s: Scratch, v: int, state: int, size: int) -> int:
    """Queue v, unless it was in that state before. Returns the size of the queue.

    A branch here could not be predicted, so the queue has a spare entry that is always written.
    """
    before = s.states[v]
    s.states[v], s.queue[size] = before | state >> STATE_SHIFT, v
    return size + int(before & state >> STATE_SHIFT == 0)


@step
def reached(s: Scratch) -> Span:
    """The nodes that the last search reached. One that it reached in both states comes twice."""
    return window(s.queue, 0, s.queue_size)


@step
def start(g: Digraph, s: Scratch, positions: Span, nodes: Span) -> None:
    """Forget the last search, and queue the sources of the next, by position or by rank."""
    for v in reached(s):
        s.states[v] = 0
    size = 0
    for position in positions:
        size = _arrive(s, g.rank[position], FROM_CHILD, size)
    for v in nodes:
        size = _arrive(s, v, FROM_CHILD, size)
    s.queue_size = size


@step
def run(g: Digraph, s: Scratch, rules: Rules, floor: int, budget: int) -> int:
    """Search from the sources, but not below `floor`. Whether it met a goal, or OPEN."""
    done, size, work, verdict = 0, s.queue_size, s.work, NO
    while done < size:
        v = s.queue[done]
        here, done, work = sets_of(g, s, v), done + 1, work + 1
        if work > budget or matches(here, rules.goal):
            verdict = OPEN if work > budget else YES
            break
        if len(g.component_start) > 0 and matches(here, rules.component):
            first, stop = component_of(g, v)
            for member in range(first, stop if v == first else first + 1):  # so, once for all
                size = _arrive(s, member, FROM_CHILD if here & FROM_CHILD else FROM_PARENT, size)
        by_child, by_parent = here & FROM_CHILD != 0, here & FROM_PARENT != 0
        up = by_child & matches(here, rules.chain_up) | by_parent & matches(here, rules.collider)
        down = by_child & matches(here, rules.fork) | by_parent & matches(here, rules.chain_down)
        if up and not here & _WENT_UP:
            s.states[v] |= _WENT_UP >> STATE_SHIFT
            work += len(parents(g, v))
            for u in parents(g, v):
                there = sets_of(g, s, u)
                if (u >= floor) & matches(there, rules.parent) and _may_cross(rules, there, here):
                    size = _arrive(s, u, FROM_CHILD, size)
        if down and not here & _WENT_DOWN:
            s.states[v] |= _WENT_DOWN >> STATE_SHIFT
            work += len(children(g, v))
            for w in children(g, v):
                there = sets_of(g, s, w)
                if matches(there, rules.child) and _may_cross(rules, here, there):
                    size = _arrive(s, w, FROM_PARENT, size)
    s.queue_size, s.work = size, work
    return verdict


@step
def search(g: Snapshot, s: Scratch, rules: Rules, positions: Span) -> Span:
    """What can be reached from some of a question's nodes."""
    start(g, s, positions, window(positions, 0, 0))
    run(g, s, rules, 0, UNLIMITED)
    return reached(s)


@step
def search_from(g: Snapshot, s: Scratch, rules: Rules, nodes: Span) -> Span:
    """`search` from nodes that are given by rank."""
    start(g, s, window(nodes, 0, 0), nodes)
    run(g, s, rules, 0, UNLIMITED)
    return reached(s)
