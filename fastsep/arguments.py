"""From the arguments of a batch function to a request: which columns are shared, and how long."""

from collections.abc import Iterable, Mapping, Sized
from typing import Any, TypeAlias

import numpy as np

from fastsep import catalog
from fastsep.backend import Backend
from fastsep.core.columns import as_rows, column_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name
from fastsep.core.sets import NodeSets
from fastsep.request import Request, require_order

Column: TypeAlias = NodeSets | Name | Iterable[Any]


def request_of(
    backend: Backend, query: catalog.Query, given: Mapping[str, Column], options: Mapping[str, str]
) -> Request:
    """The request for some columns. An unknown name is an error of the first row that is bad."""
    shared: dict[str, NodeSets] = {}
    by_row: dict[str, Any] = {}
    for name, value in given.items():
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value.item()
        if isinstance(value, NodeSets):
            by_row[name] = value
        elif isinstance(value, str | set | frozenset) or not isinstance(value, Iterable):
            shared[name] = NodeSets.from_rows([backend.names.positions(value)])
        # `()` is the default of optional arguments in single queries, and means the same here.
        elif not (isinstance(value, tuple) and not value and name not in ("x", "y")):
            by_row[name] = as_rows(value)
    if (name := query.sequence or "") in given:
        column = by_row.get(name, [given[name]])
        for nodes in () if isinstance(column, NodeSets) else column:
            require_order(name, nodes)
    rows = _common_length(by_row)
    fault = None
    for name, value in by_row.items():
        try:
            by_row[name] = _sets(backend, value if fault is None else value[:rows])
        except InvalidQuery as error:
            fault, rows = error, error.row or 0
            by_row[name] = _sets(backend, value[:rows])
    if fault is None:
        return Request.of(query, rows, {**shared, **by_row}, options)
    # An earlier row than the one with the unknown name may be bad in another way.
    earlier = {name: sets[:rows] for name, sets in by_row.items()}
    backend.check(Request.of(query, rows, {**shared, **earlier}, options))
    raise fault


def _sets(backend: Backend, value: Any) -> NodeSets:
    return value if isinstance(value, NodeSets) else column_of(backend.names, value)


def _common_length(columns: Mapping[str, Sized]) -> int:
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise InvalidQuery(
            f"the columns differ in their number of rows: {counts}. "
            "To use the same nodes in every row, pass them as a set"
        )
    return max(lengths.values(), default=1)
