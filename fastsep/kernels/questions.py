"""What kernels are asked, and the sheet on which they answer."""

from typing import NamedTuple

from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window

# The cut: which edges out of X are deleted. A node is *proper* if the edges from X into it are.
NO_CUT = 0
TOTAL = 1  # proper: it reaches Y without passing X. Forbidden: what a deleted edge leads on to.
DIRECT = 2  # proper: it is in Y. Forbidden: the descendants of Y.
BACK_DOOR = 3  # proper: every node. Forbidden: the descendants of X.

# The goal of a search.
MINIMAL = 0  # the minimal separator closest to X
CANONICAL = 1  # all the permitted nodes of the area, if they separate

# The goal of a closure.
BLANKET = 3  # what shields X from its non-descendants
SHIELDED = 4  # the other observed non-descendants

# The fields of `Questions.task`.
CUT, GOAL, SHORTCUTS = 0, 1, 2

# The budget of a search that must finish.
UNLIMITED = 1 << 62

# A row's verdict. NO and YES can be viewed as bools.
NO, YES = 0, 1
OPEN = 2  # not answered yet
HARD = 3  # the lanes gave up on it

# The fields of `Sheet.tally`.
USED = 0  # members in the pool
WANTED = 1  # set when a kernel stopped because the pool must hold this many
WORK = 2  # nodes and edges that local searches have visited
SETTLED = 3  # rows that have their answer
CREDIT = 4  # the visits that local searches may yet waste
TALLY_FIELDS = 5


class Column(Bundle):
    """A set of positions for each row.

    With no offsets, each row is one node. With one offset, all rows share the whole of `indices`.
    """

    indices: I32
    offsets: I64


class Questions(Bundle):
    """A batch. A column that the query does not use is empty in every row."""

    x: Column
    y: Column
    z: Column
    include: Column
    exclude: Column
    task: I64
    stop: U8  # raised by another thread to cancel


class Question(NamedTuple):
    """One row, as spans of positions."""

    x: Span
    y: Span
    z: Span
    include: Span
    exclude: Span


class Sheet(Bundle):
    """The answers. Rows are settled in any order, so their sets lie in a pool, unsorted."""

    verdict: U8
    start: I64
    size: I32
    pool: I32
    tally: I64


@step
def members(column: Column, row: int) -> Span:
    """The positions in one row."""
    if len(column.offsets) == 0:
        return window(column.indices, row, row + 1)
    if len(column.offsets) == 1:
        return column.indices
    return window(column.indices, column.offsets[row], column.offsets[row + 1])


@step
def question_at(q: Questions, row: int) -> Question:
    """All the columns of one row."""
    x, y, z = members(q.x, row), members(q.y, row), members(q.z, row)
    return Question(x, y, z, members(q.include, row), members(q.exclude, row))


@step
def has_room(sheet: Sheet, size: int) -> bool:
    """Whether the pool takes `size` more members. If not, it asks the engine for a larger one."""
    if sheet.tally[USED] + size <= len(sheet.pool):
        return True
    sheet.tally[WANTED] = sheet.tally[USED] + size
    return False


@step
def reserve(sheet: Sheet, row: int, size: int) -> Span:
    """The part of the pool that is to hold the set of `row`."""
    start = sheet.tally[USED]
    sheet.start[row], sheet.size[row], sheet.tally[USED] = start, size, start + size
    return window(sheet.pool, start, start + size)
