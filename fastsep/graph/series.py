"""A time series as a table with a column for each variable at each lag."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fastsep.columns.lookup import to_pandas
from fastsep.core.errors import InvalidQuery
from fastsep.core.extras import require
from fastsep.core.names import Name, show


def lagged_columns(
    series: Any,
    variables: Sequence[Name],
    columns: Mapping[str, tuple[Name, int]],
    by: Name | None,
    step: int,
) -> Any:
    """See `LaggedGraph.columns`. `columns` has the variable and the lag of each new column."""
    pandas = require("pandas", "LaggedGraph.columns", "pandas")
    if isinstance(series, np.ndarray) and series.dtype.names is None:
        if series.ndim != 2 or series.shape[1] != len(variables):
            raise InvalidQuery(
                f"an array needs a column for each of the {len(variables):,} observed variables, "
                f"but has the shape {series.shape}"
            )
        series = dict(zip(variables, series.T, strict=True))
    frame = to_pandas(series) if hasattr(series, "to_pandas") else pandas.DataFrame(series)
    unit = np.zeros(len(frame), int) if by is None else pandas.factorize(_column(frame, by))[0]
    if (unit < 0).any():
        raise InvalidQuery(f"{show(by)} is blank in a row, which so belongs to no series")
    order = np.argsort(unit, kind="stable")
    age = np.arange(len(order)) - np.searchsorted(unit[order], unit[order])
    if isinstance(frame.index, pandas.DatetimeIndex | pandas.PeriodIndex):
        times = frame.index[order]
        if (is_early := (times[1:] <= times[:-1]) & (age[1:] > 0)).any():
            raise InvalidQuery(
                f"the rows must be in order of time, but {times[1:][is_early][0]} is not after the "
                "row before it; sort them, or name the column that tells series apart with `by`"
            )
    p = max((lag for _, lag in columns.values()), default=0)
    now = np.flatnonzero((age >= p) & ((age - p) % step == 0))
    taken = {name: (_column(frame, variable), lag) for name, (variable, lag) in columns.items()}
    kept = {} if by is None else {by: (_column(frame, by), 0)}
    arrays = {name: each.array[order[now - lag]] for name, (each, lag) in (kept | taken).items()}
    return pandas.DataFrame(arrays, index=frame.index[order[now]])


def _column(frame: Any, name: Name) -> Any:
    found = [i for i, title in enumerate(frame.columns) if str(title) == str(name)]
    if len(found) != 1:
        raise InvalidQuery(f"the series needs one column named {show(name)}, but has {len(found)}")
    return frame.iloc[:, found[0]]
