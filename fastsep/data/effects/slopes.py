"""The average slope of the outcome in a continuous treatment, which is called a dose here."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fastsep.data.common import TINY, Array, NotEstimable, spell
from fastsep.data.effects.scores import Scores
from fastsep.data.learning.cells import Cells
from fastsep.data.learning.learner import Fit, Learner, is_explained
from fastsep.data.learning.terms import log_transform, solve_ridge
from fastsep.data.variables import Variable

# Derivatives are central differences over this share of the dose's residual standard deviation.
# A shorter step would see single splits of the trees.
_STEP = 0.2
# With fewer events, a flexible model can give one or two of them a spike, whose steep sides would
# decide the average slope. The outcome's model is then linear.
_EVENTS_FOR_A_CURVE = 20
# The fitted spread of a dose is at least this share of its mean, as weights grow with its inverse.
_LEAST_SPREAD = 0.25
# Squares and cubes in the weights cost precision, so they are used only if the slope changes with
# the dose by this many of the outcome's standard errors.
_CURVED_STANDARD_ERRORS = 6
_CURVED_DEGREE = 3
# The kurtosis of a gamma distribution with shape 4. A dose with a longer tail counts as skewed.
_SKEWED_DOSE = 4.5
# The biases of cells may add up while their noise cancels, so a squared bias counts this much more.
_BIAS_OVER_VARIANCE = 100


def average_slope(
    doses: Sequence[Variable], y: Array, covariates: Sequence[Variable], learner: Learner
) -> Scores:
    """The debiased average derivative (Chernozhukov, Newey and Singh 2022).

    Let m(X, Z) be the cross-fitted regression of Y on the dose X and the covariates Z. The score is

        ∂m/∂x (X, Z) + w(X, Z) * (Y - m(X, Z)).

    The weights w estimate the Riesz representer: the function for which E[w f] = E[∂f/∂x] for every
    f(X, Z). So the second term makes up for what m gets wrong of the average slope. If X is normal
    given Z, w is (X - E[X | Z]) / Var(X | Z).

    With several doses, the score is that of the sum of their slopes.
    """
    learner = learner.with_cells(covariates, [y], doses=[x.values for x in doses])
    cells = learner.cells
    spreads = []
    if cells:
        # A dose's cell mean lets its slope vary with the cell's usual dose (Mundlak 1978).
        means = [Variable("cell mean", cells.fitted(x.values)) for x in doses]
        covariates = [*covariates, *means]
        # Without the spreads, steep cells with a wide range of doses would be taken for a curve.
        spreads = [Variable("spread", cells.fitted(abs(cells.within(x.values)))) for x in doses]
    require_independent_variation(doses, covariates, learner)
    has_few_events = y.dtype == bool and min(y.sum(), (~y).sum()) < _EVENTS_FOR_A_CURVE
    outcome_learner = learner.linear() if has_few_events else learner
    regression = outcome_learner.fit([*doses, *covariates, *spreads], y)
    residuals = y - regression.fitted

    slopes = np.zeros(len(y))
    weights = np.zeros(len(y))
    extra_error = 0.0
    for x in doses:
        others = [v for v in (*doses, *covariates) if v is not x]
        part = _one_dose(_Dose.of(x, others, learner), regression, residuals, learner)
        slopes += part.slopes
        weights += part.weights
        extra_error += part.extra_error
    scores = Scores(cells.inflated(slopes + weights * residuals), weights, residuals)
    return scores.with_extra_errors(extra_error)


def require_independent_variation(
    doses: Sequence[Variable], covariates: Sequence[Variable], learner: Learner
) -> None:
    """Refuse a dose that the other variables or the cells determine."""
    cells = learner.cells
    for x in doses:
        others = [v for v in (*doses, *covariates) if v is not x]
        if is_explained(x.values, learner.linear().residuals(others, cells.within(x.values))):
            cause = f"the cells of {cells}" if cells else "the other columns"
            raise NotEstimable(f"{spell(x.name)} is collinear with {cause}")


class _Dose(NamedTuple):
    """A dose, its `residuals` given the `others`, and doses a step `above` and `below` each one."""

    variable: Variable
    others: Sequence[Variable]
    residuals: Array
    above: Array
    below: Array

    @classmethod
    def of(cls, x: Variable, others: Sequence[Variable], learner: Learner) -> "_Dose":
        residuals = learner.residuals(others, x.values)
        distinct = np.unique(x.values)
        step = max(_STEP * residuals.std(), np.diff(distinct).min())
        above = np.minimum(x.values + step, distinct[-1])
        below = np.maximum(x.values - step, distinct[0])
        return cls(x, others, residuals, above, below)

    def derivative(self, function: Callable[[Array], Array]) -> Array:
        """Of a function of the dose, in each row."""
        return np.asarray((function(self.above) - function(self.below)) / (self.above - self.below))


class _Part(NamedTuple):
    """What one dose adds to the score."""

    slopes: Array
    weights: Array
    extra_error: float


class _BasisFunction(NamedTuple):
    """A function's value and its derivative in the dose, in each row."""

    values: Array
    derivatives: Array


