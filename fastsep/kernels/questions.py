"""What kernels are asked."""

from typing import NamedTuple

from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window

# The node arguments of all queries, by the names that the public functions give them.
SLOTS = ("x", "y", "z", "given", "include", "exclude", "do", "history")

# The cut: which edges out of X a causal query deletes, and which nodes it forbids in a set.
NO_CUT = 0
TOTAL = 1  # the edges that start a proper causal path to Y, and all that they lead to
DIRECT = 2  # the edges into Y, and the descendants of Y
BACK_DOOR = 3  # all of them, and the descendants of X

# The goal: what is wanted of a kernel that can do several things.
TEST = 0
MINIMAL, MAXIMAL, CANONICAL, OPTIMAL = 1, 2, 3, 4
BLANKET, SEPARATED = 5, 6  # the two sides of a statement of the local Markov property

# The budget of a search that must finish. Budgets count the nodes and edges visited.
UNLIMITED = 1 << 62


class SetColumn(Bundle):
    """A set of positions for each row.

    With no offsets, each row is one node. With one offset, all rows share the whole of `indices`.
    """

    indices: I32
    offsets: I64


class Questions(Bundle):
    """A batch. A column that the query does not have is empty in every row."""

    x: SetColumn
    y: SetColumn
    z: SetColumn
    given: SetColumn
    include: SetColumn
    exclude: SetColumn
    do: SetColumn
    history: SetColumn
    cut: int
    goal: int
    keeps_order: int  # whether the answers are sequences, which must not be sorted
    stop: U8  # raised by another thread to cancel


class Question(NamedTuple):
    """One row of a batch, as spans of positions."""

    x: Span
    y: Span
    z: Span
    given: Span
    include: Span
    exclude: Span
    do: Span
    history: Span
    batch: Questions


@step
def members(column: SetColumn, row: int) -> Span:
    """The positions in one row."""
    if len(column.offsets) == 0:
        return window(column.indices, row, row + 1)
    if len(column.offsets) == 1:
        return column.indices
    return window(column.indices, column.offsets[row], column.offsets[row + 1])


@step
def question_at(q: Questions, row: int) -> Question:
    """All the columns of one row. Those that a kernel does not read cost nothing."""
    x, y = members(q.x, row), members(q.y, row)
    z, given = members(q.z, row), members(q.given, row)
    include, exclude = members(q.include, row), members(q.exclude, row)
    return Question(
        x, y, z, given, include, exclude, members(q.do, row), members(q.history, row), q
    )
