"""The columns of a data frame as numbers or as categories, without the incomplete rows."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fastsep.columns.lookup import to_pandas
from fastsep.core.names import suggestion
from fastsep.data.common import Array, InvalidData, Name, Nodes, NotEstimable, listed, show
from fastsep.data.missing import as_numbers, missing_codes, refuse_codes, without_codes

# So few whole numbers may be codes. To take numbers for categories costs only precision, while
# to take codes for numbers gives wrong answers.
MAX_CODES = 12
# Intervals take up to eighth powers of the columns' units, which must stay within a float.
MAX_RANGE = 1e35
MIN_CLUSTERS = 5
# With fewer rows than this beyond those that conditioning uses up, the data show nothing.
MIN_FREE_ROWS = 10
_AMOUNT = re.compile(r"\W*+\d[\d\s.,']*+\W*")
_NO_AND_YES = (["no", "yes"], ["n", "y"], ["false", "true"], ["f", "t"])


@dataclass(frozen=True)
class Column:
    """Numbers, or with `levels` the place of each row's value among them.

    Numbers `may_be_codes` if they are all whole, and nobody declared them continuous.
    """

    name: Name
    values: Array
    levels: Sequence[Any] = ()
    ordered: bool = True
    may_be_codes: bool = False

    @cached_property
    def is_constant(self) -> bool:
        return bool((self.values == self.values[0]).all())

    @cached_property
    def moments(self) -> tuple[float, float]:
        """The mean, and the standard deviation or else 1."""
        return float(self.values.mean()), 1.0 if self.is_constant else float(self.values.std())

    @property
    def size(self) -> int:
        """The number of categories, or 0 for numbers."""
        return len(self.levels)

    def code(self, value: object) -> int:
        """The place of a category that the caller names."""
        if value not in self.levels:
            absent = f"no complete row has {show(self.name)} = {show(value)}"
            raise NotEstimable(f"{absent}; its values are {self.spell_levels()}")
        return self.levels.index(value)

    def spell_levels(self) -> str:
        more = ", ..." if self.size > MAX_CODES else ""
        return ", ".join(map(show, self.levels[:MAX_CODES])) + more


class Options(NamedTuple):
    categorical: Nodes = ()
    continuous: Nodes = ()
    missing: Any = None
    cluster: Name | None = None


@dataclass(frozen=True)
class Sample:
    """The `rows` that have a value in each of some columns. `clusters` numbers each row's."""

    columns: dict[Name, Column]
    rows: int
    dropped: int
    frame: Any  # as the caller gave it
    cluster: Name | None
    clusters: Array | None

    def __getitem__(self, name: Name) -> Column:
        return self.columns[name]


def sample_of(frame: Any, nodes: Sequence[Name], used: Iterable[Name], options: Options) -> Sample:
    """The `used` columns of a frame that has one for each of `nodes`."""
    frame, cluster = _as_frame(frame), options.cluster
    categorical, continuous = set(listed(options.categorical)), set(listed(options.continuous))
    places = find_columns([*frame], [*nodes] if cluster is None else [*nodes, cluster])
    if unknown := listed((categorical | continuous).difference(nodes)):
        hint = suggestion(unknown[0], nodes) or "only the observed nodes have a type"
        raise InvalidData(f"{show(unknown[0])} cannot be categorical or continuous: {hint}")
    if both := listed(categorical & continuous):
        raise InvalidData(f"{show(both[0])} cannot be both categorical and continuous")
    codes, series = missing_codes(options.missing, frame), {}
    for v in [*(used := listed(used)), *([] if cluster is None else [cluster])]:
        series[v] = without_codes(frame.iloc[:, places[v]], codes.get(str(v)))
        if v not in (cluster, *categorical) and codes.get(str(v)) != []:
            refuse_codes(v, series[v])
    kept = pd.DataFrame({v: each.array for v, each in series.items()})
    if not len(complete := kept.dropna()):
        raise InvalidData(
            f"no row is complete: {show(kept.count().idxmin())} is missing in "
            f"{kept.isna().sum().max():,} of {len(kept):,}; if it was not measured, mark it latent"
        )
    clusters = None if cluster is None else pd.factorize(complete[cluster])[0]
    if clusters is not None and clusters.max() + 1 < MIN_CLUSTERS:
        raise InvalidData(f"{show(cluster)} has under {MIN_CLUSTERS} clusters; make it a node")
    columns = {v: _typed(v, complete[v], v in categorical, v in continuous) for v in used}
    return Sample(columns, len(complete), len(kept) - len(complete), complete, cluster, clusters)


