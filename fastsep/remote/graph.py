"""A graph on a server, as a backend of the public queries."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any, TypeVar, cast

import grpc

from fastsep.answers.rows import Answers, join
from fastsep.backend.query import Query, Shape
from fastsep.backend.request import Request
from fastsep.core.errors import ServerUnavailable
from fastsep.core.members import Members
from fastsep.core.sets import Chunk
from fastsep.core.structure import Kind, Structure
from fastsep.core.waiting import waiter
from fastsep.graph.convert import typed_edges
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Edges, Graph
from fastsep.graph.handle import GraphHandle
from fastsep.remote.chunks import IN_FLIGHT, Cutter, Span
from fastsep.remote.codecs import codec_of
from fastsep.remote.columns import encode_batch
from fastsep.remote.connection import Connection, Recovery, Upload
from fastsep.remote.edits import edit_request
from fastsep.remote.framing import with_batch
from fastsep.remote.parts import parts_of
from fastsep.remote.rpcs import BY_QUERY, EDIT_GRAPH
from fastsep.remote.status import TooLarge
from fastsep.v1.graph_pb2 import GraphRef

T = TypeVar("T")

# A test with names of up to this many bytes is sent by name.
_FEW_NAME_BYTES = 1024


class RemoteGraph(GraphHandle):
    """A graph on a server. It keeps `graph`, to send it again to a server that has lost it.

    The server decides how many threads a batch gets, so `threads` has no effect.
    """

    def __init__(self, client: Connection, graph: Graph, digest: str, store: bool = True) -> None:
        super().__init__(graph)
        self.client, self.digest, self.store = client, digest, store
        self._upload = Upload(graph, store)  # what the digest stands for

    def ask(self, query: Query[T], arguments: Mapping[str, Any]) -> T:
        """A small test goes by name, since packing one row into arrays takes longer than a call."""
        names = self.names
        # By name, the integer 7 could not be told from the text "7".
        is_ambiguous = names.has_integers and not isinstance(names.nodes, range)
        if query.shape is not Shape.TEST or query.is_ordered or is_ambiguous:
            return super().ask(query, arguments)
        # An argument may be an iterator, which can be read only once.
        nodes = {
            column: [names.nodes[v] for v in names.positions(arguments[column])]
            for column in query.columns
        }
        texts = {column: list(map(str, each)) for column, each in nodes.items()}
        rpc = BY_QUERY[query]
        message = rpc.request(**texts, **query.settle(arguments), **query.settle_numbers(arguments))
        if message.ByteSize() > min(_FEW_NAME_BYTES, self.client.limits["max-text-bytes"]):
            return super().ask(query, {**arguments, **nodes})
        message.graph.digest = self.digest
        response = self._recovery().run(partial(self.client.call, rpc, message.SerializeToString()))
        return cast(T, getattr(response, query.answer.field))

    def answer(self, request: Request, threads: int | None = None) -> Any:
        query = request.query
        if query.has_rows:
            parts = list(self._pipeline(request))
            return join(parts) if len(parts) > 1 else parts[0]
        if query.is_listing:
            chunks = self._listing(request)
            next(chunks)
            return chunks
        uploads = {self.digest: self._upload}
        fields = {}
        if request.other_graph is not None:
            fields["other"] = self._reference_to(request.other_graph, uploads)
        message = self._message(request, **fields)
        return Recovery(self.client, uploads).run(lambda: self._call_once(request, message))

    def edit(
        self,
        add: Edges = (),
        remove: Edges = (),
        *,
        kind: Kind | None = None,
        store: bool | None = None,
    ) -> RemoteGraph:
        """`Graph.edit`, on the server. Only the change travels.

        `store` is as in `Client.put`. By default, the new graph is stored if this one is.
        """
        added, removed = list(typed_edges(add, "->")), list(typed_edges(remove, "->"))
        graph = waiter().compute(lambda: self.graph.edit(added, removed, kind=kind))
        client = self.client
        store = self.store if store is None else store
        message = edit_request(self.digest, added, removed, kind, store, client.limits)
        if message is None:
            return RemoteGraph(client, graph, client.send(Upload(graph, store)), store)
        # Calls take turns among the replicas, and one that missed the edit would need it whole.
        for _ in range(client.replicas):
            response = self._recovery().run(lambda: client.call(EDIT_GRAPH, message))
        return RemoteGraph(client, graph, response.info.digest, store)

    def _reference_to(self, other: Structure | Members, uploads: dict[str, Upload]) -> GraphRef:
        """A question's second graph, which must not end up in the server's store.

        A small one travels within the question. A large one goes ahead, and is added to `uploads`.
        """
        parts = parts_of(other, self.client.part_bytes)
        first, *more = waiter().compute(lambda: list(islice(parts, 2)))
        if not more:
            return GraphRef(data=first)
        if isinstance(other, Members):
            upload = Upload(Ensemble.from_members(other), store=False)
        else:
            upload = Upload(Graph.from_structure(other), store=False)
        digest = self.client.send(upload)
        uploads.setdefault(digest, upload)
        return GraphRef(digest=digest)

    def _call_once(self, request: Request, message: bytes) -> Any:
        rpc = BY_QUERY[request.query]
        response = self.client.call(rpc, message)
        responses = waiter().responses(response) if rpc.returns_stream else [response]
        return codec_of(request.query).decode(responses, request, self.names)

    def _message(self, request: Request, **fields: object) -> bytes:
        query = request.query
        message = BY_QUERY[query].request(**request.options, **request.numbers, **fields)
        message.graph.digest = self.digest
        if query.columns:
            return with_batch(message, encode_batch(request))
        if codec_of(query).has_nodes:
            message.as_columns = True
        return bytes(message.SerializeToString())

    def _recovery(self, first_row: int = 0) -> Recovery:
        return Recovery(self.client, {self.digest: self._upload}, first_row)

    def _pipeline(self, request: Request) -> Iterator[Answers]:
        """The answers of the chunks, in order, so that an error is that of the first bad row."""
        rpc, replicas = BY_QUERY[request.query], self.client.replicas
        cutter = Cutter(request, self._size, self.client.limits, replicas)
        flying: deque[tuple[Span, bytes, Any]] = deque()

        def cancel_all() -> None:
            while flying:
                if future := flying.pop()[2]:
                    future.cancel()

        try:
            while cutter.left or flying:
                while cutter.left and len(flying) < IN_FLIGHT * replicas:
                    span = cutter.take()
                    is_whole = span == (0, request.rows)  # then a future would only cost time
                    message = self._message(request if is_whole else request.part(*span))
                    future = None if is_whole else self.client.call(rpc, message, future=True)
                    flying.append((span, message, future))
                (start, stop), message, future = flying[0]
                try:
                    answers = self._finish(request, message, start, future)
                except TooLarge:
                    if stop - start <= 1:
                        raise
                    cutter.too_large([span for span, *_ in flying])
                    cancel_all()
                    continue
                flying.popleft()
                cutter.answered(answers)
                yield answers
        finally:
            cancel_all()

    def _finish(self, request: Request, message: bytes, start: int, future: Any) -> Answers:
        """The answers to one message: from `future`, or else by calling until there are some."""
        rpc = BY_QUERY[request.query]
        if future:
            waiter().until_ended(future)
        try:
            response = future.result() if future else self.client.call(rpc, message)
        except grpc.RpcError as failure:
            recovery = self._recovery(start)
            recovery.after(failure)
            response = recovery.run(lambda: self.client.call(rpc, message))
        answers: Answers = codec_of(request.query).decode([response], request, self.names)
        return answers

    def _listing(self, request: Request) -> Iterator[Chunk | None]:
        """None once the question is found valid; then the chunks, resumed after interruptions."""
        resume_token, recovery = "", self._recovery()
        while True:
            message = self._message(request, resume_token=resume_token)
            call = waiter().listing(partial(self.client.call, BY_QUERY[request.query], message))
            try:
                for response in waiter().responses(call):
                    if response.progress.done:
                        waiter().until_ended(call)  # or the server would count a cancellation
                        return
                    if response.batch.rows:
                        recovery = self._recovery()  # after progress, the timeout starts anew
                        yield codec_of(request.query).decode([response], request, self.names)
                    elif not resume_token:
                        yield None
                    resume_token = response.progress.resume_token
                raise ServerUnavailable("the server ended the listing before it was complete")
            except grpc.RpcError as failure:
                recovery.after(failure)
            finally:
                call.cancel()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.client, self.graph, self.digest, self.store)

    def __deepcopy__(self, memo: dict[int, Any]) -> RemoteGraph:
        return type(self)(copy.deepcopy(self.client, memo), self.graph, self.digest, self.store)

    def __repr__(self) -> str:
        return f"<RemoteGraph {self.digest[:12]} at {self.client.endpoint}: {self.graph!r}>"
