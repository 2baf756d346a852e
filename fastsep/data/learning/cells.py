"""Fixed effects for cells. A cell is the rows that share the values of some discrete variables.

Cross-fitting estimates small groups poorly. What it misses of a cell's effect stays in the
residuals of both the treatment and the outcome, and biases their covariance. So a cell's effect is
fitted on all its rows, by least squares, and those rows are then compared only with each other.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse

from fastsep.data.common import Array

# Overlapping sets of cells share parameters, so counting those of each can overstate the total.
# The rows that remain are taken to be at least this share.
_MIN_FREE_SHARE = 0.25


class Partition(NamedTuple):
    """The cells of the variables in `name`. `cell` numbers each row's cell from 0.

    Each cell has its own coefficient for each of the `terms`: a constant, and perhaps a line or a
    curve in a continuous variable.
    """

    name: str
    cell: Array
    terms: Array


class Cells:
    """The fixed effects of some partitions of the rows. With none, it is false and fits 0."""

    def __init__(self, partitions: Sequence[Partition] = ()) -> None:
        self.partitions = tuple(partitions)

    def __bool__(self) -> bool:
        return bool(self.partitions)

    def __str__(self) -> str:
        return " and ".join(dict.fromkeys(each.name for each in self.partitions))

    def fitted(self, values: Array, rows: Array | None = None) -> Array:
        """For every row, the least squares fit of the values, as estimated on some `rows`."""
        if not self:
            return np.zeros(len(values))
        design = self._design
        if rows is None:
            return np.asarray(design @ _least_squares(design, values))
        return np.asarray(design @ _least_squares(design[rows], values[rows]))

    def within(self, values: Array) -> Array:
        """The within transformation: the values less their fixed effects."""
        return np.asarray(values - self.fitted(values))

    @cached_property
    def inflation(self) -> float:
        """The factor by which residuals understate the errors: sqrt(n / (n - parameters)).

        Cells of one row are left out of both counts, as they take no part in any comparison.
        """
        used_share = 0.0
        for partition in self.partitions:
            sizes = np.bincount(partition.cell)
            used_share += len(partition.terms) / sizes[sizes > 1].mean()
        return float(max(1 - used_share, _MIN_FREE_SHARE) ** -0.5)

    def inflated(self, scores: Array) -> Array:
        """Scores with the same mean, whose spread allows for the parameters that were fitted."""
        return np.asarray(scores.mean() + self.inflation * (scores - scores.mean()))

    def effect_spread(self, treatment: Array, residuals: Array) -> float:
        """The standard deviation τ of the treatment's effect between cells, by moments.

        Let d be the treatment within cells, S = Σ d² in a cell, and s² the variance of the noise.
        If the residuals r come from a model with one common effect, then

            E Σ_cells (Σ d r)² = τ² Σ_cells S² + s² Σ_cells S
            E Σ_rows r²        = τ² Σ_cells S  + s² (rows - cells).

        The answer is the largest τ of any partition.
        """
        within = self.within(treatment)
        variance = 0.0
        for partition in self.partitions:
            squares = np.bincount(partition.cell, within**2)
            products = np.bincount(partition.cell, within * residuals) ** 2
            coefficients = [
                [squares @ squares, squares.sum()],
                [squares.sum(), len(within) - len(squares)],
            ]
            # About a standard error is taken off, so that noise alone seldom gives a spread.
            between = products.sum() - np.linalg.norm(products) / 2
            solution = optimize.nnls(coefficients, [between, residuals @ residuals])[0]
            variance = max(variance, solution[0])
        return float(np.sqrt(variance))

    @cached_property
    def _design(self) -> Any:
        """A sparse matrix with a column for each term in each cell."""
        blocks = [indicators(each.cell, term) for each in self.partitions for term in each.terms]
        design = sparse.hstack(blocks, "csr")
        # With columns of one length, the solver takes few iterations.
        lengths = np.sqrt(np.bincount(design.indices, design.data**2))
        design.data /= np.where(lengths > 0, lengths, 1)[design.indices]
        return design


def indicators(group: Array, values: Array | None = None) -> Any:
    """A sparse matrix in which row i has `values[i]`, or else 1, in the column `group[i]`."""
    entries = np.ones(len(group)) if values is None else values
    return sparse.csr_array((entries, group, np.arange(len(group) + 1)))


def _least_squares(design: Any, values: Array) -> Array:
    return np.asarray(sparse.linalg.lsqr(design, values, atol=1e-10, btol=1e-10)[0])
