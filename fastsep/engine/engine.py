"""The `Backend` of a graph in this process."""

from __future__ import annotations

import functools
import os
import threading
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
from fastsep.core.edges import Pair
from fastsep.core.errors import InvalidQuery
from fastsep.core.loading import load
from fastsep.core.sets import NodeSets
from fastsep.core.structure import Structure
from fastsep.engine.batches import Batch
from fastsep.engine.classes.transformations import member_of
from fastsep.engine.compiled import Compiled
from fastsep.engine.encoding import following
from fastsep.engine.plan import BARE, Plan
from fastsep.engine.preconditions import has_preconditions
from fastsep.engine.short import MOST_ROWS, ShortBatch
from fastsep.engine.threads import interruptibly
from fastsep.kernels.answers import OPEN, YES
from fastsep.kernels.local.pair import separate_pair
from fastsep.kernels.method import Method
from fastsep.kernels.questions import DIRECT, TOTAL
from fastsep.kernels.runtime.positions import Positions
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.separation import IS_SEPARATED
from fastsep.kernels.snapshot import Snapshot

T = TypeVar("T")

# For each node, and for each edge, of a snapshot and one thread's scratch.
_NODE_BYTES, _EDGE_BYTES = 60, 8
# Below this many nodes, two threads that build one snapshot lose less than a lock would cost.
_WORTH_A_LOCK = 1000
# Indexes cost as much as the rest of a snapshot, and many small graphs are asked only a few times.
# So a graph with fewer nodes than this, or an edited one, gets them only after so many calls.
# A larger one gets them at its second call, which a converted rustworkx graph never gets.
_SMALL_GRAPH, _CALLS_WITHOUT_INDEXES = 1 << 16, 32
_ANSWERS = False, True, None  # by verdict
# A row of this many visits, some tenths of a second, is too long to keep Ctrl-C waiting.
_LONG_ROW = 20_000_000
_PASSES_A_FLOW = 20
_USUAL_PLAN = Plan()
_UNUSED: Any = MappingProxyType({})
_COLLECTIONS = frozenset((tuple, list, set, frozenset))
# What `_short_method` has found, shared by all graphs of these kinds that have no selection.
_SHORT_METHODS: dict[str, dict[object, Method | None]] = {"dag": {}, "admg": {}, "cyclic": {}}
_separate_pair = functools.cache(lambda: separate_pair.entry(Snapshot, Scratch, Positions))


