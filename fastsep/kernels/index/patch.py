"""A copy of a snapshot with one arrow less, one more, or both.

An arrow against the order is put right as Pearce and Kelly (2006) do: among the nodes between its
ends, the ancestors of its tail and the descendants of its head trade ranks. Only the lists that
name those nodes are written anew, and the runs between them are copied. The copy has no indexes.
"""

from fastsep.kernels.answers import NO, OPEN, YES
from fastsep.kernels.flags import ALL_FLAGS
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.scratch import Scratch, activate, clear, next_below, visited
from fastsep.kernels.snapshot import BARREN, NONE, Snapshot, children, parents

# The active nodes are those whose lists are written anew. `Scratch.sides` says which way they move.
_EARLIER, _LATER = 1, 2
Arrow = tuple[int, int]


@step
def _flag_reached(
    start: Span, items: Span, s: Scratch, first: int, last: int, cut: Arrow, flag: int
) -> None:
    """Flag what the lists lead to from `first`, on the way to the rank `last`."""
    s.sides[first], s.found[0], size = flag, first, 1
    while size:
        size -= 1
        v = s.found[size]
        activate(s, v)
        for w in window(items, start[v], start[v + 1]):
            is_between = min(first, last) <= w <= max(first, last)
            if is_between and not s.sides[w] and (v != cut[0] or w != cut[1]):
                s.sides[w], s.found[size] = flag, w
                size += 1


@step
def _trade_ranks(old: Snapshot, new: Snapshot, s: Scratch) -> None:
    """Share out the active nodes' ranks anew, and activate their neighbours."""
    s.visited_size, v = 0, next_below(s, len(old.position))
    while v != NONE:
        s.visited[s.visited_size] = v
        s.visited_size += 1
        v = next_below(s, v)
    taken = 0
    for flag in (_LATER, _EARLIER):
        for v in visited(s):
            if s.sides[v] == flag:
                rank, taken = s.visited[taken], taken + 1
                s.new_rank[v], s.old_rank[rank] = rank, v
                new.position[rank], new.marks[rank] = old.position[v], old.marks[v] & ~BARREN
                if old.position[v] < len(new.rank):
                    new.rank[old.position[v]] = rank
    for v in visited(s):
        for neighbours in (parents(old, v), children(old, v)):
            for w in neighbours:
                activate(s, w)


@step
def _copy(source: Span, into: Span, plus: int) -> None:
    for i in range(len(source)):
        into[i] = source[i] + plus


@step
def _prepend(s: Scratch, row: Span, v: int, is_sorted: bool) -> None:
    """Put the new rank of v at the free start of a list, or in its place if that is sorted."""
    rank, at = s.new_rank[v] if s.sides[v] else v, 0
    while is_sorted and at + 1 < len(row) and row[at + 1] < rank:
        row[at] = row[at + 1]
        at += 1
    row[at] = rank
    s.work += at


@step
def _write_lists(
    old: tuple[Span, Span],
    new: tuple[Span, Span],
    s: Scratch,
    cut: Arrow,
    added: Arrow,
    is_sorted: bool,
) -> bool:
    """Write the parents or the children, from the last. False if sorting them takes too long."""
    (old_start, old_items), (start, items) = old, new
    v, free = len(start) - 1, len(items)
    start[v] = free
    while s.work <= 4 * len(items):
        stop, v = v, next_below(s, v)
        run = window(old_items, old_start[v + 1], old_start[stop])
        _copy(window(old_start, v + 1, stop), window(start, v + 1, stop), free - old_start[stop])
        _copy(run, window(items, free - len(run), free), 0)
        free = end = free - len(run)
        if v == NONE:
            return True
        was = s.old_rank[v] if s.sides[v] else v
        for i in range(old_start[was + 1] - 1, old_start[was] - 1, -1):
            if was != cut[0] or old_items[i] != cut[1]:
                free -= 1
                _prepend(s, window(items, free, end), old_items[i], is_sorted)
            if s.work > 4 * len(items):
                return False
        if was == added[0]:
            free -= 1
            _prepend(s, window(items, free, end), added[1], is_sorted)
        start[v] = free
    return False


@step
def _rank_of(g: Snapshot, position: int) -> int:
    return NONE if position == NONE else int(g.rank[position])


@step
def _patch(old: Snapshot, new: Snapshot, s: Scratch, cut: Arrow, added: Arrow) -> int:
    (tail, head), cut_upward = added, (cut[1], cut[0])
    up, down = (old.parent_start, old.parent), (old.child_start, old.child)
    _copy(old.rank, new.rank, 0)
    _copy(old.position, new.position, 0)
    for v in range(len(old.marks)):
        new.marks[v] = old.marks[v] & ~BARREN
    if tail != NONE and tail >= head:
        _flag_reached(old.child_start, old.child, s, head, tail, cut, _LATER)
        if s.sides[tail]:
            return NO
        _flag_reached(old.parent_start, old.parent, s, tail, head, cut_upward, _EARLIER)
        _trade_ranks(old, new, s)
    for v in (tail, head, cut[0], cut[1]):
        if v != NONE:
            activate(s, v)
    s.work = 0
    _write_lists(down, (new.child_start, new.child), s, cut, added, False)
    done = _write_lists(up, (new.parent_start, new.parent), s, cut_upward, (head, tail), True)
    return YES if done else OPEN


@kernel
def patch(
    old: Snapshot, new: Snapshot, s: Scratch, cut_tail: int, cut_head: int, tail: int, head: int
) -> int:
    """Fill `new`, but for BARREN. Gives YES; NO for a cycle; or OPEN if building anew is quicker.

    Each arrow comes as two positions, or as NONE. `old` has the first and lacks the second, and it
    has neither chain components nor selection.
    """
    cut = _rank_of(old, cut_tail), _rank_of(old, cut_head)
    verdict = _patch(old, new, s, cut, (_rank_of(old, tail), _rank_of(old, head)))
    v = next_below(s, len(old.position))
    while v != NONE:
        s.sides[v], v = 0, next_below(s, v)
    clear(s, ALL_FLAGS)
    return verdict
