"""The effect that an instrument gives."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fastsep.data.common import TINY, Array, NotEstimable, spell
from fastsep.data.dependence import independent_groups
from fastsep.data.effects import intervals
from fastsep.data.effects.aipw import aipw
from fastsep.data.effects.contrast import Contrast, contrast_of
from fastsep.data.effects.intervals import Estimate
from fastsep.data.effects.outcome import Outcome
from fastsep.data.effects.scores import Scores
from fastsep.data.learning.learner import Learner, is_explained
from fastsep.data.samples import Sample
from fastsep.data.variables import Variable

# Staiger and Stock's (1997) rule of thumb for a weak instrument.
MIN_FIRST_STAGE_F = 10


class WaldRatio(NamedTuple):
    effect: Estimate
    first_stage_f: float


def wald_ratio(
    sample: Sample,
    x: Variable,
    contrast: Contrast | None,
    outcome: Outcome,
    instrument: Variable,
    covariates: Sequence[Variable],
    learner: Learner,
    level: float,
) -> WaldRatio:
    """The instrument's effect on Y (the reduced form) over its effect on X (the first stage).

    For a binary instrument with covariates, both are AIPW estimates. Otherwise each is the mean of
    the instrument's residual times that of Y or X, given the covariates (Chernozhukov et al. 2018).

    The interval has the effects b for which the instrument may have no effect on Y - b X (Anderson
    and Rubin 1949), which is Fieller's interval for the ratio.
    """
    if max(len(x.levels), len(instrument.levels)) > 2 or instrument.is_constant:
        raise NotEstimable("x and its instrument must each be continuous, or have two categories")
    treatment = contrast.treated.rows if contrast else x.values
    best_f = 0.0
    needed_f: float = MIN_FIRST_STAGE_F
    for first, reduced in _stages(
        sample, treatment, outcome.values, instrument, covariates, learner
    ):
        # The residuals of Y - b X are those whose serial dependence matters.
        ratio = reduced.values.mean() / (first.values.mean() or 1)
        series = first.weights, reduced.residuals - ratio * first.residuals
        groups = independent_groups(sample, instrument, outcome.variable, series)

        first_mean = first.mean(groups)
        f_statistic = (first_mean.value / max(first_mean.standard_error, TINY)) ** 2
        best_f = max(best_f, f_statistic)
        # If the first stage's own interval held 0, that of the ratio would be unbounded.
        needed_f = max(MIN_FIRST_STAGE_F, first_mean.critical_value(level) ** 2)
        if f_statistic > needed_f:
            reduced = outcome.on_recorded(reduced)
            numerator = intervals.of_slope(reduced, outcome, groups, level)
            denominator = intervals.by_t(first_mean, level)
            correlation = reduced.mean(groups).correlation(first_mean)
            return WaldRatio(intervals.ratio(numerator, denominator, correlation), f_statistic)
    raise NotEstimable(
        f"{spell(instrument.name)} is a weak instrument: the F statistic of the first stage is "
        f"{best_f:.1f}, and must be over {needed_f:.3g}; a larger `adjust_for` may raise it"
    )


def _stages(
    sample: Sample,
    x: Array,
    y: Array,
    instrument: Variable,
    covariates: Sequence[Variable],
    learner: Learner,
) -> Iterator[list[Scores]]:
    """The scores of the first stage and of the reduced form: for the instrument as it is, and then
    for its square, as an instrument may raise X at both of its ends."""
    if instrument.is_categorical and covariates and not learner.is_linear:
        high, low = instrument.levels[::-1]
        arms = contrast_of([instrument], high, low)
        assert arms is not None
        yield [aipw(sample, arms, each, covariates, learner)[0].difference() for each in (x, y)]
        return
    learner = learner.with_cells(covariates, [instrument.values, x, y])
    residuals = [learner.residuals(covariates, each) for each in (x, y)]
    for values in instrument.values, (instrument.values - instrument.mean) ** 2:
        weights = learner.residuals(covariates, values)
        if not is_explained(values, weights):
            yield [Scores(learner.cells.inflated(weights * r), weights, r) for r in residuals]