def _passes(batch: Batch, request: Request) -> int:
    """About how often one row may cross the graph, or 0 if that is only a few times."""
    if request.query.is_ordered:
        return len(request.columns["x"].indices)  # once for each stage
    if batch.method.is_superlinear:
        return len(batch.compiled.graph.names)
    return _PASSES_A_FLOW if batch.method.flows else 0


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
        is_simple = graph.kind in _SHORT_METHODS and not len(graph.marks["selected"])
        self._short_methods = _SHORT_METHODS[graph.kind] if is_simple else {}
        names = graph.names
        self._bare: Compiled | None = None
        self._bare_calls_left = 0
        if plan is None and is_simple:
            is_small = len(names.nodes) <= _SMALL_GRAPH
            self._bare_calls_left = _CALLS_WITHOUT_INDEXES if is_small else 1
        self._has_pair_test = self.plan.path == "auto" and not self._has_components
        # None if names are positions. True and 1.0 are no names, but a bare look-up would take
        # them for the name 1.
        self._position: Callable[[Any], int] | None = None
        if type(names.nodes) is not range:
            self._position = names.position if names.has_integers else names.index

    def member(self) -> Structure:
        """One graph of the class that the graph stands for, or else the graph."""
        return member_of(self.structure)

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
            self._whole = made = Compiled.of(self.structure, self.plan)
            self._bare = None
        return made

    def _early_snapshot(self) -> Compiled:
        """The snapshot for a call of a few rows, while `prepare` has not been called."""
        if self._bare_calls_left <= 0:
            return self.prepare()
        self._bare_calls_left -= 1
        self._bare = bare = self._bare or Compiled.of(self.structure, BARE)
        return bare

    def patched(self, graph: Structure, removed: list[Pair], added: list[Pair]) -> Engine | None:
        """The engine of a graph that differs by some arrows, if a patch shows it to be acyclic."""
        own = (self._whole or self._bare) if self._is_plain else None
        if own is None or (compiled := own.patched(graph, removed, added)) is None:
            return None
        engine = Engine(graph)
        engine._bare = compiled
        engine._bare_calls_left = _CALLS_WITHOUT_INDEXES
        return engine

    @property
    def nbytes(self) -> int:
        """About how much memory the graph's arrays and its snapshots take, names aside."""
        graph = self.structure
        hidden, drawn = len(graph.edges["<->"][0]) + len(graph.edges["--"][0]), graph.edge_count
        snapshot = _NODE_BYTES * (len(self.names) + hidden) + _EDGE_BYTES * (drawn + hidden)
        return (1 if self._is_plain else 3) * snapshot + _EDGE_BYTES * drawn

    def on(self, graph: Structure) -> Engine:
        """An engine for another graph."""
        return Engine(graph)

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
            if query.has_rows:
                self.check(request)
            elif fault := fault_of(self.structure, request):
                raise InvalidQuery(fault)
            return query.run(Job(self, self.structure, request, control, threads))
        batch = self._batch(request, threads, control)
        solve: Callable[[], Any] = batch.verdicts if query.shape is Shape.TEST else batch.sets
        is_long = _passes(batch, request) * batch.compiled.size > _LONG_ROW
        answers = interruptibly(solve, control.cancel) if is_long else solve()
        return answers.sets if query.shape is Shape.CLOSURE else answers

    def answer_short(
        self, query: Query[Any], arguments: Mapping[str, Any], rows: int = 0
    ) -> Answers | None:
        """See `Backend.answer_short`."""
        method = self._short_method(query, arguments)
        if method is None:
            return None
        short = ShortBatch.take(query, method)
        answers = None
        if rows := short.load_columns(arguments, rows):
            compiled = self._whole or self._early_snapshot()
            answers = short.answers(compiled, rows)
        short.give_back()
        return answers

    def check(self, request: Request) -> None:
        """See `Backend.check`."""
        request.query.require_support(self.structure, request.options)
        self._batch(request, None, Control()).check()

    def _batch(self, request: Request, threads: int | None, control: Control) -> Batch:
        query = request.query
        # The rows of a query with `run` are only checked here, for which any method serves.
        method = self.method_of(query, request.options) if query.kernels else IS_SEPARATED
        is_of_part = method.follows and not self._is_plain
        if request.rows > MOST_ROWS or method.keeps_order or is_of_part:
            compiled = self.prepare(method.follows)
        else:
            compiled = self._whole or self._early_snapshot()
        return Batch(compiled, method, request.columns, threads, control, request)

    def ask(self, query: Query[T], arguments: Mapping[str, Any]) -> T:
        """See `Backend.ask`. A plain question is a short batch of one row."""
        method = self._short_method(query, arguments) if arguments.get("costs") is None else None
        if method is None or method.is_superlinear:  # Ctrl-C could not stop it here
            return super().ask(query, arguments)
        sets = {name: self.names.positions(arguments[name]) for name in query.columns}
        short = ShortBatch.take(query, method)
        verdict, found = short.answer_row(self._whole or self._early_snapshot(), sets)
        short.give_back()
        if verdict == OPEN:  # the arguments may be iterators, which are now used up
            named = {name: [self.names.nodes[v] for v in each] for name, each in sets.items()}
            return super().ask(query, {**arguments, **named})
        if query.shape is Shape.TEST:
            return cast(T, verdict == YES)
        return cast(T, self.names.at(found) if verdict == YES else None)

    def _short_method(self, query: Query[Any], arguments: Mapping[str, Any]) -> Method | None:
        """The kernels for a query, if a `ShortBatch` can run them."""
        if not query.kernels or self.plan.path not in ("auto", "short"):
            return None
        key: object = query
        if query.options:
            key = query, *[repr(arguments[name]) for name in query.options]
        if key not in self._short_methods:
            self._short_methods[key] = self._find_short_method(query, query.settle(arguments))
        return self._short_methods[key]

    def _find_short_method(self, query: Query[Any], options: Options) -> Method | None:
        query.require_support(self.structure, options)
        method = self.method_of(query, options)
        if method.flows or method.has_labels or query.is_ordered:
            return None
        # A short batch uses the snapshot for separation, and does not test preconditions.
        if not self._is_plain and (method.follows or method.cut in (TOTAL, DIRECT)):
            return None
        return method

    def separates(self, x: Any, y: Any, given: Any) -> bool | None:
        """See `Backend.separates`. It takes one x and one y, and every step here counts."""
        if type(given) not in _COLLECTIONS or not self._has_pair_test:
            return None
        compiled = self._whole or self._early_snapshot()
        idle = compiled.pool.scratches
        try:
            scratch = idle.pop()
        except IndexError:
            scratch = compiled.pool.take_scratch()
        try:
            nodes: Any = x, y, *given
            if self._position is not None:
                nodes = (*map(self._position, nodes),)
            verdict = _separate_pair()(compiled.snapshot, scratch, nodes)
        except (InvalidQuery, LookupError, OverflowError, TypeError):
            verdict = OPEN
        idle.append(scratch)
        return _ANSWERS[verdict]
