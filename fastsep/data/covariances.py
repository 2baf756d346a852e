"""The value of a formula from `identify` in a linear model, from the covariances."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fastsep.data.columns import Sample, standardized
from fastsep.data.common import Array, Name, spell_all
from fastsep.data.errors import NotEstimable
from fastsep.data.formulas import parts_of, terms
from fastsep.data.regression import Fit
from fastsep.data.statements import MIN_FREE_ROWS
from fastsep.formula import Formula, Probability, Ratio, Sum, Term


def linear_slope(formula: Formula, sample: Sample) -> Fit:
    """The sum of the slopes of y in x, where all is linear, with errors by the delta method."""
    nodes = list(sample.columns)
    raw = np.array([sample[v].values for v in nodes], float).T
    if sample.rows - len(nodes) < MIN_FREE_ROWS:
        raise NotEstimable(f"too few rows: {sample.rows:,}, for {len(nodes):,} columns")
    values, spread = standardized(raw), raw.std(axis=0)
    matrix = values.T @ values / sample.rows
    if np.linalg.eigvalsh(matrix)[0] < 1e-10:
        raise NotEstimable(f"the columns {spell_all(nodes)} are collinear")
    x, y = [nodes.index(v) for v in formula.x], nodes.index(formula.y[0])

    def slope(covariance: Array) -> complex:
        precision = _precision(formula.expression, nodes, covariance)
        return complex(-(precision[y, x] / spread[x]).sum() / precision[y, y] * spread[y])

    # A step along the imaginary axis gives a derivative without cancellation.
    gradient = np.zeros_like(matrix)
    for i, j in zip(*np.triu_indices(len(nodes)), strict=True):
        stepped = matrix.astype(complex)
        stepped[i, j] = stepped[j, i] = matrix[i, j] + 1e-20j
        gradient[i, j] = slope(stepped).imag * 1e20
    influence = ((values @ gradient) * values).sum(axis=1)
    free = sample.rows - len(nodes)
    return Fit(slope(matrix).real, (influence - influence.mean()) / free, free)


def _precision(root: Term, nodes: list[Name], covariance: Array) -> Array:
    """With normal densities every term is exp(-v'Kv / 2), so products add their matrices K."""
    matrices: dict[int, Array] = {}

    def density(some: Sequence[Name]) -> Array:
        block, matrix = np.ix_(*[[nodes.index(v) for v in some]] * 2), np.zeros_like(covariance)
        matrix[block] = np.linalg.inv(covariance[block])
        return matrix

    for term in terms(root):
        parts = [matrices[id(part)] for part in parts_of(term)]
        if isinstance(term, Probability):
            own = density(term.nodes + term.given) - density(term.given)
        elif isinstance(term, Ratio):
            own = parts[0] - parts[1]
        elif isinstance(term, Sum):
            over = [nodes.index(v) for v in term.over]
            edge = parts[0][over]
            own = parts[0] - edge.T @ np.linalg.solve(edge[:, over], edge)
        else:
            own = sum(parts, np.zeros_like(covariance))
        matrices[id(term)] = own
    return matrices[id(root)]
