"""Effects by regression, with intervals that do not assume a constant variance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import special

import fastsep as fs
from fastsep.data.columns import Column, standardized
from fastsep.data.common import Array, spell, spell_all
from fastsep.data.errors import NotEstimable
from fastsep.data.statements import MIN_FREE_ROWS

MIN_FIRST_STAGE_F = 10
MAX_DESIGN_ENTRIES = 200_000_000
# Relative to the largest, a direction of the design with a smaller singular value is redundant.
_RANK_TOLERANCE = 1e-7
# Straight lines are given up only on strong evidence, which leaves their intervals as they are.
_CURVES_AT = 0.001
_ROWS_A_TERM, _MAX_PRODUCTS = 10, 100
_MIN_OVERLAP = 0.5
_MIN_EVENTS = 5


@dataclass(frozen=True)
class Fit:
    """An estimate, and each row's share in its error. Their squares sum to its variance."""

    estimate: float
    errors: Array
    freedom: float

    def interval(self, level: float) -> tuple[float, float]:
        margin = special.stdtrit(self.freedom, (1 + level) / 2) * np.linalg.norm(self.errors)
        return float(self.estimate - margin), float(self.estimate + margin)

    def __sub__(self, other: Fit) -> Fit:
        freedom = min(self.freedom, other.freedom)
        return Fit(self.estimate - other.estimate, self.errors - other.errors, freedom)

    def excludes_zero(self, alpha: float) -> bool:
        low, high = self.interval(1 - alpha)
        return low > 0 or high < 0


def design(covariates: Sequence[Column], rows: int, curved: bool = False) -> Array:
    """An intercept, the numbers, and a column for each category but the first.

    If `curved`, also the squares and cubes of the numbers, and the products of pairs.
    """
    if rows * sum(column.size or 1 for column in covariates) > MAX_DESIGN_ENTRIES:
        raise fs.LimitExceeded(f"the regression is past the limit of {MAX_DESIGN_ENTRIES:,} cells")
    terms = [
        [column.values == code for code in range(1, column.size)]
        if column.size
        else [standardized(column.values)]
        for column in covariates
        if not column.is_constant
    ]
    flat = [term for each in terms for term in each]
    if curved:
        flat += [term**power for term in flat if term.dtype != bool for power in (2, 3)]
        if sum(len(a) * len(b) for a, b in combinations(terms, 2)) <= _MAX_PRODUCTS:
            flat += [u * v for a, b in combinations(terms, 2) for u in a for v in b]
    return np.array([np.ones(rows), *flat]).T


def _span(matrix: Array) -> tuple[Array, Array]:
    """Orthonormal columns with the same span, and the matrix that turns rows into theirs."""
    basis, singular, turn = np.linalg.svd(matrix, full_matrices=False)
    kept = singular > _RANK_TOLERANCE * singular[0]
    return basis[:, kept], turn[kept].T / singular[kept]


def _fit(estimate: float, weights: Array, residuals: Array, leverage: Array, rank: int) -> Fit:
    """The HC2 errors of an estimate that is `weights` times the outcomes.

    The degrees of freedom are Satterthwaite's, so an estimate that rests on a few rows has few.
    """
    rows = len(weights)
    # A row that is fitted exactly tells nothing about its own variance.
    pooled = np.sqrt(residuals @ residuals / (rows - rank))
    scaled = np.where(leverage < 1 - 1e-8, residuals / np.sqrt((1 - leverage).clip(1e-8)), pooled)
    effective = (weights @ weights) ** 2 / (weights**4).sum()
    return Fit(estimate, weights * scaled, min(effective, rows - rank))


def _require_rows(rows: int, rank: int, which: str = "") -> None:
    if rows - rank < MIN_FREE_ROWS:
        raise NotEstimable(
            f"too few rows: {rows:,}{which}, for a regression with {rank:,} terms; "
            f"it takes {MIN_FREE_ROWS} more rows than terms"
        )


def slope(x: Sequence[Column], y: Array, covariates: Array) -> Fit:
    """The sum of the coefficients of `x`, by least squares."""
    basis, _ = _span(covariates)
    rank = basis.shape[1] + len(x)
    _require_rows(len(y), rank)
    values = np.array([column.values for column in x], float).T
    scaled = standardized(values)
    own, singular, turn = np.linalg.svd(scaled - basis @ (basis.T @ scaled), full_matrices=False)
    if singular[-1] < 1e-5 * np.sqrt(len(y)):
        raise NotEstimable(
            f"{spell_all(column.name for column in x)} cannot be told apart from the other "
            "columns of the regression: they are collinear"
        )
    weights = own @ (turn @ (1 / values.std(axis=0)) / singular)
    basis, y = np.c_[basis, own], y - y.mean()
    residuals = y - basis @ (basis.T @ y)
    return _fit(float(weights @ y), weights, residuals, (basis**2).sum(axis=1), rank)


def standardization(
    arms: dict[str, Array], y: Array, covariates: Array, logistic: bool = False
) -> Fit:
    """The mean over all rows of the first arm's prediction less the second's.

    Each arm has a regression of its own. One coefficient for the treatment would weigh the rows
    by the variance of their treatment, and so miss the average effect wherever effects vary.
    """
    everyone, _ = _span(covariates)
    treated, control = (_arm_mean(*arm, y, everyone, logistic) for arm in arms.items())
    return treated - control


