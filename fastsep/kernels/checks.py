"""The gate in front of the other kernels: no row reaches them without passing it."""

from fastsep.kernels.local.scratch import NONE, Scratch
from fastsep.kernels.questions import Question, Questions, members, question_at
from fastsep.kernels.runtime.eights import find_in_eight
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.snapshot import SELECTED, Snapshot

_X, _Y, _Z, _INCLUDE = 1, 2, 4, 8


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
    """`_is_good` for one x, one y and Z, where comparing beats flagging."""
    good = (x != y) & (min(x, y) >= 0) & (max(x, y) < len(g.rank))
    for position in z:
        good &= (position != x) & (position != y) & (position >= 0) & (position < len(g.rank))
    if len(g.selected) > 0 and good:
        return not (_is_selected(g, x) or _is_selected(g, y))
    return good


@step
def _is_good(g: Snapshot, s: Scratch, question: Question, needs_y: int) -> bool:
    good = len(question.x) > 0 and len(question.y) >= needs_y
    for positions in question:
        good &= _all_in_range(g, positions, 0, len(positions))
    if not good:
        return False
    _claim(s, question.x, _X, 0)
    good &= _claim(s, question.y, _Y, _X)
    good &= _claim(s, question.z, _Z, _X | _Y)
    good &= _claim(s, question.include, _INCLUDE, _X | _Y)
    good &= _claim(s, question.exclude, 0, _INCLUDE)
    for position in question.include:
        good &= not g.latent[g.rank[position]]
    if len(g.selected) > 0:
        for positions in (question.x, question.y):
            for position in positions:
                good &= not _is_selected(g, position)
    for positions in question:
        for position in positions:
            s.flags[position] = 0
    return good


@step
def _are_good_pairs(g: Snapshot, q: Questions, start: int, stop: int) -> bool:
    """`is_good_pair` of every row, without a branch on the size of a short Z."""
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
    """The first row with a node out of range, an empty x or y, an overlap or a misused mark."""
    are_pairs = len(q.x.offsets) == 0 and len(q.y.offsets) == 0
    is_unbounded = len(q.include.indices) == 0 and len(q.exclude.indices) == 0
    if are_pairs and is_unbounded and _are_good_pairs(g, q, start, stop):
        return NONE
    for row in range(start, stop):
        if not _is_good(g, s, question_at(q, row), needs_y):
            return row
    return NONE
