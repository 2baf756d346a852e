"""Confidence intervals from scores, which hold with few events or none, and on each scale.

Student's t fails for a rare event: an arm that happens to have no events shows no variance. It
fails in the same way for a very skewed outcome, whose large values are the events. So there, each
limit allows for one more event than was seen, as exact binomial limits do. The limits of two arms
are then combined by the method of variance estimates recovery (MOVER), which keeps their
asymmetry. Applied to two symmetric intervals, it gives the usual ones.
"""

import math
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from fastsep.data.common import TINY, Array, NotEstimable
from fastsep.data.effects.outcome import Events, Outcome
from fastsep.data.effects.scores import ArmScores, Scores
from fastsep.data.means import Mean, normal_critical_value

Scale = Literal["difference", "ratio", "odds_ratio"]


class Estimate(NamedTuple):
    """A value with its confidence limits."""

    value: float
    low: float
    high: float

    @property
    def margin_below(self) -> float:
        return self.value - self.low

    @property
    def margin_above(self) -> float:
        return self.high - self.value

    def negated(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)


class Comparison(NamedTuple):
    effect: Estimate
    treated: Estimate
    control: Estimate


def by_t(mean: Mean, level: float) -> Estimate:
    margin = mean.margin(level)
    return Estimate(mean.value, mean.value - margin, mean.value + margin)


def of_slope(scores: Scores, outcome: Outcome, groups: Array | None, level: float) -> Estimate:
    """For scores with weights of both signs. One more event raises the estimate if its row has a
    positive weight, and lowers it otherwise. Each limit is that of the data with such an event."""
    mean = scores.mean(groups)
    events = outcome.events(scores.residuals)
    if events is None:
        return by_t(mean, level)
    changes = scores.weights * events.size * _design_effect(outcome, groups)

    def margin(step: float) -> float:
        return step + mean.critical_value(level) * math.hypot(mean.standard_error, step)

    below = margin(_typical_step(np.maximum(-changes, 0)))
    above = margin(_typical_step(np.maximum(changes, 0)))
    return Estimate(mean.value, mean.value - below, mean.value + above)


def of_arms(
    arms: ArmScores, outcome: Outcome, groups: Array | None, level: float, scale: Scale
) -> Comparison:
    """Each arm's mean, and their comparison on a scale."""
    means = [arm.mean(groups) for arm in arms]
    correlation = means[0].correlation(means[1])
    events = outcome.events(arms.treated.residuals)
    if events is None:
        treated, control = (by_t(mean, level) for mean in means)
    else:
        design_effect = _design_effect(outcome, groups)
        steps = design_effect * _arm_steps(arms, events)
        treated = _by_beta(means[0], events, steps[0], level)
        control = _by_beta(means[1], events, steps[1], level)

    if scale == "odds_ratio":
        effect = _odds_ratio(treated, control, correlation)
    elif scale == "ratio":
        effect = _ratio_of_means(treated, control, correlation)
    elif events is None:
        effect = by_t(arms.difference().mean(groups), level)
    else:
        effect = difference(treated, control, correlation)
    return Comparison(effect, treated, control)


def _typical_step(weights: Array, risks: Array | float = 1.0) -> float:
    """How far an event in a typical row moves the mean. Rows count for their shares of that mean,
    so with equal risks this is 1 over Kish's effective sample size."""
    shares = weights * risks
    total = shares.sum()
    return float(shares @ weights / total / len(weights)) if total else 0.0


def _arm_steps(arms: ArmScores, events: Events) -> Array:
    """Each arm's step. It is larger if events are likeliest in the rows with the largest weights.

    An arm with few events cannot show where they are likely, so the risks are those of both arms.
    """
    predictions = (arms.treated.predictions + arms.control.predictions) / 2
    usual = events.low if events.size > 0 else events.high
    risks = np.maximum((predictions - usual) / events.size, 0)
    weights = [abs(arm.weights) for arm in arms]
    return np.array([max(_typical_step(each), _typical_step(each, risks)) for each in weights])


def _design_effect(outcome: Outcome, groups: Array | None) -> float:
    """The factor by which dependence within groups raises the variance of the outcome's mean. It is
    about the number of events that come together."""
    if groups is None:
        return 1.0
    present = outcome.recorded[outcome.is_present]
    deviations = present - present.mean()
    sums = np.bincount(groups[outcome.is_present], deviations)
    return max(float(sums @ sums / (deviations @ deviations)), 1.0)