def _arm_mean(label: str, arm: Array, y: Array, everyone: Array, logistic: bool) -> Fit:
    rows, rank, y = int(arm.sum()), everyone.shape[1], y[arm]
    _require_rows(rows, rank, f" have {label}")
    basis, turn = _span(everyone[arm])
    if basis.shape[1] < rank:
        raise NotEstimable(f"positivity fails: the rows with {label} lack some covariate values")
    everyone = everyone @ turn
    if logistic:
        if min(y.sum(), rows - y.sum()) < _MIN_EVENTS:
            raise NotEstimable(f"too few rows: under {_MIN_EVENTS} with {label} have each outcome")
        predicted = special.expit(everyone @ _logistic(basis, y))
        gradient = predicted * (1 - predicted)
    else:
        predicted, gradient = everyone @ (basis.T @ y), np.ones(len(everyone))
    information = basis.T @ (basis * gradient[arm, None])
    projected = basis @ np.linalg.pinv(information, hermitian=True)
    weights = projected @ (gradient @ everyone / len(everyone))
    leverage = (projected * basis).sum(axis=1) * gradient[arm]
    spread = np.sqrt(gradient[arm]).clip(1e-8)
    residuals = (y - predicted[arm]) / spread
    fit = _fit(float(predicted.mean()), weights * spread, residuals, leverage, rank)
    # The covariates are a sample too.
    errors = (predicted - fit.estimate) / len(everyone)
    errors[arm] += fit.errors
    return Fit(fit.estimate, errors, fit.freedom)


def _logistic(basis: Array, y: Array) -> Array:
    """Newton's method. The slight ridge keeps a perfectly predicted outcome finite."""
    coefficients, ridge = np.zeros(basis.shape[1]), 1e-3 / len(y)
    for _ in range(100):
        p = special.expit(basis @ coefficients)
        curvature = basis.T @ (basis * (p * (1 - p))[:, None]) + ridge * np.eye(basis.shape[1])
        gradient = basis.T @ (y - p) - ridge * coefficients
        step = np.linalg.solve(curvature, gradient)
        if step @ gradient < 1e-12:
            return coefficients
        coefficients += step
    raise NotEstimable("the logistic regression does not converge")


def require_overlap(arms: dict[str, Array], covariates: Array) -> None:
    """Refuse a comparison that would be mostly extrapolation.

    The rows are ordered along the direction in which the arms differ most.
    """
    treated, control = arms.values()
    either = treated | control
    score = covariates @ np.linalg.lstsq(covariates[either], treated[either].astype(float))[0]
    low = max(score[treated].min(), score[control].min())
    high = min(score[treated].max(), score[control].max())
    if (shared := np.mean((score >= low - 1e-9) & (score <= high + 1e-9))) < _MIN_OVERLAP:
        raise NotEstimable(
            f"positivity fails: only {shared:.0%} of the rows have covariates within the range of "
            f"both those with {' and those with '.join(arms)}"
        )


def straight_or_curved(
    estimator: Callable[[Array], Fit], covariates: Sequence[Column], rows: int
) -> tuple[Fit, bool]:
    """The linear fit, unless curves change its estimate by more than chance (Hausman 1978)."""
    linear = design(covariates, rows)
    straight, curves = estimator(linear), design(covariates, rows, curved=True)
    if not linear.shape[1] < curves.shape[1] <= rows / _ROWS_A_TERM:
        return straight, False
    try:
        curved = estimator(curves)
    except NotEstimable:
        return straight, False
    return (curved, True) if (curved - straight).excludes_zero(_CURVES_AT) else (straight, False)


def vanishes_with_curves(x: Column, y: Column, given: Sequence[Column]) -> bool:
    """Whether a partial correlation is an artefact of fitting straight lines."""
    fit, curved = straight_or_curved(lambda c: slope([x], y.values, c), given, len(y.values))
    return curved and not fit.excludes_zero(0.01)


def wald(
    x: Array, y: Array, z: Column, given: Sequence[Column], level: float
) -> tuple[float, tuple[float, float], float, bool]:
    """The ratio, its interval, the first stage's F, and whether the covariates act along curves.

    The interval has the effects b for which y - b x shows no slope in z (Anderson and Rubin 1949).
    It keeps its level where that of the delta method does not.
    """
    curved = any(
        straight_or_curved(lambda c, v=v: slope([z], v, c), given, len(y))[1]  # type: ignore[misc]
        for v in (x, y)
    )
    covariates = design(given, len(y), curved)
    first, reduced = slope([z], x, covariates), slope([z], y, covariates)
    squared = special.stdtrit(first.freedom, (1 + level) / 2) ** 2
    strength = first.estimate**2 / max(float(first.errors @ first.errors), 1e-200)
    if strength <= (needed := max(MIN_FIRST_STAGE_F, squared)):
        raise NotEstimable(
            f"{spell(z.name)} is a weak instrument: the F statistic of the first stage is "
            f"{strength:.1f}, and must be over {needed:.3g}"
        )
    a = first.estimate**2 - squared * (first.errors @ first.errors)
    b = first.estimate * reduced.estimate - squared * (first.errors @ reduced.errors)
    c = reduced.estimate**2 - squared * (reduced.errors @ reduced.errors)
    root = np.sqrt(max(b * b - a * c, 0))
    interval = float((b - root) / a), float((b + root) / a)
    return reduced.estimate / first.estimate, interval, float(strength), curved
