"""Partial correlations: every statement from one correlation matrix, many at a time."""

from collections.abc import Iterator
from typing import NamedTuple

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

# A variable with less of its variance left than this is a function of the others, up to rounding.
_NOTHING_LEFT = 1e-10
# The submatrices of one chunk of statements have about this many entries, to stay in the cache.
_CHUNK_ENTRIES = 1 << 18


class PartialCorrelations(NamedTuple):
    """One of the `values` is NaN if the given variables determine x or y. The `ranks` count the
    given variables that are not redundant."""

    values: Array
    ranks: Array


def partial_correlations(matrix: Array, x: Array, y: Array, given: Array) -> PartialCorrelations:
    """Of `x[i]` and `y[i]` given the row `given[i]`, all as positions in a correlation matrix."""
    variables = np.column_stack([given, x, y])
    blocks = matrix[variables[:, :, None], variables[:, None, :]]
    # The slight ridge handles a redundant variable.
    among_given = blocks[:, :-2, :-2] + 1e-13 * np.eye(given.shape[1])
    coefficients = np.linalg.solve(among_given, blocks[:, :-2])
    covariances = blocks[:, -2:, -2:] - blocks[:, -2:, :-2] @ coefficients[:, :, -2:]
    variances = covariances.diagonal(axis1=1, axis2=2)
    variances = np.where(variances > _NOTHING_LEFT, variances, np.nan)
    values = covariances[:, 0, 1] / np.sqrt(variances.prod(axis=1))
    # The given variables' regression on themselves is a projection, whose trace is its rank.
    ranks = coefficients.trace(axis1=1, axis2=2).round()
    return PartialCorrelations(values.clip(-1 + 1e-15, 1 - 1e-15), ranks)


def correlation_test(r: Array, rows: int, ranks: Array, level: float) -> Result:
    """The p-value is by Student's t, which is exact. That by Fisher's z is too small in the far
    tail, where Holm's correction looks, so his z gives only the interval."""
    freedom = rows - ranks - 2
    t = r * np.sqrt(freedom / (1 - r * r))
    margin = special.ndtri((1 + level) / 2) / np.sqrt(freedom - 1)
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
        x, y = statements.x[at], statements.y[at]
        r, ranks = partial_correlations(matrix, place[x], place[y], place[given])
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
