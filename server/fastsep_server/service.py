"""The RPCs. Every query of the catalog takes the one path that its shape calls for."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import grpc

from fastsep.catalog import Query, Shape
from fastsep.engine.control import AnswerTooLarge
from fastsep.errors import InvalidQuery
from fastsep.remote import rpcs
from fastsep.remote.parts import parts_of
from fastsep.request import Request
from fastsep.v1.service_pb2 import GetGraphResponse, GetServerInfoResponse
from fastsep_server import telemetry
from fastsep_server.calls import Admission, Call
from fastsep_server.graphs import Graphs
from fastsep_server.memory import Loaded
from fastsep_server.messages import Exchange
from fastsep_server.settings import VERSION
from fastsep_server.workers import Tier, tier_of

T = TypeVar("T")

# A step of a stream costs about as much as a batch of this many searches.
_ROWS_A_STEP = 8192
# Part of identification runs in Python, at about the cost of this many compiled searches.
_ROWS_A_FORMULA = 64
# Reading a larger message is real work, however few rows it has.
_SMALL_MESSAGE = 2**16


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
            rpcs.GET_GRAPH: self._get_graph,
            rpcs.TEST_EQUIVALENCE: self._equivalence,
        }
        for query, rpc in rpcs.BY_QUERY.items():
            bodies[rpc] = partial(self._stream if rpc.returns_stream else self._answer, query)
        handlers = {rpc.name: self._admission.handler(rpc, body) for rpc, body in bodies.items()}
        return grpc.method_handlers_generic_handler(rpcs.SERVICE, handlers)

    async def _server_info(self, call: Call) -> bytes:
        await call.message()
        graphs = {alias: graph.info for alias, graph in self._graphs.aliases.items()}
        info = GetServerInfoResponse(version=VERSION, limits=self._limits.by_flag(), graphs=graphs)
        return info.SerializeToString()

    async def _get_graph(self, call: Call) -> None:
        graph = await self._graphs.open(call, (await call.message()).graph)
        responses = (
            GetGraphResponse(info=None if i else graph.info, data=part)
            for i, part in enumerate(parts_of(graph.structure))
        )
        await self._send(call, Tier.LIGHT, ((0, each.SerializeToString()) for each in responses))

    async def _equivalence(self, call: Call) -> bytes:
        message = await call.message()
        g, h = [await self._graphs.open(call, ref) for ref in (message.graph, message.other)]
        tier = tier_of(Shape.GRAPH, _ROWS_A_STEP, g.size + h.size)
        answer = await call.run(tier, lambda: g.engine.is_equivalent(h.structure))
        return bytes(rpcs.TEST_EQUIVALENCE.response(equivalent=answer).SerializeToString())

    async def _answer(self, query: Query, call: Call) -> bytes:
        exchange, graph = await self._begin(query, call)

        def answer(request: Request) -> bytes:
            if query.shape is Shape.FORMULA:
                found = graph.engine.identify(request, call.control)
                return exchange.formula(graph.structure.names, found)
            answers = graph.engine.answer(request, self._threads, call.control)
            return exchange.response(graph.structure.names, answers)

        rows = _ROWS_A_FORMULA if query.shape is Shape.FORMULA else exchange.rows
        lanes = graph.engine.rows_a_pass(query, exchange.options)
        tier = tier_of(query.shape, rows, graph.size, lanes)
        call.rows = exchange.rows
        return await self._ask(call, tier, exchange, graph, answer)

    async def _stream(self, query: Query, call: Call) -> None:
        exchange, graph = await self._begin(query, call)
        tier = tier_of(query.shape, _ROWS_A_STEP, graph.size)

        def start(request: Request) -> Iterator[tuple[int, bytes]]:
            if query.shape is Shape.GRAPH:
                return exchange.graph(graph.engine.transform(request, call.control).structure)
            chunks = graph.engine.stream(request, self._threads, call.control)
            return exchange.listing(graph.structure.names, chunks)

        await self._send(call, tier, await self._ask(call, tier, exchange, graph, start))

    async def _begin(self, query: Query, call: Call) -> tuple[Exchange, Loaded]:
        message = await call.message()
        exchange = Exchange(query, message, self._limits)
        return exchange, await self._graphs.open(call, message.graph)

    async def _ask(
        self, call: Call, tier: Tier, exchange: Exchange, graph: Loaded, ask: Callable[[Request], T]
    ) -> T:
        def work() -> T:
            try:
                return ask(exchange.request(graph.structure.names))
            except InvalidQuery as error:
                raise exchange.restated(error) from None

        if tier is Tier.SINGLE and call.bytes > _SMALL_MESSAGE:
            tier = Tier.LIGHT
        return await self._run(call, tier, work)

    async def _send(self, call: Call, tier: Tier, messages: Iterator[tuple[int, bytes]]) -> None:
        """Make each message only once the one before is on its way, and queue anew for each."""
        while step := await self._run(call, tier, lambda: next(messages, None)):
            items, response = step
            await call.write(response)
            telemetry.ROWS.labels(call.rpc.name).inc(items)

    async def _run(self, call: Call, tier: Tier, work: Callable[[], T]) -> T:
        try:
            return await call.run(tier, work)
        except AnswerTooLarge:
            raise self._limits.exceeded("max_answer_size", "the size of the answer") from None
