"""A column of data as a continuous or a categorical variable."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy  # which loads its slow parts on first use

from fastsep.data.codes import as_numbers
from fastsep.data.common import Array, InvalidData, Name, NotEstimable, show

# Up to this many distinct whole numbers are read as categories. That costs only precision if they
# are measurements, whereas category codes that are read as measurements give wrong answers.
FEW_LEVELS = 12
# Intervals take up to eighth powers of the columns' units, which must stay within a float.
MAX_RANGE = 1e35
# Normal scores stop at this quantile, about two standard deviations out, so that no row dominates.
_SCORE_TAIL = 0.02
# The pairs of this many variables can be searched in a fraction of a second.
_MAX_SEARCHED = 20

_NUMBER_WITH_SIGNS = re.compile(r"\W*+\d[\d\s.,']*+\W*")  # such as 12.5% or $1,200
_NO_AND_YES = (["no", "yes"], ["n", "y"], ["false", "true"], ["f", "t"])


@dataclass(frozen=True, eq=False)
class Variable:
    """A continuous variable, or a categorical one if it has `levels`.

    The `values` of a categorical variable are positions in `levels`, and it is `ordered` if those
    are in a natural order. A continuous variable `may_be_codes` if its values are whole numbers
    and nobody declared it continuous: they may then be the labels of sites or of years.
    """

    name: Name
    values: Array
    levels: Sequence[Any] = ()
    ordered: bool = True
    may_be_codes: bool = False

    @property
    def is_categorical(self) -> bool:
        return len(self.levels) > 0

    @property
    def is_discrete(self) -> bool:
        """Whether its values may label groups of rows."""
        return self.is_categorical or self.may_be_codes

    @cached_property
    def is_constant(self) -> bool:
        return bool((self.values == self.values[:1]).all())

    @cached_property
    def mean(self) -> float:
        return float(self.values.mean())

    @cached_property
    def scale(self) -> float:
        """The standard deviation, or 1 for a constant."""
        return 1.0 if self.is_constant else float(self.values.std())

    def position(self, level: object) -> int:
        """The position in `levels` of a category that the caller names."""
        if level not in self.levels:
            absent = f"no complete row has {show(self.name)} = {show(level)}"
            raise NotEstimable(f"{absent}; its values are {self.spell_levels()}")
        return self.levels.index(level)

    def spell_levels(self) -> str:
        more = ", ..." if len(self.levels) > FEW_LEVELS else ""
        return ", ".join(map(show, self.levels[:FEW_LEVELS])) + more

    def at(self, rows: Array) -> "Variable":
        """The variable in some rows, without the levels that those lack."""
        values = self.values[rows]
        if not self.is_categorical:
            return replace(self, values=values)
        is_present = np.bincount(values) > 0
        levels = [self.levels[i] for i in np.flatnonzero(is_present).tolist()]
        return replace(self, values=(is_present.cumsum() - 1)[values], levels=levels)

    def as_categorical(self) -> "Variable":
        """With a level for each distinct value."""
        if self.is_categorical:
            return self
        levels, positions = np.unique(self.values, return_inverse=True)
        return Variable(self.name, positions, levels.tolist())


def read_variable(name: Name, series: Any, categorical: bool, continuous: bool) -> Variable:
    """The variable in a column without missing values. The flags say how it was declared."""
    if series.dtype.kind in "mMc":
        raise InvalidData(f"column {show(name)} has the type {series.dtype}; make it real numbers")
    if categorical or (isinstance(series.dtype, pd.CategoricalDtype) and not continuous):
        return _categorical(name, series)

    values = as_numbers(series)
    is_text = np.isnan(values)
    if is_text.all() and not continuous:
        variable = _categorical(name, series)
        _refuse_doubtful_categories(variable)
        return variable
    if is_text.any():  # a stray word must not turn a column of numbers into categories
        raise InvalidData(
            f"column {show(name)} holds {show(series.iloc[is_text.argmax()])}, which is no number; "
            "make it a number, name it in `missing`, or declare the column categorical"
        )

    distinct = np.unique(values)
    _require_range(name, distinct[0].item(), distinct[-1].item())
    is_whole = bool((distinct == distinct.round()).all())
    if not continuous and len(distinct) <= (FEW_LEVELS if is_whole else 2):
        return _categorical(name, series if series.dtype.kind == "b" else pd.Series(values))
    return Variable(name, values, may_be_codes=is_whole and not continuous)


def _require_range(name: Name, low: float, high: float) -> None:
    is_finite = np.isfinite([low, high]).all()
    if not is_finite or not (low == high or 1 / MAX_RANGE <= high - low <= MAX_RANGE):
        raise InvalidData(
            f"column {show(name)} runs from {low:.3g} to {high:.3g}, and its range must not be "
            f"infinite, over {MAX_RANGE:g} or under {1 / MAX_RANGE:g}; change its unit"
        )


def _refuse_doubtful_categories(variable: Variable) -> None:
    """Refuse text that more likely holds measurements, or one category in two spellings."""
    holds = f"column {show(variable.name)} holds"
    advice = "or declare the column categorical"
    levels = list(map(str, variable.levels))
    numbers = list(filter(_NUMBER_WITH_SIGNS.fullmatch, levels))
    if len(numbers) > max(FEW_LEVELS, len(levels) / 2):
        raise InvalidData(f"{holds} text such as {show(numbers[0])}; make it numbers, {advice}")
    spellings: dict[str, str] = {}
    for level in levels:
        plain = unicodedata.normalize("NFKC", level).casefold().strip().rstrip(".")
        first = spellings.setdefault(plain, level)
        if first != level:
            both = f"both {show(first)} and {show(level)}"
            raise InvalidData(f"{holds} {both}; spell them alike, {advice}")


def _categorical(name: Name, series: Any) -> Variable:
    """Numbers, and words for no and yes, are put in their natural order."""
    column = pd.Categorical(series).remove_unused_categories()
    levels = column.categories.tolist()
    positions = column.codes.astype(np.intp)
    if column.ordered:
        return Variable(name, positions, levels)
    words = [str(level).lower() for level in levels]
    if words[::-1] in _NO_AND_YES:
        return Variable(name, 1 - positions, levels[::-1])
    are_numbers = all(isinstance(level, int | float) for level in levels)
    if are_numbers and levels != sorted(levels):
        return _categorical(name, series.astype(float))
    return Variable(name, positions, levels, ordered=are_numbers or words in _NO_AND_YES)


def finest_first(variables: Iterable[Variable]) -> list[Variable]:
    """For a search among their combinations: as categories, those that have the most levels."""
    categorical = [v.as_categorical() for v in variables]
    return sorted(categorical, key=lambda v: -len(v.levels))[:_MAX_SEARCHED]


def strata(variables: Iterable[Variable], rows: int) -> tuple[Array, int]:
    """A number for each row's combination of categories, and a bound on those numbers."""
    stratum = np.zeros(rows, np.intp)
    bound = 1
    for variable in variables:
        stratum = stratum * len(variable.levels) + variable.values
        bound *= len(variable.levels)
        if bound > rows:  # number only the combinations that occur, or the numbers would overflow
            stratum, occurring = pd.factorize(stratum)
            bound = len(occurring)
    return stratum, bound


def standardized(variables: Sequence[Variable]) -> Array:
    """With mean 0 and variance 1, so that no unit of measurement costs precision."""
    return np.array([(v.values - v.mean) / v.scale for v in variables])


def normal_scores(values: Array) -> Array:
    """The normal quantiles of the values' ranks, which outliers do not affect."""
    quantiles = pd.Series(values).rank(pct=True).to_numpy()
    return np.asarray(scipy.special.ndtri(_SCORE_TAIL + (1 - 2 * _SCORE_TAIL) * quantiles))
