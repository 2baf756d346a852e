"""From the arguments of a public function to a request. Nothing is sent or computed here."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import replace
from typing import Any

import numpy as np

from fastsep.core.arrays import integers
from fastsep.core.columns import as_rows, column_of
from fastsep.core.costs import Costs
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Names
from fastsep.core.query import Query
from fastsep.core.request import Request
from fastsep.core.sets import NodeSets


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


def batch_request(
    query: Query[Any], names: Names, arguments: Mapping[str, Any], beside: Mapping[str, Sized] = {}
) -> Request:
    """The request for some columns. It ends before the first row with an unknown name.

    `beside` has columns that hold no nodes, but must be as long.
    """
    shared: dict[str, NodeSets] = {}
    by_row: dict[str, Any] = {}
    for name, column in query.columns.items():
        value = arguments[name]
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value.item()
        if isinstance(value, NodeSets):
            by_row[name] = value
            continue
        # `()` is the default of optional arguments in single queries, and means the same here.
        if value is None or (isinstance(value, tuple) and not value and not column.required):
            continue
        if isinstance(value, str | set | frozenset) or not isinstance(value, Iterable):
            shared[name] = NodeSets.from_rows([names.positions(value)])
        else:
            by_row[name] = as_rows(value)
        if column.ordered:
            for nodes in by_row.get(name, [value]):
                _require_order(name, nodes)
    rows, unreadable = _common_length({**by_row, **beside}), None
    for name, value in by_row.items():
        try:
            by_row[name] = _sets(names, value if unreadable is None else value[:rows])
        except InvalidQuery as error:
            unreadable, rows = error, error.row or 0
            by_row[name] = _sets(names, value[:rows])
    if unreadable is None:
        return _request(query, names, rows, shared | by_row, arguments)
    earlier = {name: sets[:rows] for name, sets in by_row.items()}
    return replace(_request(query, names, rows, shared | earlier, arguments), unreadable=unreadable)


def ensemble_request(query: Query[Any], names: Names, arguments: Mapping[str, Any]) -> Request:
    """`batch_request`, where the argument `graph` may say which member each row asks."""
    if (graph := arguments["graph"]) is None:
        return batch_request(query, names, arguments)
    if isinstance(graph, NodeSets) and graph.one_a_row:
        graph = graph.indices
    is_shared = np.isscalar(graph) or getattr(graph, "ndim", 1) == 0
    member = integers([graph] if is_shared else graph, "graph", InvalidQuery)
    request = batch_request(query, names, arguments, {} if is_shared else {"graph": member})
    return replace(
        request, member=member.repeat(request.rows) if is_shared else member[: request.rows]
    )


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
    """A set's order would depend on the hash seed."""
    if isinstance(nodes, set | frozenset) and len(nodes) > 1:
        raise InvalidQuery(f"the order of {name} counts, so it must be a list or tuple, not a set")


def _sets(names: Names, value: Any) -> NodeSets:
    return value if isinstance(value, NodeSets) else column_of(names, value)


def _common_length(columns: Mapping[str, Sized]) -> int:
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise InvalidQuery(
            f"the columns differ in their number of rows: {counts}. "
            "To use the same nodes in every row, pass them as a set"
        )
    return max(lengths.values(), default=1)
