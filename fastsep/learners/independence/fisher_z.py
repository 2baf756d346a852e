"""Fisher's z test of partial correlations."""

from __future__ import annotations

import copy
import math
from numbers import Integral
from statistics import NormalDist
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsep.core.arrays import Bytes, Int32s
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Names, Nodes, show
from fastsep.core.spelling import spell_list
from fastsep.graph import seam
from fastsep.learners.independence.base import (
    IndependenceTest,
    checked_alpha,
    names_from,
    require_few_enough,
)
from fastsep.learners.independence.columns import (
    Floats,
    as_numbers,
    constant_column,
    refuse_missing,
)

_ROWS_A_SLICE = 1 << 15
# The variance of z is 1 / (rows - given - 3), so the test needs this many rows beyond `given`.
_SPARE_ROWS = 4
# Two columns whose squared correlation is within this of 1 are collinear, up to rounding.
_COLLINEAR = 1e-10
# With this many rows for each column, no columns are collinear by chance, even if rows repeat.
_ROWS_A_COLUMN = 2
# What a covariance matrix that was printed with a few digits may be off by.
_ROUNDING = 1e-6


class FisherZ(IndependenceTest):
    """Tests for numbers that depend on each other linearly, with roughly normal noise.

    `data` is a data frame, or a numpy array whose nodes are then 0 to n-1. Two nodes count as
    independent unless Fisher's z of their partial correlation is significant at `alpha`. A missing
    value, a constant column, collinear columns, and a test with too few rows are errors.

    >>> import numpy as np
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 500))
    >>> tests = FisherZ({"A": a, "B": b, "C": a + b + noise}, alpha=0.01)
    >>> tests("A", "B"), tests("A", "B", given="C")
    (True, False)
    """

    _centered: Floats | None  # the data less their means, for resampling

    def __init__(self, data: Any, alpha: float = 0.01) -> None:
        self.alpha = checked_alpha(alpha)
        self.names, values = as_numbers(data)
        require_few_enough(self.names)
        if len(values) == len(self.names) > 1 and np.allclose(values, values.T, atol=0):
            raise InvalidQuery(
                "the data are a symmetric matrix; for covariances or correlations, "
                "use FisherZ.from_covariance(matrix, rows)"
            )
        self._fit(values)
        self._require_full_rank()

    @classmethod
    def from_covariance(
        cls, matrix: Any, rows: int, alpha: float = 0.01, *, nodes: Nodes | None = None
    ) -> FisherZ:
        """The tests on data of which only the covariances, or the correlations, are at hand.

        `rows` is how many the data had. The nodes are `nodes`, or a frame's columns, or 0 to n-1.

        >>> matrix = [[1, 0.5, 0.25], [0.5, 1, 0.5], [0.25, 0.5, 1]]
        >>> FisherZ.from_covariance(matrix, 1000, nodes=["A", "B", "C"])("A", "C", "B")
        True
        """
        if not isinstance(rows, Integral):
            raise InvalidQuery(f"rows must be a whole number, not {show(rows)}")
        tests = object.__new__(cls)
        tests.alpha = checked_alpha(alpha)
        titles, covariance = as_numbers(matrix)
        tests.names = titles if nodes is None else names_from(nodes)
        tests._rows = _enough_rows(int(rows))
        tests._centered = None
        tests._correlation = _checked_correlation(tests.names, covariance)
        tests._require_full_rank()
        return tests

    def _fit(self, values: Floats) -> None:
        self._rows = _enough_rows(len(values))
        with np.errstate(all="ignore"):  # what overflows is refused below
            means = values.mean(axis=0)
            self._centered = centered = values - means
            squares = centered.T @ centered
            spread = np.sqrt(squares.diagonal() / self._rows)
        # The mean of a constant column is off by rounding, so its spread need not be 0.
        is_usual = (spread > 1e-8 * abs(means)) & (spread > 1e-140) & (spread < 1e140)
        for v in np.flatnonzero(~is_usual).tolist():
            _require_usable(self.names, v, values[:, v])
        self._correlation = _scale_to_correlation(squares)

    def _require_full_rank(self) -> None:
        """Refuse collinear columns now, since a search may never meet them all in one test.

        A column that is the sum of others would still mislead it. With few rows, though, columns
        are collinear by chance, and only each test can check its own.
        """
        n = len(self.names)
        if self._rows < _ROWS_A_COLUMN * n:
            return
        shifted = self._correlation.copy()
        np.fill_diagonal(shifted, 1 - _COLLINEAR)
        try:
            np.linalg.cholesky(shifted)
        except np.linalg.LinAlgError:
            raise self._collinear(np.arange(n, dtype=np.int32)) from None

    @property
    def rows(self) -> int:
        """How many rows of data the tests rest on."""
        return self._rows

    def on_rows(self, rows: NDArray[np.intp]) -> Self:
        if self._centered is None:
            return super().on_rows(rows)
        tests = copy.copy(self)
        tests._fit(self._centered[rows])
        return tests

    def decide(self, table: Int32s, threads: int | None) -> Bytes:
        size = table.shape[1] - 2
        if self._rows < size + _SPARE_ROWS:
            raise InvalidQuery(
                f"{self._rows} rows are too few to test {self.spell(table[0])}, which takes "
                f"{size + _SPARE_ROWS}; they allow max_given={self._rows - _SPARE_ROWS}"
            )
        return self._in_slices(self._decide, table, _ROWS_A_SLICE, threads)

    def _decide(self, table: Int32s) -> Bytes:
        size = table.shape[1] - 2
        signed_squares, ranks = seam.engine.partial_correlations(self._correlation, table)
        squares = np.abs(signed_squares, out=signed_squares)
        if not (squares.max() < 1 - _COLLINEAR and ranks.min() == size):  # NaN fails too
            is_sound = (squares < 1 - _COLLINEAR) & (ranks == size)
            raise self._collinear(table[np.argmin(is_sound)])
        critical_z = -NormalDist().inv_cdf(self.alpha / 2)
        critical_r = math.tanh(critical_z / math.sqrt(self._rows - size - 3))
        return (squares < critical_r**2).view(np.uint8)

    def _collinear(self, columns: Int32s) -> InvalidQuery:
        """The error that names those of some columns whose weighted sum is constant."""
        weights = abs(np.linalg.eigh(self._correlation[np.ix_(columns, columns)])[1][:, 0])
        involved = sorted(columns[weights > 1e-4 * weights.max()].tolist())
        return InvalidQuery(
            f"the columns {spell_list(self.nodes[v] for v in involved)} are collinear: "
            "one is a linear function of the rest, so leave one out"
        )

    def __repr__(self) -> str:
        source = "the covariances of " if self._centered is None else ""
        size = f"{self._rows:,} rows of {len(self.names):,} nodes"
        return f"<FisherZ at {self.alpha:g} on {source}{size}>"


