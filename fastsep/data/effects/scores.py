"""What an estimator returns: a score for each row, whose mean is the estimate.

The scores are the estimate plus its influence function, so their spread gives its standard error.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from fastsep.data.common import Array
from fastsep.data.means import Mean, mean_of


@dataclass(frozen=True)
class Scores:
    """Each of the `values` holds a term `weights[i] * residuals[i]`, where the residual is that of
    the outcome. So a weight is how much the row's score rises with the row's outcome.

    `extra_errors` are independent standard errors for what the scores' spread does not show. Those
    at one position in two sets of scores are taken to have one source, and so to be correlated.

    The scores of an arm also have each row's `predictions` of its outcome in that arm.
    """

    values: Array
    weights: Array
    residuals: Array
    extra_errors: Array = field(default_factory=lambda: np.zeros(0))
    predictions: Array | float = 0.0

    def mean(self, groups: Array | None) -> Mean:
        return mean_of(self.values, groups, self.weights, self.extra_errors)

    def with_extra_errors(self, *errors: float) -> "Scores":
        return replace(self, extra_errors=np.append(self.extra_errors, errors))


class ArmScores(NamedTuple):
    """The scores of the outcome's mean under each of two treatments. They share their residuals."""

    treated: Scores
    control: Scores

    def difference(self) -> Scores:
        treated, control = self
        return Scores(
            treated.values - control.values,
            treated.weights - control.weights,
            treated.residuals,
            treated.extra_errors - control.extra_errors,
        )

    def with_independent_errors(self, treated: float, control: float) -> "ArmScores":
        return ArmScores(
            self.treated.with_extra_errors(treated, 0), self.control.with_extra_errors(0, control)
        )


def standardized_mean(predictions: Array, is_target: Array) -> Array:
    """The scores of the mean of some predictions over the target rows."""
    mean = predictions[is_target].mean()
    return np.asarray(mean + is_target / is_target.mean() * (predictions - mean))
