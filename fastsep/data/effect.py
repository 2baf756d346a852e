"""Identify an effect from the graph, and then estimate it from the data."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

import fastsep as fs
from fastsep.data import common
from fastsep.data.adjustment import adjusted
from fastsep.data.columns import MIN_FREE_ROWS, Column, Options, Sample, sample_of, strata
from fastsep.data.common import GraphLike, Name, Nodes, NotEstimable, listed, spell, spell_list
from fastsep.data.contrast import Contrast, contrast_of
from fastsep.data.counting import counted
from fastsep.data.covariances import linear_slope, require_straight
from fastsep.data.dependence import independent_groups, mean_of
from fastsep.data.formulas import probabilities
from fastsep.data.instruments import wald_ratio
from fastsep.data.learners import Learner, learning
from fastsep.data.routes import Route, by_instrument, routes

# With fewer rows of some arm in a stratum, a model does better than counting.
_FULL_STRATUM = 3


@dataclass(frozen=True, repr=False)
class Effect:
    """An `estimate` of the `estimand`, with its confidence `interval` at `level`.

    `covariates` are what the `method` used: the adjustment set, the mediators, or the
    instrument's conditioning set. `rows` were used, and `dropped` had a missing value. `overlap`
    is the share of the rows that had a fair chance of each treatment, where arms were adjusted.
    """

    estimate: float
    interval: tuple[float, float]
    level: float
    estimand: str
    method: str
    covariates: tuple[Name, ...]
    formula: fs.Formula | None
    assumptions: tuple[str, ...]
    rows: int
    dropped: int
    overlap: float | None = None

    def __repr__(self) -> str:
        rounded = (float(f"{each:.3g}") for each in (self.estimate, *self.interval))
        estimate, low, high = (f"{each:,.15g}" for each in rounded)  # as 0.0123 or 1,790
        lines = [
            f"Effect: {estimate}, {100 * self.level:g}% interval [{low}, {high}], "
            f"in the {self.estimand}.",
            f"Method: {self.method}, with {{{spell_list(self.covariates)}}}.",
        ]
        if self.formula:
            lines.append(f"Formula: {self.formula}")
        lines.append(f"Data: {common.spell_rows(self.rows, self.dropped)}.")
        if self.overlap is not None:
            lines.append(f"Overlap: {self.overlap:.0%} have a fair chance of each treatment.")
        return "\n".join([*lines, "Assumes:", *(f"  {each}" for each in self.assumptions)])


def estimate_effect(
    g: GraphLike,
    frame: Any,
    x: Nodes,
    y: Name,
    *,
    treated: object = None,
    control: object = None,
    event: object = None,
    among: str = "all",
    adjust_for: Nodes | None = None,
    instrument: Name | None = None,
    learner: Any = None,
    level: float = 0.95,
    categorical: Nodes = (),
    continuous: Nodes = (),
    missing: Any = None,
    cluster: Name | None = None,
    seed: int = 0,
) -> Effect:
    """The average total effect of `x` on `y`, or `NotEstimable` with the reason.

    For a continuous `x` it is the average slope. For a categorical one it is the difference
    between do(`treated`) and do(`control`), `among` all or the treated. The outcome is the mean of
    `y`, or the probability that it equals `event`. Columns with two values in a natural order, such
    as 0 and 1 or no and yes, need none of the three. Adjustment, for the optimal set or for
    `adjust_for`, is doubly robust. `learner` may be a scikit-learn estimator, or `"linear"`.

    >>> from fastsep.data import LinearModel
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> model = LinearModel(g, {("C", "X"): 1, ("C", "Y"): 1, ("X", "Y"): 2})
    >>> effect = estimate_effect(g, model.simulate(5000, seed=1), "X", "Y")
    >>> round(effect.estimate, 1), effect.method, effect.covariates
    (2.0, 'doubly robust', ('C',))
    """
    common.require_fraction("level", level)
    graph, xs, ys = common.as_graph(g), tuple(listed(x)), listed(y)
    if len(ys) != 1:
        raise fs.InvalidQuery(f"y must be one node, not {len(ys)}")
    common.require_nodes(graph, [*xs, *ys])
    if hidden := listed(graph.latent.intersection([*xs, *ys])):
        raise fs.InvalidQuery(f"{common.show(hidden[0])} is latent, so there are no data on it")
    options = Options(listed(categorical), listed(continuous), missing, cluster)

    def estimated(route: Route) -> Effect:
        inner = [v for u, _ in probabilities(route.formula) for v in u] if route.formula else []
        others = inner or route.instrument + route.covariates
        sample = sample_of(frame, common.observed(graph), [*xs, *ys, *others], options)
        *treatments, outcome = (sample[v] for v in (*xs, *ys))
        contrast = contrast_of(treatments, outcome, treated, control, event, among)
        with learning(learner, sample, seed) as fitter:
            return _estimated(route, sample, contrast, fitter, level)

    own = None if adjust_for is None else tuple(listed(adjust_for))
    if instrument is not None:
        return estimated(by_instrument(graph, xs, ys[0], instrument, own))
    *better, last = routes(graph, xs, ys[0], own)
    for route in better:
        with suppress(NotEstimable):
            return estimated(route)
    return estimated(last)


def _estimated(
    route: Route, sample: Sample, contrast: Contrast, learner: Learner, level: float
) -> Effect:
    (method, names, formula, instrument), overlap = route, None
    covariates, ends = [sample[v] for v in names], (contrast.x[0], contrast.y)
    if method == "no causal path":
        estimate, interval, form = 0.0, (0.0, 0.0), ""
    elif sample.rows - len(covariates) - len(contrast.x) <= MIN_FREE_ROWS:
        raise NotEstimable(f"too few rows: {sample.rows}, for {len(sample.columns)} columns")
    elif method == "adjustment" and not _may_count(contrast, covariates, learner):
        if contrast.y.size and min(np.bincount(contrast.outcome)) < MIN_FREE_ROWS:
            raise NotEstimable(f"too few rows: each of the two outcomes takes {MIN_FREE_ROWS}")
        scores, weights, residuals, overlap, doubt = adjusted(contrast, covariates, learner)
        groups = independent_groups(sample, *ends, weights, residuals)
        mean = mean_of(scores, groups, weights, doubt)
        estimate, interval, formula = mean.value, mean.interval(level), None
        method, form = "doubly robust", "the learners follow how the columns are related"
        if learner.model == "linear":
            method, form = "linear regression", f"the {contrast.measure} is linear in the columns"
    elif contrast.among_treated:
        raise NotEstimable("only adjustment gives the effect among the treated")
    elif formula is None:
        z = sample[instrument[0]]
        estimate, interval, strength = wald_ratio(sample, contrast, z, covariates, learner, level)
        form = (
            "the effect is linear and the same for all, or else this is the effect in those whom "
            f"{spell(z.name)} moves (first-stage F {min(strength, 1e9):,.0f})"
        )
    elif all(column.size for column in sample.columns.values() if column is not contrast.y):
        form = "each stratum may get each treatment"
        estimate, interval = counted(formula, sample, contrast, level, learner.seed)
    else:
        mean = mean_of(linear_slope(formula, sample), independent_groups(sample, *ends))
        require_straight(formula, sample, learner)
        estimate, interval, form = mean.value, mean.interval(level), "every effect is linear"
    units = "rows" if sample.cluster is None else f"clusters of {spell(sample.cluster)}"
    dropping = "values are missing completely at random" if sample.dropped else ""
    assumed = f"the graph is right, and the {units} are independent draws", form, dropping
    about = str(contrast), method, names, formula, tuple(filter(None, assumed))
    return Effect(estimate, interval, level, *about, sample.rows, sample.dropped, overlap)


def _may_count(contrast: Contrast, given: list[Column], learner: Learner) -> bool:
    """Counting assumes nothing, but takes categories, and some rows of each arm in each stratum."""
    is_plain = learner.model is None and not contrast.among_treated
    if not is_plain or not all(column.size for column in (*contrast.x, *given)):
        return False
    stratum = strata(given, len(contrast.outcome))[0]
    least = min(np.bincount(stratum, arm)[stratum].min() for arm in contrast.arms().values())
    return bool(least >= _FULL_STRATUM or (least and not given))
