"""Checking rows. Other kernels trust their input, so no row reaches them without passing here."""

from fastsep.kernels.questions import SLOTS, Questions, SetColumn, members
from fastsep.kernels.runtime.bundle import U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.simd import find_in_eight
from fastsep.kernels.runtime.span import Span, is_raised
from fastsep.kernels.runtime.word import lowest_bit
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import LATENT, NONE, SELECTED, Snapshot

# What may be required of a slot. The first two are the marks that its nodes must not have.
OBSERVED, UNSELECTED = LATENT, SELECTED
NON_EMPTY = 16
SINGLE = 32
ORDERED = 64  # for one slot at most: it has no repeats, holds all of x, and ends with a node of x

_X, _Y = SLOTS.index("x"), SLOTS.index("y")
_SLOT_COUNT = len(SLOTS)


class RowRules(Bundle):
    """What a query requires of its rows, with an entry for each of the `SLOTS`."""

    required: U8
    disjoint: U8  # a bit for each slot that may not share a node with it


@step
def _columns(q: Questions) -> tuple[SetColumn, ...]:
    return q.x, q.y, q.z, q.given, q.include, q.exclude, q.do, q.history


@step
def _all_in_range(g: Snapshot, positions: Span, start: int, stop: int) -> bool:
    fits = True
    for i in range(start, stop):  # a counted loop, which is vectorized
        fits &= (positions[i] >= 0) & (positions[i] < len(g.rank))
    return fits


@step
def _claim(g: Snapshot, s: Scratch, rules: RowRules, slot: int, positions: Span) -> bool:
    """Note that the nodes are in a slot. False if that breaks one of its rules."""
    required, others, marks = rules.required[slot], 0, 0
    reads_marks = required & OBSERVED or len(g.selected) > 0
    for position in positions:
        if not 0 <= position < len(g.rank):
            return False
        others |= s.slots[position]
        s.slots[position] |= 1 << slot
        marks |= g.marks[g.rank[position]] if reads_marks else 0
    repeats = required & ORDERED and others >> slot & 1
    miscounted = (required & NON_EMPTY and not len(positions)) or (
        required & SINGLE and len(positions) != 1
    )
    return not (others & rules.disjoint[slot] or marks & required or repeats or miscounted)


@step
def _claim_row(
    g: Snapshot, s: Scratch, q: Questions, rules: RowRules, row: int, slots: int
) -> bool:
    """`_claim` for the slots that have a bit in `slots`."""
    good = True
    while slots:
        slot, slots = lowest_bit(slots), slots & (slots - 1)
        good &= _claim(g, s, rules, slot, members(_columns(q)[slot], row))
    return good


@step
def _release_row(g: Snapshot, s: Scratch, q: Questions, row: int, slots: int) -> None:
    while slots:
        slot, slots = lowest_bit(slots), slots & (slots - 1)
        for position in members(_columns(q)[slot], row):
            if 0 <= position < len(g.rank):
                s.slots[position] &= ~(1 << slot)


@step
def _ends_with_all_of_x(s: Scratch, q: Questions, row: int, slot: int) -> bool:
    sequence = members(_columns(q)[slot], row)
    good = len(sequence) > 0 and s.slots[sequence[len(sequence) - 1]] >> _X & 1 != 0
    for position in members(q.x, row):
        good &= s.slots[position] >> slot & 1 != 0
    return bool(good)


@step
def is_good_pair(g: Snapshot, x: int, y: int, z: Span) -> bool:
    """Whether x, y and Z are in range and disjoint, and neither x nor y is selected."""
    good = (x != y) & (min(x, y) >= 0) & (max(x, y) < len(g.rank))
    for position in z:
        good &= (position != x) & (position != y) & (position >= 0) & (position < len(g.rank))
    if len(g.selected) > 0 and good:
        return not (g.marks[g.rank[x]] | g.marks[g.rank[y]]) & SELECTED
    return good


@step
def _are_good_pairs(g: Snapshot, q: Questions, rules: RowRules, start: int, stop: int) -> bool:
    """A quicker proof that all rows are good, if each is one x, one y and at most one plain set.

    It compares nodes where `_claim` writes to memory, and has no branch on a short set.
    """
    sets = q.given if len(q.given.indices) > 0 else q.z
    good = len(q.x.offsets) + len(q.y.offsets) + len(g.selected) == 0
    filled = 0
    for slot, column in enumerate(_columns(q)):
        filled += len(column.indices) > 0
        if slot in (_X, _Y):
            good &= not rules.required[slot] & (OBSERVED | ORDERED)
        elif len(column.indices) > 0:
            good &= rules.required[slot] == 0 and len(column.offsets) != 1
        else:
            good &= not rules.required[slot] & (NON_EMPTY | SINGLE | ORDERED)
    if not good or filled != 2 + (len(sets.indices) > 0):
        return False
    xs, ys, zs, offsets, row = q.x.indices, q.y.indices, sets.indices, sets.offsets, start
    if len(offsets) > 1:
        good = _all_in_range(g, xs, start, stop) & _all_in_range(g, ys, start, stop)
        good &= _all_in_range(g, zs, offsets[start], offsets[stop])
        while row < stop and offsets[row] + 8 <= len(zs):
            at, size = offsets[row], offsets[row + 1] - offsets[row]
            if size <= 8:
                hits = find_in_eight(zs, at, xs[row]) | find_in_eight(zs, at, ys[row])
                good &= (hits & ((1 << size) - 1) == 0) & (xs[row] != ys[row])
            else:
                good &= is_good_pair(g, xs[row], ys[row], members(sets, row))
            row += 1
    for other in range(row, stop):
        good &= is_good_pair(g, xs[other], ys[other], members(sets, other))
    return good


@kernel
def first_bad_row(
    g: Snapshot, s: Scratch, q: Questions, rules: RowRules, start: int, stop: int
) -> int:
    """The first row that has a node out of range or breaks a rule. Once cancelled, it is NONE."""
    if start == stop or _are_good_pairs(g, q, rules, start, stop):
        return NONE
    shared, ordered = 0, NONE
    for slot, column in enumerate(_columns(q)):
        shared |= (len(column.offsets) == 1) << slot
        ordered = slot if rules.required[slot] & ORDERED else ordered
    own = (1 << _SLOT_COUNT) - 1 - shared
    # A shared column may be large, so it is claimed once for all rows.
    bad, row = NONE if _claim_row(g, s, q, rules, start, shared) else start, start
    while bad == NONE and row < stop and not is_raised(q.stop):
        good = _claim_row(g, s, q, rules, row, own)
        if not good or (ordered != NONE and not _ends_with_all_of_x(s, q, row, ordered)):
            bad = row
        _release_row(g, s, q, row, own)
        row += 1
    _release_row(g, s, q, start, shared)
    return bad
