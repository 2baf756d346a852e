"""Identify an effect from the graph, and then estimate it from the data."""

from __future__ import annotations

from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

import fastsep as fs
from fastsep.data import designs, regression
from fastsep.data.columns import Data, Sample
from fastsep.data.common import (
    Array,
    Name,
    Nodes,
    as_graph,
    listed,
    observed,
    require_fraction,
    require_nodes,
    show,
    spell,
    spell_all,
    spell_rows,
    spell_values,
)
from fastsep.data.contrast import Contrast
from fastsep.data.counting import Counting
from fastsep.data.covariances import linear_slope
from fastsep.data.errors import NotEstimable
from fastsep.data.formulas import nodes_of
from fastsep.data.wald import wald_ratio
from fastsep.formula import Probability, Product, Sum

if TYPE_CHECKING:
    from fastsep.queries.asking import GraphLike


@dataclass(frozen=True, repr=False)
class Effect:
    """An `estimate` of the `estimand`, with its confidence `interval` at `level`.

    `covariates` are what the `method` used: the adjustment set, the mediators, or the
    instrument's conditioning set. `rows` were used, and `dropped` had a missing value.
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

    def __repr__(self) -> str:
        low, high = self.interval
        return "\n".join(
            [
                f"Effect: {self.estimate:.3g}, {100 * self.level:g}% interval "
                f"[{low:.3g}, {high:.3g}], in the {self.estimand}.",
                f"Method: {self.method}, with {{{spell_all(self.covariates)}}}.",
                *([f"Formula: {self.formula}"] if self.formula else []),
                f"Data: {spell_rows(self.rows, self.dropped)}.",
                "Assumes:",
                *(f"  {assumption}" for assumption in self.assumptions),
            ]
        )


def estimate_effect(
    g: GraphLike,
    frame: Any,
    x: Nodes,
    y: Name,
    *,
    treated: object = None,
    control: object = None,
    event: object = None,
    instrument: Name | None = None,
    level: float = 0.95,
    categorical: Nodes = (),
    continuous: Nodes = (),
    seed: int = 0,
) -> Effect:
    """The average total effect of `x` on `y`, or `NotEstimable` with the reason.

    For a continuous `x` it is the slope. For a categorical one it is the difference between
    do(`treated`) and do(`control`), each a value or a mapping from treatments to values. The
    outcome is the mean of `y`, or the probability that it equals `event`. Columns with two values
    in a natural order, such as 0 and 1 or no and yes, need none of the three.

    >>> from fastsep.data import LinearModel
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> model = LinearModel(g, {("C", "X"): 1, ("C", "Y"): 1, ("X", "Y"): 2})
    >>> effect = estimate_effect(g, model.simulate(5000, seed=1), "X", "Y")
    >>> round(effect.estimate, 1), effect.method, effect.covariates
    (2.0, 'linear regression', ('C',))
    """
    require_fraction("level", level)
    graph, xs, ys = as_graph(g), listed(x), listed(y)
    if len(ys) != 1:
        raise fs.InvalidQuery(f"y must be one node, not {len(ys)}")
    require_nodes(graph, [*xs, *ys])
    for v in listed(graph.latent.intersection([*xs, *ys])):
        raise fs.InvalidQuery(f"{show(v)} is latent, so there are no data on it")
    data = Data(frame, observed(graph), categorical, continuous)
    question = _Question(graph, data, xs, ys[0], (treated, control, event), level, seed)
    return question.answer() if instrument is None else question.by_instrument(instrument)


@dataclass(frozen=True)
class _Question:
    g: fs.Graph
    data: Data
    x: list[Name]
    y: Name
    values: tuple[object, object, object]
    level: float
    seed: int

    def answer(self) -> Effect:
        formula = self._identified()
        if self.g.kind in ("dag", "admg") and self.y not in fs.descendants(self.g, self.x):
            return self._effect(*self._sample(()), 0.0, (0.0, 0.0), "no causal path", ())
        nodes = nodes_of(formula)
        countable = all(self.data.is_categorical(v) for v in nodes if v != self.y)
        if formula.method == "adjustment":
            best = self._best_set(formula)
            # Counting assumes nothing, but cannot use a number to sharpen the estimate.
            sharper = not self.data.is_categorical(self.y) and not all(
                map(self.data.is_categorical, best)
            )
            if sharper or not countable:
                # The optimal set only adds precision, and may ask too much of the rows.
                with suppress(NotEstimable):
                    return self._by_regression(best)
            if not countable:
                return self._by_regression(formula.covariates)
        if countable:
            return self._by_counting(formula, nodes)
        if mixed := [v for v in nodes if self.data.is_categorical(v)]:
            raise NotEstimable(
                f"the {formula.method} formula would mix numbers with the categories of "
                f"{spell_all(mixed)}; make all its columns but the outcome categorical, or declare "
                "them all continuous to assume that they are linear"
            )
        return self._by_covariances(formula, nodes)

    def _identified(self) -> fs.Formula:
        g, x, y = self.g, tuple(self.x), self.y
        if g.kind in ("dag", "admg") and not g.selected:
            answer = fs.identify(g, x, y)
            if isinstance(answer, fs.Hedge):
                found = next(fs.instruments(g, x, y), None) if len(x) == 1 else None
                hint = (
                    f"; if effects are linear, try instrument={show(found.node)}" if found else ""
                )
                raise NotEstimable(f"{answer}{hint}")
            return answer
        if (adjusted := fs.find_adjustment_set(g, x, y)) is None:
            raise NotEstimable(
                f"the effect of {spell_all(x)} on {spell(y)} is not identifiable by adjustment, "
                f"the only method for the kind {g.kind}{' with selection' * bool(g.selected)}"
            )
        z = self._in_order(adjusted)
        body = Probability((y,), x + z)
        expression = Sum(z, Product((body, Probability(z)))) if z else body
        return fs.Formula(x, (y,), (), expression, "adjustment", z)

    def _best_set(self, formula: fs.Formula) -> tuple[Name, ...]:
        if self.g.selected:  # no set is known to be optimal under selection
            return formula.covariates
        best = fs.find_adjustment_set(self.g, self.x, self.y, method="optimal")
        assert best is not None
        return self._in_order(best)

    def _by_regression(self, adjusted: tuple[Name, ...]) -> Effect:
        sample, contrast = self._sample(adjusted)
        covariates, y = [sample[v] for v in adjusted], contrast.outcome.astype(float)
        logistic = bool(contrast.treated) and contrast.outcome.dtype == bool
        pooled = None
        if contrast.treated:
            arms = contrast.arms()
            _require_every_category(arms, sample, adjusted)
            regression.require_overlap(arms, designs.straight(covariates, sample.rows).matrix)
            estimator = partial(regression.standardization, arms, y, logistic=logistic)
            pooled = partial(regression.pooled_difference, arms, y)
            bare = None
            subject = f"within each treatment, the {'log-odds' if logistic else 'mean outcome'} is"
        else:
            estimator = partial(regression.slope, contrast.x, y)
            bare = f"the {contrast.measure} is linear in {spell_all(self.x)}"
            subject = f"{bare}, and"
        fit, design = designs.choose(estimator, covariates, sample.rows, pooled)
        form = f"{subject} {design.form}" if adjusted else bare
        method = "logistic regression" if logistic else "linear regression"
        numbers, codes = (fit.estimate, fit.interval(self.level)), design.codes
        return self._effect(sample, contrast, *numbers, method, adjusted, form, codes=codes)

    def _by_counting(self, formula: fs.Formula, nodes: list[Name]) -> Effect:
        sample, contrast = self._sample(nodes)
        counting = Counting(formula, sample, contrast.outcome)
        numbers = counting.contrast(contrast.treated, contrast.control, self.level, self.seed)
        positivity = "every treatment is possible in every stratum"
        return self._effect(
            sample, contrast, *numbers, formula.method, formula.covariates, positivity, formula
        )

    def _by_covariances(self, formula: fs.Formula, nodes: list[Name]) -> Effect:
        sample, contrast = self._sample(nodes)
        for v in nodes:
            if sample[v].is_constant:
                raise NotEstimable(f"{show(v)} has one value in all the complete rows")
        fit = linear_slope(formula, sample)
        numbers, linearity = (fit.estimate, fit.interval(self.level)), "every effect is linear"
        return self._effect(
            sample, contrast, *numbers, formula.method, formula.covariates, linearity, formula
        )

    def by_instrument(self, z: Name) -> Effect:
        given = self._conditioning_set(z)
        sample, contrast = self._sample([z, *given])
        (treatment,) = contrast.x
        if sample[z].is_constant:
            raise NotEstimable(f"{show(z)} has one value in all the complete rows")
        for column in (treatment, sample[z]):
            if column.size > 2:
                raise NotEstimable(
                    f"the Wald ratio takes numbers or two categories, and {show(column.name)} has "
                    f"{column.size}; declare it continuous if its values are amounts"
                )
        x = treatment.values
        if contrast.treated:
            x = (x == contrast.treated[treatment.name]).astype(float)
        wald = wald_ratio(
            x, contrast.outcome.astype(float), sample[z], [sample[v] for v in given], self.level
        )
        assumption = (
            f"the effect is linear and the same for all, or else this is the effect in those whom "
            f"{spell(z)} moves (first-stage F {min(wald.strength, 1e9):,.0f})"
            + f"; the rest is {wald.design.form}"
            * bool(given)
        )
        numbers, codes = (wald.estimate, wald.interval), wald.design.codes
        return self._effect(
            sample, contrast, *numbers, "Wald ratio", given, assumption, codes=codes
        )

    def _conditioning_set(self, z: Name) -> tuple[Name, ...]:
        if fs.is_instrument(self.g, self.x, self.y, z):
            return ()
        found = list(fs.instruments(self.g, self.x, self.y))
        for each in found:
            if each.node == z:
                return self._in_order(each.given)
        raise NotEstimable(
            f"the graph does not make {show(z)} an instrument for the effect of "
            f"{spell_all(self.x)} on {spell(self.y)}; it has "
            f"{spell_all(each.node for each in found[:10]) or 'none'}"
        )

    def _in_order(self, nodes: frozenset[Name]) -> tuple[Name, ...]:
        return tuple(v for v in self.g.nodes if v in nodes)

    def _sample(self, others: Iterable[Name]) -> tuple[Sample, Contrast]:
        sample = self.data.sample(dict.fromkeys([*self.x, self.y, *others]))
        return sample, Contrast.of(sample, self.x, self.y, *self.values)

    def _effect(
        self,
        sample: Sample,
        contrast: Contrast,
        estimate: float,
        interval: tuple[float, float],
        method: str,
        covariates: tuple[Name, ...],
        assumption: str | None = None,
        formula: fs.Formula | None = None,
        codes: Container[Name] = (),
    ) -> Effect:
        whole = [v for v, column in sample.columns.items() if column.may_be_codes]
        whole = [v for v in whole if v != self.y and v not in codes]
        assumptions = (
            "the graph is right, and the rows are independent draws",
            assumption,
            f"the whole numbers in {spell_all(whole)} are amounts, not codes" if whole else None,
            "values are missing completely at random" if sample.dropped else None,
        )
        return Effect(
            estimate=estimate,
            interval=interval,
            level=self.level,
            estimand=str(contrast),
            method=method,
            covariates=covariates,
            formula=formula,
            assumptions=tuple(filter(None, assumptions)),
            rows=sample.rows,
            dropped=sample.dropped,
        )


def _require_every_category(arms: dict[str, Array], sample: Sample, nodes: Iterable[Name]) -> None:
    for label, arm in arms.items():
        if not arm.any():
            raise NotEstimable(f"positivity fails: no row has {label}")
        for column in (sample[v] for v in nodes if sample[v].size):
            for code in np.flatnonzero(np.bincount(column.values[arm], minlength=column.size) == 0):
                stratum = spell_values({column.name: column.level(int(code))})
                raise NotEstimable(
                    f"positivity fails: no row has {label}, {stratum}, an empty stratum that the "
                    "regression needs; merge rare categories, or collect more data"
                )
