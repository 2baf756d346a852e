"""The G test of independence within strata, calibrated for sparse tables.

The usual chi-squared reference needs several rows in each cell, and conditioning soon leaves
fewer. But G is exactly a sum over 2 by 2 tables (Lancaster 1949), each of them hypergeometric
given its margins. Their first three cumulants are summed here term by term, and the reference is
the shifted gamma distribution that has them. With full cells, that is the chi-squared again.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from fastsep.data.columns import MIN_FREE_ROWS, Column, strata
from fastsep.data.common import Array
from fastsep.data.statements import Results

MAX_CELLS = 10_000_000
# Margins that allow no smaller p-value than this leave a test without power.
_LEAST_P = 0.01


class StratifiedTest:
    """Tests on one sample, whose size sets that of two look-up tables."""

    def __init__(self, rows: int, level: float) -> None:
        self._rows, self._z, k = rows, special.ndtri((1 + level) / 2), np.arange(rows + 1)
        self._k_log_k, self._log_factorial = special.xlogy(k, k), special.gammaln(k + 1)

    def record(self, x: Column, y: Column, given: Sequence[Column], at: int, out: Results) -> None:
        """Record nothing if the table is too large, or too sparse to have power."""
        stratum, count = strata(given, self._rows)
        if count * x.size * y.size > MAX_CELLS:
            return
        cells = (stratum * x.size + x.values) * y.size + y.values
        table = np.bincount(cells, minlength=count * x.size * y.size).reshape(-1, x.size, y.size)
        varies = ((table.sum(1) > 0).sum(1) > 1) & ((table.sum(2) > 0).sum(1) > 1)
        table = table[varies]
        if table.sum() - len(table) + 1 < MIN_FREE_ROWS:
            return
        excess, variance, third, log_p, least_log_p = self._moments(*_two_by_two(table))
        if least_log_p > np.log(_LEAST_P) or variance < 1e-9:
            return
        # A scale of 2 is the chi-squared's own, and no tail is taken to be lighter than that.
        scale = max(third / (2 * variance), 2)
        shape = variance / scale**2
        tail = special.gammaincc(shape, max(shape + excess / scale, 0))
        # No p-value is less than the probability of the very table that was seen.
        out.test[at], out.p[at], out.gain[at] = "stratified G", max(tail, np.exp(log_p)), excess
        out.estimate[at], out.low[at], out.high[at] = self._effect(excess, variance)

    def _moments(self, corner: Array, row: Array, column: Array, total: Array) -> Array:
        """G less its mean; its variance and third cumulant; the log-probability of these tables,
        and that of the least likely ones."""
        centre = row * column / total
        reach = 8 * np.sqrt(centre * (1 - row / total) * (1 - column / total)) + 10
        first = np.maximum(np.maximum(row + column - total, 0), centre - reach).astype(np.intp)
        last = np.minimum(np.minimum(row, column), centre + reach).astype(np.intp)
        sizes = last - first + 1
        starts, piece = sizes.cumsum() - sizes, np.arange(len(sizes)).repeat(sizes)
        possible = np.arange(len(piece)) + (first - starts)[piece]

        def over_cells(f: Array, k: Array, i: Array | slice) -> Array:
            r, c, n = row[i], column[i], total[i]
            return np.asarray(f[k] + f[r - k] + f[c - k] + f[n - r - c + k])

        f, every = self._log_factorial, slice(None)
        margins = f[row] + f[total - row] + f[column] + f[total - column] - f[total]
        log_p = margins[piece] - over_cells(f, possible, piece)
        # G's terms in the margins alone are left out, as they cancel against its mean.
        seen = over_cells(self._k_log_k, corner, every)
        p, g = np.exp(log_p), 2 * (over_cells(self._k_log_k, possible, piece) - seen[piece])
        mean = np.add.reduceat(p * g, starts)
        g -= mean[piece]
        seen_log_p = (margins - over_cells(f, corner, every)).sum()
        least_log_p = np.minimum.reduceat(log_p, starts).sum()
        return np.array([-mean.sum(), p @ (g * g), p @ (g * g * g), seen_log_p, least_log_p])

    def _effect(self, excess: float, variance: float) -> Array:
        """The correlation that has as much mutual information (Linfoot 1957), and its interval.

        A noncentrality λ adds λ to the mean of G, and about 4 λ to its variance.
        """
        z, excess = self._z, max(excess, 0)
        margin = z * np.sqrt(4 * excess + 4 * z * z + variance)
        low = excess + 2 * z * z - margin if excess > z * np.sqrt(variance) else 0
        noncentrality = np.array([excess, max(low, 0), excess + 2 * z * z + margin])
        return np.asarray(np.sqrt(-np.expm1(-noncentrality / self._rows)))


def _two_by_two(table: Array) -> tuple[Array, Array, Array, Array]:
    """Each cell against all that lies before it in its stratum: the count, margins and total."""
    down, across = table.cumsum(1), table.cumsum(2)
    corner, row, column, total = (t[:, 1:, 1:] for t in (table, across, down, down.cumsum(2)))
    free = (row > 0) & (row < total) & (column > 0) & (column < total)
    return corner[free], row[free], column[free], total[free]
