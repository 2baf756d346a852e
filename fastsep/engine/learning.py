"""The kernels of structure learning, on numpy arrays.

A table of tests has a row of positions for each: x, y, and the nodes that are given. The caller
vouches that they are in range.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsep.core.arrays import Bools, Bytes, Int32s, Int64s
from fastsep.core.control import Control
from fastsep.core.edges import Ends, joined
from fastsep.core.sets import NodeSets
from fastsep.engine.classes.marked import edges_of, marked
from fastsep.engine.classes.rules import apply_fci, apply_meek, separators_of
from fastsep.kernels.learning import contingency, correlations, subsets, votes
from fastsep.kernels.snapshot import NONE

Floats = NDArray[np.float64]


class SubsetTasks(NamedTuple):
    """Task i tests `node[i]` against each of its targets, given subsets of its pool.

    Those are `targets[target_start[i]:target_stop[i]]` and `pool[pool_start[i]:pool_start[i + 1]]`.
    """

    node: Int32s
    target_start: Int64s
    target_stop: Int64s
    targets: Int32s
    pool_start: Int64s
    pool: Int32s


class SubsetTests:
    """The tests of some tasks with subsets of one size, in batches of about `batch_rows`.

    Only the pairs that are set in the symmetric matrix `is_open` are tested. Where `in_pool[s, y]`
    holds for each s of a subset, y tries that subset itself, and no higher node repeats the test.
    """

    def __init__(
        self, tasks: SubsetTasks, size: int, is_open: Bools, in_pool: Bools, batch_rows: int
    ) -> None:
        nodes = len(is_open)
        self._table = np.empty((batch_rows + nodes, size + 2), np.int32)
        self._level = subsets.Level(
            nodes=nodes,
            size=size,
            is_open=is_open.reshape(-1).view(np.uint8),
            in_pool=in_pool.reshape(-1).view(np.uint8),
            chosen=np.empty(len(tasks.node) * size, np.int32),
            queue=np.empty(len(tasks.node), np.int32),
            open_targets=np.empty(nodes, np.int32),
            given=np.empty(size, np.int32),
            batch_rows=batch_rows,
            table=self._table.reshape(-1),
            is_independent=np.empty(len(self._table), np.uint8),
            **tasks._asdict(),
        )
        subsets.start_level(self._level)

    def __iter__(self) -> Iterator[Int32s]:
        """Each batch as a table, which the next batch overwrites."""
        while self._level.waiting:
            if rows := subsets.list_tests(self._level):
                yield self._table[:rows]

    def close_pairs(self, is_independent: Bools) -> Int32s:
        """Clear `is_open` for the pairs that the last batch separated, and give a row for each."""
        rows = len(is_independent)
        self._level.is_independent[:rows] = is_independent
        return self._table[: subsets.close_pairs(self._level, rows)].copy()


class Tally:
    """For each entry (x, y, candidate): how many sets separate x and y, and how many hold it.

    The entries come sorted by x and y, with x < y.
    """

    def __init__(self, nodes: int, x: Int32s, y: Int32s, candidate: Int32s) -> None:
        is_first = np.ones(len(x), np.bool_)
        is_first[1:] = (x[1:] != x[:-1]) | (y[1:] != y[:-1])
        self._pair = is_first.cumsum()
        pair_of = np.zeros((nodes, nodes), np.int32)
        pair_of[x, y] = self._pair
        pair_of[y, x] = self._pair
        start = np.concatenate([[0], np.flatnonzero(is_first), [len(x)]])
        self._tally = votes.Tally(
            nodes=nodes,
            pair_of=pair_of.reshape(-1),
            start=start,
            candidate=candidate,
            separators=np.zeros(len(start) - 1, np.int64),
            holding=np.zeros(len(x), np.int64),
        )

    def add(self, table: Int32s, is_independent: Bools) -> None:
        """Count the separators among some tests."""
        verdicts = votes.Verdicts(
            size=table.shape[1] - 2,
            table=table.reshape(-1),
            is_independent=is_independent.view(np.uint8),
        )
        votes.count_separators(self._tally, verdicts)

    def counts(self) -> tuple[Int64s, Int64s]:
        """Both counts of each entry."""
        return self._tally.separators[self._pair], self._tally.holding


def partial_correlations(matrix: Floats, table: Int32s) -> tuple[Floats, Int32s]:
    """For each test, r * |r| of its partial correlation r, and the rank of its given nodes.

    The first is NaN if x or y is a linear function of the given nodes. A given node that is a
    linear function of the others is passed over.
    """
    rows, size = len(table), table.shape[1] - 2
    work = correlations.Correlations(
        nodes=len(matrix),
        matrix=matrix.reshape(-1),
        size=size,
        table=table.reshape(-1),
        slopes=np.empty((size + 1) * size // 2),
        precisions=np.empty(size),
        covariances=np.empty(size),
        signed_square=np.empty(rows),
        rank=np.empty(rows, np.int32),
    )
    correlations.partial_correlations(work)
    return work.signed_square, work.rank


def g_statistics(
    codes: Bytes, categories: Int32s, n_log_n: Floats, most_df: int, table: Int32s
) -> tuple[Floats, Int64s]:
    """For each test, the G statistic and its degrees of freedom.

    `codes[v]` is the column of node v, which has `categories[v]` values and at least two. The
    degrees of freedom are negative for a test that would have over `most_df` with no empty cell.
    """
    observations, size = codes.shape[1], table.shape[1] - 2
    widest = int(categories.max())
    work = contingency.Contingency(
        codes=codes.reshape(-1),
        categories=categories,
        n_log_n=n_log_n,
        most_df=most_df,
        size=size,
        table=table.reshape(-1),
        line=np.empty(observations, np.int64),
        numbers=np.empty(min(widest**size, observations * widest), np.int32),
        cells=np.empty(4 * most_df, np.int32),
        column_sums=np.empty(widest, np.int32),
        statistic=np.empty(len(table)),
        df=np.empty(len(table), np.int64),
    )
    contingency.g_statistics(work)
    return work.statistic, work.df


def after_meeks_rules(n: int, edges: Mapping[str, Ends]) -> dict[str, Ends]:
    """The edges once no rule orients another. One that the rules turn both ways becomes `<->`."""
    graph = marked(n, edges)
    apply_meek(graph, Control())
    return edges_of(graph)


def after_fci_rules(
    n: int, edges: Mapping[str, Ends], pairs: Ends, sets: NodeSets, unknown: Ends
) -> tuple[dict[str, Ends], Ends]:
    """The edges once no rule changes a circle, and the ends at which the rules disagreed.

    `sets` separate `pairs`, nothing is known to separate `unknown`, and the empty set the rest.
    """
    no_set = NodeSets.adopt(np.full(len(unknown[0]), NONE, np.int32))
    separators = separators_of(*joined(pairs, unknown), NodeSets.concatenate([sets, no_set]))
    graph = marked(n, edges)
    contested = apply_fci(graph, separators, Control())
    return edges_of(graph), contested
