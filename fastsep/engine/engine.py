"""The engine's face: the `Backend` of a graph in this process."""

import os
import threading
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from fastsep import catalog
from fastsep.algorithms import identification
from fastsep.backend import Answers, Backend, Chunks
from fastsep.catalog import Query, Shape
from fastsep.core.costs import CostsLike
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, Nodes
from fastsep.core.sets import Independencies, NodeSets
from fastsep.engine import listings, reshape, single
from fastsep.engine.batches import Batch
from fastsep.engine.compiled import Compiled
from fastsep.engine.control import Control
from fastsep.engine.instruments import instruments
from fastsep.engine.moral import moral_graph
from fastsep.engine.paths import open_paths
from fastsep.engine.plan import SEPARATION_BY_COMPONENT, Method, Plan, method_of
from fastsep.engine.preconditions import has_preconditions
from fastsep.engine.validate import rules_of
from fastsep.formula import Formula, Hedge
from fastsep.graph.graph import Graph
from fastsep.kernels.questions import OPEN, YES
from fastsep.request import Request

# For each node, and for each edge, of a snapshot and one thread's scratch.
_NODE_BYTES, _EDGE_BYTES = 60, 8

# The edges that each closure follows. In a DAG or an ADMG with no selection, the snapshot for
# separation gives the same answers; any other graph needs one with these edges alone.
_FOLLOWS = {
    catalog.ANCESTORS: ("->",),
    catalog.DESCENDANTS: ("->",),
    catalog.ANTERIOR: ("->", "--"),
}


def _only(graph: Structure, edge_types: tuple[str, ...]) -> Structure:
    """The graph with only some types of edge and no selection; or with no types, all of it."""
    if not edge_types:
        return graph
    unselected = replace(graph, marks={**graph.marks, "selected": graph.marks["selected"][:0]})
    return unselected.with_edges("chain", {t: graph.edges[t] for t in edge_types})


