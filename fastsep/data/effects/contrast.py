"""What an effect compares: two settings of the treatments, or one more unit of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

import fastsep as fs
from fastsep.data.common import Array, Name, NotEstimable, show, spell_list, spell_values
from fastsep.data.variables import Variable

Among = Literal["all", "treated"]


class Setting(NamedTuple):
    """One arm. `levels` has the position of a level for each treatment, `label` says the same in
    words, and `rows` marks the rows that had those levels."""

    levels: dict[Name, int]
    label: str
    rows: Array


@dataclass(frozen=True)
class Contrast:
    """The comparison of two settings of the categorical treatments `x`."""

    x: Sequence[Variable]
    treated: Setting
    control: Setting
    among_treated: bool = False

    @property
    def arms(self) -> tuple[Setting, Setting]:
        return self.treated, self.control

    @property
    def is_target(self) -> Array:
        """The rows over which the effect is averaged."""
        return self.treated.rows if self.among_treated else np.ones_like(self.treated.rows)


def contrast_of(
    x: Sequence[Variable], treated: object, control: object, among: Among = "all"
) -> Contrast | None:
    """The contrast that the caller names, or None if the treatments are continuous."""
    for variable in x:
        if variable.is_constant:
            raise NotEstimable(f"{show(variable.name)} has one value in all the complete rows")
    if continuous := [v.name for v in x if not v.is_categorical]:
        if among != "all":
            raise fs.InvalidQuery("among must be 'all', or 'treated' for a categorical treatment")
        if len(continuous) < len(x) or treated is not None or control is not None:
            raise fs.InvalidQuery(
                f"{show(continuous[0])} is continuous, so its effect is a slope: it has no "
                "`treated` or `control` value, and any other treatment must be continuous too"
            )
        return None

    names = [v.name for v in x]
    for values in (treated, control):
        if isinstance(values, Mapping) and set(values) != set(names):
            raise fs.InvalidQuery(f"`treated` and `control` take a value for {spell_list(names)}")
    treated_levels, control_levels = {}, {}
    for variable in x:
        name = variable.name
        own = (each[name] if isinstance(each, Mapping) else each for each in (treated, control))
        treated_levels[name], control_levels[name] = two_levels(variable, *own)
    if treated_levels == control_levels:
        raise fs.InvalidQuery("`treated` and `control` are the same")
    return Contrast(x, _setting(x, treated_levels), _setting(x, control_levels), among == "treated")


def _setting(x: Sequence[Variable], levels: dict[Name, int]) -> Setting:
    label = spell_values({v.name: v.levels[levels[v.name]] for v in x})
    rows = np.all([v.values == levels[v.name] for v in x], axis=0)
    return Setting(levels, label, rows)


def two_levels(variable: Variable, treated: object, control: object) -> tuple[int, int]:
    """The positions of the treated and the control level. Neither is guessed from the alphabet."""
    if treated is not None and control is not None:
        return variable.position(treated), variable.position(control)
    if len(variable.levels) == 2:
        if treated is not None:
            return variable.position(treated), 1 - variable.position(treated)
        if control is not None:
            return 1 - variable.position(control), variable.position(control)
        if variable.ordered:
            return 1, 0
    choice = "the two to compare with `treated=` and `control=` (--treated, --control)"
    raise _unclear(variable, choice)


def event_level(variable: Variable, event: object) -> int:
    """The position of the outcome's level whose probability is meant."""
    if event is not None:
        return variable.position(event)
    if len(variable.levels) == 2 and variable.ordered:
        return 1
    raise _unclear(variable, "the one whose probability you mean with `event=` (--event)")


def _unclear(variable: Variable, choice: str) -> fs.InvalidQuery:
    are_numbers = isinstance(variable.levels[0], int | float)
    alternative = ", or declare it continuous" if are_numbers else ""
    found = f"{show(variable.name)} has the categories {variable.spell_levels()}"
    return fs.InvalidQuery(f"{found}; name {choice}{alternative}")
