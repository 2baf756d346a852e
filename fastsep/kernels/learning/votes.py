"""Counting how many of a pair's separators hold each of some nodes."""

from fastsep.kernels.learning.table import given_of, row_of
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel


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
    """Add the rows of a table. A dependent one adds 0, which avoids a branch."""
    size = verdicts.size
    nodes = tally.nodes
    for i in range(len(verdicts.is_independent)):
        row = row_of(verdicts.table, size, i)
        vote = verdicts.is_independent[i]
        pair = tally.pair_of[row[0] * nodes + row[1]]
        tally.separators[pair] += vote
        entry = tally.start[pair]
        while entry < tally.start[pair + 1]:
            candidate = tally.candidate[entry]
            held = 0
            for v in given_of(row):
                held += v == candidate
            tally.holding[entry] += vote * held
            entry += 1
