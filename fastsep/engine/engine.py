"""The `Backend` of a graph in this process."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, TypeVar, cast

from fastsep.answers.rows import Answers
from fastsep.backend.base import Backend
from fastsep.backend.job import Job
from fastsep.backend.query import Options, Query, Shape
from fastsep.backend.request import Request
from fastsep.backend.rules import fault_of
from fastsep.core.control import Control
from fastsep.core.errors import InvalidQuery
from fastsep.core.loading import load
from fastsep.core.sets import NodeSets
from fastsep.core.structure import Structure
from fastsep.engine.batches import Batch
from fastsep.engine.compiled import Compiled
from fastsep.engine.encoding import following
from fastsep.engine.plan import Plan
from fastsep.engine.preconditions import has_preconditions
from fastsep.engine.short import MOST_ROWS, ShortBatch
from fastsep.engine.single import PLAIN_COLLECTIONS, SingleQueryBuffers
from fastsep.engine.threads import interruptibly
from fastsep.engine.validate import rules_of
from fastsep.graph.editing import Pair
from fastsep.kernels.answers import OPEN, YES
from fastsep.kernels.method import Method
from fastsep.kernels.questions import DIRECT, TOTAL

T = TypeVar("T")

# For each node, and for each edge, of a snapshot and one thread's scratch.
_NODE_BYTES, _EDGE_BYTES = 60, 8
# Below this many nodes, two threads that build one snapshot lose less than a lock would cost.
_WORTH_A_LOCK = 1000
# A bare snapshot serves until its questions have cost about what a full one does. In visits, that
# is a fixed amount, and for a patched one more for each node and edge. A question costs a fee
# beside its search. A batch of a few rows counts as a visit to everything; a longer one ends it.
_CREDIT, _CREDIT_A_NODE_OR_EDGE, _FEE = 2000, 4, 100
_ANSWERS = False, True, None  # by verdict
# A row of this many visits, some tenths of a second, is too long to keep Ctrl-C waiting.
_LONG_ROW = 20_000_000
_PASSES_A_FLOW = 20
_USUAL_PLAN = Plan()
_UNUSED: Any = MappingProxyType({})
# The kinds that have a bare snapshot if nothing is selected, and what `_single_method` then finds.
_BARE_KINDS: dict[str, dict[object, Method | None]] = {"dag": {}, "admg": {}, "cyclic": {}}
_IDLE_SHORT_BATCHES: dict[tuple[Query[Any], int], list[ShortBatch]] = defaultdict(list)


def _passes(method: Method, request: Request) -> int:
    """About how often one row may cross the graph, or 0 if that is only a few times."""
    if any(column.ordered for column in request.query.columns.values()):
        return len(request.columns["x"].indices)  # once for each stage
    return _PASSES_A_FLOW if method.flows else 0


class Engine(Backend):
    """Answers queries on one graph. Any number of threads may share it."""

    def __init__(self, graph: Structure, plan: Plan | None = None) -> None:
        Backend.__init__(self, graph)
        self.plan = plan or _USUAL_PLAN
        # In a DAG or an ADMG with no selection, one snapshot serves every method.
        self._is_plain = not has_preconditions(graph)
        # A CPDAG or an MPDAG is compiled from a member, which has no `--` edges.
        is_class = graph.kind in ("cpdag", "mpdag")
        self._has_components = len(graph.edges["--"][0]) > 0 and not is_class
        self._whole: Compiled | None = None
        # Even an empty dict shows in the memory of a small graph, so these two are made if needed.
        self._parts: dict[tuple[str, ...], Compiled] = _UNUSED if self._is_plain else {}
        # By process: a forked child must not wait for a thread that only its parent has.
        self._locks: dict[int, threading.Lock] = (
            _UNUSED if len(graph.names.nodes) < _WORTH_A_LOCK else {}
        )
        self._ready: Compiled | None = None  # for single questions and short batches
        may_be_bare = (
            plan is None and graph.kind in _BARE_KINDS and not len(graph.marks["selected"])
        )
        self._credit = _CREDIT if may_be_bare else -1
        self._single_methods = _BARE_KINDS[graph.kind] if may_be_bare else {}
        plan, names = self.plan, graph.names
        self._has_pair_test = plan.shortcuts and plan.may_climb and not self._has_components
        # None if names are positions. True and 1.0 are no names, but a bare look-up would take
        # them for the name 1.
        self._position: Callable[[Any], int] | None = None
        if type(names.nodes) is not range:
            self._position = names.position if names.has_integers else names.index

    def prepare(self, follows: tuple[str, ...] = ()) -> Compiled:
        """The snapshot of the graph, or of some types of its edges. The first call builds it."""
        follows = () if self._is_plain else follows
        if built := self._parts.get(follows) if follows else self._whole:
            return built
        if self._locks is _UNUSED:
            return self._compile(follows)
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            return (self._parts.get(follows) if follows else self._whole) or self._compile(follows)

    def _compile(self, follows: tuple[str, ...]) -> Compiled:
        if follows:
            self._parts[follows] = made = Compiled.of(following(self.structure, follows), self.plan)
        else:
            self._whole = self._ready = made = Compiled.of(self.structure, self.plan)
        return made

    def _get_ready(self) -> Compiled:
        if self._credit < 0 or (ready := Compiled.bare(self.structure)) is None:
            return self.prepare()
        self._ready = ready
        return ready

    def patched(self, graph: Structure, removed: list[Pair], added: list[Pair]) -> Engine | None:
        """The engine of a graph that differs by some arrows, if a patch shows it to be acyclic."""
        ready = self._ready if self._is_plain else None
        if ready is None or (compiled := ready.patched(graph, removed, added)) is None:
            return None
        engine = Engine(graph)
        engine._ready, engine._credit = compiled, _CREDIT + _CREDIT_A_NODE_OR_EDGE * compiled.size
        return engine

    def _spend(self, visits: int) -> None:
        """Count work on a bare snapshot. With no credit left, the next call builds a full one."""
        self._credit -= visits + _FEE
        if self._credit < 0:
            self._ready = self._whole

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
        if 0 < request.rows <= MOST_ROWS and request.costs is None:
            control.check()
            answers = self.answer_short(query, {**request.columns, **request.options}, request.rows)
            if isinstance(sets := getattr(answers, "sets", answers), NodeSets):
                control.admit(len(sets.indices))
            if answers is not None:
                return answers
        if query.run:
            if fault := fault_of(self.structure, request):
                raise InvalidQuery(fault)
            return query.run(Job(self, self.structure, request, control, threads))
        batch = self._batch(request, threads, control)
        solve: Callable[[], Any] = batch.verdicts if query.shape is Shape.TEST else batch.sets
        is_long = _passes(batch.method, request) * batch.compiled.size > _LONG_ROW
        answers = interruptibly(solve, control.cancel) if is_long else solve()
        return answers.sets if query.shape is Shape.CLOSURE else answers

    def answer_short(
        self, query: Query[Any], arguments: Mapping[str, Any], rows: int = 0
    ) -> Answers | None:
        """See `Backend.answer_short`."""
        if not query.kernels or self.plan is not _USUAL_PLAN:
            return None
        method = self._single_method(query, arguments)
        if method is None or method.lanes is None:  # only such searches keep to a budget
            return None
        idle = _IDLE_SHORT_BATCHES[query, id(method)]
        try:
            short = idle.pop()
        except IndexError:
            short = ShortBatch(query, method)
        answers = None
        if rows := short.load(arguments, rows):
            ready = self._ready or self._get_ready()
            scratch = ready.pool.take_scratch()
            answers = short.answer(ready, scratch, rows)
            ready.pool.give_back(scratch)
            if ready.is_bare:
                self._spend(short.visits)
        idle.append(short)
        return answers

    def check(self, request: Request) -> None:
        """See `Backend.check`."""
        request.query.require_support(self.structure, request.options)
        self._batch(request, None, Control()).check()

    def _batch(self, request: Request, threads: int | None, control: Control) -> Batch:
        method = self.method_of(request.query, request.options)
        is_of_part = method.follows and not self._is_plain
        if self._credit < 0 or request.rows > MOST_ROWS or method.keeps_order or is_of_part:
            compiled = self.prepare(method.follows)
        elif (compiled := self._ready or self._get_ready()).is_bare:
            self._spend(compiled.size)
        return Batch(compiled, method, request.columns, threads, control, request)

    def ask(self, query: Query[T], arguments: Mapping[str, Any]) -> T:
        """See `Backend.ask`. A plain question is written into buffers that are used again."""
        if query.run or arguments.get("costs") is not None:
            return super().ask(query, arguments)
        if (method := self._single_method(query, arguments)) is None:
            return super().ask(query, arguments)
        sets = {name: self.names.positions(arguments[name]) for name in query.columns}
        ready = self._ready or self._get_ready()
        try:
            buffers = ready.pool.buffers.pop()
        except IndexError:
            buffers = SingleQueryBuffers(ready.pool)
        verdict, found = buffers.ask(ready, method, rules_of(query), sets)
        if ready.is_bare:
            self._spend(buffers.scratch.work)
        ready.pool.buffers.append(buffers)
        if verdict == OPEN:  # the arguments may be iterators, which are now used up
            named = {name: [self.names.nodes[v] for v in each] for name, each in sets.items()}
            return super().ask(query, {**arguments, **named})
        if query.shape is Shape.TEST:
            return cast(T, verdict == YES)
        return cast(T, self.names.at(found) if verdict == YES else None)

    def _single_method(self, query: Query[Any], arguments: Mapping[str, Any]) -> Method | None:
        """The kernels for a query, if they can run without a `Batch`."""
        key: object = query
        if query.options:
            key = query, *[repr(arguments[name]) for name in query.options]
        if key not in self._single_methods:
            self._single_methods[key] = self._find_single_method(query, query.settle(arguments))
        return self._single_methods[key]

    def _find_single_method(self, query: Query[Any], options: Options) -> Method | None:
        query.require_support(self.structure, options)
        method, is_ordered = (
            self.method_of(query, options),
            any(c.ordered for c in query.columns.values()),
        )
        if method.flows or method.guarantee or is_ordered or not self.plan.may_climb:
            return None
        # Single calls use the snapshot for separation, and do not test preconditions.
        if not self._is_plain and (method.follows or method.cut in (TOTAL, DIRECT)):
            return None
        return method

    def separates(self, x: Any, y: Any, given: Any) -> bool | None:
        """See `Backend.separates`. It takes one x and one y, and every step here counts."""
        if type(given) not in PLAIN_COLLECTIONS or not self._has_pair_test:
            return None
        ready = self._ready or self._get_ready()
        idle = ready.pool.buffers
        try:
            buffers = idle.pop()
        except IndexError:
            buffers = SingleQueryBuffers(ready.pool)
        try:
            nodes = x, y, *given
            if self._position is not None:
                nodes = (*map(self._position, nodes),)
            verdict = buffers.separate_pair(ready.snapshot, buffers.scratch, nodes)
        except (InvalidQuery, LookupError, OverflowError, TypeError):
            verdict = OPEN
        if ready.is_bare:
            self._spend(buffers.scratch.work)
        idle.append(buffers)
        return _ANSWERS[verdict]
