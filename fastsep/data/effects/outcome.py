"""The outcome as a number for every row, also where it is missing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

import fastsep as fs
from fastsep.data.common import (
    MIN_FREE_ROWS,
    Array,
    Name,
    NotEstimable,
    show,
    spell,
    spell_values,
)
from fastsep.data.effects.contrast import Contrast, event_level
from fastsep.data.effects.propensity import MIN_OVERLAP, has_fair_chance
from fastsep.data.effects.scores import ArmScores, Scores
from fastsep.data.learning.learner import Learner
from fastsep.data.missingness import MissingnessTest
from fastsep.data.samples import Dataset, Sample
from fastsep.data.variables import Variable

# A continuous outcome that has one value in this share of the rows, such as a count that is mostly
# 0, is treated like a rare event. So is one whose residuals are as skewed as such an event is: a
# small arm may then lack the large values, and with them most of its variance.
_MOSTLY = 0.8
_SKEWED = 1.5
# A needless auxiliary column costs little, and a missed one gives bias, so their test is lenient.
_AUXILIARY_ALPHA = 0.05
_MAX_AUXILIARIES = 10
# An incomplete auxiliary column costs rows, so this is the risk of taking any one needlessly.
_INCOMPLETE_AUXILIARY_ALPHA = 0.01


class Events(NamedTuple):
    """Describes an outcome, from `low` to `high`, that has a usual value and departures from it.

    `size` is that of a typical departure, and is negative if most of them are downward.
    """

    low: float
    high: float
    size: float


@dataclass(frozen=True)
class Outcome:
    """`recorded` has the outcome's numbers, or whether the event happened, where `is_present`.

    `values` is what the estimators take. It is `recorded` if nothing is missing. Otherwise see
    `weighted_for_missing`, which also sets the last two fields.
    """

    variable: Variable
    subject: str  # such as "Y" or "Y = 1"
    recorded: Array
    is_present: Array
    values: Array
    auxiliaries: tuple[Name, ...]
    response_weights: Array | float = 1.0
    extrapolation_errors: Array | float = 0.0

    @property
    def is_event(self) -> bool:
        return self.variable.is_categorical

    @property
    def missing(self) -> int:
        return int((~self.is_present).sum())

    @property
    def measure(self) -> str:
        return f"{'probability' if self.is_event else 'mean'} of {self.subject}"

    def events(self, residuals: Array) -> Events | None:
        """None for a continuous outcome that is not skewed. The `residuals` are of `values`."""
        present = self.recorded[self.is_present].astype(float)
        if self.is_event:
            return Events(0, 1, 1 if present.mean() <= 0.5 else -1)
        departures = present - np.median(present)
        if np.mean(departures == 0) < _MOSTLY:
            fitted = self.values - residuals
            errors = present - fitted[self.is_present]
            third_moment = np.mean((errors - errors.mean()) ** 3)
            if abs(third_moment) <= _SKEWED * errors.std() ** 3:
                return None
            departures = errors - np.median(errors)
        # Departures that all had this size would give the outcome the same variance.
        size = (departures @ departures) / abs(departures).sum()
        return Events(present.min(), present.max(), np.copysign(size, departures.sum()))

    def on_recorded(self, scores: Scores) -> Scores:
        """Scores that were computed on `values`, with the weights of the recorded outcomes."""
        error = np.mean(abs(scores.weights) * self.extrapolation_errors) / np.sqrt(2)
        return self._reweighted(scores).with_extra_errors(error)

    def arms_on_recorded(self, arms: ArmScores) -> ArmScores:
        """The same for two arms."""
        errors = [float(np.mean(abs(arm.weights) * self.extrapolation_errors)) for arm in arms]
        return ArmScores(*map(self._reweighted, arms)).with_independent_errors(*errors)

    def _reweighted(self, scores: Scores) -> Scores:
        return replace(scores, weights=scores.weights * self.response_weights)


def outcome_of(sample: Sample, y: Name, event: object, auxiliaries: tuple[Name, ...]) -> Outcome:
    """The outcome as recorded: its numbers, or for a categorical one whether it is `event`."""
    variable = sample[y]
    is_present = sample.dataset.is_present(y)[sample.is_kept]
    if variable.at(is_present).is_constant:
        raise NotEstimable(
            f"{show(y)} has one value in all the complete rows, so it has no events and no variance"
        )
    if variable.is_categorical:
        level = event_level(variable, event)
        subject = spell_values({y: variable.levels[level]})
        recorded = variable.values == level
    elif event is None:
        subject = spell(y)
        recorded = variable.values
    else:
        raise fs.InvalidQuery(f"{show(y)} is continuous, so it takes no `event`")
    return Outcome(variable, subject, recorded, is_present, recorded, auxiliaries)


def weighted_for_missing(
    outcome: Outcome, sample: Sample, contrast: Contrast | None, learner: Learner
) -> Outcome:
    """Replace an outcome that is missing at random by a doubly robust pseudo-outcome.

    Let R say whether Y is present. V is the sample's other variables, and any auxiliary columns
    that also predict R. With m = E[Y | V, R = 1] and p = P(R = 1 | V), the pseudo-outcome is

        Y* = m + R / p * (Y - m).

    If R is independent of Y given V, and m or p is right, Y* has the same mean given V as Y has
    (Robins, Rotnitzky and Zhao 1994). So every estimator can take it for Y, on all the rows.
    """
    if not outcome.missing:
        return outcome
    y, is_present = outcome.variable.name, outcome.is_present
    _require_outcomes_in_each_arm(y, is_present, contrast)
    predictors = [sample[name] for name in sample.names if name != y]
    missingness = MissingnessTest(sample.dataset)
    for name in outcome.auxiliaries:
        predictors += missingness.predictors(name, sample.is_kept)

    target = np.where(is_present, outcome.recorded, np.nan)
    learner = learner.with_cells(predictors, [1.0 * is_present, target])
    probability = learner.probabilities(predictors, is_present)
    is_supported = has_fair_chance(is_present, probability, learner.cells)
    if is_supported.mean() < MIN_OVERLAP:
        raise NotEstimable(
            f"{show(y)} is missing in all, or nearly all, the rows of some kinds, which are "
            f"{1 - is_supported.mean():.0%} of the data; no weights can make up for those, so "
            "leave them out, and take the effect to be that in the rest"
        )
    predicted = learner.fit(predictors, target).fitted
    residuals = np.where(is_present, target - predicted, 0)
    weights = is_present / probability
    # Where no similar row has an outcome, the prediction may be off by as much as outcomes vary.
    extrapolation_errors = ~is_supported * np.nanstd(target) / 2
    return replace(
        outcome,
        values=predicted + weights * residuals,
        response_weights=weights,
        extrapolation_errors=extrapolation_errors,
    )


def _require_outcomes_in_each_arm(y: Name, is_present: Array, contrast: Contrast | None) -> None:
    parts = {f" with {arm.label}": arm.rows for arm in contrast.arms} if contrast else {}
    for where, rows in (parts or {"": np.ones_like(is_present)}).items():
        count = is_present[rows].sum()
        if count < min(MIN_FREE_ROWS, rows.sum()):
            raise NotEstimable(f"too few rows: {show(y)} is present in {count} of those{where}")


def auxiliaries_of(dataset: Dataset, y: Name, names: Sequence[Name]) -> tuple[Name, ...]:
    """The columns besides `names`, such as mediators, on which it depends whether y is present.

    The weights need their values, so the sample must be complete in them. `names` starts with a
    treatment.
    """
    if not dataset.incomplete([y]) or len(names) == len(dataset.nodes):
        return ()
    given = [name for name in names if name != y]
    p_values = MissingnessTest(dataset).p_values(dataset.is_present(y), given, modifiers=given[:1])
    incomplete = dataset.incomplete(p_values)

    def alpha(name: Name) -> float:
        is_incomplete = name in incomplete
        return _INCOMPLETE_AUXILIARY_ALPHA / len(incomplete) if is_incomplete else _AUXILIARY_ALPHA

    found = [name for name, p in p_values.items() if p <= alpha(name)]
    return tuple(sorted(found, key=p_values.__getitem__)[:_MAX_AUXILIARIES])
