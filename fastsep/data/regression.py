"""Effects by regression, with intervals that do not assume a constant variance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from fastsep.data.columns import Column, standardized
from fastsep.data.common import Array, spell_all
from fastsep.data.errors import NotEstimable
from fastsep.data.statements import MIN_FREE_ROWS

# Relative to the largest, a direction of the design with a smaller singular value is redundant.
_RANK_TOLERANCE = 1e-7
_MIN_OVERLAP = 0.5
_MIN_EVENTS = 5


@dataclass(frozen=True)
class Fit:
    """An estimate, and each row's share in its error. Their squares sum to its variance.

    `loss` is a regression's squared error in predicting each row from the others.
    """

    estimate: float
    errors: Array
    freedom: float
    loss: float = 0

    def interval(self, level: float) -> tuple[float, float]:
        margin = special.stdtrit(self.freedom, (1 + level) / 2) * np.linalg.norm(self.errors)
        return float(self.estimate - margin), float(self.estimate + margin)

    def __sub__(self, other: Fit) -> Fit:
        freedom = min(self.freedom, other.freedom)
        errors, loss = self.errors - other.errors, self.loss + other.loss
        return Fit(self.estimate - other.estimate, errors, freedom, loss)

    def excludes_zero(self, alpha: float) -> bool:
        low, high = self.interval(1 - alpha)
        return low > 0 or high < 0


def _span(matrix: Array) -> tuple[Array, Array]:
    """Orthonormal columns with the same span, and the matrix that turns rows into theirs."""
    basis, singular, turn = np.linalg.svd(matrix, full_matrices=False)
    kept = singular > _RANK_TOLERANCE * singular[0]
    return basis[:, kept], turn[kept].T / singular[kept]


def _errors(weights: Array, residuals: Array, leverage: Array, rank: int) -> tuple[Array, float]:
    """The HC2 errors of an estimate that is `weights` times the outcomes.

    The degrees of freedom are Satterthwaite's, so an estimate that rests on a few rows has few.
    """
    rows = len(weights)
    # A row that is fitted exactly tells nothing about its own variance.
    pooled = np.sqrt(residuals @ residuals / (rows - rank))
    scaled = np.where(leverage < 1 - 1e-8, residuals / np.sqrt((1 - leverage).clip(1e-8)), pooled)
    effective = (weights @ weights) ** 2 / (weights**4).sum()
    return weights * scaled, min(effective, rows - rank)


def _loss(residuals: Array, leverage: Array) -> float:
    """No other row predicts one that is fitted exactly, so it costs at least the average."""
    losses, exact = (residuals / (1 - leverage).clip(1e-8)) ** 2, leverage >= 1 - 1e-8
    return float(np.where(exact, losses.clip(losses[~exact].mean()), losses).sum())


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
    leverage = (basis**2).sum(axis=1)
    errors, freedom = _errors(weights, residuals, leverage, rank)
    return Fit(float(weights @ y), errors, freedom, _loss(residuals, leverage))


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


def pooled_difference(arms: dict[str, Array], y: Array, covariates: Array) -> Fit:
    """The coefficient of the first arm, in one regression on the rows of both."""
    treated, control = arms.values()
    either = treated | control
    return slope([Column("the treatment", treated[either])], y[either], covariates[either])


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
    residuals, mean = y - predicted[arm], float(predicted.mean())
    own, freedom = _errors(weights * spread, residuals / spread, leverage, rank)
    # The covariates are a sample too.
    errors = (predicted - mean) / len(everyone)
    errors[arm] += own
    return Fit(mean, errors, freedom, _loss(residuals, leverage))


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
