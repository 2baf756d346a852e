"""The RPCs. A query is answered in rows, as a listing, or as work on a whole graph."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

from fastsep.backend.query import ListingAnswer, Query, Shape
from fastsep.backend.request import Request
from fastsep.core.control import AnswerTooLarge, Control
from fastsep.engine.warm_up import is_loaded
from fastsep.remote import rpcs
from fastsep.remote.parts import parts_of
from fastsep.v1.service_pb2 import GetGraphResponse, GetServerInfoResponse
from fastsep_server import jobs
from fastsep_server.calls import Admission, Body, Call
from fastsep_server.graphs import Graphs
from fastsep_server.memory import Loaded
from fastsep_server.messages import (
    Exchange,
    Step,
    resumed_digest,
    rows_of,
    uses_positions,
)
from fastsep_server.page.rpcs import PageRpcs
from fastsep_server.trials import TookTooLong
from fastsep_server.version import VERSION
from fastsep_server.workers import (
    TINY_GRAPH,
    Tier,
    batch_tier,
    fits_the_loop,
    graph_tier,
    listing_tier,
)

T = TypeVar("T")

# About what a listing, or a graph that is being sent, holds for each node and for each edge.
_NODE_BYTES, _EDGE_BYTES = 16, 10
# The engine picks the size of a listing's chunks, so a low --max-answer-size must not refuse them.
_CHUNK_MEMBERS = 2**25
# Looking up one of a batch's names takes about as long as reading this much of its columns.
_BYTES_A_NAME = 512
# A formula of this many symbols is printed in about the time of a trial.
_SYMBOLS_A_TRIAL = 50_000


class Service:
    def __init__(self, admission: Admission, graphs: Graphs) -> None:
        self._admission = admission
        self._limits = admission.limits
        self._threads = admission.workers.threads
        self._graphs = graphs

    def bodies(self) -> dict[rpcs.Rpc, Body]:
        """What serves each RPC, over gRPC and over HTTP alike."""
        bodies: dict[rpcs.Rpc, Any] = {
            rpcs.GET_SERVER_INFO: self._server_info,
            rpcs.PUT_GRAPH: self._graphs.put,
            rpcs.EDIT_GRAPH: self._graphs.edit,
            rpcs.GET_GRAPH: self._get_graph,
            **PageRpcs(self._admission, self._graphs).bodies(),
        }
        for query, rpc in rpcs.BY_QUERY.items():
            bodies[rpc] = partial(self._body_for(query), query)
            if not query.has_rows:
                bodies[rpc] = partial(self._once_compiled, bodies[rpc])
        return bodies

    def _body_for(self, query: Query[Any]) -> Callable[[Query[Any], Call], Awaitable[Any]]:
        if query.is_listing:
            return self._list
        if query.has_rows:
            return self._answer
        if query.shape is Shape.FORMULA:
            return self._formula
        return self._of_whole_graph

    async def _once_compiled(self, body: Callable[[Call], Awaitable[T]], call: Call) -> T:
        """Wait for the kernels here, and not on a thread that other calls could be using."""
        await self._admission.compiled.wait()
        return await body(call)

    async def _server_info(self, call: Call) -> bytes:
        await call.message()
        graphs = {alias: graph.info for alias, graph in self._graphs.aliases.items()}
        info = GetServerInfoResponse(version=VERSION, limits=self._limits.by_flag(), graphs=graphs)
        return info.SerializeToString()

    async def _get_graph(self, call: Call) -> None:
        graph = await self._graphs.open(call, (await call.message()).graph, or_ensemble=True)
        responses = (
            GetGraphResponse(info=None if i else graph.info, data=part)
            for i, part in enumerate(parts_of(graph.content))
        )
        await call.send(Tier.GRAPHS, (Step(r.SerializeToString()) for r in responses))

    async def _answer(self, query: Query[Any], call: Call) -> bytes:
        exchange, graph = await self._begin(query, call)
        await self._graphs.prepare(call, graph)
        tier = await self._tier_for_rows(call, exchange, graph)
        call.rows = exchange.rows
        if tier is None and exchange.is_test_by_name:
            return exchange.test(graph.engine)

        def answer(request: Request) -> Any:
            engine = graph.ensemble or graph.engine
            if request.unreadable:  # an unknown name; report it unless an earlier row is bad
                engine.check(request)
                raise request.unreadable
            return engine.answer(request, self._threads, call.control)

        def respond() -> bytes:
            return next(exchange.responses(self._asking(call, exchange, answer)()))

        return respond() if tier is None else await call.run(tier, respond)

    async def _tier_for_rows(self, call: Call, exchange: Exchange, graph: Loaded) -> Tier | None:
        """Where to answer, once the kernels are there. None stands for the event loop itself."""
        query, compiled = exchange.query, self._admission.compiled
        size = call.bytes + _BYTES_A_NAME * exchange.listed_names
        if graph.ensemble or not query.kernels:  # a row may need many members or kernels
            await compiled.wait()
            return batch_tier(query.has_sets, exchange.rows, 1, graph.size, size)
        method = graph.engine.method_of(query, query.settle(exchange.options))
        if not (compiled.is_set() or is_loaded(method)):
            await compiled.wait()
        searches = exchange.searches()
        # A flow crosses the graph many times, and the error for an unknown name reads all names.
        if fits_the_loop(searches, graph.size, size) and not method.flows and exchange.is_known():
            return None
        return batch_tier(query.has_sets, searches, 512 if method.lanes else 1, graph.size, size)

    async def _formula(self, query: Query[Any], call: Call) -> bytes:
        """Most identifications take a millisecond, so each first has a trial on a thread."""
        exchange, graph = await self._begin(query, call)
        await self._graphs.prepare(call, graph)
        request = await self._decode(call, exchange)
        call.rows = 1
        call.control.max_members //= exchange.symbol_size
        # Printing a formula cannot be stopped, so a long one counts as heavy work too.
        control = Control(min(call.control.max_members, _SYMBOLS_A_TRIAL + graph.size))

        def respond() -> bytes:
            return next(exchange.responses(graph.engine.answer(request, 1, control)))

        with exchange.errors_as_asked():
            with suppress(TookTooLong, AnswerTooLarge):
                return await self._admission.workers.trial(respond, graph.size, control)
            work = partial(jobs.answer, graph.content, request, call.control)
            answer = await self._admission.processes.run(work, graph.size)
        return await call.run(Tier.FORMULAS, lambda: next(exchange.responses(answer)))

    async def _list(self, query: Query[Any], call: Call) -> None:
        exchange, graph = await self._begin(query, call)
        nodes, edges = graph.info.node_count, graph.info.edge_count
        call.hold(cast(ListingAnswer[Any], query.answer).node_bytes * nodes + _EDGE_BYTES * edges)
        call.control.max_members = max(call.control.max_members, _CHUNK_MEMBERS)
        await self._graphs.prepare(call, graph)

        def start(request: Request) -> Iterator[Step]:
            chunks = graph.engine.answer(request, self._threads, call.control)
            return exchange.listing(request, chunks)

        tier = listing_tier(graph.size)
        await call.send(tier, await call.run(tier, self._asking(call, exchange, start)))

    async def _of_whole_graph(self, query: Query[Any], call: Call) -> bytes | None:
        """A transformation, a comparison or a count: work that a large graph does in a process."""
        exchange, graph = await self._begin(query, call)
        other_graph, size = None, graph.size
        if exchange.other is not None:
            may_be_ensemble = query.shape is Shape.DISTANCE
            other = await self._graphs.open(call, exchange.other, may_be_ensemble)
            other_graph, size = other.content, max(size, other.size)
        request = replace(await self._decode(call, exchange), other_graph=other_graph)
        if not graph.ensemble:  # an ensemble's engine checks each kind of member
            query.require_support(graph.structure, request.options)
        work = partial(jobs.answer, graph.content, request)
        answer = await self._on_whole_graph(call, size, work)
        if not call.rpc.returns_stream:
            return next(exchange.responses(answer))
        call.hold(_NODE_BYTES * jobs.all_nodes(answer) + _EDGE_BYTES * answer.edge_count)
        await call.send(Tier.GRAPHS, map(Step, exchange.responses(answer)))
        return None

    async def _decode(self, call: Call, exchange: Exchange) -> Request:
        return await call.run(graph_tier(call.bytes), self._asking(call, exchange, lambda r: r))

    def _asking(
        self, call: Call, exchange: Exchange, answer: Callable[[Request], T]
    ) -> Callable[[], T]:
        """The work of decoding a request and handing it to `answer`."""
        if call.is_oversize:
            return partial(exchange.ask_in_slices, answer, self._limits, call.control)
        return partial(exchange.ask, answer)

    async def _begin(self, query: Query[Any], call: Call) -> tuple[Exchange, Loaded]:
        message = await call.message()
        rows = rows_of(query, message, self._limits)
        in_batch = query.has_rows and message.HasField("batch")
        graph = await self._open(
            query, call, message, or_ensemble=in_batch or query.takes_ensembles
        )
        if graph.ensemble and in_batch and not message.batch.HasField("members"):
            rows *= graph.info.member_count
            self._limits.require("max_rows", rows, "rows, counted once for each member")
        return Exchange(query, message, rows, graph), graph

    async def _open(
        self, query: Query[Any], call: Call, message: Any, or_ensemble: bool = False
    ) -> Loaded:
        # A token ties a listing to its graph, as a digest does.
        resumed = resumed_digest(message) if query.is_listing else ""
        if message.graph.alias and not resumed and uses_positions(query, message):
            self._graphs.aliases.require_fixed_positions(message.graph.alias)
        return await self._graphs.open(call, message.graph, or_ensemble, resumed)

    async def _on_whole_graph(self, call: Call, size: int, work: Callable[[Control], T]) -> T:
        if size < TINY_GRAPH:  # then the way to a process and back would be most of the time
            control = Control(call.control.max_members)
            with suppress(TookTooLong):
                return await self._admission.workers.trial(partial(work, control), size, control)
        return await self._admission.processes.run(partial(work, call.control), size)
