"""The value of a formula from `identify` in a linear model, from the covariances."""

from collections.abc import Sequence

import numpy as np

from fastsep.data.common import Array, Name, NotEstimable, spell, spell_list
from fastsep.data.effects.formulas import evaluated, probabilities
from fastsep.data.effects.scores import Scores
from fastsep.data.learning.learner import Learner
from fastsep.data.means import mean_of
from fastsep.data.samples import Sample
from fastsep.data.variables import Variable, standardized
from fastsep.formula import Formula

# A formula has several regressions, and each is tested, so only a clear curve leads to a refusal.
_CURVE_CONFIDENCE = 0.9999
# For a tiny h, the imaginary part of f(x + ih) / h is f'(x), with no cancellation of digits.
_COMPLEX_STEP = 1e-20


def linear_slope(formula: Formula, sample: Sample, y: Array) -> Scores:
    """The sum of the slopes of Y in the treatments, if every effect is linear.

    The formula is evaluated for a normal distribution with the sample's covariance matrix S, which
    gives a slope F(S). By the delta method, the score of a row with the centred values v is

        F(S) + Σ_jk ∂F/∂S_jk * (v_j v_k - S_jk).

    The slope depends only on the covariances, so the errors need not be normal (Wright 1934).
    """
    names = sample.names
    if categorical := [name for name in names if sample[name].is_categorical]:
        fault = f"would mix numbers with the categories of {spell_list(categorical)}"
        advice = "make all its columns but the outcome categorical, or declare them all continuous"
        raise NotEstimable(f"the {formula.method} formula {fault}; {advice}")
    outcome = names.index(formula.y[0])
    doses = [names.index(name) for name in formula.x]
    variables = [sample[name] for name in names]
    variables[outcome] = Variable(formula.y[0], y)
    scales = np.array([v.scale for v in variables])
    values = standardized(variables)
    correlations = values @ values.T / sample.rows
    if np.linalg.eigvalsh(correlations)[0] < 1e-10:
        raise NotEstimable(f"the columns {spell_list(names)} are collinear")

    def slope(covariance: Array) -> complex:
        precision = evaluated(formula, _Gaussians(names, covariance))
        standard_slopes = -precision[outcome, doses] / precision[outcome, outcome]
        return complex((standard_slopes * scales[outcome] / scales[doses]).sum())

    gradient = np.zeros_like(correlations)  # only its upper triangle is used
    for j, k in zip(*np.triu_indices(len(names)), strict=True):
        stepped = correlations.astype(complex)
        stepped[j, k] = stepped[k, j] = correlations[j, k] + _COMPLEX_STEP * 1j
        gradient[j, k] = slope(stepped).imag / _COMPLEX_STEP
    influence = (gradient @ values * values).sum(axis=0)
    influence *= sample.rows / (sample.rows - len(names))  # for the parameters that were fitted
    weights = (gradient + gradient.T)[outcome] @ values / scales[outcome]
    return Scores(slope(correlations).real + influence - influence.mean(), weights, y - y.mean())


def require_linear(formula: Formula, sample: Sample, y: Array, learner: Learner) -> None:
    """Refuse a formula if the learner can predict the residuals of a linear regression in it."""
    variables = {name: sample[name] for name in sample.names}
    variables[formula.y[0]] = Variable(formula.y[0], y)
    for probability in probabilities(formula):
        for name in probability.nodes:
            # An ID formula may divide by a probability, and so condition on any node in it.
            siblings = probability.nodes if formula.method == "ID" else ()
            given = [other for other in (*siblings, *probability.given) if other != name]
            regressors = [variables[other] for other in given]
            target = variables[name]
            residuals = learner.linear().residuals(regressors, target.values) / target.scale
            predicted = learner.fit(regressors, residuals).fitted
            covariance = mean_of(residuals * predicted, sample.clusters)
            if covariance.value - covariance.margin(_CURVE_CONFIDENCE) > 1e-9:
                raise NotEstimable(
                    f"the {formula.method} formula takes straight lines, but {spell(name)} is not "
                    f"linear in {spell_list(given)}; transform the columns, or group them into "
                    "categories"
                )


class _Gaussians:
    """The algebra of normal densities. A function exp(-v'Kv / 2) is held as its precision matrix K,
    so a product is a sum of matrices, and an integral is a Schur complement."""

    def __init__(self, names: Sequence[Name], covariance: Array) -> None:
        self._names = names
        self._covariance = covariance

    def margin(self, nodes: Sequence[Name]) -> Array:
        places = [self._names.index(name) for name in nodes]
        block = np.ix_(places, places)
        precision = np.zeros_like(self._covariance)
        precision[block] = np.linalg.inv(self._covariance[block])
        return precision

    def quotient(self, numerator: Array, denominator: Array) -> Array:
        return np.asarray(numerator - denominator)

    def summed(self, factors: Sequence[Array], kept: Sequence[Name], over: Sequence[Name]) -> Array:
        product = sum(factors, np.zeros_like(self._covariance))
        places = [self._names.index(name) for name in over]
        rows = product[places]
        return np.asarray(product - rows.T @ np.linalg.solve(rows[:, places], rows))
