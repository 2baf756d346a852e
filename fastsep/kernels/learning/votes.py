"""Counting how many of a pair's separators hold each of some nodes."""

from fastsep.kernels.learning.table import given_of, row_of
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span


class Tally(Bundle):
    """The counts so far. Each pair has a run of entries, each with one node, its *candidate*."""

    nodes: int
    pair_of: I32  # a symmetric matrix with each pair's number. Pair 0 is all that are not wanted.
    start: I64  # where the entries of each pair begin, and then where the last ones end
    candidate: I32
    separators: I64  # of each pair
    holding: I64  # for each entry, how many of those hold its candidate


class Verdicts(Bundle):
    """A table of tests, and which of them found independence."""

    size: int
    table: I32
    is_independent: U8


@kernel
def count_separators(tally: Tally, verdicts: Verdicts) -> None:
    """Count the rows of a table that found independence."""
    for i in range(len(verdicts.is_independent)):
        if verdicts.is_independent[i]:
            _count(tally, row_of(verdicts.table, verdicts.size, i))


@step
def _count(tally: Tally, row: Span) -> None:
    pair = tally.pair_of[row[0] * tally.nodes + row[1]]
    tally.separators[pair] += 1
    for entry in range(tally.start[pair], tally.start[pair + 1]):
        candidate = tally.candidate[entry]
        for v in given_of(row):
            tally.holding[entry] += v == candidate
