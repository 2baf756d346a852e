"""What an instrument says without linearity: bounds on the effect, and a way to refute it."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import scipy  # which loads its slow parts on first use

import fastsep as fs
from fastsep.data.common import Array, InvalidData, Name, NotEstimable, show
from fastsep.data.effects.contrast import event_level, two_levels
from fastsep.data.missingness import require_fair_sample
from fastsep.data.samples import Dataset, Sample

# The linear program, and the number of tests, grow with the square of an instrument's levels.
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
    frame: Any,
    x: Name,
    y: Name,
    z: Name,
    *,
    treated: object = None,
    event: object = None,
    missing: Any = None,
    drop_incomplete: bool = False,
) -> Bounds:
    """The tightest bounds on the average effect of `x` on `y`, if `z` is an instrument.

    These are Balke and Pearl's (1997), for the sample's frequencies: they leave out sampling
    error. `x` has two values, and the outcome is whether `y` equals `event`. `z` may have more.
    `missing` and `drop_incomplete` are as in `estimate_effect`.

    >>> trial = {"z": [0, 0, 1, 1], "x": [0, 0, 0, 1], "y": [0, 1, 0, 1]}
    >>> instrument_bounds(trial, "x", "y", "z")
    (0.0, 0.5)
    """
    sample = _sample(frame, x, y, z, missing, drop_incomplete)
    if len(sample[x].levels) != 2:
        raise InvalidData(f"the bounds take two values of {show(x)}, not {len(sample[x].levels)}")
    is_treated = sample[x].values == two_levels(sample[x], treated, None)[0]
    happened = sample[y].values == event_level(sample[y], event)
    counts = scipy.stats.contingency.crosstab(sample[z].values, is_treated, happened).count
    limits = _balke_pearl(counts / counts.sum(axis=(1, 2), keepdims=True))
    if limits is None:
        value, p = _inequality(counts)
        meaning = "sampling noise may be the cause" if p > 0.05 else "refutes the instrument"
        raise NotEstimable(
            f"no model in which {show(z)} is an instrument gives these frequencies, so there are "
            f"no bounds; the instrumental inequality has {value:.3f} (p = {p:.2g}), and {meaning}"
        )
    bounds = Bounds(limits)
    bounds.rows = sample.rows
    bounds.dropped = sample.dropped
    return bounds


def _balke_pearl(frequencies: Array) -> tuple[float, float] | None:
    """The least and the greatest effect that give P(x, y | z), or None if no model does.

    The unknowns are P(x, y0, y1 | z), where y0 and y1 are the outcomes without and with treatment.
    That gives the same bounds as Balke and Pearl's response types, whose number doubles with each
    level of z.
    """
    levels = len(frequencies)
    z, x, y0, y1 = np.indices((levels, 2, 2, 2)).reshape(4, -1)
    # The unknowns must add up to the observed frequencies.
    observed_cell = np.ravel_multi_index((z, x, np.where(x, y1, y0)), frequencies.shape)
    sums = observed_cell == np.arange(frequencies.size)[:, None]
    # The distribution of (y0, y1) at each level of z must equal that at the first.
    differences = [
        ((y0 == a) & (y1 == b)) * (1.0 * (z == level) - (z == 0))
        for level, a, b in product(range(1, levels), (0, 1), (0, 1))
    ]
    constraints = {
        "A_eq": np.vstack([sums, differences]),
        "b_eq": np.append(frequencies, np.zeros(len(differences))),
    }
    effect = (y1 - y0) * (z == 0)
    least = scipy.optimize.linprog(effect, **constraints)
    greatest = scipy.optimize.linprog(-effect, **constraints)
    if not (least.success and greatest.success):
        return None
    return 0.0 + least.fun, 0.0 - greatest.fun  # neither is then -0.0


def instrumental_inequality(
    frame: Any, x: Name, y: Name, z: Name, *, missing: Any = None, drop_incomplete: bool = False
) -> Inequality:
    """max_x Σ_y max_z P(x, y | z), which an instrument keeps at or under 1 (Pearl 1995).

    Passing it does not prove that `z` is one.

    >>> direct = {"z": [0, 1] * 20, "x": [0, 0] * 19 + [1, 1], "y": [0, 1] * 20}
    >>> check = instrumental_inequality(direct, "x", "y", "z")
    >>> check.value, check.p_value < 0.001
    (1.9, True)
    """
    sample = _sample(frame, x, y, z, missing, drop_incomplete)
    counts = scipy.stats.contingency.crosstab(*(sample[v].values for v in (z, x, y))).count
    return Inequality(*_inequality(counts), sample.rows, sample.dropped)


def _sample(frame: Any, x: Name, y: Name, z: Name, missing: Any, drop_incomplete: bool) -> Sample:
    """The complete rows, with whole numbers read as categories however many there are."""
    names = [x, y, z]
    if len(set(names)) < 3:
        raise fs.InvalidQuery("x, y and z must be three different columns")
    undeclared = Dataset(frame, names, missing=missing)
    whole = [name for name in names if undeclared.variable(name).may_be_codes]
    sample = Dataset(frame, names, categorical=whole, missing=missing).sample(names)
    for name in names:
        count = len(sample[name].levels)
        if not 0 < count <= MAX_LEVELS:
            found = f"{show(name)} has {count:,} values" if count else f"{show(name)} is continuous"
            raise InvalidData(f"{found}; group it into at most {MAX_LEVELS} categories")
        if sample[name].is_constant:
            raise NotEstimable(f"{show(name)} has one value in all the complete rows")
    if not drop_incomplete:
        require_fair_sample(sample, names, [z])
    return sample


def _inequality(counts: Array) -> tuple[float, float]:
    """The value and its p-value, with Bonferroni's correction, from counts by z, x and y."""
    levels, treatments, outcomes = counts.shape
    sizes = counts.sum(axis=(1, 2))
    frequencies = counts / sizes[:, None, None]
    value = float(frequencies.max(axis=0).sum(axis=1).max())
    if value <= 1:
        return value, 1.0
    if outcomes > 2:  # Hoeffding's bound, over every choice of an x, and of a z for each y
        log_choices = np.log(treatments) + outcomes * np.log(levels)
        spread = np.sort(1 / sizes)[-outcomes:].sum()
        return value, float(np.exp(min(log_choices - 2 * (value - 1) ** 2 / spread, 0)))
    # P(x, 1 | z) <= 1 - P(x, 0 | z') compares two proportions, which Fisher's exact test does.
    one, other = np.nonzero(~np.eye(levels, dtype=bool))
    size, other_size = sizes[one, None], sizes[other, None]
    hits = counts[one, :, 1]
    other_hits = other_size - counts[other, :, 0]
    p_values = scipy.stats.hypergeom.sf(hits - 1, size + other_size, hits + other_hits, size)
    return value, float(min(p_values.min() * p_values.size, 1))
