"""The G statistic of independence within strata, by counting.

A stratum is a combination of values of the given nodes that occurs in the data. With n for a count
and f(n) = n log n, half of G is the sum over the strata of f(cells) - f(rows) - f(columns) +
f(total). Only the rows and columns that occur in a stratum count toward its degrees of freedom.
"""

from fastsep.kernels.learning.table import given_of, row_of, starts_group
from fastsep.kernels.primitives import fill
from fastsep.kernels.runtime.bundle import F64, I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window

NOT_COUNTED = -1


class Contingency(Bundle):
    """Categorical data, a table of tests, working memory for one test, and the results."""

    codes: U8  # the columns, end to end
    categories: I32  # how many each column has
    n_log_n: F64  # for each count from 0 to the number of observations
    most_df: int  # a test is not counted if it would have more with all its cells filled
    size: int
    table: I32

    line: I64  # for each observation: the number of its stratum, and then of its row of cells
    numbers: I32  # with room for any number that `line` holds
    cells: I32  # with room for 4 * `most_df`
    column_sums: I32  # with room for the categories of any column

    statistic: F64
    df: I64  # or NOT_COUNTED


@kernel
def g_statistics(c: Contingency) -> None:
    """Fill in the results of each test."""
    strata = 0
    for i in range(len(c.df)):
        row = row_of(c.table, c.size, i)
        x = row[0]
        y = row[1]
        if starts_group(c.table, c.size, i):
            strata = _number_strata(c, given_of(row))
            _split_by(c, x)
        height = c.categories[x]
        width = c.categories[y]
        if strata * (height - 1) * (width - 1) > c.most_df:
            c.statistic[i] = 0.0
            c.df[i] = NOT_COUNTED
        else:
            cells = window(c.cells, 0, strata * height * width)
            _count(c, y, cells)
            _sum_strata(c, i, cells, height, width)


@step
def _column(c: Contingency, v: int) -> Span:
    return window(c.codes, v * len(c.line), (v + 1) * len(c.line))


@step
def _number_strata(c: Contingency, given: Span) -> int:
    """Put the number of each observation's stratum in `line`. Returns how many strata there are."""
    fill(c.line, 0)
    bound = 1
    for v in given:
        if bound > len(c.line):
            bound = _renumber(c, bound)
        _split_by(c, v)
        bound *= c.categories[v]
    return _renumber(c, bound)


@step
def _split_by(c: Contingency, v: int) -> None:
    """Append the code of v to each number in `line`, as its last digit."""
    codes = _column(c, v)
    base = c.categories[v]
    for i in range(len(c.line)):
        c.line[i] = c.line[i] * base + codes[i]


@step
def _renumber(c: Contingency, bound: int) -> int:
    """Close the gaps among the numbers in `line`, all below `bound`. Returns the new bound."""
    numbers = window(c.numbers, 0, bound)
    fill(numbers, 0)
    for i in range(len(c.line)):
        numbers[c.line[i]] = 1
    count = 0
    for old in range(bound):
        occurs = numbers[old]
        numbers[old] = count
        count += occurs
    if count < bound:
        for i in range(len(c.line)):
            c.line[i] = numbers[c.line[i]]
    return count


@step
def _count(c: Contingency, y: int, cells: Span) -> None:
    codes = _column(c, y)
    width = c.categories[y]
    fill(cells, 0)
    for i in range(len(c.line)):
        cells[c.line[i] * width + codes[i]] += 1


@step
def _sum_strata(c: Contingency, test: int, cells: Span, height: int, width: int) -> None:
    column_sums = window(c.column_sums, 0, width)
    half = 0.0
    df = 0
    for start in range(0, len(cells), height * width):
        fill(column_sums, 0)
        rows_seen = 0
        for row_start in range(start, start + height * width, width):
            row_sum = 0
            for j in range(width):
                count = cells[row_start + j]
                half += c.n_log_n[count]
                row_sum += count
                column_sums[j] += count
            half -= c.n_log_n[row_sum]
            rows_seen += row_sum > 0
        total = 0
        columns_seen = 0
        for column_sum in column_sums:
            half -= c.n_log_n[column_sum]
            total += column_sum
            columns_seen += column_sum > 0
        half += c.n_log_n[total]
        df += (rows_seen - 1) * (columns_seen - 1)
    c.statistic[test] = 2 * half
    c.df[test] = df
