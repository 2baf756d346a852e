"""What a client does about a failed call, once gRPC's own quick retries have not helped."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import grpc

from fastsep.core.errors import ServerUnavailable
from fastsep.remote.channel import Endpoint
from fastsep.remote.status import ServerBusy, error_of

T = TypeVar("T")

# A server that stops cancels the calls that outlast its grace period.
_OUTAGES = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
# Each restore cures one replica. Past this many, the servers lose graphs as fast as they get them.
_RESTORES = 32


class Caller(Protocol):
    """What recovery needs to know of a connection."""

    endpoint: Endpoint
    timeout: float
    closed: bool


class Recovery:
    """The patience of one piece of work. Every call is safe to repeat, as graphs never change."""

    def __init__(
        self, client: Caller, restore: Callable[[], None] | None = None, first_row: int = 0
    ) -> None:
        self._client = client
        self._restore = restore
        self._first_row = first_row
        self._restores = 0
        self._outages = 0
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
        elif code is grpc.StatusCode.NOT_FOUND and self._restore and self._restores < _RESTORES:
            self._restores += 1
            self._restore()
        else:
            raise error from None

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
        time.sleep(min(0.01 * self._outages, 0.2))
