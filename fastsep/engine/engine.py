"""The `Backend` of a graph in this process."""

import os
import struct
import threading
from collections.abc import Mapping
from typing import Any, TypeVar, cast

from fastsep.core.backend import Backend
from fastsep.core.control import Control
from fastsep.core.errors import InvalidQuery
from fastsep.core.job import Job
from fastsep.core.loading import load
from fastsep.core.query import Options, Query, Shape
from fastsep.core.request import Request
from fastsep.core.rules import fault_of
from fastsep.core.structure import Structure
from fastsep.engine.batches import Batch
from fastsep.engine.compiled import Compiled
from fastsep.engine.encoding import following
from fastsep.engine.plan import Plan
from fastsep.engine.preconditions import has_preconditions
from fastsep.engine.single import PACKERS, PLAIN_COLLECTIONS, SingleQueryBuffers
from fastsep.engine.validate import rules_of
from fastsep.kernels.answers import OPEN, YES
from fastsep.kernels.method import Method

T = TypeVar("T")

# For each node, and for each edge, of a snapshot and one thread's scratch.
_NODE_BYTES, _EDGE_BYTES = 60, 8


class Engine(Backend):
    """Answers queries on one graph. Any number of threads may share it."""

    def __init__(self, graph: Structure, plan: Plan | None = None) -> None:
        super().__init__(graph)
        self.plan = plan or Plan()
        # In a DAG or an ADMG with no selection, one snapshot serves every method.
        self._is_plain = not has_preconditions(graph)
        # A CPDAG or an MPDAG is compiled from a member, which has no `--` edges.
        is_class = graph.kind in ("cpdag", "mpdag")
        self._has_components = len(graph.edges["--"][0]) > 0 and not is_class
        self._compiled: dict[tuple[str, ...], Compiled] = {}
        # By process: a forked child must not wait for a thread that only its parent has.
        self._locks: dict[int, threading.Lock] = {}
        self._idle_buffers: list[SingleQueryBuffers] = []
        self._single_methods: dict[tuple[object, ...], Method | None] = {}
        self._has_pair_test = self.plan.path != "lanes" and not self._has_components

    def prepare(self, follows: tuple[str, ...] = ()) -> Compiled:
        """The snapshot of the graph, or of some types of its edges. The first call builds it."""
        follows = () if self._is_plain else follows
        if follows not in self._compiled:
            with self._locks.setdefault(os.getpid(), threading.Lock()):
                if follows not in self._compiled:
                    graph = following(self.structure, follows) if follows else self.structure
                    self._compiled[follows] = Compiled(graph, self.plan)
        return self._compiled[follows]

    @property
    def nbytes(self) -> int:
        """About how much memory the graph's arrays and its snapshots take, names aside."""
        graph = self.structure
        hidden, drawn = len(graph.edges["<->"][0]) + len(graph.edges["--"][0]), graph.edge_count
        snapshot = _NODE_BYTES * (len(self.names) + hidden) + _EDGE_BYTES * (drawn + hidden)
        return (1 if self._is_plain else 3) * snapshot + _EDGE_BYTES * drawn

    def method_of(self, query: Query[Any], options: Options) -> Method:
        """The kernels for a test, a search or a closure, with its options settled."""
        method = load(f"fastsep.kernels.{query.kernels}")
        for value in options.values():
            method = method[value]
        return cast(Method, (self._has_components and method.by_component) or method)

    def answer(
        self, request: Request, threads: int | None = None, control: Control | None = None
    ) -> Any:
        """See `Backend.answer`."""
        query, control = request.query, control or Control()
        query.require_support(self.structure, request.options)
        if query.run:
            if fault := fault_of(self.structure, request):
                raise InvalidQuery(fault)
            return query.run(Job(self, self.structure, request, control, threads))
        batch = self._batch(request, threads, control)
        if query.shape is Shape.TEST:
            return batch.verdicts()
        return batch.sets() if query.shape is Shape.SEARCH else batch.sets().sets

    def check(self, request: Request) -> None:
        """See `Backend.check`."""
        request.query.require_support(self.structure, request.options)
        self._batch(request, None, Control()).check()

    def _batch(self, request: Request, threads: int | None, control: Control) -> Batch:
        method = self.method_of(request.query, request.options)
        compiled = self.prepare(method.follows)
        return Batch(compiled, method, request.columns, threads, control, request)

    def ask(self, query: Query[T], arguments: Mapping[str, Any]) -> T:
        """See `Backend.ask`. A plain question is written into buffers that are used again."""
        if query.run or arguments.get("costs") is not None:
            return super().ask(query, arguments)
        key = query, *(repr(arguments[name]) for name in query.options)
        if key not in self._single_methods:
            self._single_methods[key] = self._single_method(query, query.settle(arguments))
        if (method := self._single_methods[key]) is None:
            return super().ask(query, arguments)
        sets = {name: self.names.positions(arguments[name]) for name in query.columns}
        buffers = self._buffers()
        verdict, found = buffers.ask(method, rules_of(query), sets)
        self._idle_buffers.append(buffers)
        if verdict == OPEN:  # the arguments may be iterators, which are now used up
            named = {name: [self.names.nodes[v] for v in each] for name, each in sets.items()}
            return super().ask(query, {**arguments, **named})
        if query.shape is Shape.TEST:
            return cast(T, verdict == YES)
        return cast(T, self.names.at(found) if verdict == YES else None)

    def _single_method(self, query: Query[Any], options: Options) -> Method | None:
        """The kernels for a query, if `SingleQueryBuffers` can run them."""
        query.require_support(self.structure, options)
        method, is_ordered = (
            self.method_of(query, options),
            any(c.ordered for c in query.columns.values()),
        )
        if method.flows or method.guarantee or is_ordered or self.plan.path == "lanes":
            return None
        # Single calls use the snapshot for separation, and do not test preconditions.
        if not self._is_plain and (method.follows or self.prepare().preconditions(method)):
            return None
        return method

    def _buffers(self) -> SingleQueryBuffers:
        try:
            return self._idle_buffers.pop()
        except IndexError:
            return SingleQueryBuffers(self.prepare())

    def separates(self, x: Any, y: Any, given: Any) -> bool | None:
        """See `Backend.separates`. It takes one x and one y, and every step here counts."""
        if type(given) not in PLAIN_COLLECTIONS or not self._has_pair_test:
            return None
        try:
            buffers = self._idle_buffers.pop()
        except IndexError:
            buffers = self._buffers()
        try:
            size, position = len(given), buffers.position
            if position is None:
                nodes = (x, y, *given)
                for node in nodes:
                    if type(node) is bool:
                        raise TypeError
                PACKERS[size](buffers.bytes, 0, size, *nodes)
            else:
                PACKERS[size](
                    buffers.bytes, 0, size, position(x), position(y), *map(position, given)
                )
            verdict = buffers.separate_pair(buffers.pair)
        except (InvalidQuery, LookupError, TypeError, struct.error):
            verdict = OPEN
        self._idle_buffers.append(buffers)
        return None if verdict == OPEN else verdict == YES
