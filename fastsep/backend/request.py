"""A request: a query with its columns and options, as a backend receives it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.backend.costs import Costs
from fastsep.backend.query import Numbers, Options, Query
from fastsep.core.errors import InvalidQuery
from fastsep.core.members import Members
from fastsep.core.sets import NodeSets
from fastsep.core.structure import Structure

EMPTY = NodeSets([], [0, 0])


@dataclass(frozen=True)
class Request:
    """`rows` questions of one kind. Make one with `Request.of`.

    Each of the query's columns has either `rows` rows, or one row that all questions share.
    What the rows hold is checked by the engine that answers them.
    """

    query: Query[Any]
    rows: int
    columns: Mapping[str, NodeSets]
    options: Options
    numbers: Numbers = field(default_factory=dict)
    costs: Costs | None = None
    other_graph: Structure | Members | None = None
    # If the caller's batch has an unknown name, the request stops before that row, and this is the
    # row's error. It is raised unless an earlier row is bad in another way.
    unreadable: InvalidQuery | None = None
    # The part of a listing that is wanted, if workers divide it among them: see `BasisIndex`.
    stretch: range | None = None
    # On an ensemble: the member that each row asks. Without it, each row asks every member.
    member: NDArray[np.integer[Any]] | None = None

    @classmethod
    def of(
        cls,
        query: Query[Any],
        rows: int,
        columns: Mapping[str, NodeSets],
        options: Mapping[str, Any],
    ) -> Request:
        """Check lengths and options. A column that is left out is empty in every row."""
        for name, column in columns.items():
            if len(column) not in (1, rows):
                raise InvalidQuery(f"{name} has {len(column):,} rows, but the batch has {rows:,}")
        complete = {name: columns.get(name, EMPTY) for name in query.columns}
        return cls(query, rows, complete, query.settle(options), query.settle_numbers(options))

    def with_costs(self, costs: Costs) -> Request:
        """The same questions, asking for the cheapest sets."""
        if not self.query.takes_costs or self.options["method"] != "minimum":
            raise InvalidQuery("costs only count when the method is 'minimum'")
        return replace(self, costs=costs)

    def part(self, start: int, stop: int) -> Request:
        """The rows from `start` up to `stop`."""
        rows = len(range(self.rows)[start:stop])
        columns = {
            name: column[start:stop] if len(column) == self.rows else column
            for name, column in self.columns.items()
        }
        member = None if self.member is None else self.member[start:stop]
        return replace(self, rows=rows, columns=columns, member=member)
