"""The columns of a data frame as numbers or as categories, without the incomplete rows."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fastsep.data.common import Array, Name, Nodes, listed, show
from fastsep.data.errors import InvalidData, NotEstimable

# So few whole numbers may be codes. To take numbers for categories costs only precision, while
# to take codes for numbers gives wrong answers.
MAX_CODES = 12
# Intervals take up to eighth powers of the columns' units, which must stay within a float.
MAX_RANGE = 1e35
_AMOUNT = re.compile(r"\W*+\d[\d\s.,']*+\W*")
_NO_AND_YES = (["no", "yes"], ["n", "y"], ["false", "true"], ["f", "t"])


@dataclass(frozen=True)
class Column:
    """Numbers, or with `levels` the place of each row's value among them.

    Numbers `may_be_codes` if they are all whole, and nobody declared them continuous.
    """

    name: Name
    values: Array
    levels: list[Any] | None = None
    ordered: bool = True
    may_be_codes: bool = False

    @property
    def is_constant(self) -> bool:
        return bool((self.values == self.values[0]).all())

    @property
    def size(self) -> int:
        """The number of categories, or 0 for numbers."""
        return len(self.levels or ())

    def level(self, code: int) -> Any:
        assert self.levels is not None
        return self.levels[code]

    def code(self, value: object) -> int:
        """The place of a category that the caller names."""
        assert self.levels is not None
        if value not in self.levels:
            raise NotEstimable(
                f"no complete row has {show(self.name)} = {show(value)}; "
                f"its values are {self.spell_levels()}"
            )
        return self.levels.index(value)

    def spell_levels(self) -> str:
        levels = self.levels or []
        return ", ".join(map(show, levels[:MAX_CODES])) + ", ..." * (len(levels) > MAX_CODES)


@dataclass(frozen=True)
class Sample:
    """The rows that have a value in each of some columns."""

    columns: dict[Name, Column]
    complete: Array

    @property
    def rows(self) -> int:
        return int(self.complete.sum())

    @property
    def dropped(self) -> int:
        return len(self.complete) - self.rows

    def __getitem__(self, name: Name) -> Column:
        return self.columns[name]


class Data:
    """A frame that has a column for each of `nodes`. A column is typed when it is first used."""

    def __init__(
        self, frame: Any, nodes: Sequence[Name], categorical: Nodes = (), continuous: Nodes = ()
    ) -> None:
        if isinstance(frame, Mapping):
            try:
                frame = pd.DataFrame(frame)
            except ValueError as error:
                raise InvalidData(f"the columns make no table: {error}") from None
        if not isinstance(frame, pd.DataFrame):
            raise InvalidData(
                f"the data must be a pandas DataFrame, not {type(frame).__name__}; "
                "read_data makes one from a file"
            )
        self._frame, self._places = frame, find_columns(list(frame.columns), nodes)
        self._categorical, self._continuous = set(listed(categorical)), set(listed(continuous))
        for name in listed((self._categorical | self._continuous).difference(nodes)):
            hint = _nearest(name, nodes) or "only the observed nodes have a type"
            raise InvalidData(f"{show(name)} cannot be categorical or continuous: {hint}")
        for name in listed(self._categorical & self._continuous):
            raise InvalidData(f"{show(name)} cannot be both categorical and continuous")
        self._typed: dict[Name, Column] = {}

    def series(self, name: Name) -> Any:
        """A column as the caller gave it."""
        return self._frame[self._frame.columns[self._places[name]]]

    def is_categorical(self, name: Name) -> bool:
        return self._column(name).levels is not None

    def sample(self, names: Iterable[Name]) -> Sample:
        columns = [self._column(name) for name in names]
        gaps = [np.isnan(c.values) if c.levels is None else c.values < 0 for c in columns]
        complete = ~np.any([np.zeros(len(self._frame), bool), *gaps], axis=0)
        if not len(complete):
            raise InvalidData("the data have no rows")
        if not complete.any():
            worst = int(np.argmax([gap.sum() for gap in gaps]))
            raise InvalidData(
                f"no row is complete: {show(columns[worst].name)} is missing in "
                f"{gaps[worst].sum():,} of {len(complete):,}; if it was not measured, "
                "mark it latent"
            )
        return Sample({c.name: _restricted(c, complete) for c in columns}, complete)

    def _column(self, name: Name) -> Column:
        if name not in self._typed:
            declared = name in self._categorical, name in self._continuous
            self._typed[name] = _typed(name, self.series(name), *declared)
        return self._typed[name]


def find_columns(titles: Sequence[Any], nodes: Sequence[Name]) -> dict[Name, int]:
    """The place of each node's column. The title "1" serves the node 1, and the reverse."""
    places = defaultdict(list)
    for i, title in enumerate(titles):
        places[str(title)].append(i)
    for node in nodes:
        if len(found := places.get(str(node), [])) > 1:
            raise InvalidData(f"{len(found)} columns are named {show(node)}")
        if not found:
            taken = set(map(str, nodes))
            hint = _nearest(node, [title for title in titles if str(title) not in taken])
            raise InvalidData(
                f"the data have no column {show(node)}; {hint + ' ' if hint else ''}"
                f"{'If' if hint else 'if'} the node was not measured, mark it latent"
            )
    return {node: places[str(node)][0] for node in nodes}


