"""What answers requests: the local engine, or a graph on a server."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np

from fastsep.algorithms.equivalence.comparison import are_equivalent
from fastsep.catalog import IS_SEPARATED, Query
from fastsep.core.arrays import Bools
from fastsep.core.costs import Costs, CostsLike
from fastsep.core.errors import InvalidGraph, InvalidQuery
from fastsep.core.loading import load
from fastsep.core.names import Name, Names, Nodes
from fastsep.core.sets import NodeSets, OptimalSet, SetAnswers, Table
from fastsep.core.structure import Structure
from fastsep.formula import Formula, Hedge
from fastsep.graph.graph import Graph
from fastsep.request import Request

if TYPE_CHECKING:
    import rustworkx

Answers: TypeAlias = Bools | SetAnswers | NodeSets
Chunks: TypeAlias = Generator[NodeSets | Table, None, None]
GraphLike: TypeAlias = Union[Graph, "Backend", "rustworkx.PyDiGraph[Any, Any]"]


class Backend(ABC):
    """A graph that can be asked. Every public query takes one in place of a `Graph`."""

    names: Names

    @abstractmethod
    def answer(self, request: Request, threads: int | None = None) -> Answers:
        """Answer a batch of tests, searches or closures, in the form that its `Shape` gives."""

    @abstractmethod
    def stream(self, request: Request, threads: int | None = None) -> Chunks:
        """Start a listing. Bad input is refused now, and the chunks are made as they are read."""

    @abstractmethod
    def transform(self, request: Request) -> Graph:
        """Answer a query whose answer is a graph."""

    @abstractmethod
    def identify(self, request: Request) -> Formula | Hedge:
        """Answer a query whose answer is a formula."""

    @property
    @abstractmethod
    def structure(self) -> Structure:
        """The graph's arrays."""

    def is_equivalent(self, other: Structure) -> bool:
        """Whether the graph is Markov equivalent to another."""
        return are_equivalent(self.structure, other)

    def check(self, request: Request) -> None:
        """Raise the error of a batch's first bad row, if it has one."""
        self.answer(request)

    def request(self, query: Query, nodes: Sequence[Nodes], options: Mapping[str, str]) -> Request:
        """The request of one question, from a node argument for each of the query's columns."""
        columns = (NodeSets.from_rows([self.names.positions(each)]) for each in nodes)
        return Request.of(query, 1, dict(zip(query.columns, columns, strict=True)), options)

    def answer_one(self, request: Request) -> Answers:
        """Answer a request of one row, whose errors name no row."""
        try:
            return self.answer(request)
        except InvalidQuery as error:
            raise InvalidQuery(error.reason) from None

    def ask(
        self,
        query: Query,
        nodes: Sequence[Nodes],
        options: Mapping[str, str],
        costs: CostsLike | None = None,
    ) -> frozenset[Name] | None:
        """Answer one question by name. No, or no set, is None; a test's yes is the empty set."""
        request = self.request(query, nodes, options)
        if costs is not None:
            request = request.with_costs(Costs.of(self.names, costs))
        answers = self.answer_one(request)
        if isinstance(answers, NodeSets):
            return self.names.at(answers[0].tolist())
        if isinstance(answers, SetAnswers):
            found = self.names.at(answers.sets[0].tolist()) if answers.found[0] else None
            if found is None or answers.guaranteed is None:
                return found
            return OptimalSet(found, bool(answers.guaranteed[0]))
        return frozenset() if answers[0] else None

    def is_separated(self, x: Nodes, y: Nodes, given: Nodes) -> bool:
        """The question that learners ask millions of times, so a backend may have a shorter way."""
        return self.ask(IS_SEPARATED, (x, y, given), {}) is not None


def join(parts: Sequence[Any]) -> Answers:
    """The answers to consecutive parts of a batch, at least one, as the answers to the whole."""
    if isinstance(parts[0], NodeSets):
        return NodeSets.concatenate(parts)
    if isinstance(parts[0], SetAnswers):
        found = np.concatenate([part.found for part in parts])
        sets = NodeSets.concatenate([part.sets for part in parts])
        if parts[0].guaranteed is None:
            return SetAnswers(found, sets)
        return SetAnswers(found, sets, np.concatenate([part.guaranteed for part in parts]))
    return np.concatenate(parts)


def backend_of(g: GraphLike) -> Backend:
    """The backend behind the `g` of a public query."""
    if isinstance(g, Graph):
        if g._engine is None:
            # This loads numba, which remote clients do without.
            g._engine = load("fastsep.engine:Engine")(g.structure)
        return g._engine  # type: ignore[no-any-return]
    return g if isinstance(g, Backend) else backend_of(converted(g))


def converted(g: GraphLike) -> Graph | Backend:
    """The `g` of a public query, for a caller that asks it more than once."""
    if isinstance(g, Graph | Backend):
        return g
    if isinstance(g, load("rustworkx:PyDiGraph")):
        return Graph.from_rustworkx(g)
    raise InvalidGraph(
        f"expected a fastsep Graph, a remote graph or a rustworkx PyDiGraph, not {type(g).__name__}"
        "; Graph.from_networkx, Graph.from_pgmpy and fastsep.read make a Graph"
    )
