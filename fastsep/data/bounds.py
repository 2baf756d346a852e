"""What an instrument says without linearity: bounds on the effect, and a way to refute it."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import scipy  # which loads its slow parts on first use

import fastsep as fs
from fastsep.data.columns import Options, Sample, sample_of
from fastsep.data.common import Array, InvalidData, Name, NotEstimable, show
from fastsep.data.contrast import event_code, two_codes

MAX_LEVELS = 100


class Bounds(tuple[float, float]):
    """The pair `(low, high)`, from `rows` rows. `dropped` others had a missing value."""

    rows: int
    dropped: int


class Inequality(NamedTuple):
    """The left side of the instrumental inequality, which is at most 1 for a true instrument.

    A small `p_value` says that sampling noise does not explain an excess.
    """

    value: float
    p_value: float
    rows: int
    dropped: int


def instrument_bounds(
    frame: Any, x: Name, y: Name, z: Name, *, treated: object = None, event: object = None
) -> Bounds:
    """The tightest bounds on the average effect of `x` on `y`, if `z` is an instrument.

    These are Balke and Pearl's (1997), for the sample's frequencies: they leave out sampling
    error. `x` has two values, and the outcome is whether `y` equals `event`. `z` may have more.

    >>> trial = {"z": [0, 0, 1, 1], "x": [0, 0, 0, 1], "y": [0, 1, 0, 1]}
    >>> instrument_bounds(trial, "x", "y", "z")
    (0.0, 0.5)
    """
    sample = _sample(frame, x, y, z)
    if sample[x].size != 2:
        raise InvalidData(f"the bounds take two values of {show(x)}, not {sample[x].size}")
    took = sample[x].values == two_codes(sample[x], treated, None)[0]
    happened = sample[y].values == event_code(sample[y], event)
    counts = scipy.stats.contingency.crosstab(sample[z].values, took, happened).count
    frequencies = counts / counts.sum(axis=(1, 2), keepdims=True)

    # The unknowns are the shares, under each z, of those who take x and whose outcomes without
    # and with treatment are (y0, y1). These types are equally common under every z. That leaves
    # the same bounds as an unknown for each function from z to x, of which there are 2 ** levels.
    arm, takes, y0, y1 = np.indices((len(counts), 2, 2, 2)).reshape(4, -1)
    seen = np.ravel_multi_index((arm, takes, np.where(takes, y1, y0)), counts.shape)
    as_seen = seen == np.arange(counts.size)[:, None]
    alike = [
        ((y0 == a) & (y1 == b)) * ((arm == other) * 1.0 - (arm == 0))
        for other, a, b in product(range(1, len(counts)), (0, 1), (0, 1))
    ]
    sides = np.vstack([as_seen, alike]), np.r_[frequencies.ravel(), np.zeros(len(alike))]
    effect = (y1 - y0) * (arm == 0)
    least, most = (scipy.optimize.linprog(sign * effect, None, None, *sides) for sign in (1, -1))
    if not (least.success and most.success):
        value, p = _inequality(counts)
        raise NotEstimable(
            f"no model in which {show(z)} is an instrument gives these frequencies, so there are "
            f"no bounds; the instrumental inequality has {value:.3f} (p = {p:.2g}), and "
            + ("sampling noise may be the cause" if p > 0.05 else "refutes the instrument")
        )
    bounds = Bounds((float(least.fun) + 0.0, 0.0 - float(most.fun)))
    bounds.rows, bounds.dropped = sample.rows, sample.dropped
    return bounds


def instrumental_inequality(frame: Any, x: Name, y: Name, z: Name) -> Inequality:
    """max_x Σ_y max_z P(x, y | z), which an instrument keeps at or under 1 (Pearl 1995).

    To pass does not prove that `z` is one.

    >>> direct = {"z": [0, 1] * 20, "x": [0, 0] * 19 + [1, 1], "y": [0, 1] * 20}
    >>> check = instrumental_inequality(direct, "x", "y", "z")
    >>> check.value, check.p_value < 0.001
    (1.9, True)
    """
    sample = _sample(frame, x, y, z)
    counts = scipy.stats.contingency.crosstab(*(sample[v].values for v in (z, x, y))).count
    return Inequality(*_inequality(counts), sample.rows, sample.dropped)


def _sample(frame: Any, x: Name, y: Name, z: Name) -> Sample:
    if len({x, y, z}) < 3:
        raise fs.InvalidQuery("x, y and z must be three different columns")
    columns = sample_of(frame, [x, y, z], [x, y, z], Options()).columns
    codes = [v for v, column in columns.items() if column.may_be_codes]
    sample = sample_of(frame, [x, y, z], [x, y, z], Options(categorical=codes))
    for v, column in sample.columns.items():
        if not 0 < column.size <= MAX_LEVELS:
            found = f"has {column.size:,} values" if column.size else "is continuous"
            raise InvalidData(f"{show(v)} {found}; group it into at most {MAX_LEVELS} categories")
        if column.is_constant:
            raise NotEstimable(f"{show(v)} has one value in all the complete rows")
    return sample


def _inequality(counts: Array) -> tuple[float, float]:
    """The value and its p-value, with Bonferroni's correction, from counts by z, x and y."""
    arms, treatments, outcomes = counts.shape
    sizes = counts.sum(axis=(1, 2))
    value = float((counts / sizes[:, None, None]).max(axis=0).sum(axis=1).max())
    if value <= 1:
        return value, 1.0
    if outcomes > 2:  # Hoeffding's bound, over every choice of a z for each y
        choices = np.log(treatments) + outcomes * np.log(arms)
        spread = np.sort(1 / sizes)[-outcomes:].sum()
        return value, float(np.exp(min(choices - 2 * (value - 1) ** 2 / spread, 0)))
    # P(x, 1 | z) <= 1 - P(x, 0 | z') compares two proportions, which Fisher's exact test does.
    one, other = np.nonzero(~np.eye(arms, dtype=bool))
    n, m = sizes[one, None], sizes[other, None]
    hits, other_hits = counts[one, :, 1], m - counts[other, :, 0]
    p = scipy.stats.hypergeom.sf(hits - 1, n + m, hits + other_hits, n)
    return value, float(min(p.min() * p.size, 1))
