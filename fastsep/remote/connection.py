"""A connection to a server, or to a set of replicas: calls, uploads and their recovery."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self, TypeVar, cast

import grpc

from fastsep.core.errors import InvalidGraph, ServerUnavailable
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.remote import rpcs
from fastsep.remote.channel import Channel, Endpoint
from fastsep.remote.parts import PART_BYTES, parts_of
from fastsep.remote.recovery import Recovery
from fastsep.v1.service_pb2 import GetServerInfoRequest, PutGraphRequest

T = TypeVar("T")

# Offers of a lost graph before the question is asked again. One that is declined is a tiny call.
OFFERS = 8


class Connection:
    """Threads may share it; a copy opens its own connection."""

    def __init__(
        self, endpoint: Endpoint, timeout: float, deadline: float | None, limits: Mapping[str, int]
    ) -> None:
        self.endpoint = endpoint
        self.timeout = timeout
        self.deadline = deadline
        self.limits = limits
        self.closed = False
        self._channel: Channel | None = None
        self._opening = threading.Lock()

    @classmethod
    def open(cls, endpoint: Endpoint, timeout: float, deadline: float | None) -> Self:
        """Wait for a ready server, and learn the limits that requests must be cut to."""
        client = cls(endpoint, timeout, deadline, {})
        try:
            client.limits = dict(client._server_info().limits)
        except BaseException:
            client.close()
            raise
        return client

    def close(self) -> None:
        """End all calls. This client's graphs can no longer be asked."""
        with self._opening:
            self.closed = True
            if self._channel is not None and self._channel.pid == os.getpid():
                self._channel.close()

    def call(self, rpc: rpcs.Rpc, request: bytes | Iterator[bytes], *, future: bool = False) -> Any:
        """Make one call, with no recovery."""
        channel = self._own_channel()
        method = channel.method(rpc).future if future else channel.method(rpc)
        return method(request, timeout=self.deadline, metadata=channel.metadata)

    def send(self, graph: Graph | Ensemble) -> str:
        """Upload a graph, and return its digest."""
        return str(self._persist(lambda: self._upload(graph)).info.digest)

    def restore(self, graph: Graph | Ensemble, digest: str) -> None:
        """Send a graph again, to a replica that lacks it.

        A call cannot pick its replica. So offer the graph to each in turn until one takes it:
        every miss then cures one replica, wherever the question goes next.
        """
        for _ in range(OFFERS):
            if not self._persist(lambda: self._upload(graph, digest)).already_held:
                return

    def _upload(self, graph: Graph | Ensemble, digest: str = "") -> Any:
        size = min(PART_BYTES, self.limits["max-message-bytes"] // 2)
        content = graph.members if isinstance(graph, Ensemble) else graph.structure
        refusals: list[InvalidGraph] = []

        def requests() -> Iterator[bytes]:
            # gRPC reads this on a thread of its own, and reports any exception as UNKNOWN.
            try:
                for part in parts_of(content, size):
                    yield PutGraphRequest(data=part, digest=digest).SerializeToString()
            except InvalidGraph as error:
                refusals.append(error)
                yield b""  # an empty part, for which the server refuses the graph

        try:
            return self.call(rpcs.PUT_GRAPH, requests())
        finally:
            if refusals:
                raise refusals[0] from None

    def _server_info(self) -> Any:
        end = time.monotonic() + self.timeout
        recovery = Recovery(self)
        while True:
            channel = self._own_channel()
            try:
                return channel.method(rpcs.GET_SERVER_INFO)(
                    GetServerInfoRequest().SerializeToString(),
                    timeout=max(end - time.monotonic(), 1),
                    metadata=channel.metadata,
                )
            except grpc.RpcError as failure:
                if cast(grpc.Call, failure).code() is grpc.StatusCode.DEADLINE_EXCEEDED:
                    raise recovery.no_server("it did not answer") from None
                recovery.after(failure)

    def _persist(self, attempt: Callable[[], T]) -> T:
        return Recovery(self).run(attempt)

    def _own_channel(self) -> Channel:
        channel = self._channel
        if self.closed:
            raise ServerUnavailable(f"the client of {self.endpoint} is closed")
        if channel is None or channel.pid != os.getpid():  # a channel does not survive a fork
            with self._opening:
                if self._channel is None or self._channel is channel:
                    self._channel = Channel(self.endpoint)
                return self._channel
        return channel

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.endpoint, self.timeout, self.deadline, self.limits)

    def __repr__(self) -> str:
        return f"<Client of {self.endpoint}>"
