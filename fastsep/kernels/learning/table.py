"""Reading a table of tests."""

from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window


@step
def row_of(table: Span, size: int, i: int) -> Span:
    """x, y and the given nodes of test i."""
    return window(table, i * (size + 2), (i + 1) * (size + 2))


@step
def given_of(row: Span) -> Span:
    """The given nodes of a row."""
    return window(row, 2, len(row))


@step
def starts_group(table: Span, size: int, i: int) -> bool:
    """Whether test i differs from the one before it in more than y."""
    if i == 0:
        return True
    row = row_of(table, size, i)
    before = row_of(table, size, i - 1)
    differs: bool = row[0] != before[0]
    for j in range(2, size + 2):
        differs |= row[j] != before[j]
    return differs
