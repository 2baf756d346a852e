"""From the arguments of a public function to a request. Nothing is sent or computed here."""

from collections.abc import Mapping, Sized
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.answers.rows import Errors
from fastsep.backend.costs import Costs
from fastsep.backend.query import Query
from fastsep.backend.request import Request
from fastsep.columns.lookup import (
    as_rows,
    column_of,
    columns_by_title,
    is_column,
    python_cells,
    without_nulls,
)
from fastsep.core.arrays import integers
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Names, Unread, is_name, show
from fastsep.core.sets import NodeSets
from fastsep.core.waiting import computed


def single_request(query: Query[Any], names: Names, arguments: Mapping[str, Any]) -> Request:
    """The request of one question, from the arguments of its function by name."""
    columns = {}
    for name, column in query.columns.items():
        nodes = column.read(arguments[name]) if column.read else arguments[name]
        if column.ordered:
            _require_order(name, nodes)
        columns[name] = NodeSets.from_rows([names.positions(nodes)])
    other = arguments[query.other_graph] if query.other_graph else None
    return replace(_request(query, names, 1, columns, arguments), other_graph=other)


@computed
def batch_request(query: Query[Any], names: Names, arguments: Mapping[str, Any]) -> Request:
    """The request for some columns. It ends before the first row with an unknown name.

    On an ensemble, the argument `graph` may say which member each row asks.
    """
    request, unread = _whole_request(query, names, arguments, most=1)
    if not unread:
        return request
    name = min(unread, key=lambda name: min(unread[name]))
    row = min(unread[name])
    error = InvalidQuery(why_unread(names, name, unread[name][row], suggest=True), row)
    return replace(request.part(0, row), unreadable=error)


@computed
def lenient_request(
    query: Query[Any], names: Names, arguments: Mapping[str, Any]
) -> tuple[Request, Errors]:
    """The request for all rows, and the errors of those whose names could not be read."""
    request, unread = _whole_request(query, names, arguments, most=None)
    errors: Errors = np.full(request.rows, None)
    for name, values in reversed(unread.items()):
        errors[list(values)] = reasons_of(names, name, values)
    return request, errors


def why_unread(names: Names, column: str, value: object, suggest: bool = False) -> str:
    """The fault of a row that holds a value that is no node."""
    if value is None:
        wanted = "a member's number" if column == "graph" else "a name or a list of names"
        return f"{column} has a missing value (null), where {wanted} must be"
    return names.unknown(value, suggest)


def reasons_of(names: Names, column: str, unread: Unread) -> list[str]:
    """`why_unread` for each row. Many rows often share a wrong name, so messages are cached."""
    once = lru_cache(None, typed=True)(partial(why_unread, names, column))
    return [
        once(value) if value is None or is_name(value) else why_unread(names, column, value)
        for value in unread.values()
    ]


@computed
def with_table(query: Query[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """A call's keywords, with one for each column of its `table`.

    No column is ignored, since one with a wrong title would change the question.
    """
    spread, table = dict(keywords), keywords["table"]
    for title, column in () if table is None else columns_by_title(table):
        if title not in (*query.columns, "graph"):
            raise InvalidQuery(
                f"the table has a column {show(title)}, but {query.name} takes only "
                f"{', '.join(query.columns)}; select and rename the columns that you mean"
            )
        if title in spread:
            raise InvalidQuery(f"{title} is given twice: as a column of the table, and once more")
        spread[str(title)] = column
    return spread


def _whole_request(
    query: Query[Any], names: Names, arguments: Mapping[str, Any], most: int | None
) -> tuple[Request, dict[str, Unread]]:
    """The request for all rows, and each column's unreadable rows, as `column_of` gives them."""
    shared: dict[str, NodeSets] = {}
    by_row: dict[str, Any] = {}
    for name, column in query.columns.items():
        if isinstance(value := arguments[name], NodeSets):
            by_row[name] = value
            continue
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value.item()
        # `()` is the default of optional arguments in single queries, and means the same here.
        if value is None or (isinstance(value, tuple) and not value and not column.required):
            continue
        if is_column(value):
            by_row[name] = as_rows(value)
        else:
            shared[name] = NodeSets.from_rows([names.positions(value)])
        if column.ordered:
            for nodes in python_cells(by_row.get(name, [value])):
                _require_order(name, nodes)
    member, is_shared, missing = _members(arguments.get("graph"))
    rows = _common_length(by_row if member is None or is_shared else by_row | {"graph": member})
    unread: dict[str, Unread] = {}
    for name, value in by_row.items():
        if not isinstance(value, NodeSets):
            by_row[name], own = column_of(names, value, most)
            unread |= {name: own} if own else {}
    unread |= {"graph": missing} if missing else {}
    request = _request(query, names, rows, shared | by_row, arguments)
    if member is not None:
        request = replace(request, member=member.repeat(rows) if is_shared else member)
    return request, unread


def _members(graph: Any) -> tuple[NDArray[np.integer[Any]] | None, bool, Unread]:
    """The argument `graph`, whether it is one member for all rows, and the rows with a null."""
    if graph is None:
        return None, False, {}
    if isinstance(graph, NodeSets) and graph.one_a_row:
        graph = graph.indices
    is_shared = np.isscalar(graph) or getattr(graph, "ndim", 1) == 0
    column, missing = without_nulls([graph] if is_shared else graph)
    return integers(column, "graph", InvalidQuery), is_shared, missing


def _request(
    query: Query[Any],
    names: Names,
    rows: int,
    columns: Mapping[str, NodeSets],
    options: Mapping[str, Any],
) -> Request:
    request, costs = Request.of(query, rows, columns, options), options.get("costs")
    return request if costs is None else request.with_costs(Costs.of(names, costs))


def _require_order(name: str, nodes: object) -> None:
    """Refuse a set where order matters, since its order depends on the hash seed."""
    if isinstance(nodes, set | frozenset) and len(nodes) > 1:
        raise InvalidQuery(f"the order of {name} counts, so it must be a list or tuple, not a set")


def _common_length(columns: Mapping[str, Sized]) -> int:
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise InvalidQuery(
            f"the columns differ in their number of rows: {counts}. "
            "To use the same nodes in every row, pass them as a set"
        )
    return max(lengths.values(), default=1)
