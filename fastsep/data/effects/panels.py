"""Recognising a treatment that is set by unit and period, as a policy is by state and year.

Given both, such a treatment does not vary, so adjustment has no rows to compare. The usual method,
difference-in-differences, assumes parallel trends instead, which a graph does not state.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fastsep.data.common import Array, spell
from fastsep.data.variables import Variable, finest_first

# Two variables cross, as units and periods do, if this share of their combinations occurs. With few
# periods, any variable with many values has half of them, so the share must then be larger.
_MIN_CROSSED = 0.5
_FEW_PERIODS, _MIN_CROSSED_WITH_FEW = 3, 0.8
# A variable that labels units or periods repeats a value within this many rows.
_SCREENED_ROWS = 5000


class Panel(NamedTuple):
    """The treatment `is_staggered` if it is binary, and each unit keeps it once it has started."""

    advice: str
    is_staggered: bool


def find_panel(x: Variable, variables: Sequence[Variable]) -> Panel | None:
    """Two crossed variables that determine the treatment together, while neither does alone."""
    labels = finest_first(v for v in variables if v.is_discrete or _has_repeats(v))
    labels = [v for v in labels if not _determines(v.values, x.values)]
    for unit, period in combinations(labels, 2):
        shape = len(unit.levels), len(period.levels)
        share = _MIN_CROSSED if shape[1] > _FEW_PERIODS else _MIN_CROSSED_WITH_FEW
        least_cells = share * shape[0] * shape[1]
        if least_cells > len(x.values):
            continue
        cell = np.ravel_multi_index((unit.values, period.values), shape)
        if not _determines(cell, x.values) or len(np.unique(cell)) < least_cells:
            continue
        treatments = np.full(shape, np.nan)
        treatments.flat[cell] = x.values
        advice = (
            f"{spell(x.name)} is set by {spell(unit.name)} and {spell(period.name)}, so no rows "
            "that agree in both differ in it; if those are units and periods, the design needs "
            "difference-in-differences, which fastsep does not fit"
        )
        return Panel(advice, len(x.levels) == 2 and _is_staggered(treatments))
    return None


def _has_repeats(variable: Variable) -> bool:
    first = variable.values[:_SCREENED_ROWS]
    return len(np.unique(first)) < len(first)


def _determines(group: Array, values: Array) -> bool:
    """Whether all the rows of each group have one value."""
    some_value = np.zeros(group.max() + 1, values.dtype)
    some_value[group] = values
    return bool((some_value[group] == values).all())


def _is_staggered(treatments: Array) -> bool:
    """Whether the periods, which are the columns, have an order in which no unit goes from 1 back
    to 0. They do if no two periods each have a unit that is treated in it and not in the other."""
    treated, untreated = 1.0 * (treatments == 1), 1.0 * (treatments == 0)
    has_more = treated.T @ untreated > 0
    return not (has_more & has_more.T).any()
