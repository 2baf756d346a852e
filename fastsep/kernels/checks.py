"""The gate in front of the other kernels: no row reaches them without passing it."""

from fastsep.kernels.local.scratch import NONE, Scratch
from fastsep.kernels.questions import Question, Questions, members, question_at
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import SELECTED, Snapshot

_X, _Y, _Z, _INCLUDE = 1, 2, 4, 8


@step
def _in_range(g: Snapshot, positions: Span) -> bool:
    fits = True
    for position in positions:
        fits &= (position >= 0) & (position < len(g.rank))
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
def _is_third(g: Snapshot, position: int, x: int, y: int) -> bool:
    return (position != x) & (position != y) & (position >= 0) & (position < len(g.rank))


@step
def is_good_pair(g: Snapshot, x: int, y: int, z: Span) -> bool:
    """`_is_good` for one x, one y and Z, where comparing beats flagging."""
    good = (x != y) & (min(x, y) >= 0) & (max(x, y) < len(g.rank))
    for position in z:
        good &= _is_third(g, position, x, y)
    if len(g.selected) > 0 and good:
        return not (_is_selected(g, x) or _is_selected(g, y))
    return good


@step
def _is_good(g: Snapshot, s: Scratch, question: Question, needs_y: int) -> bool:
    good = len(question.x) > 0 and len(question.y) >= needs_y
    for positions in question:
        good &= _in_range(g, positions)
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
    good, z = True, q.z
    for row in range(start, stop):
        x, y, given = q.x.indices[row], q.y.indices[row], members(z, row)
        if len(z.offsets) > 1 and len(given) <= 8 and z.offsets[row] + 8 <= len(z.indices):
            good &= is_good_pair(g, x, y, window(given, 0, 0))
            for i in range(8):
                position = z.indices[z.offsets[row] + i]
                good &= (i >= len(given)) | _is_third(g, position, x, y)
        else:
            good &= is_good_pair(g, x, y, given)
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
