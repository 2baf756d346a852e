"""A graph on a server, as a backend of the public queries."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import grpc

from fastsep.backend import Answers, Backend, Chunks, join
from fastsep.catalog import Shape
from fastsep.errors import ServerUnavailable
from fastsep.formula import Formula, Hedge
from fastsep.graph import Graph
from fastsep.remote.columns import read_answers, write_batch
from fastsep.remote.formulas import read_answer
from fastsep.remote.parts import Assembly
from fastsep.remote.recovery import Recovery
from fastsep.remote.rpcs import BY_QUERY
from fastsep.request import Request

if TYPE_CHECKING:
    from fastsep.remote.client import Client

# Chunks are large enough to hide the cost of a call, and small enough that the client writes one
# while the server answers another. Sets can be large, so fewer rows ask for them at a time.
_TEST_ROWS = 65536
_SET_ROWS = 8192
_CHUNK_BYTES = 2 * 2**20
_IN_FLIGHT = 4


class RemoteGraph(Backend):
    """Stands for `graph` in every query, and has its attributes, such as `nodes` and `kind`.

    It keeps the graph, to send it again to a server that has lost it. The server decides how
    many threads a batch gets, so `threads` has no effect.
    """

    def __init__(self, client: Client, graph: Graph, digest: str) -> None:
        self.client = client
        self.graph = graph
        self.digest = digest
        self.names = graph.structure.names

    def answer(self, request: Request, threads: int | None = None) -> Answers:
        spans = self._spans(request)
        if len(spans) > 1:
            return join(list(self._pipeline(request, spans)))
        return self._finish(request, self._message(request), 0)

    def stream(self, request: Request, threads: int | None = None) -> Chunks:
        responses = self._responses(request)
        next(responses)  # it holds no items, and comes as soon as the question is found valid
        return _chunks(responses, request.query.shape)

    def transform(self, request: Request) -> Graph:
        def download() -> Graph:
            assembly = Assembly()
            for response in self.client.call(BY_QUERY[request.query], self._message(request)):
                assembly.add(response.data)
            return Graph.from_structure(assembly.finish())

        return self._recovery().run(download)

    def identify(self, request: Request) -> Formula | Hedge:
        rpc, message = BY_QUERY[request.query], self._message(request)
        return read_answer(self._recovery().run(lambda: self.client.call(rpc, message)), self.names)

    def _message(self, request: Request) -> Any:
        message = BY_QUERY[request.query].request(**request.options)
        message.graph.digest = self.digest
        if request.query.columns:
            write_batch(message.batch, request)
        else:
            message.as_columns = True
        return message

    def _recovery(self, first_row: int = 0) -> Recovery:
        client = self.client
        return Recovery(client, lambda: client.restore(self.graph, self.digest), first_row)

    def _spans(self, request: Request) -> list[tuple[int, int]]:
        """Runs of rows that each fit a call."""
        limits, rows = self.client.limits, request.rows
        most = min(
            _TEST_ROWS if request.query.shape is Shape.TEST else _SET_ROWS, limits["max-rows"]
        )
        by_row = [sets for sets in request.columns.values() if len(sets) > 1]
        shared = sum(sets.indices.nbytes for sets in request.columns.values() if len(sets) == 1)
        shared += request.costs.nbytes if request.costs else 0
        # Shared sets travel with every chunk, so large ones call for fewer chunks.
        room = min(max(_CHUNK_BYTES, shared), limits["max-message-bytes"] - shared - 1024)

        def cut(start: int, stop: int) -> list[tuple[int, int]]:
            members = sum(
                int(s.offsets[stop] - s.offsets[start]) for s in by_row if not s.one_a_row
            )
            if (
                stop - start <= 1
                or room <= 0
                or 4 * (members + len(by_row) * (stop - start)) <= room
            ):
                return [(start, stop)]
            return cut(start, (start + stop) // 2) + cut((start + stop) // 2, stop)

        return [span for at in range(0, rows, most) for span in cut(at, min(at + most, rows))]

    def _pipeline(self, request: Request, spans: list[tuple[int, int]]) -> Iterator[Answers]:
        """The answers of the chunks. Taking them in order makes an error that of the first row."""
        rpc, window = BY_QUERY[request.query], _IN_FLIGHT * len(self.client.endpoint.addresses)
        flying: deque[tuple[Any, int, Any]] = deque()
        try:
            for start, stop in spans:
                message = self._message(request.part(start, stop))
                if len(flying) == window:
                    yield self._finish(request, *flying[0])
                    flying.popleft()
                flying.append((message, start, self.client.call(rpc, message, future=True)))
            for call in flying:
                yield self._finish(request, *call)
        finally:
            for *_, future in flying:
                future.cancel()

    def _finish(self, request: Request, message: Any, start: int, future: Any = None) -> Answers:
        """The answers to one message: from `future`, or else by calling until there are some."""
        rpc = BY_QUERY[request.query]
        try:
            response = future.result() if future else self.client.call(rpc, message)
        except grpc.RpcError as failure:
            recovery = self._recovery(start)
            recovery.after(failure)
            response = recovery.run(lambda: self.client.call(rpc, message))
        answers: Answers = read_answers(response.batch, request.query.shape)
        return answers

    def _responses(self, request: Request) -> Any:
        """The messages of a listing, resumed after any interruption, up to the one that ends it."""
        message, recovery = self._message(request), self._recovery()
        while True:
            call = self.client.call(BY_QUERY[request.query], message)
            try:
                for response in call:
                    if response.progress.done:
                        return
                    if response.batch.rows:
                        recovery = self._recovery()  # progress renews the patience
                    message.resume_token = response.progress.resume_token
                    yield response
                raise ServerUnavailable("the server ended the listing before it was complete")
            except grpc.RpcError as failure:
                recovery.after(failure)
            finally:
                call.cancel()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "graph":
            raise AttributeError(name)
        return getattr(self.graph, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return RemoteGraph, (self.client, self.graph, self.digest)

    def __deepcopy__(self, memo: dict[int, Any]) -> RemoteGraph:
        return RemoteGraph(copy.deepcopy(self.client, memo), self.graph, self.digest)

    def __repr__(self) -> str:
        return f"<RemoteGraph {self.digest[:12]} at {self.client.endpoint}: {self.graph!r}>"


def _chunks(responses: Any, shape: Shape) -> Chunks:
    try:
        yield from (read_answers(each.batch, shape) for each in responses if each.batch.rows)
    finally:
        responses.close()