def _enough_rows(rows: int) -> int:
    if rows < _SPARE_ROWS:
        raise InvalidQuery(f"{rows} rows are too few: Fisher's z needs at least {_SPARE_ROWS}")
    return rows


def _require_usable(names: Names, v: int, column: Floats) -> None:
    name = names.nodes[v]
    refuse_missing(name, np.isnan(column))
    low, high = float(column.min()), float(column.max())
    if math.isinf(low) or math.isinf(high):
        raise InvalidQuery(f"column {show(name)} holds an infinite value")
    if high - low <= 1e-13 * abs(high):
        raise constant_column(name)
    if not 1e-130 < high - low < 1e130:
        raise InvalidQuery(f"column {show(name)} runs from {low:.3g} to {high:.3g}; rescale it")


def _scale_to_correlation(covariance: Floats) -> Floats:
    """In place, since the matrix can be most of the memory in use."""
    scale = 1 / np.sqrt(covariance.diagonal())
    covariance *= scale
    covariance *= scale[:, None]
    return covariance


def _checked_correlation(names: Names, covariance: Floats) -> Floats:
    if covariance.shape != (len(names), len(names)):
        raise InvalidQuery(
            f"the covariance matrix of {len(names):,} nodes must have a row and a column for each, "
            f"and not the shape {covariance.shape}"
        )
    for u, v in np.argwhere(~np.isfinite(covariance))[:1].tolist():
        pair = f"{show(names.nodes[u])} and {show(names.nodes[v])}"
        raise InvalidQuery(f"the covariance of {pair} is {covariance[u, v]}")
    for v in np.flatnonzero(covariance.diagonal() <= 0)[:1].tolist():
        if covariance[v, v] == 0:
            raise constant_column(names.nodes[v])
        raise InvalidQuery(f"the variance of {show(names.nodes[v])} is negative")
    correlation = _scale_to_correlation(np.array(covariance, order="C"))
    for u, v in np.argwhere(abs(correlation - correlation.T) > _ROUNDING)[:1].tolist():
        raise InvalidQuery(
            f"a covariance matrix is symmetric, but for {show(names.nodes[u])} and "
            f"{show(names.nodes[v])} it has {covariance[u, v]:g} and {covariance[v, u]:g}"
        )
    try:
        np.linalg.cholesky(correlation + _ROUNDING * np.eye(len(names)))
    except np.linalg.LinAlgError:
        raise InvalidQuery(
            "no data have these covariances, as the matrix is not positive semidefinite; "
            "rounding can cause that, and so can dropping missing values pair by pair"
        ) from None
    return correlation
