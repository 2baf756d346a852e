"""Partial correlations: every statement from one correlation matrix, many at a time.

They come from the kernel that `fs.FisherZ` uses.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from fastsep.data.checks.statements import (
    DETERMINED,
    TOO_FEW_ROWS,
    Result,
    Results,
    Statements,
    correlation_gain,
)
from fastsep.data.common import MIN_FREE_ROWS, Array
from fastsep.data.means import normal_critical_value
from fastsep.graph import seam

# The submatrices of one chunk of statements have about this many entries, which keeps it short.
_CHUNK_ENTRIES = 1 << 20


def correlation_test(r: Array, rows: int, ranks: Array, level: float) -> Result:
    """The p-value is by Student's t, which is exact. That by Fisher's z is too small in the far
    tail, where Holm's correction looks, so his z gives only the interval."""
    freedom = rows - ranks - 2
    t = r * np.sqrt(freedom / (1 - r * r))
    margin = normal_critical_value(level) / np.sqrt(freedom - 1)
    return Result(
        "partial correlation",
        p_value=2 * special.stdtr(freedom, -abs(t)),
        gain=correlation_gain(r, rows),
        estimate=r,
        low=np.tanh(np.arctanh(r) - margin),
        high=np.tanh(np.arctanh(r) + margin),
    )


def record_correlations(
    values: Array, place: Array, statements: Statements, which: Array, level: float, out: Results
) -> None:
    """Test the statements `which`. Node v has the standardized variable `values[place[v]]`."""
    rows = values.shape[1]
    matrix = values @ values.T / rows
    for at, given in _chunks_of_one_size(statements, which):
        table = place[np.column_stack([statements.x[at], statements.y[at], given])]
        signed_squares, ranks = seam.engine.partial_correlations(matrix, table.astype(np.int32))
        r = np.copysign(np.sqrt(abs(signed_squares)), signed_squares).clip(-1 + 1e-15, 1 - 1e-15)
        has_rows = rows - ranks >= MIN_FREE_ROWS
        out.leave_untested(at[np.isnan(r)], DETERMINED)
        out.leave_untested(at[~has_rows], TOO_FEW_ROWS)
        testable = has_rows & ~np.isnan(r)
        out.record(at[testable], correlation_test(r[testable], rows, ranks[testable], level))


def _chunks_of_one_size(statements: Statements, which: Array) -> Iterator[tuple[Array, Array]]:
    """Statements with equally many given nodes, and a matrix of those nodes."""
    sets = statements.given
    sizes = sets.offsets[which + 1] - sets.offsets[which]
    for size in np.unique(sizes).tolist():
        alike = which[sizes == size]
        step = _CHUNK_ENTRIES // (size + 2) ** 2 + 1
        for start in range(0, len(alike), step):
            at = alike[start : start + step]
            yield at, sets.indices[sets.offsets[at, None] + np.arange(size)]
