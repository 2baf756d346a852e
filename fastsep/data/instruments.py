"""The effect that an instrument gives."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from fastsep.data.adjustment import Scores, adjusted
from fastsep.data.columns import Column, Sample
from fastsep.data.common import Array, NotEstimable, spell
from fastsep.data.contrast import Contrast
from fastsep.data.dependence import independent_groups, mean_of
from fastsep.data.learners import Learner

MIN_FIRST_STAGE_F = 10


def wald_ratio(
    sample: Sample, contrast: Contrast, z: Column, given: list[Column], fit: Learner, level: float
) -> tuple[float, tuple[float, float], float]:
    """What z does to y over what it does to x, its interval, and the first stage's F statistic.

    The interval has the effects b for which z does nothing to y - b x (Anderson and Rubin 1949).
    """
    (x,), strength, needed = contrast.x, 0.0, MIN_FIRST_STAGE_F
    if max(x.size, z.size) > 2 or z.is_constant:
        raise NotEstimable("x and its instrument must each be amounts, or two categories")
    ends = x.values == contrast.treated[x.name] if x.size else x.values, contrast.outcome
    for stages in _stages(ends, z, given, fit):
        ratio = float(stages[1].values.mean() / (stages[0].values.mean() or 1))
        left = stages[1].residuals - ratio * stages[0].residuals
        groups = independent_groups(sample, z, contrast.y, stages[0].weights, left)
        means = (mean_of(s.values, groups, s.weights, s.doubt) for s in stages)
        (first, one, freedom), (reduced, other, _) = means
        squared = special.stdtrit(freedom, (1 + level) / 2) ** 2
        strength = max(strength, first**2 / max(float(one @ one), 1e-200))
        if strength > (needed := max(MIN_FIRST_STAGE_F, squared)):
            a, b = first**2 - squared * (one @ one), first * reduced - squared * (one @ other)
            root = np.sqrt(max(b * b - a * (reduced**2 - squared * (other @ other)), 0))
            return ratio, (float((b - root) / a), float((b + root) / a)), strength
    raise NotEstimable(
        f"{spell(z.name)} is a weak instrument: the F statistic of the first stage is "
        f"{strength:.1f}, and must be over {needed:.3g}; a larger `adjust_for` may raise it"
    )


def _stages(
    ends: Sequence[Array], z: Column, given: Sequence[Column], learner: Learner
) -> Iterator[list[Scores]]:
    """What z does to x and to y: as it is, and then through its square."""
    if z.size == 2 and given and learner.model != "linear":
        contrasts = (Contrast([z], z, {z.name: 1}, {z.name: 0}, values) for values in ends)
        yield [adjusted(contrast, given, learner) for contrast in contrasts]
        return
    learner = learner.with_cells(given, z.values, *ends)
    lefts = [learner.left(given, v) for v in ends]
    for values in z.values, (z.values - z.moments[0]) ** 2:
        if (weights := learner.left(given, values)).std() > 1e-5 * values.std():
            yield [Scores(learner.cells.widened(weights * left), weights, left) for left in lefts]
