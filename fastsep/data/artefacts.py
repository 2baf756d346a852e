"""Partial correlations that only the test's own assumptions make significant."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

import fastsep as fs
from fastsep.data import designs, regression
from fastsep.data.columns import Column
from fastsep.data.common import Array
from fastsep.data.errors import NotEstimable

_EVIDENCE = 0.01
# Unequal variances mislead Student's t well before a small sample can prove them.
_HINT = 0.1


def artefact(x: Column, y: Column, given: Sequence[Column], alpha: float) -> str | None:
    """The assumption that fails, if a fit without it finds no dependence at the level `alpha`."""
    try:
        fit, design = designs.choose(partial(regression.slope, [x], y.values), given, len(x.values))
    except (NotEstimable, fs.LimitExceeded):
        return None
    if fit.excludes_zero(alpha):
        return None
    if not design.is_straight:
        return "straight lines do not fit the given columns"

    from scipy import stats  # slow to import

    both = np.c_[x.values, y.values]
    residuals = both - design.matrix @ np.linalg.lstsq(design.matrix, both)[0]
    # One normal residual makes Student's t exact, if the spread of y does not depend on x.
    own, other = residuals.T
    error = other - own * (own @ other) / (own @ own)
    is_normal = stats.jarque_bera(residuals, axis=0).pvalue.max() > _EVIDENCE
    if is_normal and _is_even(abs(own), abs(error), design.matrix[:, 1:]):
        return None
    # With nothing given, ranks need no assumption, and have more power in skewed columns.
    if not given and stats.spearmanr(x.values, y.values).pvalue <= alpha:
        return None
    return "extreme values or unequal variances"


def _is_even(one: Array, other: Array, given: Array) -> bool:
    """Whether the sizes of two residuals follow neither each other nor the given columns."""
    from scipy import stats

    if stats.pearsonr(one, other, alternative="greater").pvalue <= _HINT:
        return False
    if not given.size:
        return True
    # Glejser's test (1969), for a spread that grows to one side of a column or to both.
    sizes, terms = one / one.mean() + other / other.mean(), np.c_[given, abs(given)]
    terms -= terms.mean(axis=0)
    slopes, _, rank, _ = np.linalg.lstsq(terms, sizes)
    return bool(stats.chi2.sf(len(sizes) * (terms @ slopes).var() / sizes.var(), rank) > _HINT)
