"""Adjustment by least squares, with heteroskedasticity-robust (HC2) errors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastsep.data.common import Array
from fastsep.data.effects.contrast import Contrast
from fastsep.data.effects.scores import ArmScores, Scores, standardized_mean
from fastsep.data.learning.terms import linear_terms, solve_ridge, values_of
from fastsep.data.variables import Variable

# A row that alone decides a coefficient has the leverage 1, and its residual is 0.
_MAX_LEVERAGE = 0.9999


class _LeastSquares(NamedTuple):
    """`coefficients` is `projection @ y`. The `residuals` are divided by sqrt(1 - leverage), so
    that each has the variance of its error (MacKinnon and White 1985)."""

    coefficients: Array
    projection: Array
    residuals: Array


def regression_slope(doses: Sequence[Variable], y: Array, covariates: Sequence[Variable]) -> Scores:
    """The sum of the doses' coefficients in the regression of Y on them and on the covariates.

    That is a linear combination c'b of the coefficients b = (T'T)⁻¹ T'Y. Its score is
    c'b + w * residual, with the weights w = n c'(T'T)⁻¹ T'.
    """
    variables = [*covariates, *doses]
    terms = linear_terms(variables, values_of(variables, len(y)))
    combination = np.zeros(len(terms))
    combination[-len(doses) :] = [1 / x.scale for x in doses]  # the terms are standardized
    fit = _fit(terms, y - y.mean())
    weights = len(y) * combination @ fit.projection
    slope = combination @ fit.coefficients
    return Scores(slope + _centred_products(weights, fit.residuals), weights, fit.residuals)


def regression_by_arm(contrast: Contrast, y: Array, covariates: Sequence[Variable]) -> ArmScores:
    """Regress Y on the covariates in each arm, and average the predictions over the target rows.

    One coefficient for the treatment would give the wrong average of an effect that varies (Lin
    2013). An arm's score is its prediction + w * residual, with weights as in `regression_slope`,
    where c is the mean of the terms over the target rows.
    """
    terms = linear_terms(covariates, values_of(covariates, len(y)))
    mean_terms = terms[:, contrast.is_target].mean(axis=1)
    fits = [_fit(terms * arm.rows, (y - y.mean()) * arm.rows) for arm in contrast.arms]
    residuals = fits[0].residuals + fits[1].residuals  # each are 0 outside their arm

    def arm_scores(fit: _LeastSquares) -> Scores:
        predictions = y.mean() + fit.coefficients @ terms
        weights = len(y) * mean_terms @ fit.projection
        mean = standardized_mean(predictions, contrast.is_target)
        values = mean + _centred_products(weights, residuals)
        return Scores(values, weights, residuals, predictions=predictions)

    return ArmScores(*map(arm_scores, fits))


def _fit(terms: Array, y: Array) -> _LeastSquares:
    projection = solve_ridge(terms @ terms.T, terms)
    coefficients = projection @ y
    leverages = (terms * projection).sum(axis=0).clip(max=_MAX_LEVERAGE)
    residuals = (y - coefficients @ terms) / np.sqrt(1 - leverages)
    return _LeastSquares(coefficients, projection, residuals)


def _centred_products(weights: Array, residuals: Array) -> Array:
    """With plain residuals the products sum to 0. Scaled ones must not move the estimate either."""
    along_weights = weights * (weights @ residuals) / (weights @ weights)
    return np.asarray(weights * (residuals - along_weights))
