"""One estimate: the choice of an estimator for a route and a sample, and the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fastsep.answers.formula import NO_CAUSAL_PATH
from fastsep.data.common import MIN_FREE_ROWS, Array, NotEstimable, spell, spell_list
from fastsep.data.dependence import independent_groups
from fastsep.data.effects import intervals
from fastsep.data.effects.aipw import aipw
from fastsep.data.effects.contrast import Contrast, Setting
from fastsep.data.effects.counting import plug_in
from fastsep.data.effects.covariances import linear_slope, require_linear
from fastsep.data.effects.instruments import wald_ratio
from fastsep.data.effects.intervals import Estimate, Scale
from fastsep.data.effects.outcome import Outcome, weighted_for_missing
from fastsep.data.effects.panels import find_panel
from fastsep.data.effects.propensity import Propensities, fitted_propensities
from fastsep.data.effects.regression import regression_by_arm, regression_slope
from fastsep.data.effects.result import Arm, Effect
from fastsep.data.effects.routes import Route
from fastsep.data.effects.scores import ArmScores, Scores
from fastsep.data.effects.slopes import average_slope, require_independent_variation
from fastsep.data.learning.learner import Learner
from fastsep.data.samples import Sample
from fastsep.data.variables import Variable, strata
from fastsep.formula import Formula

# With fewer rows of some arm in a stratum, a model does better than counting.
_MIN_ROWS_TO_COUNT = 3


class _Finding(NamedTuple):
    """What an estimator found, and what it assumes."""

    method: str
    assumption: str
    effect: Estimate
    arms: tuple[Arm, ...] = ()
    formula: Formula | None = None
    propensities: Propensities | None = None


@dataclass(frozen=True)
class Analysis:
    """All that one estimate depends on. `contrast` is None if the treatments are continuous."""

    route: Route
    sample: Sample
    x: Sequence[Variable]
    contrast: Contrast | None
    outcome: Outcome
    learner: Learner
    level: float
    scale: Scale

    def run(self) -> Effect:
        if self.route.method == NO_CAUSAL_PATH:
            none = 0.0 if self.scale == "difference" else 1.0
            return self._result(_Finding(NO_CAUSAL_PATH, "", Estimate(none, none, none)))
        sample = self.sample
        if sample.rows - len(self._covariates) - len(self.x) <= MIN_FREE_ROWS:
            raise NotEstimable(f"too few rows: {sample.rows}, for {len(sample.names)} columns")
        if self.contrast and self.contrast.among_treated and self.route.method != "adjustment":
            raise NotEstimable("only adjustment gives the effect among the treated")
        outcome = weighted_for_missing(self.outcome, sample, self.contrast, self.learner)
        weighted = replace(self, outcome=outcome)
        return weighted._result(weighted._finding())

    @property
    def _covariates(self) -> list[Variable]:
        return [self.sample[name] for name in self.route.covariates]

    def _finding(self) -> _Finding:
        formula = self.route.formula
        if formula is None:
            return self._by_instrument()
        if formula.method == "adjustment" and not self._can_count():
            return self._by_model_unless_panel()
        others = [name for name in self.sample.names if name not in formula.y]
        if self.contrast and all(self.sample[name].is_categorical for name in others):
            return self._by_counting(formula, self.contrast)
        return self._by_covariances(formula)

    def _can_count(self) -> bool:
        """Counting assumes nothing, but needs categories, and rows of each arm in each stratum."""
        contrast, covariates = self.contrast, self._covariates
        if contrast is None or contrast.among_treated or self.learner.model is not None:
            return False
        if not all(v.is_categorical for v in covariates):
            return False
        stratum = strata(covariates, self.sample.rows)[0]
        fewest = min(np.bincount(stratum, arm.rows)[stratum].min() for arm in contrast.arms)
        return bool(fewest >= (_MIN_ROWS_TO_COUNT if covariates else 1))

    def _by_model_unless_panel(self) -> _Finding:
        panel = find_panel(self.x[0], self._covariates) if len(self.x) == 1 else None
        if panel and panel.is_staggered:
            raise NotEstimable(panel.advice)
        try:
            return self._by_regression() if self.learner.is_linear else self._by_learners()
        except NotEstimable as error:
            if panel:
                error.args = (f"{error}; {panel.advice}",)
            raise

    def _by_learners(self) -> _Finding:
        about = "doubly robust", "the learners follow how the columns are related"
        y = self.outcome.values
        if self.contrast is None:
            scores = average_slope(self.x, y, self._covariates, self.learner)
            return _Finding(*about, self._slope(scores, self._groups(scores)))
        arms, propensities = aipw(self.sample, self.contrast, y, self._covariates, self.learner)
        return _Finding(*about, *self._adjusted(arms, self.contrast), propensities=propensities)

    def _by_regression(self) -> _Finding:
        about = "linear regression", f"the {self.outcome.measure} is linear in the columns"
        y, covariates = self.outcome.values, self._covariates
        if self.contrast is None:
            require_independent_variation(self.x, covariates, self.learner)
            scores = regression_slope(self.x, y, covariates)
            return _Finding(*about, self._slope(scores, self._groups(scores)))
        propensities = fitted_propensities(self.sample, self.contrast, covariates, self.learner)
        arms = regression_by_arm(self.contrast, y, covariates)
        return _Finding(*about, *self._adjusted(arms, self.contrast), propensities=propensities)

    def _by_counting(self, formula: Formula, contrast: Contrast) -> _Finding:
        arms = plug_in(formula, self.sample, contrast, self.outcome.values)
        if formula.method == "adjustment":
            compared = self._adjusted(arms, contrast)
        else:
            compared = self._compared(arms, contrast, self._groups_for_formula())
        return _Finding(formula.method, "each stratum may get each treatment", *compared, formula)

    def _by_covariances(self, formula: Formula) -> _Finding:
        scores = linear_slope(formula, self.sample, self.outcome.values)
        effect = self._slope(scores, self._groups_for_formula())
        if not self.learner.is_linear:
            require_linear(formula, self.sample, self.outcome.values, self.learner)
        return _Finding(formula.method, "every effect is linear", effect, formula=formula)

    def _by_instrument(self) -> _Finding:
        assert self.route.instrument is not None
        if self.scale != "difference":
            raise NotEstimable("an instrument gives only a difference, and no ratio")
        instrument = self.sample[self.route.instrument]
        variables = self.x[0], self.contrast, self.outcome, instrument, self._covariates
        found = wald_ratio(self.sample, *variables, self.learner, self.level)
        assumption = (
            "the effect is linear and the same for all, or else this is the effect in those whom "
            f"{spell(instrument.name)} moves (first-stage F {min(found.first_stage_f, 1e9):,.0f})"
        )
        return _Finding(self.route.method, assumption, found.effect)

    def _groups(self, scores: Scores) -> Array | None:
        series = scores.weights, scores.residuals
        return independent_groups(self.sample, self.x[0], self.outcome.variable, series)

    def _groups_for_formula(self) -> Array | None:
        """Serial dependence may enter through any mediator, so only the treatments are taken out
        of the outcome."""
        series = self.x[0].values, self.learner.linear().residuals(self.x, self.outcome.values)
        return independent_groups(self.sample, self.x[0], self.outcome.variable, series)

    def _slope(self, scores: Scores, groups: Array | None) -> Estimate:
        return intervals.of_slope(
            self.outcome.on_recorded(scores), self.outcome, groups, self.level
        )

    def _adjusted(self, arms: ArmScores, contrast: Contrast) -> tuple[Estimate, tuple[Arm, ...]]:
        groups = self._groups(arms.difference())
        return self._compared(self._exact_where_constant(arms, contrast), contrast, groups)

    def _exact_where_constant(self, arms: ArmScores, contrast: Contrast) -> ArmScores:
        """An arm without events has the risk 0. A model that both arms share gives nearly 0, and a
        ratio would magnify the rest."""

        def exact(scores: Scores, arm: Setting) -> Scores:
            recorded = self.outcome.recorded[arm.rows & self.outcome.is_present]
            if (recorded != recorded[0]).any():
                return scores
            return replace(scores, values=np.full(self.sample.rows, float(recorded[0])))

        return ArmScores(*map(exact, arms, contrast.arms))

    def _compared(
        self, scores: ArmScores, contrast: Contrast, groups: Array | None
    ) -> tuple[Estimate, tuple[Arm, ...]]:
        outcome = self.outcome
        scores = outcome.arms_on_recorded(scores)
        effect, *means = intervals.of_arms(scores, outcome, groups, self.level, self.scale)

        def reported(arm: Setting, mean: Estimate) -> Arm:
            recorded = outcome.recorded[arm.rows & outcome.is_present]
            events = int(recorded.sum()) if outcome.is_event else None
            interval = float(mean.low), float(mean.high)
            return Arm(arm.label, float(mean.value), interval, len(recorded), events)

        return effect, tuple(map(reported, contrast.arms, means))

    def _result(self, finding: _Finding) -> Effect:
        effect, propensities = finding.effect, finding.propensities
        return Effect(
            estimate=float(effect.value),
            interval=(float(effect.low), float(effect.high)),
            level=self.level,
            estimand=self._estimand(),
            method=finding.method,
            covariates=self.route.covariates,
            formula=finding.formula,
            assumptions=self._assumptions(finding),
            rows=self.sample.rows,
            dropped=self.sample.dropped,
            overlap=propensities.overlap if propensities else None,
            scale=self.scale,
            arms=finding.arms,
            missing_outcomes=self.outcome.missing,
            propensities=propensities.to_frame(self.sample) if propensities else None,
        )

    def _estimand(self) -> str:
        measure = self.outcome.measure
        if self.contrast is None:
            each = "each of " if len(self.x) > 1 else ""
            return f"{measure} for one more unit of {each}{spell_list(v.name for v in self.x)}"
        treated, control = (f"under do({arm.label})" for arm in self.contrast.arms)
        comparisons = {
            "difference": f"{measure} {treated} less that {control}",
            "ratio": f"{measure} {treated} divided by that {control}",
            "odds_ratio": f"odds of {self.outcome.subject} {treated} divided by those {control}",
        }
        among = ", among the treated" if self.contrast.among_treated else ""
        return comparisons[self.scale] + among

    def _assumptions(self, finding: _Finding) -> tuple[str, ...]:
        cluster = self.sample.dataset.cluster
        units = "rows" if cluster is None else f"clusters of {spell(cluster)}"
        assumptions = [f"the graph is right, and the {units} are independent draws"]
        if finding.method == NO_CAUSAL_PATH:
            return tuple(assumptions)
        assumptions.append(finding.assumption)
        if self.sample.dropped:
            assumptions.append("the dropped rows' values are missing completely at random")
        if self.outcome.missing:
            y = self.outcome.variable.name
            given = [*(v for v in self.sample.names if v != y), *self.outcome.auxiliaries]
            assumptions.append(f"{spell(y)} is missing at random, given {{{spell_list(given)}}}")
        return tuple(assumptions)
