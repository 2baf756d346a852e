"""FCI's rules 0 to 7, in Zhang's (2008) numbering. `*` is any mark, and only circles are changed.

0. a *-> b <-* c for a collider whose ends are not adjacent.
1. If a *-> b o-* c, and a and c are not adjacent, then b -> c.
2. If a -> b *-> c or a *-> b -> c, and a *-o c, then a *-> c.
3. If a *-> b <-* c, a *-o d o-* c and d *-o b, and a and c are not adjacent, then d *-> b.
4. If a path x, ..., a, b, c discriminates b, and b o-* c, then b -> c if b is in the separator of
   x and c, and otherwise a <-> b <-> c.
5. The `o-o` edges of a cycle in which no triple is shielded become `--`.
6. If a -- b o-* c, then b has a tail.
7. If a --o b o-* c, and a and c are not adjacent, then b has a tail.

Rules 5 to 7 apply only under selection. Rules 8 to 10 are in `tails.py`.
"""

from fastsep.kernels.classes.deductions import Deductions, demand, drop_open_end, next_round
from fastsep.kernels.classes.lists import Lists
from fastsep.kernels.classes.marked import (
    ARC,
    ARROW_IN,
    ARROW_OUT,
    HEAD,
    HEAD_THERE,
    HERE,
    LINE,
    TAIL,
    TAIL_THERE,
    THERE,
    MarkedGraph,
    are_apart,
    degree,
    end_between,
    expect_lookups,
    fewer_neighbours,
    list_triangles,
    put_mark,
)
from fastsep.kernels.classes.separators import (
    INSIDE,
    OUTSIDE,
    UNKNOWN,
    Separators,
    is_known,
    may_have,
    place_in_separator,
)
from fastsep.kernels.classes.visibility import Visibility, add_head, find_visible_parents
from fastsep.kernels.primitives import enqueue
from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.snapshot import NONE

# The flags of a node.
_CHANGED = 1  # one of its edges has changed
_TO_SEARCH = 2  # rule 4 is to be tried with it as c
_ON_PATH = 4  # it is a collider on one of the discriminating paths at hand


class Fci(Deductions):
    """The open ends are those with a circle."""

    separators: Separators
    paths: Visibility
    contested: U8  # for each end, whether a rule demanded another mark than it had already
    flags: U8
    changed: I32  # the nodes with each flag
    changed_size: int
    to_search: I32
    on_path: I32


class Colliders(Bundle):
    """The marks of a MAG, by end."""

    true_marks: U8
    stop: U8


@kernel
def mark_colliders(g: MarkedGraph, c: Colliders) -> None:
    """Rule 0, where the separators are those of a MAG. A learner has its own way with colliders."""
    heads = g.from_here
    for b in range(len(g.start) - 1):
        count = 0
        for end in range(g.start[b], g.start[b + 1]):
            heads[count] = end
            count += c.true_marks[end] & HEAD
        # A node that made one collider is likely to make the next, so it is tried first.
        partner = 0
        for i in range(count):
            if is_raised(c.stop):
                return
            for tried in range(count):
                j = partner + tried - (count if partner + tried >= count else 0)
                if tried == 1:
                    expect_lookups(g, g.other[heads[i]], count)
                if are_apart(g, g.other[heads[i]], g.other[heads[j]]):
                    put_mark(g, heads[i], HEAD)
                    partner = j
                    break


@step
def _conclude(g: MarkedGraph, f: Fci, end: int, mark: int) -> None:
    if not g.marks[end] & HERE:
        demand(f, end, mark)
    elif not g.marks[end] & mark:
        f.contested[end] = 1


@step
def _are_separated(g: MarkedGraph, f: Fci, a: int, c: int) -> bool:
    """Whether a node between a and c that is not marked as a collider is known to be none."""
    return are_apart(g, a, c) and is_known(f.separators, a, c)


@step
def _apply_rules_1_6_and_7(g: MarkedGraph, f: Fci, b_to_a: int) -> None:
    b, a, marks = g.node[b_to_a], g.other[b_to_a], g.marks[b_to_a]
    if not marks & (HEAD | TAIL_THERE):
        return
    for at in range(f.open_stop[b] - 1, f.open.start[b] - 1, -1):
        b_to_c = f.open.items[at]
        if g.marks[b_to_c] & HERE:
            drop_open_end(f, b, at)
        elif marks == LINE or _are_separated(g, f, a, g.other[b_to_c]):
            demand(f, b_to_c, TAIL)
            if marks & HEAD:
                _conclude(g, f, g.twin[b_to_c], HEAD)
            drop_open_end(f, b, at)


