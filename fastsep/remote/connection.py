"""A connection to a server, or to a set of replicas: calls, uploads and their recovery."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Self, TypeVar, cast

import grpc

from fastsep.core.errors import AccessDenied, InvalidGraph, ServerUnavailable
from fastsep.core.members import Members
from fastsep.core.structure import Structure
from fastsep.core.waiting import computed, waiter
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.remote import rpcs
from fastsep.remote.channel import Channel, Endpoint
from fastsep.remote.parts import PART_BYTES, parts_of
from fastsep.remote.status import ServerBusy, error_of
from fastsep.v1.service_pb2 import GetServerInfoRequest, PutGraphRequest

T = TypeVar("T")

# How often a lost graph is offered before the question is asked again. A declined offer is cheap.
OFFERS = 8
# A server that stops cancels the calls that outlast its grace period.
_OUTAGES = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
# Each replica should need a lost graph once. Past this many more restores, the servers are losing
# graphs as fast as they get them.
_SPARE_RESTORES = 32


class Upload(NamedTuple):
    """A graph to send, and whether a server that has a store should write it there."""

    graph: Graph | Ensemble
    store: bool = True

    @property
    def content(self) -> Structure | Members:
        return self.graph.members if isinstance(self.graph, Ensemble) else self.graph.structure


class Connection:
    """The calls of one client. Threads may share it; a copy opens its own connection."""

    def __init__(
        self,
        endpoint: Endpoint,
        timeout: float,
        deadline: float | None,
        limits: Mapping[str, int] = {},
    ) -> None:
        """Unless the server's `limits` are given, wait for a ready server and ask it for them."""
        self.endpoint = endpoint
        self.timeout = timeout
        self.deadline = deadline
        self.closed = False
        self._channel: Channel | None = None
        self._opening = threading.Lock()
        try:
            self.limits = dict(limits or self._server_info().limits)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """End all calls. This client's graphs can no longer be asked."""
        with self._opening:
            self.closed = True
            if self._channel is not None and self._channel.pid == os.getpid():
                self._channel.close()

    def call(self, rpc: rpcs.Rpc, request: bytes | Iterator[bytes], *, future: bool = False) -> Any:
        """Make one call, with no recovery. Wait for a stream or a future through the `waiter`."""
        channel = self._own_channel()
        method, options = (
            channel.method(rpc),
            {"timeout": self.deadline, "metadata": channel.metadata},
        )
        if rpc.returns_stream:
            return method(request, **options)
        if future:
            return method.future(request, **options)
        return waiter().call(method, request, **options)

    @property
    def replicas(self) -> int:
        """How many servers the calls take turns among."""
        return self._own_channel().replicas()

    @property
    def part_bytes(self) -> int:
        """The size of the parts that a graph is sent in."""
        return min(PART_BYTES, self.limits["max-message-bytes"] // 2)

    def send(self, upload: Upload) -> str:
        """Upload a graph, and return its digest."""
        return str(Recovery(self).run(lambda: self._put(upload)).info.digest)

    def restore(self, upload: Upload, digest: str) -> None:
        """Send a graph again, to a replica that lacks it.

        A call cannot pick its replica. So offer the graph to each in turn until one takes it.
        Each failed question then gives the graph to one more replica, wherever it goes next.
        """

        def offer() -> None:
            for _ in range(OFFERS):
                if not Recovery(self).run(lambda: self._put(upload, digest)).already_held:
                    return

        waiter().share((self, digest), offer)

    def renew_token(self) -> bool:
        """Whether the token's file, read again, holds another token than at first."""
        return self._own_channel().renew_token()

    def _put(self, upload: Upload, digest: str = "") -> Any:
        refusals: list[InvalidGraph] = []

        def requests() -> Iterator[bytes]:
            # gRPC reads this on a thread of its own, and reports any exception as UNKNOWN.
            try:
                for part in parts_of(upload.content, self.part_bytes):
                    request = PutGraphRequest(
                        data=part, digest=digest, memory_only=not upload.store
                    )
                    yield request.SerializeToString()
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
                return waiter().call(
                    channel.method(rpcs.GET_SERVER_INFO),
                    GetServerInfoRequest().SerializeToString(),
                    timeout=max(end - time.monotonic(), 1),
                    metadata=channel.metadata,
                )
            except grpc.RpcError as failure:
                if cast(grpc.Call, failure).code() is grpc.StatusCode.DEADLINE_EXCEEDED:
                    raise recovery.no_server("it did not answer") from None
                recovery.after(failure)

    def _own_channel(self) -> Channel:
        channel = self._channel
        # A channel does not survive a fork.
        if self.closed or channel is None or channel.pid != os.getpid():
            return self._open(in_place_of=channel)
        return channel

    @computed  # it reads files and looks up names
    def _open(self, in_place_of: Channel | None) -> Channel:
        with self._opening:
            if self.closed:
                raise ServerUnavailable(f"the client of {self.endpoint} is closed")
            if self._channel is None or self._channel is in_place_of:
                self._channel = Channel(self.endpoint)
            return self._channel

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.endpoint, self.timeout, self.deadline, self.limits)

    def __repr__(self) -> str:
        return f"<Client of {self.endpoint}>"


class Recovery:
    """What one piece of work does about failed calls, once gRPC's quick retries have not helped.

    Every call is safe to repeat, as graphs never change. `graphs` are those to send again, by
    digest, if a server has lost them.
    """

    def __init__(
        self, client: Connection, graphs: Mapping[str, Upload] = {}, first_row: int = 0
    ) -> None:
        self._client = client
        self._graphs = graphs
        self._first_row = first_row
        self._restores = 0
        self._outages = 0
        self._may_renew = True
        self._give_up_at = 0.0

    def run(self, attempt: Callable[[], T]) -> T:
        """Repeat `attempt` until it succeeds, or fails for good."""
        while True:
            try:
                return attempt()
            except grpc.RpcError as failure:
                self.after(failure)

    def after(self, failure: Any) -> None:
        """Return once the call is worth repeating. If it is not, raise fastsep's own error."""
        code, error = failure.code(), error_of(failure, self._first_row)
        if code in _OUTAGES and not self._client.closed:
            cause = failure.details()
            if "Socket closed" in cause:
                cause += " (as happens if the server needs TLS, or a client certificate)"
            self._wait(self.no_server(cause))
        elif isinstance(error, ServerBusy):
            self._wait(error)
        elif code is grpc.StatusCode.NOT_FOUND and self._may_restore():
            self._restores += 1
            for digest, upload in self._graphs.items():
                self._client.restore(upload, digest)
        elif isinstance(error, AccessDenied) and self._may_renew and self._client.renew_token():
            self._may_renew = False
        else:
            raise error from None

    def _may_restore(self) -> bool:
        return bool(self._graphs) and self._restores < self._client.replicas + _SPARE_RESTORES

    def no_server(self, cause: str) -> ServerUnavailable:
        client = self._client
        return ServerUnavailable(
            f"no server was ready at {client.endpoint} within {client.timeout:g} s: {cause}"
        )

    def _wait(self, error: Exception) -> None:
        """Pause, or raise the error once the client's `timeout` has passed."""
        now = time.monotonic()
        if not self._outages:
            self._give_up_at = now + self._client.timeout
        elif now >= self._give_up_at:
            raise error from None
        self._outages += 1
        waiter().sleep(min(0.01 * self._outages, 0.2))
