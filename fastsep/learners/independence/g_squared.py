"""The G² test of independence between categories."""

from __future__ import annotations

import copy
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsep.core.arrays import Bytes, Int32s
from fastsep.core.errors import InvalidQuery
from fastsep.core.extras import require
from fastsep.core.names import show
from fastsep.graph import seam
from fastsep.learners.independence.base import (
    INDEPENDENT,
    IndependenceTest,
    checked_alpha,
    require_few_enough,
)
from fastsep.learners.independence.columns import as_codes, constant_column

_TOO_FEW_ROWS = INDEPENDENT + 1
_NO_VARIATION = INDEPENDENT + 2
# A slice of tests counts about this many values, which takes a millisecond.
_COUNTS_A_SLICE = 1 << 20
_LEAST_ROWS_A_SLICE = 8


class GSquared(IndependenceTest):
    """Tests for categories: each distinct value of a column is one. It needs the extra `data`.

    `data` is a data frame, or a numpy array whose nodes are then 0 to n-1. Two nodes count as
    independent unless the likelihood ratio G², summed over the combinations of the given nodes,
    is significant at `alpha`. A missing value and a constant column are errors.

    A test is not made if the data have fewer than `rows_per_df` rows for each degree of freedom, or
    if the two nodes never both vary while the given nodes stay the same. A learner then keeps the
    edge unless another test removes it, and warns. Near that limit, G² finds dependence far more
    often than `alpha` says.

    >>> import numpy as np
    >>> a, b, c = np.random.default_rng(0).integers(2, size=(3, 500))
    >>> tests = GSquared({"A": a, "B": b, "C": a + b + c}, alpha=0.01)
    >>> tests("A", "B"), tests("A", "B", given="C")
    (True, False)
    """

    least_batch_rows = 4096
    rows_per_df: float
    _categories: Int32s  # how many each column has

    def __init__(self, data: Any, alpha: float = 0.01, *, rows_per_df: float = 5) -> None:
        self.alpha = checked_alpha(alpha)
        if not isinstance(rows_per_df, Real) or not rows_per_df >= 1:
            raise InvalidQuery(f"rows_per_df must be a number from 1, not {show(rows_per_df)}")
        self.rows_per_df = rows_per_df
        self.names, codes = as_codes(data)
        require_few_enough(self.names)
        self._categories = codes.max(axis=1).astype(np.int32) + 1
        self._fit(codes)

    def _fit(self, codes: Bytes) -> None:
        self._codes = np.ascontiguousarray(codes)
        self._most_df = int(self.rows // self.rows_per_df)
        counts = np.arange(self.rows + 1.0)
        self._n_log_n = _special().xlogy(counts, counts)
        widest = np.argsort(-self._categories, kind="stable")[:2]
        if len(widest) == 2 and (self._categories[widest] - 1).prod() > self._most_df:
            first, second = self._categories[widest]
            raise InvalidQuery(
                f"{self.rows:,} rows are too few to test {self.spell(widest.astype(np.int32))}, "
                f"which have {first} and {second} categories; merge some, or leave a column out"
            )

    @property
    def rows(self) -> int:
        """How many rows of data the tests rest on."""
        return int(self._codes.shape[1])

    def on_rows(self, rows: NDArray[np.intp]) -> Self:
        codes = self._codes.take(rows, axis=1)
        for v in np.flatnonzero(np.ptp(codes, axis=1) == 0)[:1].tolist():
            raise constant_column(self.nodes[v])
        tests = copy.copy(self)
        tests._fit(codes)
        return tests

    def decide(self, table: Int32s, threads: int | None) -> Bytes:
        rows = max(_COUNTS_A_SLICE // self.rows, _LEAST_ROWS_A_SLICE)
        return self._in_slices(self._decide, table, rows, threads)

    def _decide(self, table: Int32s) -> Bytes:
        statistic, df = seam.engine.g_statistics(
            self._codes, self._categories, self._n_log_n, self._most_df, table
        )
        # Rounding can leave the statistic of an exactly independent table just below 0.
        p_values = _special().chdtrc(np.maximum(df, 1), np.maximum(statistic, 0))
        verdicts: Bytes = (p_values > self.alpha).view(np.uint8)
        verdicts[df < 0] = _TOO_FEW_ROWS
        verdicts[df == 0] = _NO_VARIATION
        return verdicts

    def why_undecided(self, test: Int32s, verdict: int) -> str:
        if verdict == _TOO_FEW_ROWS:
            return f"{self.rows:,} rows are too few to test {self.spell(test)}"
        return (
            f"{self.spell(test)} cannot be tested, since the two never both vary while the given "
            "columns stay the same"
        )

    def __repr__(self) -> str:
        return f"<GSquared at {self.alpha:g} on {self.rows:,} rows of {len(self.names):,} nodes>"


def _special() -> Any:
    return require("scipy.special", "GSquared", "'fastsep[data]'")
