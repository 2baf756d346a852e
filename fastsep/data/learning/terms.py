"""The terms that stand for covariates in a regression: lines, splines, steps and products.

Throughout, `values[j]` holds the values of variable j at which the terms are evaluated.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

import fastsep as fs
from fastsep.data.common import TINY, Array
from fastsep.data.variables import FEW_LEVELS, Variable

# A regression on this many terms takes seconds, and its time grows with their cube.
MAX_TERMS = 3000
# The rest bound the time and the size of the flexible regression.
_MAX_SCREENING_ROWS = 60_000
_MAX_PRODUCTS = 80
_MAX_STEPS = 16
_MAX_SPLINE_TERMS = 170
_MAX_LINES_FOR_TRIPLES = 16
# A surface in two to five variables gets this many radial terms. In more, they lie too far apart.
_SURFACE_CENTRES = 60
_SURFACE_DIMENSIONS = range(2, 6)
_SURFACE_SHARPNESS = 40
# Splines span all but this share of the rows at each end, so that outliers do not stretch them.
_SPLINE_TAIL = 0.003
# The kurtosis of the exponential distribution. A covariate with a longer tail gets a logarithm.
_LONG_TAILED_COVARIATE = 9
# Products of two lines are far fewer than those with steps, so a gain by one counts this much more.
_PREFERENCE_FOR_LINES = 3


def linear_terms(variables: Sequence[Variable], values: Array) -> Array:
    """A constant, the standardized continuous variables, and indicators of the categories."""
    if sum(len(v.levels) or 1 for v in variables) > MAX_TERMS:
        raise fs.LimitExceeded(f"the covariates are past the limit of {MAX_TERMS:,} categories")
    terms = [np.ones(values.shape[1])]
    for variable, own in zip(variables, values, strict=True):
        count = len(variable.levels)
        if not variable.is_categorical:
            terms.append((own - variable.mean) / variable.scale)
        elif count > 2:  # none is the baseline, so that a search for terms treats them alike
            terms += [own == level for level in range(count)]
        elif count == 2:
            terms.append(own == 1)
    return np.array(terms)


def values_of(variables: Sequence[Variable], rows: int) -> Array:
    return np.array([v.values for v in variables], float).reshape(-1, rows)


def solve_ridge(gram: Array, right_side: Array, penalties: Array | float = 0) -> Array:
    """Solve (gram + diag(penalties)) b = right_side. A tiny penalty handles redundant terms."""
    ridge = penalties + 1e-11 * gram[0, 0]
    return np.linalg.solve(gram + np.eye(len(gram)) * ridge, right_side)


def least_squares(terms: Array, target: Array) -> Array:
    """The coefficients of the terms."""
    return solve_ridge(terms @ terms.T, terms @ target)


def log_transform(values: Array, min_kurtosis: float) -> Callable[[Array], Array] | None:
    """For values with tails that long, an inverse hyperbolic sine: a logarithm that also takes zero
    and negative values. Otherwise None."""
    if np.mean((values - values.mean()) ** 4) <= min_kurtosis * values.var() ** 2:
        return None
    starts_at_zero = 0 <= values.min() < values.std()
    origin = 0 if starts_at_zero else np.median(values)
    # The transform is linear within one unit of the origin, and logarithmic beyond.
    distances = abs(values - origin)[values != origin]
    unit = np.quantile(distances, 0.5 if origin else 0.01)
    return lambda values: np.arcsinh((values - origin) / unit)


class Terms(NamedTuple):
    """`lines` start with the constant. `candidates` are squares, steps and products."""

    lines: Array
    splines: Array
    candidates: Array


class _Step(NamedTuple):
    """The indicator that a variable is over a threshold, less its `mean`."""

    variable: int
    threshold: float
    mean: float


class FlexibleTerms:
    """Terms that can follow curves, thresholds and interactions.

    There are too many steps and products to try them all. They are screened here, once, by how
    well each follows what a simpler regression leaves of the target.
    """

    def __init__(self, variables: Sequence[Variable], values: Array, target: Array) -> None:
        stride = len(target) // _MAX_SCREENING_ROWS + 1
        values, target = values[:, ::stride], target[::stride]
        self._variables = variables
        # Variables with many categories are left to the fixed effects and the trees.
        self._with_lines = [j for j, v in enumerate(variables) if len(v.levels) <= FEW_LEVELS]
        self._continuous = [j for j, v in enumerate(variables) if not v.is_categorical]
        logs = {j: log_transform(values[j], _LONG_TAILED_COVARIATE) for j in self._continuous}
        self._logs = {j: log for j, log in logs.items() if log is not None}

        lines = self._lines(values)
        self._line_means = lines[1:].mean(axis=1, keepdims=True)
        self._index_coefficients = least_squares(lines, target)
        self._place_splines(values, lines)
        self._screen_candidates(values, lines, target)

    def __call__(self, values: Array) -> Terms:
        lines = self._lines(values)
        bends = self._squares_and_steps(values)
        factors = self._factors(lines, bends)
        first, second = self._products
        candidates = np.vstack([bends, factors[first] * factors[second]])
        return Terms(lines, self._splines(values, lines), candidates)

    def _lines(self, values: Array) -> Array:
        variables = [self._variables[j] for j in self._with_lines]
        logs = [log(values[j]) for j, log in self._logs.items()]
        return np.vstack([linear_terms(variables, values[self._with_lines]), *logs])

    def _spline_inputs(self, values: Array, lines: Array) -> Array:
        """The continuous variables, and last the linear prediction. A spline in that is a
        single-index model, which follows a logistic curve with few terms."""
        inputs = [self._logs.get(j, np.asarray)(values[j]) for j in self._continuous]
        return np.array([*inputs, self._index_coefficients @ lines])

    def _place_splines(self, values: Array, lines: Array) -> None:
        inputs = self._spline_inputs(values, lines)
        rows = values.shape[1]
        self._knots = max(min(round(2 * rows**0.25), _MAX_SPLINE_TERMS // len(inputs)), 2)
        low, high = np.quantile(inputs, [_SPLINE_TAIL, 1 - _SPLINE_TAIL], axis=1, keepdims=True)
        self._spline_start = low
        self._spline_span = high - low + TINY
        dimensions = len(self._continuous)
        centres = _SURFACE_CENTRES if dimensions in _SURFACE_DIMENSIONS else 0
        self._centres = np.random.default_rng(0).random((dimensions, centres))

    def _splines(self, values: Array, lines: Array) -> Array:
        """Gaussian radial basis functions: at even steps along each input, and around scattered
        centres in the space of the continuous variables."""
        inputs = (self._spline_inputs(values, lines) - self._spline_start) / self._spline_span
        knots = np.arange(self._knots)[:, None, None]
        curves = np.exp(-(((self._knots - 1) * inputs - knots) ** 2))
        distances = ((inputs[:-1, None] - self._centres[:, :, None]) ** 2).sum(axis=0)
        surface = np.exp(-_SURFACE_SHARPNESS / len(inputs) * distances)
        return np.vstack([*curves, surface])

    def _squares_and_steps(self, values: Array) -> Array:
        continuous = [self._variables[j] for j in self._continuous]
        squares = linear_terms(continuous, values[self._continuous])[1:] ** 2 - 1
        steps = [(values[step.variable] > step.threshold) - step.mean for step in self._steps]
        return np.vstack([squares, *steps])

    def _factors(self, lines: Array, bends: Array) -> Array:
        """The centred terms whose pairs make products. The lines come first."""
        centred = lines[1:] - self._line_means
        if len(lines) > _MAX_LINES_FOR_TRIPLES:
            return np.vstack([centred, bends])
        # The product of two lines is a factor too, which gives the interactions of three.
        first, second = np.triu_indices(len(centred), 1)
        return np.vstack([centred, bends, centred[first] * centred[second]])

    def _screen_candidates(self, values: Array, lines: Array, target: Array) -> None:
        smooth = np.vstack([lines, self._splines(values, lines)])
        smooth_residuals = target - least_squares(smooth, target) @ smooth
        self._steps = self._best_steps(values, smooth_residuals, _MAX_STEPS)

        residuals = target - self._index_coefficients @ lines
        factors = self._factors(lines, self._squares_and_steps(values))
        # A step may show only in a product, so each factor of the best product gets a search.
        for factor in np.ravel(self._best_products(factors, residuals, 1)):
            self._steps += self._best_steps(values, residuals * factors[factor], 2)

        factors = self._factors(lines, self._squares_and_steps(values))
        self._products = self._best_products(factors, residuals, _MAX_PRODUCTS)

    def _best_steps(self, values: Array, residuals: Array, count: int) -> list[_Step]:
        """The thresholds at which the cumulative sum of the residuals (CUSUM) has its peaks."""
        peaks = []
        for j in self._continuous:
            distinct, rank = np.unique(values[j], return_inverse=True)
            cusum = np.bincount(rank, residuals - residuals.mean()).cumsum()
            # Each stretch between two changes of sign has one peak.
            stretch = np.diff(cusum > 0, prepend=False).cumsum()
            by_height = np.argsort(-abs(cusum))
            first_of_stretch = np.unique(stretch[by_height], return_index=True)[1]
            for i in by_height[np.sort(first_of_stretch)[:count]]:
                peaks.append((abs(cusum[i]), j, distinct[i : i + 2].mean()))
        highest = sorted(peaks)[-count:]
        return [_Step(j, threshold, np.mean(values[j] > threshold)) for _, j, threshold in highest]

    def _best_products(self, factors: Array, residuals: Array, count: int) -> tuple[Array, Array]:
        """The pairs of factors whose product alone explains the most of the residuals."""
        squares = factors**2
        explained = ((factors * residuals) @ factors.T) ** 2 / (squares @ squares.T + 1e-9)
        first, second = np.triu_indices(len(factors), 1)
        are_lines = second < len(self._line_means)
        gains = explained[first, second] * np.where(are_lines, _PREFERENCE_FOR_LINES, 1)
        best = np.argsort(-gains, kind="stable")[:count]
        return first[best], second[best]
