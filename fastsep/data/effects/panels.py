"""Recognising a treatment that is set by unit and period, as a policy is by state and year.

Given both, such a treatment does not vary, so adjustment has no rows to compare. The usual method,
difference-in-differences, assumes parallel trends instead, which a graph does not state.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fastsep.data.common import Array, spell
from fastsep.data.variables import Variable

# Two variables cross, as units and periods do, if this share of their combinations occurs.
_MIN_CROSSED = 0.8
# This bounds the time. The variables with the most values are the ones tried.
_MAX_VARIABLES = 20


class Panel(NamedTuple):
    """The treatment `is_staggered` if it is binary, and each unit keeps it once it has started."""

    advice: str
    is_staggered: bool


def find_panel(x: Variable, variables: Sequence[Variable]) -> Panel | None:
    """Two discrete variables that determine the treatment together, while neither does alone."""
    discrete = [v.as_categorical() for v in variables if v.is_discrete]
    discrete = sorted(discrete, key=lambda v: -len(v.levels))[:_MAX_VARIABLES]
    discrete = [v for v in discrete if not _determines(v.values, x.values)]
    rows = len(x.values)
    for unit, period in combinations(discrete, 2):
        shape = len(unit.levels), len(period.levels)
        if _MIN_CROSSED * shape[0] * shape[1] > rows:
            continue
        cell = np.ravel_multi_index((unit.values, period.values), shape)
        if not _determines(cell, x.values):
            continue
        treatments = np.full(shape, np.nan)
        treatments.flat[cell] = x.values
        cells = np.isfinite(treatments).sum()
        is_staggered = len(x.levels) == 2 and _is_staggered(treatments)
        # With one row in each cell, the cells determine any column, which shows nothing.
        has_replicates = rows >= 2 * cells
        if cells >= _MIN_CROSSED * treatments.size and (is_staggered or has_replicates):
            advice = (
                f"{spell(x.name)} is set by {spell(unit.name)} and {spell(period.name)}, so no "
                "rows that agree in both differ in it; if those are units and periods, the design "
                "needs difference-in-differences, which fastsep does not fit"
            )
            return Panel(advice, is_staggered)
    return None


def _determines(group: Array, values: Array) -> bool:
    """Whether all the rows of each group have one value."""
    some_value = np.zeros(group.max() + 1, values.dtype)
    some_value[group] = values
    return bool((some_value[group] == values).all())


def _is_staggered(treatments: Array) -> bool:
    """Whether some order of the periods, which are the columns, has no unit go from 1 back to 0."""
    in_order = treatments[:, np.argsort(np.nanmean(treatments, axis=0))]
    return not (np.fmax.accumulate(in_order, axis=1) > in_order).any()
