"""Partial correlations: every statement from one correlation matrix, many at a time."""

import numpy as np
from scipy import special

from fastsep.data.columns import MIN_FREE_ROWS
from fastsep.data.common import Array
from fastsep.data.statements import DETERMINED, Results, Statements

# A column with less of its variance left than this is a function of the others, up to rounding.
_NOTHING_LEFT = 1e-10
_CHUNK_ENTRIES = 1 << 18


def record_correlations(
    values: Array, place: Array, statements: Statements, which: Array, level: float, out: Results
) -> None:
    """Test the statements `which`. Node v has the standardized column `values[place[v]]`."""
    matrix = values @ values.T / (rows := values.shape[1])
    sizes, starts = statements.given.sizes[which], statements.given.offsets[which]
    for size in np.unique(sizes).tolist():
        alike, step = np.flatnonzero(sizes == size), _CHUNK_ENTRIES // (size + 2) ** 2 + 1
        for chunk in np.split(alike, range(step, len(alike), step)):
            at = which[chunk]
            given = statements.given.indices[starts[chunk] + np.arange(size)[:, None]]
            nodes = place[np.vstack([given, statements.x[at], statements.y[at]])]
            blocks = matrix[nodes.T[:, :, None], nodes.T[:, None, :]]
            # The slight ridge passes over a redundant column, and the trace counts the others.
            slopes = np.linalg.solve(blocks[:, :-2, :-2] + 1e-13 * np.eye(size), blocks[:, :-2])
            left = blocks[:, -2:, -2:] - blocks[:, -2:, :-2] @ slopes[:, :, -2:]
            _record(left.T, rows - slopes.trace(0, 1, 2).round(), rows, at, level, out)


def _record(left: Array, free: Array, rows: int, at: Array, level: float, out: Results) -> None:
    determined = np.minimum(left[0, 0], left[1, 1]) <= _NOTHING_LEFT
    out.reason[at[determined]] = DETERMINED
    out.reason[at[free < MIN_FREE_ROWS]] = "too few rows"
    good = ~determined & (free >= MIN_FREE_ROWS)
    left, free, at = left[..., good], free[good], at[good]

    r = np.clip(left[0, 1] / np.sqrt(left[0, 0] * left[1, 1]), -1 + 1e-15, 1 - 1e-15)
    margin = special.ndtri((1 + level) / 2) / np.sqrt(free - 3)
    out.test[at], out.estimate[at] = "partial correlation", r
    out.low[at], out.high[at] = np.tanh(np.arctanh(r) - margin), np.tanh(np.arctanh(r) + margin)
    # Student's t is exact. Fisher's z is too eager in the far tail, where Holm's method looks.
    out.p[at] = 2 * special.stdtr(free - 2, -np.abs(r) * np.sqrt((free - 2) / (1 - r * r)))
    out.gain[at] = -rows * np.log1p(-r * r) - 1
