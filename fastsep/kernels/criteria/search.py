"""The one search that all criteria share, after CIfly (Wienöbst, Weichwald and Henckel 2025).

It arrives at a node in one of two states: from a child, or from a parent. Sources count as reached
from a child. A table of `Rules` says, by the sets that a node is in, whether it may be entered and
which ways lead on from it. The sets are the scratch's flags, the graph's marks, and those below.

A table is a constant, so the compiler drops whatever it does not use. What a search reached stays
known until the next one starts, and forgetting it costs no more than finding it did.
"""

from typing import NamedTuple

from fastsep.kernels.local.scratch import (
    INTERVENED,
    PROPER,
    TREATED,
    Scratch,
    activate,
    is_active,
    next_below,
    visited,
)
from fastsep.kernels.questions import NO, OPEN, UNLIMITED, YES
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import (
    HIDDEN,
    LATENT,
    NONE,
    SELECTED,
    Digraph,
    Snapshot,
    children,
    component_of,
    parents,
)

# A node's sets are the bits of one integer: a byte of flags, one of states, and one of marks.
_STATES, MARKS = 8, 16
FROM_CHILD, FROM_PARENT = 1 << _STATES, 2 << _STATES
_WENT_UP, _WENT_DOWN = 4 << _STATES, 8 << _STATES
REACHED = FROM_CHILD | FROM_PARENT
UNOBSERVED = LATENT << MARKS
ACTIVE = 1 << 24
ANY = 1 << 25


class Where(NamedTuple):
    """The nodes that are in any of the sets `inside`, and in none of the sets `outside`."""

    inside: int = ANY
    outside: int = 0


ALWAYS, NEVER = Where(), Where(0)


class Rules(NamedTuple):
    """Where a search may go."""

    parent: Where = ALWAYS  # the parents that it may enter
    child: Where = ALWAYS
    chain_up: Where = NEVER  # where it goes on from a child to the parents
    fork: Where = NEVER  # from a child to the children
    collider: Where = NEVER  # from a parent to the parents
    chain_down: Where = NEVER  # from a parent to the children
    component: Where = NEVER  # where it takes in the whole chain component, in the same state
    goal: Where = NEVER  # where it ends early
    after_surgery: bool = False  # without the edges into INTERVENED, and from TREATED to PROPER


@step
def sets_of(g: Digraph, s: Scratch, v: int) -> int:
    """All the sets that v is in."""
    stored = s.flags[v] | s.states[v] << _STATES | g.marks[v] << MARKS
    return int(stored | ACTIVE * is_active(s, v) | ANY)


@step
def _is(sets: int, where: Where) -> bool:
    return (sets & where.inside != 0) & (sets & where.outside == 0)


@step
def _goes_on(sets: int, from_child: Where, from_parent: Where) -> bool:
    by_child = (sets & FROM_CHILD != 0) & _is(sets, from_child)
    return by_child | (sets & FROM_PARENT != 0) & _is(sets, from_parent)


@step
def _is_deleted(rules: Rules, parent: int, child: int) -> bool:
    is_cut = (parent & TREATED != 0) & (child & PROPER != 0)
    return rules.after_surgery & (is_cut | (child & INTERVENED != 0))


@step
def _arrive(s: Scratch, v: int, state: int, size: int) -> int:
    """Queue v, unless it was in that state before. Returns the size of the queue."""
    if s.states[v] & state >> _STATES:
        return size
    s.states[v] |= state >> _STATES
    s.queue[size] = v
    return size + 1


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
        if work > budget or _is(here, rules.goal):
            verdict = OPEN if work > budget else YES
            break
        if len(g.component_start) > 0 and _is(here, rules.component):
            first, stop = component_of(g, v)
            for member in range(first, stop if v == first else first + 1):  # so, once for all
                size = _arrive(s, member, here & REACHED, size)
        if _goes_on(here, rules.chain_up, rules.collider) and not here & _WENT_UP:
            s.states[v] |= _WENT_UP >> _STATES
            work += len(parents(g, v))
            for u in parents(g, v):
                there = sets_of(g, s, u)
                if (u >= floor) & _is(there, rules.parent) and not _is_deleted(rules, there, here):
                    size = _arrive(s, u, FROM_CHILD, size)
        if _goes_on(here, rules.fork, rules.chain_down) and not here & _WENT_DOWN:
            s.states[v] |= _WENT_DOWN >> _STATES
            work += len(children(g, v))
            for w in children(g, v):
                there = sets_of(g, s, w)
                if _is(there, rules.child) and not _is_deleted(rules, here, there):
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


@step
def select(g: Snapshot, s: Scratch, inside: int, outside: int) -> Span:
    """The active nodes of `Where(inside, outside)`, in descending order."""
    size = 0
    v = next_below(s, len(g.position))
    while v != NONE:
        s.visited[size] = v
        size += _is(sets_of(g, s, v), Where(inside, outside))
        v = next_below(s, v)
    s.visited_size = size
    return visited(s)


@step
def add(s: Scratch, nodes: Span, flags: int) -> None:
    """Activate the nodes, and give them flags."""
    for v in nodes:
        activate(s, v)
        s.flags[v] |= flags


@step
def remove(s: Scratch, nodes: Span, flags: int) -> None:
    """Take flags off the nodes."""
    for v in nodes:
        s.flags[v] &= ~flags


@step
def any_in(g: Snapshot, s: Scratch, positions: Span, sets: int) -> bool:
    """Whether any of some of a question's nodes is in one of the sets."""
    seen = 0
    for position in positions:
        seen |= sets_of(g, s, g.rank[position])
    return seen & sets != 0


@step
def answer_with_reached(g: Snapshot, s: Scratch, outside: int) -> None:
    """Make `found` what the search reached, less hidden and selected nodes and some sets."""
    size, wanted = 0, Where(REACHED, outside | (HIDDEN | SELECTED) << MARKS)
    for v in reached(s):
        if _is(sets_of(g, s, v), wanted):
            s.found[size] = v
            size += 1
        s.states[v] = 0
    s.found_size, s.queue_size = size, 0