class Engine(Backend):
    """Answers queries on one graph. Any number of threads may share it."""

    def __init__(self, graph: Structure, plan: Plan | None = None) -> None:
        self.graph, self.names, self.plan = graph, graph.names, plan or Plan()
        self._has_views = has_preconditions(graph)
        # A CPDAG or an MPDAG is compiled from a member, which has no `--` edges.
        is_class = graph.kind in ("cpdag", "mpdag")
        self._has_components = len(graph.edges["--"][0]) > 0 and not is_class
        self._compiled: dict[tuple[str, ...], Compiled] = {}
        # By process: a forked child must not wait for a thread that only its parent has.
        self._locks: dict[int, threading.Lock] = {}
        self._desks: list[single.Desk] = []
        self._desk_methods: dict[tuple[object, ...], Method | None] = {}

    def prepare(self, query: Query = catalog.IS_SEPARATED) -> Compiled:
        """Build the snapshot that answers a query now. Otherwise the first such query does."""
        view = _FOLLOWS.get(query, ()) if self._has_views else ()
        if view not in self._compiled:
            with self._locks.setdefault(os.getpid(), threading.Lock()):
                if view not in self._compiled:
                    self._compiled[view] = Compiled(_only(self.graph, view), self.plan)
        return self._compiled[view]

    @property
    def structure(self) -> Structure:
        """See `Backend.structure`."""
        return self.graph

    @property
    def nbytes(self) -> int:
        """About how much memory the graph's arrays and its snapshots take, names aside."""
        edges = {edge_type: len(ends[0]) for edge_type, ends in self.graph.edges.items()}
        hidden, drawn = edges["<->"] + edges["--"], sum(edges.values())
        snapshot = _NODE_BYTES * (len(self.names) + hidden) + _EDGE_BYTES * (drawn + hidden)
        return (3 if self._has_views else 1) * snapshot + _EDGE_BYTES * drawn

    def _method(self, query: Query, options: Mapping[str, str]) -> Method:
        if query is catalog.IS_SEPARATED and self._has_components:
            return SEPARATION_BY_COMPONENT
        return method_of(query, options)

    def _batch(self, request: Request, threads: int | None, control: Control | None) -> Batch:
        request.query.require_support(self.graph, request.options)
        method = self._method(request.query, request.options)
        return Batch(self.prepare(request.query), request, method, threads, control or Control())

    def answer(
        self, request: Request, threads: int | None = None, control: Control | None = None
    ) -> Answers:
        """See `Backend.answer`."""
        return self._batch(request, threads, control).answer()

    def check(self, request: Request) -> None:
        """See `Backend.check`."""
        self._batch(request, None, None).check()

    def stream(
        self, request: Request, threads: int | None = None, control: Control | None = None
    ) -> Chunks:
        """See `Backend.stream`."""
        if request.query.shape is Shape.STATEMENTS:
            return self.independencies(request, None, threads, control)
        if request.query in reshape.LISTINGS:
            request.query.require_support(self.graph)
            return reshape.listed(self.graph, request, control or Control())
        batch = self._one_row(request, threads, control)
        if request.query.shape is Shape.INSTRUMENTS:
            return instruments(batch, threads)
        if request.query.shape is Shape.PATHS:
            return open_paths(batch.compiled.graph, request, batch.control)
        return listings.sets_of_row(batch)

    def independencies(
        self,
        request: Request,
        part: range | None,
        threads: int | None = None,
        control: Control | None = None,
    ) -> Generator[Independencies, None, None]:
        """The statements about a run of the basis's `Subjects`, or about all of them."""
        request.query.require_support(self.graph)
        basis = request.options["basis"]
        return listings.independencies(self.prepare(), basis, part, threads, control or Control())

    def _one_row(self, request: Request, threads: int | None, control: Control | None) -> Batch:
        batch = self._batch(request, threads, control)
        try:
            batch.check()
        except InvalidQuery as error:
            raise InvalidQuery(error.reason) from None
        return batch

    def identify(self, request: Request, control: Control | None = None) -> Formula | Hedge:
        """See `Backend.identify`."""
        batch = self._one_row(request, 1, control)
        answer = partial(self.answer, threads=1, control=batch.control)
        return identification.identify(batch.compiled, request, answer, batch.control)

    def rows_a_pass(self, query: Query, options: Mapping[str, str]) -> int:
        """How many rows one pass over the graph can answer."""
        if query.shape not in (Shape.TEST, Shape.SEARCH, Shape.CLOSURE):
            return 1
        return 512 if method_of(query, query.settle(options)).lanes else 1

    def transform(self, request: Request, control: Control | None = None) -> Graph:
        """See `Backend.transform`."""
        request.query.require_support(self.graph)
        control = control or Control()
        if request.query is not catalog.MORALIZE:
            return Graph.from_structure(reshape.transformed(self.graph, request, control))
        area = np.arange(len(self.names), dtype=np.int32)
        if len(within := request.columns["within"].indices):
            seeds = np.concatenate((within, self.graph.marks["selected"]))
            closure = Request.of(catalog.ANTERIOR, 1, {"x": NodeSets(seeds, [0, len(seeds)])}, {})
            area = cast(NodeSets, self.answer(closure, 1, control)).indices
        return moral_graph(self.graph, area, control)

    def _desk_method(self, query: Query, options: Mapping[str, str]) -> Method | None:
        """The kernels for a query, if it is plain enough to be asked at a desk."""
        query.require_support(self.graph, options)
        method = self._method(query, options)
        if method.flows or method.guarantee or query.sequence or self.plan.path == "lanes":
            return None
        # A desk has the snapshot for separation, and no gate.
        if self._has_views and (query in _FOLLOWS or self.prepare().gate(method)):
            return None
        return method

    def ask(
        self,
        query: Query,
        nodes: Sequence[Nodes],
        options: Mapping[str, str],
        costs: CostsLike | None = None,
    ) -> frozenset[Name] | None:
        """See `Backend.ask`."""
        positions = list(map(self.names.positions, nodes))
        key = query, *map(repr, options.values())
        if key not in self._desk_methods:
            self._desk_methods[key] = self._desk_method(query, query.settle(options))
        found: list[int] = []
        verdict = OPEN
        if costs is None and (method := self._desk_methods[key]):
            try:
                desk = self._desks.pop()
            except IndexError:
                desk = single.Desk(self.prepare())
            sets = dict(zip(query.columns, positions, strict=True))
            verdict, found = desk.ask(method, rules_of(query), sets)
            self._desks.append(desk)
        if verdict == OPEN:
            named = [[self.names.nodes[v] for v in each] for each in positions]
            return super().ask(query, named, options, costs)
        return self.names.at(found) if verdict == YES else None

    def is_separated(self, x: Nodes, y: Nodes, given: Nodes) -> bool:
        """See `Backend.is_separated`. The first call puts a quicker function in its place."""
        catalog.IS_SEPARATED.require_support(self.graph)
        if self.plan.path == "lanes" or self._has_components:
            return super().is_separated(x, y, given)
        quick = single.separation_test(self.prepare(), self._desks, super().is_separated)
        vars(self)["is_separated"] = quick
        return quick(x, y, given)


def warm_up() -> None:
    """Load or compile every kernel that graphs of ordinary size use, so that no query waits."""
    graph = Graph.from_arrays(3, [0, 1], [1, 2]).structure
    ends = {"x": NodeSets([0]), "y": NodeSets([2]), "z": NodeSets([1]), "history": NodeSets([0])}
    for engine in (Engine(graph, Plan(path="local")), Engine(graph, Plan(path="lanes"))):
        for query in (query for query in catalog.QUERIES.values() if "dag" in query.kinds):
            columns = {name: ends[name] for name in query.columns if name in ends}
            for options in query.variants():
                request = Request.of(query, 1, columns, options)
                if query.shape is Shape.GRAPH:
                    engine.transform(request)
                elif query.shape is Shape.FORMULA:
                    engine.identify(request)
                elif query.shape in (Shape.TEST, Shape.SEARCH, Shape.CLOSURE):
                    engine.answer(request)
                else:
                    list(engine.stream(request))
    # The kernels that only latent nodes, classes and chain components need.
    for kind, query in (("cpdag", catalog.IS_AMENABLE), ("chain", catalog.IS_SEPARATED)):
        path = Graph(undirected=[(0, 1), (1, 2)], latent=1, kind=kind).structure
        Engine(path).answer(Request.of(query, 1, ends, {}))