@step
def _apply_rule_3(g: MarkedGraph, f: Fci, a: int, b_to_d: int) -> None:
    b, d = g.node[b_to_d], g.other[b_to_d]
    for c in fewer_neighbours(g, b, d):
        if _are_separated(g, f, a, c):
            b_to_c, d_to_c = end_between(g, b, c), end_between(g, d, c)
            is_triangle = b_to_c != NONE and d_to_c != NONE
            if is_triangle and g.marks[b_to_c] & HEAD and not g.marks[d_to_c] & HERE:
                demand(f, b_to_d, HEAD)
                return


@step
def _apply_rules_2_and_3(g: MarkedGraph, f: Fci, end: int, at_head: Span, at_other: Span) -> None:
    """`end` has an arrowhead. The spans have the other sides of the triangles on its edge."""
    is_arrow = g.marks[end] == ARROW_IN
    head_has_more = degree(g, g.node[end]) > len(at_head) + 1
    for i in range(len(at_head)):
        from_head, from_other = g.marks[at_head[i]], g.marks[at_other[i]]
        # The edge is the first of rule 2's path.
        leads_on = from_head == ARROW_OUT or (is_arrow and from_head & HEAD_THERE != 0)
        if leads_on and not from_other & THERE:
            demand(f, g.twin[at_other[i]], HEAD)
        if from_head & HERE or f.demanded[at_head[i]] & HEAD:
            continue
        # It is the second of that path, or a side of rule 3's collider.
        if from_other == ARROW_IN or (is_arrow and from_other & HEAD != 0):
            demand(f, at_head[i], HEAD)
        elif head_has_more and not from_other & THERE and may_have(f.separators, at_head[i], HEAD):
            if is_raised(f.stop):
                return
            _apply_rule_3(g, f, g.other[end], at_head[i])


@step
def _follow_change(g: MarkedGraph, f: Fci, changed_end: int) -> None:
    """Apply the rules in which the edge takes part, seen from each of its ends. Rule 4 waits."""
    count = list_triangles(g, changed_end) if g.marks[changed_end] & (HEAD | HEAD_THERE) else 0
    here, there = window(g.from_here, 0, count), window(g.from_there, 0, count)
    for end in (changed_end, g.twin[changed_end]):
        f.changed_size = enqueue(f.changed, f.changed_size, f.flags, _CHANGED, g.node[end])
        _apply_rules_1_6_and_7(g, f, end)
        if g.marks[end] & HEAD:
            _apply_rules_2_and_3(g, f, end, here, there)
        here, there = there, here


@step
def _place_by_majority(g: MarkedGraph, f: Fci, a: int, b_to_c: int) -> int:
    """Whether b is `INSIDE` the separator of x and c, on most discriminating paths x ... a, b, c.

    A learner's separators can disagree, and then the first path found would make the result
    depend on the order of the nodes. A tie gives `UNKNOWN`.
    """
    if len(f.separators.true_marks):  # a MAG's separators all agree
        return place_in_separator(g, f.separators, f.paths.origin[a], b_to_c)
    c = g.other[b_to_c]
    margin = 0
    size = enqueue(f.on_path, 0, f.flags, _ON_PATH, a)
    done = 0
    while done < size:
        collider = f.on_path[done]
        done += 1
        for end in range(g.start[collider], g.start[collider + 1]):
            v = g.other[end]
            if g.marks[end] & HEAD and are_apart(g, c, v):
                place = place_in_separator(g, f.separators, v, b_to_c)
                margin += int(place == INSIDE) - int(place == OUTSIDE)
            elif g.marks[end] == ARC and g.marks[end_between(g, c, v)] == ARROW_IN:
                size = enqueue(f.on_path, size, f.flags, _ON_PATH, v)
    for collider in window(f.on_path, 0, size):
        f.flags[collider] ^= _ON_PATH
    if margin == 0:
        return UNKNOWN
    return INSIDE if margin > 0 else OUTSIDE


