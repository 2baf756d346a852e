"""What some queries ask of a row, beyond the common checks that it has passed already."""

from fastsep.kernels.local.scratch import NONE, Scratch
from fastsep.kernels.questions import Question, Questions, question_at
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised

# The demands.
SINGLE = 1  # X, Y and, if the query has it, Z are one node each
APART = 2  # `exclude` stands for a fourth set, which is disjoint from X, Y and Z
ORDER = 4  # X is a sequence without repeats
HISTORY = 8  # `exclude` is a sequence without repeats or Y, which holds X and ends in it


@step
def _count(s: Scratch, positions: Span, value: int) -> int:
    """Flag the nodes with `value`, and return how many of them had another flag."""
    changed = 0
    for position in positions:
        changed += s.flags[position] != value
        s.flags[position] = value
    return changed


@step
def _any(s: Scratch, positions: Span) -> bool:
    seen = 0
    for position in positions:
        seen |= s.flags[position]
    return seen != 0


@step
def _meets(s: Scratch, question: Question, demands: int) -> bool:
    x, y, z, fourth = question.x, question.y, question.z, question.exclude
    good = True
    if demands & SINGLE:
        good &= len(x) == 1 and len(y) == 1 and len(z) == (1 if demands & APART else 0)
    if demands & APART:
        _count(s, fourth, 1)
        good &= not (_any(s, x) or _any(s, y) or _any(s, z))
    if demands & ORDER:
        good &= _count(s, x, 1) == len(x)
    if demands & HISTORY:
        good &= _count(s, fourth, 1) == len(fourth) and not _any(s, y) and _count(s, x, 1) == 0
        _count(s, x, 2)
        good = good and s.flags[fourth[len(fourth) - 1]] == 2
    _count(s, x, 0)
    _count(s, fourth, 0)
    return good


@kernel
def first_unfit_row(s: Scratch, q: Questions, start: int, stop: int, demands: int) -> int:
    """The first row that does not meet the demands. Once cancelled, it finds none."""
    for row in range(start, stop):
        if is_raised(q.stop):
            break
        if not _meets(s, question_at(q, row), demands):
            return row
    return NONE
