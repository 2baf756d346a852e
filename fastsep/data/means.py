"""The mean of a score for each row, and its sampling error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from fastsep.data.common import Array


class Mean(NamedTuple):
    """A mean, with the degrees of `freedom` of its standard error.

    `errors` has the independent parts of its error: one for each row or group, and any extra ones.
    Their squares sum to its variance. Their products with those of another mean over the same rows
    sum to the covariance of the two.
    """

    value: float
    errors: Array
    freedom: float

    @property
    def standard_error(self) -> float:
        return float(np.linalg.norm(self.errors))

    def critical_value(self, level: float) -> float:
        """The quantile of Student's t for a two-sided interval."""
        return float(special.stdtrit(self.freedom, (1 + level) / 2))

    def margin(self, level: float) -> float:
        return self.critical_value(level) * self.standard_error

    def correlation(self, other: "Mean") -> float:
        scale = self.standard_error * other.standard_error
        shared = min(len(self.errors), len(other.errors))  # one may have more extra errors
        return float(self.errors[:shared] @ other.errors[:shared]) / scale if scale else 0.0


def normal_critical_value(level: float) -> float:
    """The quantile of the normal distribution for a two-sided interval."""
    return float(special.ndtri((1 + level) / 2))


def mean_of(
    scores: Array,
    groups: Array | None,
    spreads: Array | None = None,
    extra_errors: Sequence[float] | Array = (),
) -> Mean:
    """The mean of the scores, with a standard error that is robust to dependence within `groups`.

    `spreads` are proportional to the standard deviations of the scores. They do not affect the
    mean, and give only Satterthwaite's degrees of freedom, which are few if it rests on a few rows.
    """
    errors = (scores - scores.mean()) / len(scores)
    variances: Array = np.ones(len(scores))
    if spreads is not None and spreads.any():
        variances = (spreads / abs(spreads).max()) ** 2
    if groups is not None:
        errors = np.bincount(groups, errors)
        variances = np.bincount(groups, variances)
    errors /= np.sqrt(1 - 1 / max(len(errors), 2))  # Bessel's correction
    freedom = max(variances.sum() ** 2 / (variances @ variances) - 1, 1)
    return Mean(float(scores.mean()), np.concatenate([errors, extra_errors]), freedom)


class CovarianceTest(NamedTuple):
    p_value: float
    correlation: float
    standard_error: float  # of the correlation
    mean: Mean  # of the products


def covariance_test(
    one: Array, other: Array, null_variance: float, groups: Array | None
) -> CovarianceTest:
    """The t test that the products of two residuals have the mean 0.

    `null_variance` is the variance of a product if the two are independent, and no smaller one is
    used. Two rare categories may never meet, and their products then vary far too little.
    """
    rows = len(one)
    mean = mean_of(one * other, groups)
    error = max(mean.standard_error, np.sqrt(null_variance / rows))
    p_value = 2 * special.stdtr(mean.freedom, -abs(mean.value) / error)
    scale = np.linalg.norm(one) * np.linalg.norm(other) / rows
    return CovarianceTest(p_value, mean.value / scale, error / scale, mean)
