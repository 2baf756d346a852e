"""The value of a formula from `identify` in a linear model, from the covariances."""

from collections.abc import Sequence

import numpy as np

from fastsep.data.columns import Sample, standardized
from fastsep.data.common import Array, Name, NotEstimable, spell, spell_all
from fastsep.data.dependence import mean_of
from fastsep.data.formulas import parts_of, terms
from fastsep.data.learners import Learner
from fastsep.formula import Formula, Probability, Ratio, Sum, Term


def linear_slope(formula: Formula, sample: Sample) -> Array:
    """Scores whose mean is the sum of the slopes of y in x, where all is linear."""
    if mixed := [v for v, column in sample.columns.items() if column.size]:
        raise NotEstimable(
            f"the {formula.method} formula would mix numbers with the categories of "
            f"{spell_all(mixed)}; make all its columns but the outcome categorical, or declare "
            "them all continuous"
        )
    nodes, spread = [*sample.columns], np.array([c.moments[1] for c in sample.columns.values()])
    values = standardized([*sample.columns.values()])
    matrix, free = values @ values.T / sample.rows, sample.rows - len(nodes)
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
    influence = (gradient @ values * values).sum(axis=0) * sample.rows / free
    return np.asarray(slope(matrix).real + influence - influence.mean())


def require_straight(formula: Formula, sample: Sample, learner: Learner) -> None:
    """Refuse a formula if the learner predicts what some straight regression in it leaves over."""
    factors = [term for term in terms(formula.expression) if isinstance(term, Probability)]
    for v, term in [(v, each) for each in factors for v in each.nodes]:
        others = [u for u in term.given + (term.nodes if formula.method == "ID" else ()) if u != v]
        given = [sample[u] for u in others]
        left = learner._replace(model="linear").left(given, sample[v].values) / sample[v].moments[1]
        gain = mean_of(left * learner.fit(given, left)(), sample.clusters)
        if gain.interval(0.9999)[0] > 1e-9:
            raise NotEstimable(
                f"the {formula.method} formula takes straight lines, but {spell(v)} is not linear "
                f"in {spell_all(others)}; transform the columns, or group them into categories"
            )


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