@step
def _apply_rule_4(g: MarkedGraph, f: Fci, c: int) -> None:
    has_circle_there = False
    for end in range(g.start[c], g.start[c + 1]):
        has_circle_there |= not g.marks[end] & THERE
    if not has_circle_there:
        return
    for c_to_a in find_visible_parents(g, f.paths, c):
        for i in range(list_triangles(g, c_to_a)):
            c_to_b, a_to_b = g.from_here[i], g.from_there[i]
            if g.marks[a_to_b] & HEAD and not g.marks[c_to_b] & THERE:
                place = _place_by_majority(g, f, g.other[c_to_a], g.twin[c_to_b])
                if place == INSIDE:
                    demand(f, g.twin[c_to_b], TAIL)
                    _conclude(g, f, c_to_b, HEAD)
                elif place == OUTSIDE:
                    demand(f, g.twin[c_to_b], HEAD)
                    _conclude(g, f, c_to_b, HEAD)
                    _conclude(g, f, g.twin[a_to_b], HEAD)


@step
def _search_after_changes(g: MarkedGraph, f: Fci) -> None:
    """Try rule 4 wherever it may apply anew: with a changed node, or a child of one, as c."""
    size = 0
    for v in window(f.changed, 0, f.changed_size):
        size = enqueue(f.to_search, size, f.flags, _TO_SEARCH, v)
        for end in range(g.start[v], g.start[v + 1]):
            if g.marks[end] == ARROW_OUT:
                size = enqueue(f.to_search, size, f.flags, _TO_SEARCH, g.other[end])
    f.changed_size = 0
    for c in window(f.to_search, 0, size):
        f.flags[c] = 0
        if not is_raised(f.stop):
            _apply_rule_4(g, f, c)


@kernel
def apply_fci_rules(g: MarkedGraph, f: Fci) -> None:
    """Apply rules 1 to 4, 6 and 7 until none applies."""
    while f.done < f.queued:
        for end in next_round(g, f):
            if g.marks[end] & HEAD:
                add_head(g, f.paths, end)
            if not is_raised(f.stop):
                _follow_change(g, f, end)
        if f.done == f.queued:
            _search_after_changes(g, f)


class Walks(Bundle):
    """Steps along `o-o` edges. An end stands for the step from here to there."""

    ends: Lists
    onward: I32  # a copy of `ends.items`, in which each list shrinks to the steps that are left
    onward_stop: I32
    is_dropped: U8  # by end. It starts as zeros.
    queue: I32  # a ring of nodes, with one entry to spare
    is_queued: U8


@step
def _steps_left(w: Walks, v: int) -> Span:
    kept = w.ends.start[v]
    for end in window(w.onward, kept, w.onward_stop[v]):
        w.onward[kept] = end
        kept += not w.is_dropped[end]
    w.onward_stop[v] = kept
    return window(w.onward, w.ends.start[v], kept)


@step
def _forces_a_step(g: MarkedGraph, u: int, onward: Span) -> bool:
    expect_lookups(g, u, len(onward))
    for end in onward:  # noqa: SIM110 (kernels have no generators)
        if are_apart(g, u, g.other[end]):
            return True
    return False


@kernel
def apply_rule_5(g: MarkedGraph, f: Fci, w: Walks) -> None:
    """Demand a tail wherever an arrowhead would force arrows without end, and so a cycle.

    An arrowhead from u into v forces v -> w for each w that is not adjacent to u. The steps after
    which nothing more is forced are dropped, until none such is left.
    """
    nodes = len(w.is_queued)
    for v in range(nodes):
        w.queue[v] = v
        w.is_queued[v] = 1
    first, last = 0, nodes
    while first != last and not is_raised(f.stop):
        v = w.queue[first]
        first = first + 1 if first < nodes else 0
        w.is_queued[v] = 0
        onward = _steps_left(w, v)
        for end in window(w.ends.items, w.ends.start[v], w.ends.start[v + 1]):
            u = g.other[end]
            if not w.is_dropped[g.twin[end]] and not _forces_a_step(g, u, onward):
                w.is_dropped[g.twin[end]] = 1
                if not w.is_queued[u]:
                    w.is_queued[u] = 1
                    w.queue[last] = u
                    last = last + 1 if last < nodes else 0
    for end in w.ends.items:
        if not w.is_dropped[g.twin[end]]:
            demand(f, end, TAIL)