def _as_frame(frame: Any) -> Any:
    if hasattr(frame, "to_pandas"):  # from polars or Arrow
        frame = to_pandas(frame)
    if not isinstance(frame, Mapping | pd.DataFrame):
        raise InvalidData(f"the data must be a DataFrame, as from read_data, not {show(frame)}")
    try:
        frame = pd.DataFrame(frame)
    except ValueError as error:
        raise InvalidData(f"the columns make no table: {error}") from None
    if not len(frame):
        raise InvalidData("the data have no rows")
    return frame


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
            hint = suggestion(node, [title for title in titles if str(title) not in taken])
            raise InvalidData(
                f"the data have no column {show(node)}; {hint + ' ' if hint else ''}"
                f"{'If' if hint else 'if'} the node was not measured, mark it latent"
            )
    return {node: places[str(node)][0] for node in nodes}


def _typed(name: Name, series: Any, categorical: bool, continuous: bool) -> Column:
    if series.dtype.kind in "mMc":
        raise InvalidData(f"column {show(name)} has the type {series.dtype}; make it real numbers")
    if categorical or (isinstance(series.dtype, pd.CategoricalDtype) and not continuous):
        return _categories(name, series)
    values = as_numbers(series)
    if (words := np.isnan(values)).all() and not continuous:
        return _words(name, series)
    if words.any():  # a stray word must not make the column categories
        raise InvalidData(
            f"column {show(name)} holds {show(series.iloc[words.argmax()])}, which is no number; "
            "make it a number, name it in `missing`, or declare the column categorical"
        )
    distinct = np.unique(values)
    low, high, whole = distinct[0].item(), distinct[-1].item(), (distinct == distinct.round()).all()
    if np.isinf(values).any() or not 1 / MAX_RANGE <= (high - low or 1) <= MAX_RANGE:
        raise InvalidData(
            f"column {show(name)} runs from {low:.3g} to {high:.3g}, and its range must not be "
            f"infinite, over {MAX_RANGE:g} or under {1 / MAX_RANGE:g}; change its unit"
        )
    if not continuous and len(distinct) <= (MAX_CODES if whole else 2):
        return _categories(name, series if series.dtype.kind == "b" else pd.Series(values))
    return Column(name, values, may_be_codes=bool(whole) and not continuous)


def _words(name: Name, series: Any) -> Column:
    """Text as categories, unless it more likely holds amounts, or one category in two spellings."""
    column, holds = _categories(name, series), f"column {show(name)} holds"
    levels, advice = list(map(str, column.levels)), "or declare the column categorical"
    amounts = list(filter(_AMOUNT.fullmatch, levels))
    if len(amounts) > max(MAX_CODES, len(levels) / 2):
        raise InvalidData(f"{holds} text such as {show(amounts[0])}; make it numbers, {advice}")
    spellings: dict[str, str] = {}
    for level in levels:
        plain = unicodedata.normalize("NFKC", level).casefold().strip().rstrip(".")
        if (other := spellings.setdefault(plain, level)) != level:
            both = f"both {show(other)} and {show(level)}"
            raise InvalidData(f"{holds} {both}; spell them alike, {advice}")
    return column


def _categories(name: Name, series: Any) -> Column:
    categories = pd.Categorical(series).remove_unused_categories()
    levels, codes = categories.categories.tolist(), categories.codes.astype(np.intp)
    words = [str(level).lower() for level in levels]
    if not categories.ordered and words[::-1] in _NO_AND_YES:
        return Column(name, 1 - codes, levels[::-1])
    numbers = all(isinstance(level, int | float) for level in levels)
    if numbers and not categories.ordered and levels != sorted(levels):
        return _categories(name, series.astype(float))
    return Column(name, codes, levels, categories.ordered or numbers or words in _NO_AND_YES)


def strata(columns: Iterable[Column], rows: int) -> tuple[Array, int]:
    """A number for each row's combination of categories, and a bound on those numbers."""
    codes, count = np.zeros(rows, np.intp), 1
    for column in columns:
        codes, count = codes * column.size + column.values, count * column.size
        if count > rows:
            codes, distinct = pd.factorize(codes)
            count = len(distinct)
    return codes, count


def standardized(columns: Sequence[Column]) -> Array:
    """With mean 0 and variance 1, so that no unit of measurement costs precision."""
    return np.array([(c.values - c.moments[0]) / c.moments[1] for c in columns])