def _one_dose(dose: _Dose, regression: Fit, residuals: Array, learner: Learner) -> _Part:
    def response(doses: Array) -> Array:
        return regression.predict({dose.variable: doses})

    # Nothing shows the slope in a cell whose rows all had one dose. It is taken from the other
    # rows, and may be off by as much as slopes vary.
    slopes = dose.derivative(response)
    is_fixed = _is_fixed_in_cell(dose.variable.values, learner.cells)
    extra_error = np.sqrt(is_fixed.mean()) * slopes.std()
    slopes = np.where(is_fixed, slopes[~is_fixed].mean(), slopes)

    curvature = abs(np.cov(slopes, dose.residuals)[0, 1])
    is_curved = curvature > _CURVED_STANDARD_ERRORS * residuals.std() / np.sqrt(len(residuals))
    flattens = is_curved and np.cov(abs(slopes), dose.residuals)[0, 1] < 0
    basis = _polynomial_basis(dose, _CURVED_DEGREE if is_curved else 1, learner)
    basis += _skewed_basis(dose, response, flattens, learner)
    weights = _riesz_weights(basis, learner.cells)
    if learner.cells:
        weights, bias = _balanced_over_cells(weights, dose.residuals, residuals, learner.cells)
        extra_error += bias
    return _Part(slopes, weights, extra_error)


def _riesz_weights(basis: Sequence[_BasisFunction], cells: Cells) -> Array:
    """The combination w of the basis functions b that has Σ w b = Σ ∂b/∂x for each of them."""
    values = np.array([cells.within(each.values) for each in basis])
    derivatives = np.array([each.derivatives.sum() for each in basis])
    return np.asarray(solve_ridge(values @ values.T, derivatives) @ values)


def _polynomial_basis(dose: _Dose, degree: int, learner: Learner) -> list[_BasisFunction]:
    """The centred powers of u = (X - E[X | Z]) / s(Z), over s(Z), where s is the dose's spread.

    If the distribution of u is the same for all Z, the representer is a function of u over s(Z).
    """
    deviations = abs(dose.residuals)
    spread = learner.without_cells().fit(dose.others, deviations, trees=False).fitted
    spread = spread.clip(_LEAST_SPREAD * deviations.mean())
    u = dose.residuals / spread
    return [
        _BasisFunction((u**k - np.mean(u**k)) / spread, k * u ** (k - 1) / spread**2)
        for k in range(1, degree + 1)
    ]


def _skewed_basis(
    dose: _Dose, response: Callable[[Array], Array], flattens: bool, learner: Learner
) -> list[_BasisFunction]:
    """For a skewed dose, its logarithm and the fitted response, each less its mean given Z.

    Few rows show the slope at the short end of such a dose, and the weights must be large there.
    If the response is steepest at that end, the dose's reciprocal is added too.
    """
    log = log_transform(dose.variable.values, _SKEWED_DOSE)
    if log is None:
        return []
    functions = [log, response]
    if flattens and dose.below.min() > 0:
        functions.append(lambda doses: np.exp(-log(doses)))
    return [
        _BasisFunction(
            learner.residuals(dose.others, function(dose.variable.values), trees=False),
            dose.derivative(function),
        )
        for function in functions
    ]


def _is_fixed_in_cell(dose: Array, cells: Cells) -> Array:
    """Whether each row is in a cell of several rows that all had the same dose."""
    is_fixed = np.zeros(len(dose), bool)
    for partition in cells.partitions:
        is_fixed |= pd.Series(dose).groupby(partition.cell).transform("std").to_numpy() == 0
    return is_fixed


def _balanced_over_cells(
    weights: Array, dose_residuals: Array, residuals: Array, cells: Cells
) -> tuple[Array, float]:
    """Weights by which each cell's slope counts for its number of rows, and the bias that is left.

    With d for the dose's residuals, a cell's slope counts in the estimate for Σ w d over its rows.
    Plain weights make that large where the dose varies much, which is a bias if slopes differ
    between cells. So a multiple of d is added in each cell, to bring the mean of w d there to 1.
    That adds noise, so the multiple is shrunk as in ridge regression.
    """
    d = dose_residuals
    slope_spread = cells.effect_spread(d, residuals)
    # The tiny terms guard against a spread of 0 and against a cell with one dose.
    penalty = residuals.var() / (_BIAS_OVER_VARIANCE * slope_spread**2 + TINY) + 1e-9 * d.var()
    partitions = {each.name: each.cell for each in cells.partitions}
    coarsest_first = sorted(partitions.values(), key=np.max)
    for cell in coarsest_first:
        shortfall = np.bincount(cell, 1 - weights * d)
        multiple = shortfall / (np.bincount(cell, d**2) + penalty)
        weights = weights + cells.within(d * multiple[cell])
    weights = weights / np.mean(weights * d)

    def imbalance(cell: Array) -> float:
        cell_means = np.bincount(cell, weights * d) / np.bincount(cell)
        return float(cell_means[cell].std())

    return weights, slope_spread * max(map(imbalance, coarsest_first))
