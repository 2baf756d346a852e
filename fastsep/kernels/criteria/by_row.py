"""The operations of `operations.py` for one row, at a cost that follows the nodes they touch.

A node's sets are its flags and states in the scratch. The nodes with a flag are active, and those
with a state are in the queue. A table is a constant, so the compiler drops what it does not use.
"""

from typing import NamedTuple

from fastsep.kernels.answers import NO, OPEN, YES
from fastsep.kernels.criteria.rules import (
    ANY,
    FROM_CHILD,
    FROM_PARENT,
    MARK_SHIFT,
    REACHED,
    STATE_SHIFT,
    Rules,
    Where,
    matches,
)
from fastsep.kernels.flags import ALL_FLAGS, FOUND, INTERVENED, PROPER, TREATED
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.simd import flagged_in_64
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.runtime.word import lowest_bit
from fastsep.kernels.scratch import Scratch, activate, add_found, clear
from fastsep.kernels.snapshot import Snapshot, children, component_of, parents

_WENT_UP, _WENT_DOWN = 4 << STATE_SHIFT, 8 << STATE_SHIFT


class RowRunner(NamedTuple):
    """What a criterion runs on, for one row. `s.verdict` is YES while that is in play."""

    g: Snapshot
    s: Scratch
    goal: int
    cut: int
    budget: int  # once `s.work` is past it, the verdict is OPEN


@step
def sets_of(r: RowRunner, v: int) -> int:
    """All the sets that v is in."""
    return int(r.s.flags[v] | r.s.states[v] << STATE_SHIFT | r.g.marks[v] << MARK_SHIFT | ANY)


@step
def reached(s: Scratch) -> Span:
    """The nodes that the last search reached. One that it reached in both states may come twice."""
    return window(s.queue, 0, s.queue_size)


@step
def candidates(r: RowRunner, inside: int) -> Span:
    """Some nodes among which are all of those in the sets. Unless they are states, they ascend."""
    s = r.s
    if inside & ~REACHED == 0:
        return reached(s)
    size = 0
    if inside & ~ALL_FLAGS:
        size = len(r.g.marks)
        s.work += size
        for v in range(size):
            s.visited[v] = v
    else:
        for group in range(len(s.summary)):
            words = s.summary[group]
            while words:
                first = ((group << 6) + lowest_bit(words)) << 6
                words &= words - 1
                bits = flagged_in_64(s.flags, first, inside)
                while bits:
                    s.visited[size] = first + lowest_bit(bits)
                    size += 1
                    bits &= bits - 1
    return window(s.visited, 0, size)


@step
def put(s: Scratch, v: int, sets: int) -> None:
    """Put a node, by its rank, in some sets."""
    activate(s, v)
    if sets & FOUND:
        add_found(s, v)
    s.flags[v] |= sets


@step
def mark(r: RowRunner, nodes: Span, sets: int) -> None:
    for position in nodes:
        put(r.s, r.g.rank[position], sets)


@step
def add(r: RowRunner, where: Where, sets: int) -> None:
    if r.s.verdict == YES:
        for v in candidates(r, where.inside):
            if matches(sets_of(r, v), where):
                put(r.s, v, sets)


@step
def remove(r: RowRunner, where: Where, sets: int) -> None:
    if r.s.verdict == YES:
        for v in candidates(r, where.inside):
            r.s.flags[v] &= ~(sets * matches(sets_of(r, v), where))


@step
def forget(r: RowRunner, sets: int) -> None:
    clear(r.s, sets)


@step
def any_of(r: RowRunner, nodes: Span, sets: int) -> bool:
    seen = 0
    for position in nodes:
        seen |= sets_of(r, r.g.rank[position])
    return seen & sets != 0


@step
def lowest_rank(r: RowRunner, where: Where) -> int:
    lowest = len(r.g.marks)
    for v in candidates(r, where.inside):
        lowest = min(lowest, v if matches(sets_of(r, v), where) else lowest)
    return lowest


