"""Effects by adjustment: doubly robust, or by plain linear regression."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fastsep.data.cells import Cells
from fastsep.data.columns import MIN_FREE_ROWS, Column
from fastsep.data.common import Array, NotEstimable, spell
from fastsep.data.contrast import Contrast
from fastsep.data.learners import Learner
from fastsep.data.terms import lines, logarithm, solve

MIN_OVERLAP = 0.8


class Scores(NamedTuple):
    """The mean of the `values` is the effect. Each holds its row's weight times its residual.
    `doubt` is a further standard error, for the rows whose effects are taken from other rows."""

    values: Array
    weights: Array
    residuals: Array
    overlap: float | None = None
    doubt: float = 0


def adjusted(contrast: Contrast, covariates: Sequence[Column], learner: Learner) -> Scores:
    """Predicted effects, and weighted residuals that make up for where those are off."""
    arms, y = [*contrast.arms().values()], contrast.outcome
    if any(arm.sum() < MIN_FREE_ROWS for arm in arms):
        raise NotEstimable(f"too few rows: each of the two treatments takes {MIN_FREE_ROWS}")
    target, overlap = arms[0] if contrast.among_treated else np.ones(len(y), bool), 1.0
    doses = [1.0 * arms[0] - arms[1]] if arms else [x.values for x in contrast.x]
    learner = learner.with_cells(covariates, *doses, y, doses=0 if arms else len(doses))
    cells, doubt = learner.cells, 0.0
    # A cell's mean treatment stands for all that its effect shares with x (Mundlak 1978).
    means = [Column("", cells.fitted(x)) for x in doses if cells]
    if arms:
        weights, overlap = _inverse_chances(contrast, [*covariates, *means], learner, target)
    for x in () if arms else contrast.x:
        others = [c for c in (*contrast.x, *covariates) if c is not x]
        left = learner._replace(model="linear").left(others, x.values - cells.fitted(x.values))
        if left.std() < 1e-5 * x.moments[1]:
            why = f"the cells of {cells}" if cells else "the other columns"
            raise NotEstimable(f"{spell(x.name)} is collinear with {why}")
    if learner.model == "linear":
        effects, weights, left = _linear(contrast, covariates, target / target.mean())
    elif arms:
        predict = learner.fit([*contrast.x, *covariates, *means], y)
        effects, left = predict(contrast.treated) - predict(contrast.control), y - predict()
        # The effect in rows that lack overlap may be off by as much as effects and outcomes vary.
        spreads = effects[target].std(), cells.effect_spread(doses[0] / 2, left), left.std() / 2
        doubt = (1 - overlap) * float(np.linalg.norm(spreads))
    else:
        effects, weights, left, doubt = _slopes(contrast.x, y, [*covariates, *means], learner)
    shares = target / target.mean() * (effects - effects[target].mean())
    values = cells.widened(effects[target].mean() + shares + weights * left)
    return Scores(values, weights, left, overlap if arms else None, doubt)


def _inverse_chances(
    contrast: Contrast, covariates: Sequence[Column], learner: Learner, target: Array
) -> tuple[Array, float]:
    """The weights of two arms, and the share of the target's rows with a fair chance of each."""
    from sklearn.isotonic import IsotonicRegression

    def propensity(arm: Array) -> Array:
        # The arm's frequency among rows of like prediction (van der Laan et al. 2024). Each such
        # set gets one more unit, of the average kind, so that no chance is 0.
        predicted = learner.fit(covariates, arm)().round(9)
        alike = pd.factorize(IsotonicRegression().fit_transform(predicted, 1 * arm))[0]
        unit = len(arm) / (learner.units.max() + 1)
        chances = (np.bincount(alike, arm) + unit * arm.mean()) / (np.bincount(alike) + unit)
        return np.asarray(chances[alike])

    def is_fair(arm: Array, chance: Array) -> Array:
        seen = [abs(terms).T.dot(arm)[terms.indices] > 0 for _, terms in cells]
        return np.asarray(np.all([chance >= min(0.025, 20 / len(arm), arm.mean() / 5), *seen], 0))

    (treated, control), cells = contrast.arms().values(), learner.cells
    first = propensity(treated)
    second = 1 - first if (treated | control).all() else propensity(control)
    fair = is_fair(control, second) & (is_fair(treated, first) | contrast.among_treated)
    if (overlap := float(fair[target].mean())) < MIN_OVERLAP:
        way = "" if contrast.among_treated else ", or ask for the effect among='treated' (--among)"
        where = (
            f" in their cell of {cells}; make fewer cells, or" if cells.inflation > 1.01 else ";"
        )
        raise NotEstimable(
            f"positivity fails: only {int(100 * overlap)}% of the rows overlap, with a fair chance "
            f"of both {' and '.join(contrast.arms())}{where} keep those rows{way}"
        )
    odds = first if contrast.among_treated else 1
    high, low = treated * odds / first, control * odds / second
    weights = high / high.mean() - low / low.mean()
    weights -= cells.fitted(weights, treated | control)
    return weights / np.mean(weights * treated), overlap


