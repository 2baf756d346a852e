"""A request on its way through the local engine: what a query's `run` takes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Generic, Protocol, Self

from typing_extensions import TypeVar

from fastsep.backend.costs import Costs
from fastsep.backend.query import QUERIES
from fastsep.backend.request import Request
from fastsep.core.arrays import Bytes, Int32s
from fastsep.core.control import Control
from fastsep.core.members import Members
from fastsep.core.sets import Chunk, NodeSets
from fastsep.core.structure import Structure

_CHUNK_ROWS = 1024


class RankedDag(Protocol):
    """The arrays of a compiled graph that algorithms read. `kernels/snapshot.py` describes them."""

    rank: Int32s
    position: Int32s
    marks: Bytes
    parent_start: Int32s
    parent: Int32s


class Prepared(Protocol):
    """A compiled graph."""

    @property
    def snapshot(self) -> RankedDag: ...


class LocalEngine(Protocol):
    """What the layers below `fastsep.engine` may ask of its `Engine`."""

    def answer(self, request: Request, threads: int | None, control: Control | None) -> Any: ...
    def on(self, graph: Structure) -> Self: ...
    def prepare(self) -> Prepared: ...
    def member(self) -> Structure: ...


E_co = TypeVar("E_co", bound=LocalEngine, default=LocalEngine, covariant=True)


@dataclass(frozen=True)
class Job(Generic[E_co]):
    """One question that has passed its checks, with the engine that can answer others."""

    engine: E_co
    graph: Structure
    request: Request
    control: Control
    threads: int | None
    members: Members | None = None  # of the ensemble that is asked; `graph` then has only its nodes

    def nodes(self, column: str) -> Int32s:
        """The positions in one of the question's columns."""
        return self.request.columns[column].indices

    def on(self, graph: Structure) -> Self:
        """The same job, for asking another graph on the same nodes."""
        return replace(self, engine=self.engine.on(graph), graph=graph)

    def ask(
        self, query: str, costs: Costs | None = None, **arguments: str | NodeSets | Iterable[int]
    ) -> Any:
        """Answer another query, which stops when this job does.

        Each argument is an option, a `NodeSets`, or a set of positions that all rows share.
        """
        options = {name: value for name, value in arguments.items() if isinstance(value, str)}
        columns = {
            name: value if isinstance(value, NodeSets) else NodeSets.from_rows([list(value)])
            for name, value in arguments.items()
            if not isinstance(value, str)
        }
        request = Request.of(QUERIES[query], max(map(len, columns.values())), columns, options)
        return self.engine.answer(replace(request, costs=costs), self.threads, self.control)

    def chunks(self, rows: Iterator[list[int]]) -> Iterator[Chunk]:
        """Sets as the chunks of a listing."""
        while some := list(islice(rows, _CHUNK_ROWS)):
            self.control.check()
            yield Chunk(sets=NodeSets.from_rows(some))
