"""The generalised covariance measure (Shah and Peters 2020): a test that assumes no form."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from fastsep.data.columns import MAX_CODES, MIN_FREE_ROWS, Column, Sample
from fastsep.data.common import Array, Name, NotEstimable
from fastsep.data.dependence import independent_groups, mean_of
from fastsep.data.learners import Learner
from fastsep.data.statements import DETERMINED, Results
from fastsep.data.terms import logarithm

# An amount's residuals have most of the risk. Their sizes, which show a U shape, have the rest.
_SIZES, _HALVES = 0.15, 0.05


class _View(NamedTuple):
    """What the given columns leave of a function of x or y, and its share of the test's risk."""

    left: Array
    variances: Array
    share: float


class ResidualTest:
    def __init__(self, sample: Sample, learner: Learner, level: float) -> None:
        self._sample, self._learner, self._level = sample, learner, level
        self._views = lru_cache(max(2, 1_000_000 // sample.rows))(self._views_of)

    def record(self, x: Column, y: Column, given: Sequence[Column], at: int, out: Results) -> None:
        rows = self._sample.rows
        try:
            if rows - sum(max(c.size - 1, 1) for c in given) < MIN_FREE_ROWS:
                raise NotEstimable("too few rows")
            ones, others = (self._views(c.name, tuple(g.name for g in given)) for c in (x, y))
            if not ones or not others:
                raise NotEstimable(DETERMINED)
            groups = independent_groups(self._sample, x, y, ones[0].left, others[0].left)
        except NotEstimable as reason:
            out.withdraw(at, str(reason))
            return
        # A shared spread is too hard to take out, so two sizes make no pair.
        pairs = [(a, b) for a, b in product(ones, others) if not a.share == b.share == _SIZES]
        for c in given:  # a dependence may have opposite signs in the two halves of a column
            left = ones[0].left * np.where(c.values > c.moments[0], 1, -1)
            own = ones[0]._replace(left=left, share=_HALVES / len(given))
            pairs.append((own, others[0]._replace(share=1)))
        found, risk = [], 1 + _HALVES * bool(given)
        for one, other in pairs:
            mean, errors, freedom = mean_of(one.left * other.left, groups)
            # Rare categories that never met would have too little variance by chance.
            error = np.sqrt(max(errors @ errors, one.variances @ other.variances / rows**2))
            p = 2 * special.stdtr(freedom, -abs(mean) / error) * risk / (one.share * other.share)
            scale = np.linalg.norm(one.left) * np.linalg.norm(other.left) / rows
            found.append((p, -abs(mean) / scale, mean / scale, error / scale))
        p, _, r, error = min(found)
        ends = r + special.stdtrit(freedom, (1 + self._level) / 2) * error * np.array([0, -1, 1])
        out.test[at], out.reason[at], out.p[at] = "residual covariance", "", min(p, 1)
        out.estimate[at], out.low[at], out.high[at] = ends.clip(-1, 1)
        out.gain[at] = -rows * np.log1p(-min(r * r, 1 - 1e-15)) - 1

    def _views_of(self, name: Name, others: tuple[Name, ...]) -> list[_View]:
        column, given = self._sample[name], [self._sample[v] for v in others]
        if not column.size:
            values = (logarithm(column.values, kurtosis=30) or np.asarray)(column.values)
            targets = [(values, 1.0)]
        else:  # each of the commonest categories, and their order if they have one
            codes = np.argsort(-np.bincount(column.values))[:MAX_CODES] if column.size > 2 else [1]
            order = [(column.values * 1.0, 0.5)] if column.ordered and column.size > 2 else []
            targets = order + [(column.values == c, 0.5 ** len(order) / len(codes)) for c in codes]
        views = []
        for target, share in targets:
            learner = self._learner.with_cells(given, target)
            if (left := learner.left(given, target)).std() <= 1e-5 * target.std():
                continue
            if column.size:
                variances = abs(left) * (1 - abs(left)) if target.dtype == bool else left**2
                views.append(_View(left, variances.clip(0) * learner.cells.inflation, share))
                continue
            # Ranks tame long tails, but would bend a sum of causes, so they are of the residuals.
            ranks = special.ndtri(0.02 + 0.96 * pd.Series(left).rank(pct=True).to_numpy())
            for each, part in (ranks, 1 - _SIZES), (abs(ranks), _SIZES):
                left = learner.left(given, each, trees=False)
                views.append(_View(left, left**2 * learner.cells.inflation, part))
        return views
