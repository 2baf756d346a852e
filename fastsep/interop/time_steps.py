"""Whether the rows of a data frame are even steps of time, as far as its labels show."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.core.arrays import Bools, Int64s
from fastsep.core.errors import InvalidQuery
from fastsep.core.loading import load
from fastsep.core.names import Name, show

# The kinds of index, as pandas infers them, that hold times or count steps.
_DATES = ("datetime64", "datetime", "date")
_TIMES = (*_DATES, "period", "timedelta64", "timedelta")
_NUMBERS = ("integer", "floating")
# How a date starts. A year alone could as well be any other number.
_ISO_DATE = r"\d{4}-\d\d"
# Fractions of a year, such as 2020.083 and 2020.167, are rounded.
_ROUNDING = 0.05


def check_steps(
    frame: Any, used: Sequence[Name | None], by: Name | None, order: Int64s, follows: Bools
) -> None:
    """Refuse a frame whose times go back or skip a step.

    `order` has the rows series by series, and `follows[i]` says whether its row i + 1 is of the
    same series as its row i. The columns `used` hold no times.
    """
    times, way_out = _index_of(frame, by), "drop the index with reset_index(drop=True)"
    if times.inferred_type not in _TIMES and (found := _time_column(frame, used, order, follows)):
        times, way_out = found[1], f"drop the column {show(found[0])}"
    if times.inferred_type not in (*_TIMES, *_NUMBERS) or not follows.any():
        return
    if by is not None and _numbers_the_rows(times):
        return
    advice = f"If the rows are the steps just as they stand, {way_out}"
    if times.hasnans:
        raise InvalidQuery(f"a row has no time. {advice}")
    has_frequency = by is None and getattr(times, "freq", None) and times.inferred_type != "period"
    times = times[order]
    if (is_early := np.asarray(times[1:] <= times[:-1]) & follows).any():
        raise InvalidQuery(
            f"the rows must be in order of time, but {times[1:][is_early][0]} is not after the "
            f"row before it; sort them, or name what tells series apart with `by`. {advice}"
        )
    is_gap = min((_gaps(counts, follows) for counts in _counts_of(times)), key=np.count_nonzero)
    if is_gap.any() and not has_frequency:
        at = int(np.argmax(is_gap))
        raise InvalidQuery(
            f"the rows must be even steps of time, but there is a gap from {times[at]} to "
            f"{times[at + 1]}; give each step a row, as `asfreq` and `reindex` do. {advice}"
        )


def _index_of(frame: Any, by: Name | None) -> Any:
    """The one level of the index that may hold the times."""
    index = frame.index
    if by is not None and by in index.names:
        if index.nlevels == 1:
            return load("pandas").RangeIndex(len(index))
        index = index.droplevel(index.names.index(by))
    if index.nlevels > 1:
        raise InvalidQuery(
            f"the index has the levels {show(list(index.names))}; name the one that tells series "
            "apart with `by`, and keep only one more, for the time"
        )
    return _as_times(index)


def _as_times(index: Any) -> Any:
    """Dates as a `DatetimeIndex`, also from objects, Arrow or ISO text. Other labels stay."""
    pandas = load("pandas")
    if isinstance(index, pandas.CategoricalIndex):
        index = pandas.Index(np.asarray(index))
    if isinstance(index, pandas.DatetimeIndex):
        return index
    if index.inferred_type in (*_DATES, "string"):
        # Offsets from UTC may differ within the index, as they do around summer time.
        for utc in False, True:
            with suppress(ValueError, TypeError):
                return pandas.to_datetime(index.astype(object), format="ISO8601", utc=utc)
    return index


def _time_column(
    frame: Any, used: Sequence[Name | None], order: Int64s, follows: Bools
) -> tuple[Name, Any] | None:
    """The title and the times of the only other column whose dates change within a series.

    Dates that are still text, as `read_csv` leaves them, count if no column holds parsed ones.
    """
    pandas, titles = load("pandas"), set(map(str, used))
    parsed, as_text = list[tuple[Name, Any]](), list[tuple[Name, Any]]()
    for title, column in frame.items():
        kind = pandas.api.types.infer_dtype(column)
        is_text = kind == "string" and column.dropna().str.match(_ISO_DATE).all()
        if str(title) in titles or not (is_text or kind in (*_DATES, "period")):
            continue
        codes, times = pandas.factorize(column)[0][order], _as_times(pandas.Index(column))
        if times.inferred_type in _TIMES and ((codes[1:] != codes[:-1]) & follows).any():
            (as_text if is_text else parsed).append((title, times))
    found = parsed or as_text
    return found[0] if len(found) == 1 else None


def _numbers_the_rows(index: Any) -> bool:
    """Whether the labels number the rows of all the series, which may be mixed or sorted anew."""
    is_whole = index.inferred_type == "integer" and index.is_unique and not index.hasnans
    return bool(is_whole and index.max() - index.min() == len(index) - 1)


def _counts_of(times: Any) -> Iterator[NDArray[Any]]:
    """The times as numbers, in each unit in which their steps could be even."""
    if times.inferred_type in _NUMBERS:
        yield times.to_numpy(float if times.inferred_type == "floating" else np.int64)
    elif times.inferred_type == "period":
        yield times.asi8
    elif times.inferred_type not in _DATES:
        yield load("pandas").to_timedelta(times).to_numpy("m8[ns]").astype(np.int64)
    else:
        yield times.asi8
        on_the_clock = times.tz_localize(None).to_numpy()  # a day may have 23 or 25 hours
        yield on_the_clock.astype(np.int64)
        yield on_the_clock.astype("M8[M]").astype(np.int64)
        # Within one week, a missing weekend could as well be a gap.
        days = on_the_clock.astype("M8[D]")
        if np.is_busday(days).all() and np.ptp(days) >= np.timedelta64(1, "W"):
            yield np.busday_count(days[0], days)


def _gaps(counts: NDArray[Any], follows: Bools) -> Bools:
    """Which steps are longer than the shortest. All are, if the unit cannot tell two rows apart."""
    steps = np.diff(counts)
    shortest = steps[follows].min()
    if shortest <= 0:
        return follows
    longest = shortest * (1 + _ROUNDING) if counts.dtype == float else shortest
    return np.asarray((steps > longest) & follows)