def _nearest(name: Name, others: Iterable[Any]) -> str:
    spelled = {str(other)[:80].lower(): other for other in others}
    nearest = difflib.get_close_matches(str(name)[:80].lower(), spelled, n=1)
    return f"did you mean {show(spelled[nearest[0]])}?" if nearest else ""


def _typed(name: Name, series: Any, categorical: bool, continuous: bool) -> Column:
    """A whole column, with NaN or the code -1 where a value is missing."""
    if series.dtype.kind in "mMc":
        raise InvalidData(f"column {show(name)} has the type {series.dtype}; make it real numbers")
    if series.dtype.kind not in "biuf":
        series = series.mask(series.isin([""]))
    if categorical or (isinstance(series.dtype, pd.CategoricalDtype) and not continuous):
        return _categories(name, series)
    values = _numbers(name, series, continuous)
    if values is None:
        return _words(name, series)
    if np.isinf(values).any():
        raise InvalidData(f"column {show(name)} holds an infinite value")
    if continuous:
        return Column(name, values)
    distinct = np.unique(values[~np.isnan(values)])
    whole = bool((distinct == distinct.round()).all())
    if len(distinct) <= (MAX_CODES if whole else 2):
        return _categories(name, series if series.dtype.kind == "b" else pd.Series(values))
    return Column(name, values, may_be_codes=whole)


def _numbers(name: Name, series: Any, required: bool) -> Array | None:
    """A column as floats, or None if it is text. A stray word must not make it categories."""
    if series.dtype.kind in "biuf":
        return np.asarray(series.to_numpy(float, na_value=np.nan))
    values = np.asarray(pd.to_numeric(series.astype(object), errors="coerce"), float)
    words = np.isnan(values) & series.notna().to_numpy()
    if not words.any():
        return values
    if np.isnan(values).all() and not required:
        return None
    raise InvalidData(
        f"column {show(name)} holds {show(series.iloc[words.argmax()])}, which is no number; "
        "make it a number or a missing value, or declare the column categorical"
    )


def _words(name: Name, series: Any) -> Column:
    """Text as categories, unless it more likely holds amounts, or one category in two spellings."""
    column = _categories(name, series)
    levels, advice = list(map(str, column.levels or ())), "or declare the column categorical"
    amounts = list(filter(_AMOUNT.fullmatch, levels))
    if len(amounts) > max(MAX_CODES, len(levels) / 2):
        raise InvalidData(
            f"column {show(name)} holds text such as {show(amounts[0])}; make it numbers, {advice}"
        )
    spellings: dict[str, str] = {}
    for level in levels:
        plain = unicodedata.normalize("NFKC", level).casefold().strip().rstrip(".")
        if (other := spellings.setdefault(plain, level)) != level:
            raise InvalidData(
                f"column {show(name)} holds both {show(other)} and {show(level)}; "
                f"spell them alike, {advice}"
            )
    return column


def _categories(name: Name, series: Any) -> Column:
    categories = pd.Categorical(series).remove_unused_categories()
    levels, codes = categories.categories.tolist(), categories.codes.astype(np.intp)
    words = [str(level).lower() for level in levels]
    if not categories.ordered and words[::-1] in _NO_AND_YES:
        return Column(name, np.where(codes < 0, -1, 1 - codes), levels[::-1])
    numbers = all(isinstance(level, int | float) for level in levels)
    if numbers and not categories.ordered and levels != sorted(levels):
        return _categories(name, series.astype(float))
    return Column(name, codes, levels, categories.ordered or numbers or words in _NO_AND_YES)


def _restricted(column: Column, rows: Array) -> Column:
    values = column.values[rows]
    if column.levels is None:
        span = float(values.max()) - float(values.min())
        if span and not 1 / MAX_RANGE <= span <= MAX_RANGE:
            raise InvalidData(
                f"column {show(column.name)} runs from {values.min():.3g} to {values.max():.3g}, "
                f"and its range must be between {1 / MAX_RANGE:g} and {MAX_RANGE:g}; "
                "change its unit, or make a code for a missing value empty"
            )
        return replace(column, values=values)
    present = np.bincount(values, minlength=column.size) > 0
    levels = [level for level, kept in zip(column.levels, present, strict=True) if kept]
    return Column(column.name, (present.cumsum() - 1)[values], levels, column.ordered)


def strata(columns: Iterable[Column], rows: int) -> tuple[Array, int]:
    """A number for each row's combination of categories, and a bound on those numbers."""
    codes, count = np.zeros(rows, np.intp), 1
    for column in columns:
        codes, count = codes * column.size + column.values, count * column.size
        if count > rows:
            codes, distinct = pd.factorize(codes)
            count = len(distinct)
    return codes, count


def standardized(values: Array) -> Array:
    """With mean 0 and variance 1, so that no unit of measurement costs precision."""
    centred = values - values.mean(axis=0)
    return np.asarray(centred / centred.std(axis=0))
