"""The RPCs. Every query takes the one path that its shape calls for."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

import grpc
import numpy as np

from fastsep.backend.query import ListingAnswer, Query, Shape
from fastsep.backend.request import Request
from fastsep.engine.warm_up import is_loaded
from fastsep.remote import rpcs
from fastsep.remote.parts import parts_of
from fastsep.v1.service_pb2 import GetGraphResponse, GetServerInfoResponse
from fastsep_server import VERSION, jobs
from fastsep_server.calls import Admission, Call
from fastsep_server.graphs import Graphs
from fastsep_server.memory import Loaded
from fastsep_server.messages import (
    Exchange,
    Step,
    options_of,
    resumed_digest,
    rows_of,
    uses_positions,
)
from fastsep_server.workers import TINY_GRAPH, Tier, batch_tier, graph_tier, listing_tier

T = TypeVar("T")

# About what a listing, or a graph that is being sent, holds for each node and for each edge.
_NODE_BYTES, _EDGE_BYTES = 16, 10
# The engine picks the size of a listing's chunks, so a low --max-answer-size must not refuse them.
_CHUNK_MEMBERS = 2**25
# Looking up one of a batch's names takes about as long as reading this much of its columns.
_BYTES_A_NAME = 512


class Service:
    def __init__(self, admission: Admission, graphs: Graphs) -> None:
        self._admission = admission
        self._limits = admission.limits
        self._threads = admission.workers.threads
        self._graphs = graphs

    def handlers(self) -> grpc.GenericRpcHandler:
        bodies: dict[rpcs.Rpc, Any] = {
            rpcs.GET_SERVER_INFO: self._server_info,
            rpcs.PUT_GRAPH: self._graphs.put,
            rpcs.EDIT_GRAPH: self._graphs.edit,
            rpcs.GET_GRAPH: self._get_graph,
        }
        by_shape = {
            Shape.LISTING: self._list,
            Shape.GRAPH: self._transform,
            Shape.COMPARISON: self._compare,
            Shape.DISTANCE: self._measure,
        }
        for query, rpc in rpcs.BY_QUERY.items():
            bodies[rpc] = partial(by_shape.get(query.shape, self._answer), query)
            if not query.has_rows:
                bodies[rpc] = partial(self._once_compiled, bodies[rpc])
        handlers = {rpc.name: self._admission.handler(rpc, body) for rpc, body in bodies.items()}
        return grpc.method_handlers_generic_handler(rpcs.SERVICE, handlers)

    async def _once_compiled(self, body: Callable[[Call], Awaitable[T]], call: Call) -> T:
        """Wait here for the kernels. On a thread, it would hold up calls that have theirs."""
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

    async def _compare(self, query: Query[Any], call: Call) -> bytes:
        message = await call.message()
        g, h = [await self._graphs.open(call, ref) for ref in (message.graph, message.other)]
        request = Request.of(query, 1, {}, options_of(query, message))
        request = replace(request, other_graph=h.structure)
        work = partial(jobs.answer, g.structure, request, call.control)
        answer = await self._on_whole_graph(call, max(g.size, h.size), work)
        return bytes(call.rpc.response(**{query.answer.field: answer}).SerializeToString())

    async def _measure(self, query: Query[Any], call: Call) -> bytes:
        message = await call.message()
        rows = rows_of(query, message, self._limits)
        truth = await self._open(query, call, message)
        guess = await self._graphs.open(call, message.other, or_ensemble=True)
        exchange = Exchange(query, message, rows, truth)
        request = await call.run(
            graph_tier(call.bytes), self._asking(call, exchange, lambda asked: asked)
        )
        request = replace(request, other_graph=guess.content)
        work = partial(jobs.answer, truth.structure, request, call.control)
        found = await self._on_whole_graph(call, max(truth.size, guess.size), work)
        counts, shares = np.ravel(found.count).tolist(), np.ravel(found.share).tolist()
        response = call.rpc.response(counts=counts, shares=shares, pairs=found.pairs)
        return bytes(response.SerializeToString())

    async def _answer(self, query: Query[Any], call: Call) -> bytes:
        exchange, graph = await self._begin(query, call)
        await self._graphs.prepare(call, graph)
        compiled = self._admission.compiled

        def answer(request: Request) -> Any:
            engine = graph.ensemble or graph.engine
            if request.unreadable:  # which counts unless an earlier row is bad
                engine.check(request)
                raise request.unreadable
            return engine.answer(request, self._threads, call.control)

        size = call.bytes + _BYTES_A_NAME * exchange.listed_names
        if query.shape is Shape.FORMULA:
            tier = Tier.FORMULAS
            call.control.max_members //= exchange.symbol_size
        elif graph.ensemble:  # a row may have to compile many members
            await compiled.wait()
            tier = batch_tier(query.shape, exchange.rows, 1, graph.size, size)
        else:
            method = graph.engine.method_of(query, query.settle(exchange.options))
            if not (compiled.is_set() or is_loaded(method)):
                await compiled.wait()
            lanes = 512 if method.lanes else 1
            tier = batch_tier(query.shape, exchange.searches(), lanes, graph.size, size)
        call.rows = exchange.rows
        ask = self._asking(call, exchange, answer)
        return await call.run(tier, lambda: exchange.response(ask()))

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

    async def _transform(self, query: Query[Any], call: Call) -> None:
        exchange, graph = await self._begin(query, call)
        request = await call.run(
            graph_tier(call.bytes), self._asking(call, exchange, lambda asked: asked)
        )
        query.require_support(graph.structure, request.options)
        work = partial(jobs.answer, graph.structure, request, call.control)
        answer = await self._on_whole_graph(call, graph.size, work)
        call.hold(_NODE_BYTES * len(answer.names) + _EDGE_BYTES * answer.edge_count)
        await call.send(Tier.GRAPHS, exchange.graph(answer))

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
        graph = await self._open(query, call, message, or_ensemble=in_batch)
        if graph.ensemble and not message.batch.HasField("members"):
            rows *= graph.info.member_count
            self._limits.require("max_rows", rows, "rows, counted once for each member")
        return Exchange(query, message, rows, graph), graph

    async def _open(
        self, query: Query[Any], call: Call, message: Any, or_ensemble: bool = False
    ) -> Loaded:
        resumed = resumed_digest(message)  # a token ties a listing to its graph, as a digest does
        if message.graph.alias and not resumed and uses_positions(query, message):
            self._graphs.aliases.require_fixed_positions(message.graph.alias)
        return await self._graphs.open(call, message.graph, or_ensemble, resumed)

    async def _on_whole_graph(self, call: Call, size: int, work: Callable[[], T]) -> T:
        if size < TINY_GRAPH:
            return await call.run(Tier.GRAPHS, work)
        return await self._admission.processes.run(work)
