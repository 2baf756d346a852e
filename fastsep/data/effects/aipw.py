"""The mean outcome under each of two treatments, by augmented inverse probability weighting."""

from collections.abc import Sequence

import numpy as np

from fastsep.data.common import Array
from fastsep.data.effects.contrast import Contrast
from fastsep.data.effects.propensity import Propensities, fitted_propensities
from fastsep.data.effects.scores import ArmScores, Scores, standardized_mean
from fastsep.data.learning.cells import Cells
from fastsep.data.learning.learner import Learner
from fastsep.data.samples import Sample
from fastsep.data.variables import Variable


def aipw(
    sample: Sample, contrast: Contrast, y: Array, covariates: Sequence[Variable], learner: Learner
) -> tuple[ArmScores, Propensities]:
    """The cross-fitted AIPW estimator (Robins, Rotnitzky and Zhao 1994; Chernozhukov et al. 2018).

    Let m(a, Z) be the regression of Y on the treatment X and the covariates Z, and e_a(Z) the
    propensity P(X = a | Z). The score of the mean of Y under do(X = a) is

        m(a, Z) + w_a * (Y - m(X, Z)),    where w_a is proportional to 1{X = a} / e_a(Z).

    Each arm's weights have the mean 1 (Hájek's form). For the effect among the treated, m(a, Z) is
    averaged over the treated rows only, and the weights are also multiplied by e_treated(Z).

    The estimator is doubly robust: its bias is the product of the errors of m and e.

    Three things are added to that textbook form:

    - With fixed effects for cells, the arms get equal total weights in each cell, and the scores'
      spread is raised for the degrees of freedom that the cells use.
    - The difference gets an extra standard error: the share of the target rows that lack overlap,
      times how far their extrapolated effects may be off.
    - The caller gives an arm whose outcomes are all alike, as with no events, exactly that mean.

    `y` may be the pseudo-outcome of `outcome.py`. `intervals.py` makes intervals from the scores.
    """
    # This is 1 for the treated, -1 for the controls, and 0 for any other treatment.
    treatment = 1.0 * contrast.treated.rows - contrast.control.rows
    learner = learner.with_cells(covariates, [treatment, y])
    cells = learner.cells
    if cells:
        # The treatment's cell mean lets its effect vary with how common it is there (Mundlak 1978).
        covariates = [*covariates, Variable("cell mean", cells.fitted(treatment))]

    propensities = fitted_propensities(sample, contrast, covariates, learner)
    weights = _inverse_probability_weights(contrast, propensities, cells)
    regression = learner.fit([*contrast.x, *covariates], y)
    residuals = y - regression.fitted
    predictions = [
        regression.predict({x: arm.levels[x.name] for x in contrast.x}) for arm in contrast.arms
    ]

    def arm_scores(predicted: Array, weights: Array) -> Scores:
        values = standardized_mean(predicted, contrast.is_target) + weights * residuals
        return Scores(cells.inflated(values), weights, residuals, predictions=predicted)

    arms = ArmScores(*map(arm_scores, predictions, weights))

    # The effect in a row without overlap is extrapolated. We take its error to be as large as the
    # effects vary between rows and between cells, with half the spread of the residuals besides.
    effects = (predictions[0] - predictions[1])[contrast.is_target]
    # In half of `treatment` the arms are one unit apart, so the slope is the effect.
    between_cells = cells.effect_spread(treatment / 2, residuals)
    spreads = effects.std(), between_cells, residuals.std() / 2
    extra_error = (1 - propensities.overlap) * float(np.linalg.norm(spreads))
    error_of_each_arm = extra_error / np.sqrt(2)
    return arms.with_independent_errors(error_of_each_arm, error_of_each_arm), propensities


def _inverse_probability_weights(
    contrast: Contrast, propensities: Propensities, cells: Cells
) -> tuple[Array, Array]:
    """The weights of the treated and of the controls. Each are 0 outside their arm."""
    is_treated, is_control = contrast.treated.rows, contrast.control.rows
    target_probability = propensities.treated if contrast.among_treated else 1
    treated = is_treated * target_probability / propensities.treated
    control = is_control * target_probability / propensities.control
    signed = treated / treated.mean() - control / control.mean()
    # The two arms get the same total weight in each cell, so that the cell's own effect cancels.
    signed -= cells.fitted(signed, is_treated | is_control)
    signed /= np.mean(signed * is_treated)
    return signed * is_treated, -signed * is_control
