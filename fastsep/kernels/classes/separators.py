"""What FCI's rules know besides the graph: the separators of the pairs that have no edge."""

from fastsep.kernels.classes.marked import HEAD, MarkedGraph
from fastsep.kernels.primitives import index_of
from fastsep.kernels.questions import SetColumn, members
from fastsep.kernels.runtime.bundle import I64, U8, Bundle
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.snapshot import NONE

OUTSIDE, INSIDE, UNKNOWN = 0, 1, 2


class Separators(Bundle):
    """Either a MAG of the class, or a table of what a learner's tests found.

    A pair that is not in the table is separated by the empty set. A set that holds only NONE
    means that no separator is known.
    """

    true_marks: U8  # of each end in the MAG; or empty
    pairs: I64  # ascending: the lower node of each pair times 2**32, plus the higher
    sets: SetColumn


@step
def may_have(s: Separators, end: int, mark: int) -> bool:
    """False if the mark is known to be wrong, so that no rule need be tried for it."""
    return not len(s.true_marks) or bool(s.true_marks[end] & mark)


@step
def _row_of(s: Separators, x: int, y: int) -> int:
    return index_of(s.pairs, min(x, y) << 32 | max(x, y))


@step
def is_known(s: Separators, x: int, y: int) -> bool:
    """Whether a separator is known for two nodes that have no edge."""
    row = _row_of(s, x, y)
    return row == NONE or len(members(s.sets, row)) != 1 or members(s.sets, row)[0] != NONE


@step
def place_in_separator(g: MarkedGraph, s: Separators, x: int, b_to_y: int) -> int:
    """Whether b is `INSIDE` the separator of x and y, where a path from x to y discriminates b."""
    if len(s.true_marks):
        return OUTSIDE if s.true_marks[b_to_y] & HEAD else INSIDE
    row = _row_of(s, x, g.other[b_to_y])
    if row != NONE:
        for v in members(s.sets, row):
            if v == NONE:
                return UNKNOWN
            if v == g.node[b_to_y]:
                return INSIDE
    return OUTSIDE
