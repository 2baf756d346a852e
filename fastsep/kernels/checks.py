"""The gate in front of the other kernels: no row reaches them without passing it."""

from fastsep.kernels.local.scratch import NONE, Scratch
from fastsep.kernels.questions import Column, Question, Questions, members
from fastsep.kernels.runtime.eights import find_in_eight
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.snapshot import SELECTED, Snapshot

# In the order of a question's columns.
_X, _Y, _Z, _INCLUDE, _EXCLUDE = 1, 2, 4, 8, 16


@step
def _all_in_range(g: Snapshot, positions: Span, start: int, stop: int) -> bool:
    fits = True
    for i in range(start, stop):  # a counted loop, which is vectorized
        fits &= (positions[i] >= 0) & (positions[i] < len(g.rank))
    return fits


@step
def _claim(s: Scratch, positions: Span, owner: int, rivals: int) -> bool:
    """Flag the nodes as `owner`'s. False if a rival has one."""
    seen = 0
    for position in positions:
        seen |= s.flags[position]
        s.flags[position] |= owner
    return seen & rivals == 0


@step
def _is_selected(g: Snapshot, position: int) -> bool:
    return bool(g.latent[g.rank[position]] == SELECTED)


@step
def is_good_pair(g: Snapshot, x: int, y: int, z: Span) -> bool:
    """The checks for one x, one y and Z, where comparing beats flagging."""
    good = (x != y) & (min(x, y) >= 0) & (max(x, y) < len(g.rank))
    for position in z:
        good &= (position != x) & (position != y) & (position >= 0) & (position < len(g.rank))
    if len(g.selected) > 0 and good:
        return not (_is_selected(g, x) or _is_selected(g, y))
    return good


@step
def _are_in_range(g: Snapshot, question: Question) -> bool:
    fits = True
    for positions in question:
        fits &= _all_in_range(g, positions, 0, len(positions))
    return fits


@step
def _claim_all(g: Snapshot, s: Scratch, question: Question) -> bool:
    """Flag every column. False if two overlap that may not, or a mark is misused."""
    good = _claim(s, question.x, _X, _Y | _Z | _INCLUDE)
    good &= _claim(s, question.y, _Y, _X | _Z | _INCLUDE)
    good &= _claim(s, question.z, _Z, _X | _Y)
    good &= _claim(s, question.include, _INCLUDE, _X | _Y | _EXCLUDE)
    good &= _claim(s, question.exclude, _EXCLUDE, _INCLUDE)
    for position in question.include:
        good &= not g.latent[g.rank[position]]
    if len(g.selected) > 0:
        for positions in (question.x, question.y):
            for position in positions:
                good &= not _is_selected(g, position)
    return good


@step
def _release_all(s: Scratch, question: Question) -> None:
    owner = _X
    for positions in question:
        for position in positions:
            s.flags[position] &= ~owner
        owner <<= 1


@step
def _members_if(column: Column, row: int, shared: bool) -> Span:
    positions = members(column, row)
    return window(positions, 0, len(positions) * ((len(column.offsets) == 1) == shared))


@step
def _part_of(q: Questions, row: int, shared: bool) -> Question:
    """A row's own columns, or those that all rows share. The others are left empty."""
    x, y = _members_if(q.x, row, shared), _members_if(q.y, row, shared)
    include, exclude = _members_if(q.include, row, shared), _members_if(q.exclude, row, shared)
    return Question(x, y, _members_if(q.z, row, shared), include, exclude)


@step
def _first_bad_own_part(
    g: Snapshot, s: Scratch, q: Questions, start: int, stop: int, needs_y: int
) -> int:
    for row in range(start, stop):
        if is_raised(q.stop):
            break
        own = _part_of(q, row, False)
        is_empty = len(members(q.x, row)) == 0 or len(members(q.y, row)) < needs_y
        if is_empty or not _are_in_range(g, own):
            return row
        good = _claim_all(g, s, own)
        _release_all(s, own)
        if not good:
            return row
    return NONE


@step
def _are_good_pairs(g: Snapshot, q: Questions, start: int, stop: int) -> bool:
    """`is_good_pair` of every row in a graph without selection, with no branch on a short Z."""
    xs, ys, zs, offsets = q.x.indices, q.y.indices, q.z.indices, q.z.offsets
    good, row = True, start
    if len(offsets) > 1:
        good = _all_in_range(g, xs, start, stop) & _all_in_range(g, ys, start, stop)
        good &= _all_in_range(g, zs, offsets[start], offsets[stop])
        while row < stop and offsets[row] + 8 <= len(zs):
            at, size = offsets[row], offsets[row + 1] - offsets[row]
            if size <= 8:
                hits = find_in_eight(zs, at, xs[row]) | find_in_eight(zs, at, ys[row])
                good &= (hits & ((1 << size) - 1) == 0) & (xs[row] != ys[row])
            else:
                good &= is_good_pair(g, xs[row], ys[row], members(q.z, row))
            row += 1
    for other in range(row, stop):
        good &= is_good_pair(g, xs[other], ys[other], members(q.z, other))
    return good


@kernel
def first_bad_row(
    g: Snapshot, s: Scratch, q: Questions, start: int, stop: int, needs_y: int
) -> int:
    """The first row with a node out of range, an empty x or y, an overlap or a misused mark.

    Once cancelled, it may find none.
    """
    if start == stop:
        return NONE
    # A shared column may be large, so it is checked and flagged once for all rows.
    shared = _part_of(q, start, True)
    are_pairs = len(q.x.offsets) == 0 and len(q.y.offsets) == 0 and len(g.selected) == 0
    is_unbounded = len(q.include.indices) == 0 and len(q.exclude.indices) == 0
    if are_pairs and is_unbounded and len(shared.z) == 0 and _are_good_pairs(g, q, start, stop):
        return NONE
    if not _are_in_range(g, shared):
        return start
    row = _first_bad_own_part(g, s, q, start, stop, needs_y) if _claim_all(g, s, shared) else start
    _release_all(s, shared)
    return row
