"""Asking a learner's tests, in batches."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from fastsep.core.arrays import Bools, Bytes, Int32s
from fastsep.graph import seam
from fastsep.learners.independence.base import INDEPENDENT, IndependenceTest

if TYPE_CHECKING:
    from fastsep.engine.learning import SubsetTasks

Progress = Callable[[str], object]
# This bounds the memory of a level, however many tests it has.
MOST_BATCH_ROWS = 1 << 18
_TESTS_A_PAIR = 3


class Asker:
    """Makes the tests of one run of a learner, and counts them."""

    def __init__(
        self, tests: IndependenceTest, threads: int | None, progress: Progress | None
    ) -> None:
        self.tests = tests
        self.threads = threads
        self.stage = ""  # what the progress reports begin with
        self.made = 0
        self.skipped = 0
        self.why_skipped = ""  # of the first test that could not be made
        self._progress = progress

    def verdicts(self, table: Int32s) -> Bytes:
        """The verdict on each row of a table."""
        verdicts = self.tests.decide(table, self.threads)
        skipped = np.flatnonzero(verdicts > INDEPENDENT)
        if len(skipped) and not self.skipped:
            first = skipped[0]
            self.why_skipped = self.tests.why_undecided(table[first], int(verdicts[first]))
        self.skipped += len(skipped)
        self.count(len(table) - len(skipped))
        return verdicts

    def count(self, made: int) -> None:
        """Count some tests, and report the progress."""
        self.made += made
        if self._progress:
            self._progress(f"{self.stage}, {self.made:,} tests so far")

    def first_separators(
        self, tasks: SubsetTasks, size: int, is_open: Bools, in_pool: Bools
    ) -> list[Int32s]:
        """Tables with one separator of this size for each open pair that has any.

        Those pairs are cleared in `is_open`. The empty set is not listed, since most pairs have it.
        """
        batches = seam.engine.SubsetTests(tasks, size, is_open, in_pool, self._batch_rows(tasks))
        tables = []
        for table in batches:
            separated = batches.close_pairs(self.verdicts(table) == INDEPENDENT)
            if size and len(separated):
                tables.append(separated)
        return tables

    def every_test(
        self, tasks: SubsetTasks, size: int, is_wanted: Bools, in_pool: Bools
    ) -> Iterator[tuple[Int32s, Bools]]:
        """All the tests of the pairs in `is_wanted`: tables, and which rows found independence."""
        rows = self._batch_rows(tasks)
        for table in seam.engine.SubsetTests(tasks, size, is_wanted, in_pool, rows):
            yield table, self.verdicts(table) == INDEPENDENT

    def _batch_rows(self, tasks: SubsetTasks) -> int:
        """A few tests for each pair. It must not depend on the threads, or the results would."""
        pairs = int((tasks.target_stop - tasks.target_start).sum())
        return max(self.tests.least_batch_rows, min(_TESTS_A_PAIR * pairs, MOST_BATCH_ROWS))
