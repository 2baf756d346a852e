"""The G test of independence within strata, calibrated for sparse tables.

The usual chi-squared reference needs several rows in each cell, and conditioning soon leaves
fewer. But G is exactly a sum over 2 by 2 tables (Lancaster 1949), each of them hypergeometric
given its margins. Their first three cumulants are summed here term by term, and the reference is
the shifted gamma distribution that has them. With full cells, that is the chi-squared again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from fastsep.data.checks.statements import Result
from fastsep.data.common import MIN_FREE_ROWS, Array
from fastsep.data.means import normal_critical_value
from fastsep.data.variables import Variable, strata

NAME = "stratified G"
# A larger table would take gigabytes, and be nearly empty.
MAX_CELLS = 10_000_000
# Margins that allow no smaller p-value than this leave a test without power.
_LEAST_P = 0.01
# A hypergeometric count is summed over this many standard deviations either way, and a few more
# values besides. The probability beyond is lost in rounding.
_DEVIATIONS, _SPARE_VALUES = 8, 10


class _TwoByTwo(NamedTuple):
    """Tables of 2 by 2, each by the count in one corner, its two margins, and its total."""

    corner: Array
    row: Array
    column: Array
    total: Array

    def sum_over_cells(self, lookup: Array) -> Array:
        """For each table, the sum of `lookup[count]` over its four cells."""
        k, row, column, total = self
        return np.asarray(
            lookup[k] + lookup[row - k] + lookup[column - k] + lookup[total - row - column + k]
        )


class _NullDistribution(NamedTuple):
    """The distribution of G under independence, given the margins."""

    excess: float  # of the observed G over its mean
    variance: float
    third_cumulant: float
    observed_log_p: float  # the log-probability of the very tables that were seen
    least_log_p: float  # that of the least likely ones


def stratified_table(x: Variable, y: Variable, given: Sequence[Variable]) -> Array | None:
    """The counts by stratum, x and y, in the strata where both vary. None if it is too large."""
    stratum, count = strata(given, len(x.values))
    shape = count, len(x.levels), len(y.levels)
    if count * shape[1] * shape[2] > MAX_CELLS:
        return None
    cell = (stratum * shape[1] + x.values) * shape[2] + y.values
    table = np.bincount(cell, minlength=count * shape[1] * shape[2]).reshape(shape)
    x_varies = np.count_nonzero(table.sum(axis=2), axis=1) > 1
    y_varies = np.count_nonzero(table.sum(axis=1), axis=1) > 1
    return np.asarray(table[x_varies & y_varies])


class StratifiedTest:
    """Tests on samples of up to `most_rows` rows, which sets the size of two look-up tables."""

    def __init__(self, most_rows: int, level: float) -> None:
        counts = np.arange(most_rows + 1)
        self._k_log_k = special.xlogy(counts, counts)
        self._log_factorial = special.gammaln(counts + 1)
        self._z = normal_critical_value(level)

    def __call__(self, x: Variable, y: Variable, given: Sequence[Variable]) -> Result | None:
        """None if the table is too large, or too sparse to have power."""
        table = stratified_table(x, y, given)
        if table is None or table.sum() - len(table) + 1 < MIN_FREE_ROWS:
            return None
        null = self._null_distribution(_lancaster_partition(table))
        if null.least_log_p > np.log(_LEAST_P) or null.variance < 1e-9:
            return None
        # A scale of 2 is the chi-squared's own, and no tail is taken to be lighter than that.
        scale = max(null.third_cumulant / (2 * null.variance), 2)
        shape = null.variance / scale**2
        tail = special.gammaincc(shape, max(shape + null.excess / scale, 0))
        p_value = max(tail, np.exp(null.observed_log_p))  # an exact p-value is never less
        return Result(NAME, p_value, null.excess, *self._effect_size(null, len(x.values)))

    def _null_distribution(self, observed: _TwoByTwo) -> _NullDistribution:
        possible, source, starts = _possible_tables(observed)
        _, row, column, total = observed
        log_factorial = self._log_factorial
        margins = (row, total - row, column, total - column)
        log_margins = sum(log_factorial[each] for each in margins) - log_factorial[total]
        log_p = log_margins[source] - possible.sum_over_cells(log_factorial)
        p = np.exp(log_p)
        # Each possible table's G less the observed table's. The terms in the margins cancel.
        k_log_k = self._k_log_k
        g = 2 * (possible.sum_over_cells(k_log_k) - observed.sum_over_cells(k_log_k)[source])
        means = np.add.reduceat(p * g, starts)
        deviations = g - means[source]
        squares = deviations * deviations
        return _NullDistribution(
            excess=-means.sum(),
            variance=p @ squares,
            third_cumulant=p @ (squares * deviations),
            observed_log_p=(log_margins - observed.sum_over_cells(log_factorial)).sum(),
            least_log_p=np.minimum.reduceat(log_p, starts).sum(),
        )

    def _effect_size(self, null: _NullDistribution, rows: int) -> Array:
        """The correlation that has as much mutual information (Linfoot 1957), and its limits.

        A noncentrality λ adds λ to the mean of G, and about 4 λ to its variance. The limits are the
        values of λ from which the observed G is z standard deviations away.
        """
        z = self._z
        excess = max(null.excess, 0)
        centre = excess + 2 * z * z
        margin = z * np.sqrt(4 * excess + 4 * z * z + null.variance)
        is_significant = excess > z * np.sqrt(null.variance)
        low = max(centre - margin, 0) if is_significant else 0
        noncentralities = np.array([excess, low, centre + margin])
        return np.asarray(np.sqrt(-np.expm1(-noncentralities / rows)))


def _lancaster_partition(table: Array) -> _TwoByTwo:
    """Each cell against all that lies above it and to its left, where the margins leave it free."""
    down = table.cumsum(axis=1)
    across = table.cumsum(axis=2)
    corner, row, column, total = (t[:, 1:, 1:] for t in (table, across, down, down.cumsum(axis=2)))
    is_free = (row > 0) & (row < total) & (column > 0) & (column < total)
    return _TwoByTwo(corner[is_free], row[is_free], column[is_free], total[is_free])


def _possible_tables(observed: _TwoByTwo) -> tuple[_TwoByTwo, Array, Array]:
    """All tables with the margins of an observed one; which one that is; and where each's start."""
    _, row, column, total = observed
    expected = row * column / total
    deviation = np.sqrt(expected * (1 - row / total) * (1 - column / total))
    reach = _DEVIATIONS * deviation + _SPARE_VALUES
    lowest = np.maximum(np.maximum(row + column - total, 0), expected - reach).astype(np.intp)
    highest = np.minimum(np.minimum(row, column), expected + reach).astype(np.intp)
    sizes = highest - lowest + 1
    starts = sizes.cumsum() - sizes
    source = np.arange(len(sizes)).repeat(sizes)
    counts = np.arange(len(source)) + (lowest - starts)[source]
    return _TwoByTwo(counts, row[source], column[source], total[source]), source, starts