def _by_beta(mean: Mean, events: Events, step: float, level: float) -> Estimate:
    """Limits for a bounded mean, which one event moves by `step` times its size.

    The upper limit is a quantile of the beta distribution that has the mean and the variance of
    the estimate after one more event, and the lower limit likewise. For a plain proportion that is
    very nearly Clopper and Pearson's interval. Fay and Feuer (1997) do the same for weighted rates.
    """
    span = events.high - events.low
    share = float(np.clip((mean.value - events.low) / span, 0, 1))
    # Few degrees of freedom count as a larger variance (Korn and Graubard 1998).
    variance = (mean.margin(level) / normal_critical_value(level) / span) ** 2

    def upper_limit(share: float) -> float:
        rise = min(abs(events.size) / span, 1 - share) * step / (1 + step)
        centre = share + rise
        # These are the parameters a + b of the beta distribution, by the method of moments.
        trials = centre * (1 - centre) / (variance + rise**2 + TINY) - 1
        if trials <= 0:
            return 1.0
        quantile = special.betaincinv(centre * trials, (1 - centre) * trials, (1 + level) / 2)
        return max(float(quantile), share)

    limits = share, 1 - upper_limit(1 - share), upper_limit(share)
    return Estimate(*(events.low + span * each for each in limits))


def difference(first: Estimate, second: Estimate, correlation: float) -> Estimate:
    """MOVER for a difference (Newcombe 1998; Zou and Donner 2008)."""

    def margin(one: float, other: float) -> float:
        return math.sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0))

    value = first.value - second.value
    below = margin(first.margin_below, second.margin_above)
    above = margin(first.margin_above, second.margin_below)
    return Estimate(value, value - below, value + above)


def ratio(numerator: Estimate, denominator: Estimate, correlation: float) -> Estimate:
    """MOVER for a ratio (Donner and Zou 2012), which for symmetric limits is Fieller's interval.

    It has the ratios R for which the `difference` of the numerator and R times the denominator
    may be 0. The denominator's limits must not have opposite signs.
    """
    if denominator.value < 0:
        return ratio(numerator.negated(), denominator.negated(), correlation)
    value = numerator.value / denominator.value if denominator.value else math.inf
    low = _lower_ratio(numerator, denominator, correlation)
    high = -_lower_ratio(numerator.negated(), denominator, -correlation)
    return Estimate(value, low + 0.0, high + 0.0)  # the sums turn -0.0 into 0.0


def _lower_ratio(top: Estimate, bottom: Estimate, correlation: float) -> float:
    """The smaller root R of (top - R bottom)² = d² + R² e² - 2 correlation R d e, where d and e
    are the margins of the top and the bottom on the sides that lower the ratio."""
    if top.low == 0:
        return 0.0
    d = top.margin_below
    e = bottom.margin_above if top.low > 0 else bottom.margin_below
    # The equation is a R² - 2 b R + c = 0.
    a = bottom.value**2 - e**2
    b = top.value * bottom.value - correlation * d * e
    c = top.value**2 - d**2
    root = math.sqrt(max(b * b - a * c, 0))
    if top.low > 0:
        return c / (b + root)  # the same root, in a form that holds for any sign of a
    return (b - root) / a if a > 0 else -math.inf


def _ratio_of_means(treated: Estimate, control: Estimate, correlation: float) -> Estimate:
    if min(treated.low, control.low) < 0:
        raise NotEstimable(
            "a ratio needs positive means, and an arm's mean may be negative; use the difference"
        )
    if treated.value == control.value == 0:
        raise NotEstimable("neither arm has an event, so there is no ratio; use the difference")
    return ratio(treated, control, correlation)


def _odds_ratio(treated: Estimate, control: Estimate, correlation: float) -> Estimate:
    if treated.value + control.value > 1:
        # Limits are best recovered for the rarer outcome, whose odds ratio is the reciprocal.
        treated, control = _complement(control), _complement(treated)
    top, bottom = _odds(treated), _odds(control)
    if max(top.high, bottom.high) < math.inf:
        return _ratio_of_means(top, bottom, correlation)
    # An infinite margin gives no variance, so each limit takes the worst case of both arms.
    pairs = (top.value, bottom.value), (top.low, bottom.high), (top.high, bottom.low)
    return Estimate(*(one / other if other else math.inf for one, other in pairs))


def _complement(risk: Estimate) -> Estimate:
    return Estimate(1 - risk.value, 1 - risk.high, 1 - risk.low)


def _odds(risk: Estimate) -> Estimate:
    return Estimate(*(p / (1 - p) if p < 1 else math.inf for p in risk))
