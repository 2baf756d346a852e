"""A time series as a table with a column for each variable at each lag."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fastsep.columns.lookup import to_pandas
from fastsep.core.errors import InvalidQuery
from fastsep.core.extras import require
from fastsep.core.names import Name, show
from fastsep.interop.time_steps import check_steps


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
    is_by_level = by is not None and by in frame.index.names and by not in frame.columns
    if by is None:
        unit = np.zeros(len(frame), int)
    else:
        labels = frame.index.get_level_values(by) if is_by_level else _column(frame, by)
        unit = pandas.factorize(labels)[0]
    if (unit < 0).any():
        raise InvalidQuery(f"{show(by)} is blank in a row, so that row belongs to no series")
    order = np.argsort(unit, kind="stable")
    # How many rows of its own series come before each row.
    age = np.arange(len(order)) - np.searchsorted(unit[order], unit[order])
    check_steps(frame, [*variables, by], by, order, age[1:] > 0)
    p = max((lag for _, lag in columns.values()), default=0)
    now = np.flatnonzero((age >= p) & ((age - p) % step == 0))
    taken = {name: (_column(frame, variable), lag) for name, (variable, lag) in columns.items()}
    kept = {} if by is None or is_by_level else {by: (_column(frame, by), 0)}
    arrays = {name: each.array[order[now - lag]] for name, (each, lag) in (kept | taken).items()}
    return pandas.DataFrame(arrays, index=frame.index[order[now]])


def _column(frame: Any, name: Name) -> Any:
    found = [i for i, title in enumerate(frame.columns) if str(title) == str(name)]
    if len(found) != 1:
        raise InvalidQuery(f"the series needs one column named {show(name)}, but has {len(found)}")
    return frame.iloc[:, found[0]]
