"""Rows that depend on each other, through clusters or through their order."""

import numpy as np

from fastsep.data.common import Array, NotEstimable
from fastsep.data.samples import MIN_CLUSTERS, Sample
from fastsep.data.variables import Variable

# Serial dependence is ignored if it raises the variance by less than this factor.
_HARMLESS_INFLATION = 1.1
# A few long blocks are nearly independent, and Student's t allows for their small number
# (Ibragimov and Müller 2010). Each should be worth ten independent rows, and must be worth six.
_MIN_BLOCKS, _MAX_BLOCKS = 4, 20
_WANTED_BLOCK_ROWS, _MIN_BLOCK_ROWS = 10, 6
# An autocorrelation below this changes no variance noticeably, however many rows show it.
_LEAST_DRIFT = 0.05
# The Durbin-Watson statistic is 2 for independent rows. This is an autocorrelation of -0.15.
_ALTERNATING_DURBIN_WATSON = 2.3
# A column that changes in under this share of the rows may be one that the data were sorted by.
_SORT_KEY_CHANGES = 0.2


def independent_groups(
    sample: Sample, x: Variable, y: Variable, series: tuple[Array, Array] | None = None
) -> Array | None:
    """A number for each row's group, such that groups are independent. None if the rows are.

    The statistic is a mean of the products of two `series`, which come from x and from y, and are
    by default their values. The groups are the caller's clusters, or else blocks of consecutive
    rows if both series are autocorrelated.
    """
    if sample.clusters is not None:
        if sample.clusters.max() + 1 < MIN_CLUSTERS:
            raise NotEstimable(f"the complete rows are in under {MIN_CLUSTERS} clusters")
        return sample.clusters
    one, other = series or (x.values, y.values)
    one, other = one.astype(float), other.astype(float)
    drifts = _drifts(one, x, sample) or _drifts(other, y, sample)
    if not (drifts or (_has_pattern(one, x) and _has_pattern(other, y))):
        return None
    inflation = _variance_inflation(one, other)
    if inflation < _HARMLESS_INFLATION:
        return None
    effective_rows = sample.rows / inflation
    if effective_rows < _MIN_BLOCKS * _MIN_BLOCK_ROWS:
        advice = "use the differences of rows, or name independent groups with `cluster`"
        raise NotEstimable(f"strong serial dependence: {advice}")
    blocks = int(np.clip(effective_rows / _WANTED_BLOCK_ROWS, _MIN_BLOCKS, _MAX_BLOCKS))
    return np.arange(sample.rows) * blocks // sample.rows


def _variance_inflation(one: Array, other: Array) -> float:
    """Bartlett's (1946) factor for the variance of the mean product: 1 + 2 Σ_k r_one(k) r_other(k).

    The sum stops at the first lag where either autocorrelation is within two standard errors of 0.
    """
    if not (one.std() and other.std()):
        return 1.0
    first, second = _autocorrelations(one), _autocorrelations(other)
    is_significant = np.minimum(abs(first), abs(second)) > 2 / np.sqrt(len(one))
    lags = np.argmin(np.append(is_significant, False))
    return float(1 + 2 * first[:lags] @ second[:lags])


def _autocorrelations(series: Array) -> Array:
    """At the lags from 1 to half the length."""
    rows = len(series)
    spectrum = abs(np.fft.rfft((series - series.mean()) / series.std(), 2 * rows)) ** 2
    return np.fft.irfft(spectrum)[1 : rows // 2] / rows


def _drifts(series: Array, variable: Variable, sample: Sample) -> bool:
    """Whether neighbouring rows are more alike than rows further apart, and not through sorting."""
    lag = int(np.sqrt(len(series)))
    near = np.mean(np.diff(series) ** 2)
    far = np.mean((series[lag:] - series[:-lag]) ** 2)
    # The ratio of the two is 1 for independent rows, with a standard error of about 1 / lag.
    return bool(near < far * (1 - _LEAST_DRIFT - 2 / lag)) and not _is_sorted(variable, sample)


def _is_sorted(variable: Variable, sample: Sample) -> bool:
    """Whether a variable is sorted, at least within the runs of the other variables' values."""
    starts_run = np.zeros(sample.rows - 1, bool)
    for name in sample.names:
        changes = np.diff(sample[name].values) != 0
        if name != variable.name and changes.mean() < _SORT_KEY_CHANGES:
            starts_run |= changes
    return _is_monotonic(np.diff(variable.values)[~starts_run])


def _has_pattern(series: Array, variable: Variable) -> bool:
    """Whether a continuous variable alternates or is monotonic.

    Sorting the rows can do that to one variable, so it shows dependence only if it holds for both.
    """
    if variable.is_categorical:
        return False
    alternates = np.diff(series).var() > _ALTERNATING_DURBIN_WATSON * series.var()
    return bool(alternates) or _is_monotonic(np.diff(variable.values))


def _is_monotonic(steps: Array) -> bool:
    return bool((steps >= 0).all() or (steps <= 0).all())
