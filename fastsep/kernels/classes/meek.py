"""Meek's (1995) rules, which turn a -- b into a -> b where:

1. c -> a, and c and b are not adjacent;
2. a -> c -> b;
3. a -- c -> b and a -- d -> b, and c and d are not adjacent;
4. a -- c -> d -> b, a and d are adjacent, and c and b are not.

Each arrow is looked at once, in each part that it can play. An edge that the rules turn both ways
becomes `<->`, which then counts only as an adjacency.
"""

from fastsep.kernels.classes.deductions import Deductions, demand, drop_open_end, next_round
from fastsep.kernels.classes.lists import Pairs, listed
from fastsep.kernels.classes.marked import (
    ARROW_IN,
    ARROW_OUT,
    HEAD,
    LINE,
    MarkedGraph,
    are_apart,
    degree,
    end_between,
    fewer_neighbours,
    list_triangles,
)
from fastsep.kernels.runtime.bundle import U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import is_raised
from fastsep.kernels.snapshot import NONE

# What became of an arrow that was to be added.
FITS, NOT_ADJACENT, REVERSED = 0, 1, 2


class Meek(Deductions):
    """The open ends are those of `--` edges. The first rule to apply is noted, with its nodes."""

    rule: int
    a: int
    b: int
    c: int
    d: int


class Outcomes(Bundle):
    """`FITS`, `NOT_ADJACENT` or `REVERSED` for each arrow."""

    outcome: U8


@step
def _orient(g: MarkedGraph, m: Meek, end_at_b: int, rule: int, c: int, d: int) -> None:
    if not m.rule:
        m.rule = rule
        m.a, m.b, m.c, m.d = g.other[end_at_b], g.node[end_at_b], c, d
    demand(m, end_at_b, HEAD)


@step
def _has_marks(g: MarkedGraph, here: int, there: int, marks: int) -> bool:
    end = end_between(g, here, there)
    return end != NONE and g.marks[end] == marks


@step
def _apply_rule_1(g: MarkedGraph, m: Meek, c: int, a: int) -> None:
    for at in range(m.open_stop[a] - 1, m.open.start[a] - 1, -1):
        end = m.open.items[at]
        if g.marks[end] != LINE:
            drop_open_end(m, a, at)
        elif are_apart(g, c, g.other[end]):
            _orient(g, m, g.twin[end], 1, c, NONE)
            drop_open_end(m, a, at)


@step
def _apply_rules_3_and_4(g: MarkedGraph, m: Meek, a: int, c: int, v_to_a: int) -> None:
    """Given a -- c -> v, where v is b of rule 3, or d of rule 4."""
    v = g.node[v_to_a]
    for fourth in fewer_neighbours(g, a, v):
        if are_apart(g, c, fourth) and _has_marks(g, a, fourth, LINE):
            if _has_marks(g, v, fourth, ARROW_OUT):
                _orient(g, m, end_between(g, fourth, a), 4, c, v)
            elif g.marks[v_to_a] == LINE and _has_marks(g, v, fourth, ARROW_IN):
                _orient(g, m, v_to_a, 3, c, fourth)


@step
def _apply_rule_4(g: MarkedGraph, m: Meek, d: int, b_to_a: int) -> None:
    """Given d -> b -- a."""
    a, b = g.other[b_to_a], g.node[b_to_a]
    for c in fewer_neighbours(g, a, d):
        if are_apart(g, b, c) and _has_marks(g, d, c, ARROW_IN) and _has_marks(g, a, c, LINE):
            _orient(g, m, b_to_a, 4, c, d)
            return


@step
def _follow_arrow(g: MarkedGraph, m: Meek, end: int) -> None:
    """Apply each rule in which an arrow takes part. `end` is at its head."""
    head, tail = g.node[end], g.other[end]
    if not len(listed(m.open, head)) and not len(listed(m.open, tail)):
        return
    _apply_rule_1(g, m, tail, head)
    count = list_triangles(g, end)
    # Rules 3 and 4 need a node that is adjacent to only one end of the arrow.
    head_has_more = degree(g, head) > count + 1
    tail_has_more = degree(g, tail) > count + 1
    for i in range(count):
        from_head, from_tail = g.from_here[i], g.from_there[i]
        if g.marks[from_tail] == LINE:
            if g.marks[from_head] == ARROW_OUT:
                _orient(g, m, g.twin[from_tail], 2, head, NONE)
            if head_has_more and not is_raised(m.stop):
                _apply_rules_3_and_4(g, m, g.other[from_head], tail, from_head)
        if g.marks[from_head] == LINE and not m.demanded[from_head]:
            if g.marks[from_tail] == ARROW_IN:
                _orient(g, m, from_head, 2, tail, NONE)
            elif tail_has_more and not is_raised(m.stop):
                _apply_rule_4(g, m, tail, from_head)


@step
def _close(g: MarkedGraph, m: Meek) -> None:
    while m.done < m.queued:
        for end in next_round(g, m):
            if g.marks[end] == ARROW_IN and not is_raised(m.stop):
                _follow_arrow(g, m, end)


@kernel
def apply_meeks_rules(g: MarkedGraph, m: Meek, arrows: Pairs, outcomes: Outcomes) -> None:
    """Apply the rules until none applies. Then add each of `arrows` that fits, and do so again."""
    for i in range(-1, len(arrows.first)):
        if i >= 0:
            end = end_between(g, arrows.second[i], arrows.first[i])
            outcomes.outcome[i] = FITS
            if end == NONE:
                outcomes.outcome[i] = NOT_ADJACENT
            elif g.marks[end] == LINE:
                demand(m, end, HEAD)
            elif g.marks[end] != ARROW_IN:
                outcomes.outcome[i] = REVERSED
        _close(g, m)


@kernel
def find_new_collider(g: MarkedGraph, m: Meek) -> tuple[int, int, int]:
    """A v-structure a -> b <- c in which the rules made a -> b, as (a, b, c). Or three NONE."""
    for b in range(len(g.start) - 1):
        parents = 0
        for end in range(g.start[b], g.start[b + 1]):
            g.from_here[parents] = end
            parents += g.marks[end] == ARROW_IN
        for i in range(parents):
            if m.demanded[g.from_here[i]] and not is_raised(m.stop):
                a = g.other[g.from_here[i]]
                for j in range(parents):
                    c = g.other[g.from_here[j]]
                    if are_apart(g, a, c):
                        return a, b, c
    return NONE, NONE, NONE
