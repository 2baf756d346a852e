"""The generalised covariance measure (Shah and Peters 2020): a test that assumes no form.

If X and Y are independent given Z, then f(X) - E[f(X) | Z] and g(Y) - E[g(Y) | Z] are uncorrelated
for all functions f and g. A few such features are tested, each pair by the t test of its products.
A weighted Bonferroni correction combines their p-values.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from fastsep.data.checks.statements import DETERMINED, TOO_FEW_ROWS, Result, correlation_gain
from fastsep.data.common import MIN_FREE_ROWS, Array, Name, NotEstimable
from fastsep.data.dependence import independent_groups
from fastsep.data.learning.learner import Learner, is_explained
from fastsep.data.learning.terms import log_transform
from fastsep.data.means import covariance_test
from fastsep.data.samples import Sample
from fastsep.data.variables import FEW_LEVELS, Variable, normal_scores

# The Bonferroni weights. Most dependence is monotonic, so the size of a residual, which shows a U
# shape, has a small one. So have the contrasts between the low and high values of given variables.
_SIZE_WEIGHT = 0.15
_CONTRASTS_WEIGHT = 0.05
# With a larger kurtosis, a few rows would decide the regression, so the logarithm is taken.
_LONG_TAILED = 30
# The features of recent variables are kept, up to about this many rows in all.
_CACHED_ROWS = 1_000_000


class _Feature(NamedTuple):
    """The `residuals` of a function of x or y, the variance of each, and a Bonferroni `weight`."""

    residuals: Array
    variances: Array
    weight: float
    is_size: bool = False


class ResidualTest:
    """Tests on one sample. `NotEstimable` says why a statement has none."""

    def __init__(self, sample: Sample, learner: Learner, level: float) -> None:
        self._sample = sample
        self._learner = learner
        self._level = level
        self._features = lru_cache(max(2, _CACHED_ROWS // sample.rows))(self._features_of)

    def __call__(self, x: Variable, y: Variable, given: Sequence[Variable]) -> Result:
        rows = self._sample.rows
        parameters = sum(max(len(v.levels) - 1, 1) for v in given)
        if rows - parameters < MIN_FREE_ROWS:
            raise NotEstimable(TOO_FEW_ROWS)
        names = tuple(v.name for v in given)
        of_x, of_y = self._features(x.name, names), self._features(y.name, names)
        if not of_x or not of_y:
            raise NotEstimable(DETERMINED)
        groups = independent_groups(self._sample, x, y, (of_x[0].residuals, of_y[0].residuals))

        total_weight = 1 + _CONTRASTS_WEIGHT if given else 1
        tests = []
        for one, other, weight in _pairs(of_x, of_y, given):
            null_variance = one.variances @ other.variances / rows
            test = covariance_test(one.residuals, other.residuals, null_variance, groups)
            tests.append(test._replace(p_value=test.p_value * total_weight / weight))
        # Tiny p-values underflow to 0, and the correlation then decides.
        best = min(tests, key=lambda test: (test.p_value, -abs(test.correlation)))
        r = best.correlation
        margin = best.mean.critical_value(self._level) * best.standard_error
        limits = np.clip([r, r - margin, r + margin], -1, 1)
        return Result(
            "residual covariance", min(best.p_value, 1), correlation_gain(r, rows), *limits
        )

    def _features_of(self, name: Name, given: tuple[Name, ...]) -> list[_Feature]:
        variable = self._sample[name]
        covariates = [self._sample[each] for each in given]
        if variable.is_categorical:
            return list(self._categorical_features(variable, covariates))
        return self._continuous_features(variable, covariates)

    def _categorical_features(
        self, variable: Variable, given: Sequence[Variable]
    ) -> Iterator[_Feature]:
        for target, weight in _indicators_and_order(variable):
            learner = self._learner.with_cells(given, [target])
            residuals = learner.residuals(given, target)
            if is_explained(target, residuals):
                continue
            variances = residuals**2
            if target.dtype == bool:  # p (1 - p), as the residual is -p or 1 - p
                variances = (abs(residuals) * (1 - abs(residuals))).clip(0)
            yield _Feature(residuals, variances * learner.cells.inflation, weight)

    def _continuous_features(self, variable: Variable, given: Sequence[Variable]) -> list[_Feature]:
        log = log_transform(variable.values, _LONG_TAILED)
        target = variable.values if log is None else log(variable.values)
        learner = self._learner.with_cells(given, [target])
        residuals = learner.residuals(given, target)
        if is_explained(target, residuals):
            return []
        # Ranks limit the influence of outliers. They are of the residuals, because those of the
        # variable would turn a sum of causes into an interaction. They need adjusting once more.
        scores = normal_scores(residuals)
        signed = learner.residuals(given, scores, trees=False)
        sizes = learner.residuals(given, abs(scores), trees=False)
        inflation = learner.cells.inflation
        return [
            _Feature(signed, signed**2 * inflation, 1 - _SIZE_WEIGHT),
            _Feature(sizes, sizes**2 * inflation, _SIZE_WEIGHT, is_size=True),
        ]


def _indicators_and_order(variable: Variable) -> list[tuple[Array, float]]:
    """Indicators of the commonest levels, and the levels' order if they have one, with weights."""
    if len(variable.levels) == 2:
        return [(variable.values == 1, 1.0)]
    commonest = np.argsort(-np.bincount(variable.values))[:FEW_LEVELS]
    weight = (0.5 if variable.ordered else 1) / len(commonest)
    indicators = [(variable.values == level, weight) for level in commonest]
    return [(1.0 * variable.values, 0.5), *indicators] if variable.ordered else indicators


def _pairs(
    of_x: Sequence[_Feature], of_y: Sequence[_Feature], given: Sequence[Variable]
) -> Iterator[tuple[_Feature, _Feature, float]]:
    """The features to test against each other, and the weight of each pair."""
    for one, other in product(of_x, of_y):
        # A spread that both share through the given variables is too hard to adjust for.
        if not (one.is_size and other.is_size):
            yield one, other, one.weight * other.weight
    # A dependence may have opposite signs at low and at high values of a given variable.
    for variable in given:
        signs = np.where(variable.values > variable.mean, 1, -1)
        contrast = of_x[0]._replace(residuals=of_x[0].residuals * signs)
        yield contrast, of_y[0], _CONTRASTS_WEIGHT / len(given)