def _slopes(xs: list[Column], y: Array, given: Sequence[Column], learner: Learner) -> list[Any]:
    """Each row's slope, weights for their mean (Chernozhukov et al. 2022), residuals and doubt."""
    cells, (slopes, weights), doubt = learner.cells, np.zeros((2, len(y))), 0.0
    # Without each cell's spread of x, steep cells with wide spreads would pass for a curve.
    sizes = [Column("", cells.fitted(abs(x.values - cells.fitted(x.values)))) for x in xs if cells]
    residuals = y - (predict := learner.fit([*xs, *given, *sizes], y))()
    # Under about six rows tell too little of a cell's own spread of x.
    sized = learner if cells.inflation < 1.1 else learner._replace(cells=Cells())
    for x in xs:
        others = [c for c in (*xs, *given) if c is not x]
        left, fixed = learner.left(others, x.values), cells.is_fixed(x.values)
        step = max(left.std() / 5, np.diff(np.unique(x.values)).min())
        high, low = ((x.values + h).clip(x.values.min(), x.values.max()) for h in (step, -step))
        own = (predict({x.name: high}) - predict({x.name: low})) / (high - low)
        doubt += fixed.mean() ** 0.5 * own.std()  # no row tells the slope in a cell with one dose
        slopes += (own := np.where(fixed, own[~fixed].mean(), own))
        spread = sized.fit(others, abs(left), trees=False)().clip(abs(left).mean() / 4)
        # Higher powers cost precision, so they are only for a slope that changes with x.
        is_curved = abs(np.cov(own, left)[0, 1]) > 6 * residuals.std() / np.sqrt(len(y))
        powers, u = np.arange(1, 4 if is_curved else 2)[:, None], left / spread
        basis = (u**powers - (u**powers).mean(axis=1, keepdims=True)) / spread
        derivatives = (powers * u ** (powers - 1) / spread**2).sum(axis=1)
        # In a skewed x, few rows tell the slope at the short end, and the weights must show that.
        if log := logarithm(x.values, kurtosis=4.5):
            at = np.array([x.values, high, low])
            flattens = is_curved and low.min() > 0 and np.cov(abs(own), left)[0, 1] < 0
            curves = [log(at), np.array([predict({x.name: v}) for v in at]), np.exp(-log(at))]
            for mid, up, down in curves if flattens else curves[:2]:
                basis = np.vstack([basis, learner.left(others, mid, trees=False)])
                derivatives = np.r_[derivatives, ((up - down) / (high - low)).sum()]
        basis -= [*map(cells.fitted, basis)]
        own = solve(basis @ basis.T, derivatives) @ basis
        own, error = cells.evened(own, left, residuals) if cells else (own, 0)
        weights, doubt = weights + own, doubt + error
    return [slopes, weights, residuals, doubt]


def _linear(contrast: Contrast, covariates: Sequence[Column], target: Array) -> list[Array]:
    """Least squares. Each arm has its own, since one coefficient misses an effect that varies."""
    columns = [*covariates, *(() if contrast.treated else contrast.x)]
    table = np.array([c.values for c in columns], float).reshape(-1, len(target))
    terms, y = lines(columns, table), contrast.outcome - contrast.outcome.mean()
    if contrast.treated:
        change = np.r_[terms, -terms]
        terms = np.vstack([terms * arm for arm in contrast.arms().values()])
    else:
        change = np.zeros_like(terms)
        change[-len(contrast.x) :] = [[1 / x.moments[1]] for x in contrast.x]
    inverse = solve(terms @ terms.T, terms)
    weights, left = change @ target @ inverse, y - inverse @ y @ terms
    left /= np.sqrt((1 - (terms * inverse).sum(axis=0)).clip(1e-4))  # HC2, which must add no bias
    return [inverse @ y @ change, weights, left - weights * (weights @ left) / (weights @ weights)]
