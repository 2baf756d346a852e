"""The value of a formula from `identify` in a linear model, from the covariances."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastsep.data.columns import Sample, standardized
from fastsep.data.common import Array, Name, NotEstimable, spell, spell_list
from fastsep.data.dependence import mean_of
from fastsep.data.formulas import evaluated, probabilities
from fastsep.data.learners import Learner
from fastsep.formula import Formula


def linear_slope(formula: Formula, sample: Sample) -> Array:
    """Scores whose mean is the sum of the slopes of y in x, where all is linear."""
    if mixed := [v for v, column in sample.columns.items() if column.size]:
        fault = f"would mix numbers with the categories of {spell_list(mixed)}"
        advice = "make all its columns but the outcome categorical, or declare them all continuous"
        raise NotEstimable(f"the {formula.method} formula {fault}; {advice}")
    nodes, spread = [*sample.columns], np.array([c.moments[1] for c in sample.columns.values()])
    values = standardized([*sample.columns.values()])
    matrix, free = values @ values.T / sample.rows, sample.rows - len(nodes)
    if np.linalg.eigvalsh(matrix)[0] < 1e-10:
        raise NotEstimable(f"the columns {spell_list(nodes)} are collinear")
    x, y = [nodes.index(v) for v in formula.x], nodes.index(formula.y[0])

    def slope(covariance: Array) -> complex:
        precision = _precision(formula, nodes, covariance)
        return complex(-(precision[y, x] / spread[x]).sum() / precision[y, y] * spread[y])

    # A step along the imaginary axis gives a derivative without cancellation.
    gradient = np.zeros_like(matrix)
    for i, j in zip(*np.triu_indices(len(nodes)), strict=True):
        stepped = matrix.astype(complex)
        stepped[i, j] = stepped[j, i] = matrix[i, j] + 1e-20j
        gradient[i, j] = slope(stepped).imag * 1e20
    influence = (gradient @ values * values).sum(axis=0) * sample.rows / free
    return np.asarray(slope(matrix).real + influence - influence.mean())


def require_straight(formula: Formula, sample: Sample, learner: Learner) -> None:
    """Refuse a formula if the learner predicts what some straight regression in it leaves over."""
    each = ((v, nodes, bar) for nodes, bar in probabilities(formula) for v in nodes if v not in bar)
    for v, nodes, bar in each:
        others = [u for u in (nodes if formula.method == "ID" else bar) if u != v]
        given = [sample[u] for u in others]
        left = learner._replace(model="linear").left(given, sample[v].values) / sample[v].moments[1]
        gain = mean_of(left * learner.fit(given, left)(), sample.clusters)
        if gain.interval(0.9999)[0] > 1e-9:
            fault = f"takes straight lines, but {spell(v)} is not linear in {spell_list(others)}"
            advice = "transform the columns, or group them into categories"
            raise NotEstimable(f"the {formula.method} formula {fault}; {advice}")


def _precision(formula: Formula, nodes: list[Name], covariance: Array) -> Any:
    """With normal densities every term is exp(-v'Kv / 2), so products add their matrices K."""

    def margin(some: Sequence[Name]) -> Array:
        block, matrix = np.ix_(*[[nodes.index(v) for v in some]] * 2), np.zeros_like(covariance)
        matrix[block] = np.linalg.inv(covariance[block])
        return matrix

    def summed(factors: list[Array], _: object, over: Sequence[Name]) -> Any:
        whole, at = sum(factors, np.zeros_like(covariance)), [nodes.index(v) for v in over]
        return whole - whole[at].T @ np.linalg.solve(whole[at][:, at], whole[at])

    return evaluated(formula, margin, np.subtract, summed)