@step
def any_node(r: RowRunner, where: Where) -> bool:
    return lowest_rank(r, where) < len(r.g.marks)


@step
def reject(r: RowRunner, condition: bool) -> None:
    if condition and r.s.verdict == YES:
        r.s.verdict = NO


@step
def label(r: RowRunner, condition: bool, value: int) -> None:
    if condition:
        r.s.label = value


@step
def _arrive(s: Scratch, v: int, states: int, size: int) -> int:
    """Queue v, unless it was in those states before. Returns the size of the queue.

    A branch here could not be predicted, so the queue has a spare entry that is always written.
    """
    before = s.states[v]
    s.states[v] = after = before | states >> STATE_SHIFT
    s.queue[size] = v
    return size + int(after != before)


@step
def _forget_states(s: Scratch) -> None:
    for v in reached(s):
        s.states[v] = 0
    s.queue_size = 0


@step
def start_at(r: RowRunner, nodes: Span) -> None:
    _forget_states(r.s)
    for position in nodes:
        r.s.queue_size = _arrive(r.s, r.g.rank[position], FROM_CHILD, r.s.queue_size)


@step
def start_at_ranks(r: RowRunner, ranks: Span) -> None:
    """`start_at` for a criterion that has only this runner, and keeps lists of nodes itself."""
    _forget_states(r.s)
    for v in ranks:
        r.s.queue_size = _arrive(r.s, v, FROM_CHILD, r.s.queue_size)


@step
def start_in(r: RowRunner, where: Where) -> None:
    s, count = r.s, 0
    for v in candidates(r, where.inside):
        if matches(sets_of(r, v), where):
            s.visited[count] = v
            count += 1
            s.states[v] = 0  # so that it does not match a second time
    start_at_ranks(r, window(s.visited, 0, count))


@step
def _may_cross(rules: Rules, parent: int, child: int) -> bool:
    is_cut = (parent & TREATED != 0) & (child & PROPER != 0)
    return not rules.after_surgery & (is_cut | (child & INTERVENED != 0))


@step
def follow(r: RowRunner, rules: Rules, floor: int) -> bool:
    g, s = r.g, r.s
    size, work = s.queue_size, s.work
    done = 0 if s.verdict == YES else size
    met_goal = False
    while done < size:
        v = s.queue[done]
        here = sets_of(r, v)
        done += 1
        work += 1
        if work > r.budget:
            s.verdict = OPEN
            break
        if matches(here, rules.goal):
            met_goal = True
            break
        if len(g.component_start) > 0 and matches(here, rules.component):
            # Only the first node passes states to all the others, which keeps this linear.
            first, stop = component_of(g, v)
            for member in range(first, stop if v == first else first + 1):
                size = _arrive(s, member, here & REACHED, size)
        by_child, by_parent = here & FROM_CHILD != 0, here & FROM_PARENT != 0
        up = by_child & matches(here, rules.chain_up) | by_parent & matches(here, rules.collider)
        down = by_child & matches(here, rules.fork) | by_parent & matches(here, rules.chain_down)
        if up and not here & _WENT_UP:
            s.states[v] |= _WENT_UP >> STATE_SHIFT
            work += len(parents(g, v))
            for u in parents(g, v):
                there = sets_of(r, u)
                if (u >= floor) & matches(there, rules.parent) and _may_cross(rules, there, here):
                    size = _arrive(s, u, FROM_CHILD, size)
        if down and not here & _WENT_DOWN:
            s.states[v] |= _WENT_DOWN >> STATE_SHIFT
            work += len(children(g, v))
            for w in children(g, v):
                there = sets_of(r, w)
                if matches(there, rules.child) and _may_cross(rules, here, there):
                    size = _arrive(s, w, FROM_PARENT, size)
    s.queue_size, s.work = size, work
    return met_goal
