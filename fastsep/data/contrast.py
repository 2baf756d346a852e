"""What an effect compares: two settings of the treatments, and the outcome as a number."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

import fastsep as fs
from fastsep.data.columns import Column
from fastsep.data.common import Array, Name, NotEstimable, show, spell, spell_list, spell_values

Codes = dict[Name, int]


class Contrast(NamedTuple):
    """`treated` and `control` have a code for each treatment, or none if those are continuous.

    `outcome` has a number for each row, or for a categorical outcome whether the event happened.
    """

    x: list[Column]
    y: Column
    treated: Codes
    control: Codes
    outcome: Array
    measure: str = ""
    among_treated: bool = False

    def arms(self) -> dict[str, Array]:
        """The rows that had each of the two settings, treated first."""
        arms = {}
        for codes in filter(None, (self.treated, self.control)):
            name = spell_values({c.name: c.levels[codes[c.name]] for c in self.x})
            arms[name] = np.all([c.values == codes[c.name] for c in self.x], axis=0)
        return arms

    def __str__(self) -> str:
        if self.treated:
            among = ", among the treated" if self.among_treated else ""
            high, low = self.arms()
            return f"{self.measure} under do({high}) less that under do({low}){among}"
        each = "each of " if len(self.x) > 1 else ""
        return f"{self.measure} for one more unit of {each}{spell_list(c.name for c in self.x)}"


def contrast_of(
    x: list[Column], y: Column, treated: object, control: object, event: object, among: str
) -> Contrast:
    if constant := [column.name for column in (*x, y) if column.is_constant]:
        raise NotEstimable(f"{show(constant[0])} has one value in all the complete rows")
    if among != "all" and (among != "treated" or not x[0].size):
        raise fs.InvalidQuery("among must be 'all', or 'treated' for a categorical treatment")
    return Contrast(x, y, *_settings(x, treated, control), *_outcome(y, event), among == "treated")


def _settings(columns: list[Column], treated: object, control: object) -> tuple[Codes, Codes]:
    if numbers := [column.name for column in columns if not column.size]:
        if len(numbers) < len(columns) or treated is not None or control is not None:
            raise fs.InvalidQuery(
                f"{show(numbers[0])} is continuous, so its effect is a slope: it has no `treated` "
                "or `control` value, and any other treatment must be continuous too"
            )
        return {}, {}
    names = [column.name for column in columns]
    for values in (treated, control):
        if isinstance(values, Mapping) and set(values) != set(names):
            raise fs.InvalidQuery(f"`treated` and `control` take a value for {spell_list(names)}")
    highs, lows = {}, {}
    for column in columns:
        high, low = (v[column.name] if isinstance(v, Mapping) else v for v in (treated, control))
        highs[column.name], lows[column.name] = two_codes(column, high, low)
    if highs == lows:
        raise fs.InvalidQuery("`treated` and `control` are the same")
    return highs, lows


def two_codes(column: Column, treated: object, control: object) -> tuple[int, int]:
    """The treated and the control category. Neither is guessed from the alphabet."""
    if treated is not None and control is not None:
        return column.code(treated), column.code(control)
    if column.size == 2 and (treated is not None or control is not None or column.ordered):
        if control is not None:
            return 1 - column.code(control), column.code(control)
        high = 1 if treated is None else column.code(treated)
        return high, 1 - high
    choice = "the two to compare with `treated=` and `control=` (--treated, --control)"
    raise _unclear(column, choice)


def event_code(column: Column, event: object) -> int:
    """The category of the outcome whose probability is meant."""
    if event is not None:
        return column.code(event)
    if column.size == 2 and column.ordered:
        return 1
    raise _unclear(column, "the one whose probability you mean with `event=` (--event)")


def _unclear(column: Column, choice: str) -> fs.InvalidQuery:
    numbers = ", or declare it continuous" if isinstance(column.levels[0], int | float) else ""
    found = f"{show(column.name)} has the categories {column.spell_levels()}"
    return fs.InvalidQuery(f"{found}; name {choice}{numbers}")


def _outcome(column: Column, event: object) -> tuple[Array, str]:
    if column.size:
        code = event_code(column, event)
        happening = spell_values({column.name: column.levels[code]})
        return column.values == code, f"probability of {happening}"
    if event is not None:
        raise fs.InvalidQuery(f"{show(column.name)} is continuous, so it takes no `event`")
    return column.values, f"mean of {spell(column.name)}"
