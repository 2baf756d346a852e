"""Each row's probability of each of two treatments, and whether the arms overlap."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fastsep.data.common import MIN_FREE_ROWS, Array, NotEstimable, PoorOverlap
from fastsep.data.effects.contrast import Contrast
from fastsep.data.learning.cells import Cells
from fastsep.data.learning.learner import Learner
from fastsep.data.samples import Sample
from fastsep.data.variables import Variable

# With a smaller share of the rows in overlap, the estimate would rest too much on extrapolation.
MIN_OVERLAP = 0.8
# A small arm can be absent from many rows by chance, even in a randomised trial. That is ruled out
# if random assignment would have put this many of the arm's rows there. Until then, a lower overlap
# only widens the interval.
_EXPECTED_BEYOND_CHANCE = 10
_MIN_OVERLAP_BY_CHANCE = 0.5
# A probability is fair if it is at least the smallest of these three. The first is a usual bound
# for trimming. The others relax it for large samples, and for treatments that are rare overall.
_FAIR_PROBABILITY = 0.025
_FAIR_EXPECTED_ROWS = 20
_FAIR_SHARE_OF_AVERAGE = 0.2
# Cells that use up under 2% of the rows are too large to be the cause of poor overlap.
_SMALL_CELLS_INFLATION = 1.01


class Propensities(NamedTuple):
    """Each row's probability of each arm, and whether it `overlaps`: has a fair chance of both.

    For the effect among the treated, a row needs only a fair chance of being a control. `overlap`
    is the share of the target rows that overlap.
    """

    treated: Array
    control: Array
    overlaps: Array
    overlap: float

    def to_frame(self, sample: Sample) -> Any:
        """With the index of the caller's frame. A row that was dropped does not overlap."""
        columns = {
            "treated": sample.aligned(self.treated, np.nan),
            "control": sample.aligned(self.control, np.nan),
            "overlaps": sample.aligned(self.overlaps, False),
        }
        return pd.DataFrame(columns, sample.dataset.index)


def fitted_propensities(
    sample: Sample, contrast: Contrast, covariates: Sequence[Variable], learner: Learner
) -> Propensities:
    """Raises `PoorOverlap` if too few of the target rows overlap."""
    is_treated, is_control = contrast.treated.rows, contrast.control.rows
    if min(is_treated.sum(), is_control.sum()) < MIN_FREE_ROWS:
        raise NotEstimable(f"too few rows: each of the two treatments takes {MIN_FREE_ROWS}")
    treated = learner.probabilities(covariates, is_treated)
    has_other_arms = not (is_treated | is_control).all()
    control = learner.probabilities(covariates, is_control) if has_other_arms else 1 - treated

    could_be_control = has_fair_chance(is_control, control, learner.cells)
    could_be_treated = has_fair_chance(is_treated, treated, learner.cells) | contrast.among_treated
    overlaps = could_be_control & could_be_treated
    is_target = contrast.is_target
    found = Propensities(treated, control, overlaps, float(overlaps[is_target].mean()))
    expected_rows = max(
        (is_target & ~could_be_control).sum() * is_control.mean(),
        (is_target & ~could_be_treated).sum() * is_treated.mean(),
    )
    is_beyond_chance = expected_rows >= _EXPECTED_BEYOND_CHANCE
    if found.overlap < (MIN_OVERLAP if is_beyond_chance else _MIN_OVERLAP_BY_CHANCE):
        error = PoorOverlap(_poor_overlap(found.overlap, contrast, learner.cells))
        error.propensities = found.to_frame(sample)
        raise error
    return found


def has_fair_chance(happened: Array, probability: Array, cells: Cells) -> Array:
    """Whether an event's probability in each row is not tiny, and it happened in its cells."""
    least = min(
        _FAIR_PROBABILITY,
        _FAIR_EXPECTED_ROWS / len(happened),
        _FAIR_SHARE_OF_AVERAGE * happened.mean(),
    )
    is_fair = probability >= least
    for partition in cells.partitions:
        is_fair &= np.bincount(partition.cell, happened)[partition.cell] > 0
    return np.asarray(is_fair)


def _poor_overlap(overlap: float, contrast: Contrast, cells: Cells) -> str:
    fault = (
        f"positivity fails: only {int(100 * overlap)}% of the rows overlap, with a fair chance of "
        f"both {contrast.treated.label} and {contrast.control.label}"
    )
    remedies = []
    if cells.inflation > _SMALL_CELLS_INFLATION:
        fault += f" in their cell of {cells}"
        remedies.append("make fewer cells")
    if overlap:
        remedies.append("keep those rows, which `propensities` marks (--propensities FILE)")
        if not contrast.among_treated:
            remedies.append("ask for the effect among='treated' (--among)")
    return f"{fault}; {', or '.join(remedies)}" if remedies else fault
