"""Rows that depend on each other, and the sampling error of a mean that allows for them."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from fastsep.data.columns import Column, Sample
from fastsep.data.common import Array, NotEstimable

_MIN_BLOCKS, _MAX_BLOCKS = 4, 20


class Mean(NamedTuple):
    """A mean of scores. The squares of its independent `errors` sum to its variance."""

    value: float
    errors: Array
    freedom: float

    def interval(self, level: float) -> tuple[float, float]:
        margin = special.stdtrit(self.freedom, (1 + level) / 2) * np.linalg.norm(self.errors)
        return float(self.value - margin), float(self.value + margin)


def mean_of(scores: Array, groups: Array | None, weights: Any = None, doubt: float = 0) -> Mean:
    """The degrees of freedom are Satterthwaite's, so a mean that rests on a few rows has few."""
    errors = (scores - scores.mean()) / len(scores)
    squares = np.ones(len(scores)) if weights is None else (weights / abs(weights).max()) ** 2
    if groups is not None:
        errors, squares = np.bincount(groups, errors), np.bincount(groups, squares)
    freedom = max(squares.sum() ** 2 / (squares @ squares) - 1, 1)
    return Mean(float(scores.mean()), np.r_[errors / np.sqrt(1 - 1 / len(errors)), doubt], freedom)


def independent_groups(sample: Sample, x: Column, y: Column, *series: Array) -> Array | None:
    """Each row's group, for products of two series from x and y, or None if rows are independent.

    These are the caller's clusters, or else long blocks if both series follow the rows' order.
    """
    series, rows = series or (x.values, y.values), sample.rows
    wanders = any(map(_wanders, series, (x, y), [sample] * 2))
    if sample.clusters is not None or not (wanders or all(map(_is_regular, series, (x, y)))):
        return sample.clusters
    spectra = abs(np.fft.rfft([s / s.std() - s.mean() / s.std() for s in series], 2 * rows)) ** 2
    one, other = np.fft.irfft(spectra)[:, 1 : rows // 2] / rows  # the autocorrelations
    lags = np.argmin(np.r_[np.minimum(abs(one), abs(other)) > 2 / np.sqrt(rows), False])
    if (inflation := 1 + 2 * one[:lags] @ other[:lags]) < 1.1:  # of the variance (Bartlett 1946)
        return None
    if rows < 6 * _MIN_BLOCKS * inflation:
        advice = "use the differences of rows, or name independent groups with `cluster`"
        raise NotEstimable(f"strong serial dependence: {advice}")
    return np.arange(rows) * int(np.clip(rows / inflation / 10, _MIN_BLOCKS, _MAX_BLOCKS)) // rows


def _wanders(series: Array, column: Column, sample: Sample) -> bool:
    """Whether neighbours are more alike than rows a little apart, and not through sorting."""
    series, lag = series * 1.0, int(np.sqrt(len(series)))
    near, far = (np.mean((series[k:] - series[:-k]) ** 2) for k in (1, lag))
    if near >= far * (0.95 - 2 / lag):
        return False
    # The column may be sorted within the runs of others, as in a table of counts written out.
    changes = (np.diff(c.values) != 0 for v, c in sample.columns.items() if v != column.name)
    breaks = np.any([np.zeros(sample.rows - 1), *(c for c in changes if c.mean() < 0.2)], axis=0)
    steps = np.diff(sample[column.name].values)[~breaks]
    return bool((steps < 0).any() and (steps > 0).any())


def _is_regular(series: Array, column: Column) -> bool:
    """Whether an amount zigzags or never turns. Sorting may do that to one, but not to two."""
    steps, zigzags = np.diff(column.values), np.diff(series * 1.0).var() > 2.3 * series.var()
    return not column.size and bool(zigzags or steps.min() * steps.max() >= 0)
