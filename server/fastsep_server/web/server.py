"""uvicorn, on the server's own event loop and with time limits for slow clients."""

import asyncio
import logging
import math
import socket
import ssl
from contextlib import nullcontext
from functools import partial
from typing import Any, cast

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from fastsep.remote.channel import join_address
from fastsep_server.settings import Limits, Settings


class _Connection(H11Protocol):
    """Drops a client that is slow to send its headers, or that has stopped reading.

    uvicorn itself would wait for either without end. A call limits the time for its own body.
    """

    def __init__(self, seconds: float, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._seconds = seconds
        self._timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._restart_timer()

    def on_response_complete(self) -> None:
        self._restart_timer()
        super().on_response_complete()

    def pause_writing(self) -> None:
        self._restart_timer()
        super().pause_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(self._seconds, self._drop_if_stalled)

    def _drop_if_stalled(self) -> None:
        has_open_call = self.cycle is not None and not self.cycle.response_complete
        if self.flow.write_paused or not has_open_call:
            self.transport.abort()


class HttpServer(uvicorn.Server):
    """Starts and stops as a gRPC server does."""

    def __init__(
        self,
        app: ASGIApp,
        listener: socket.socket,
        tls: ssl.SSLContext | None,
        settings: Settings,
        limits: Limits,
    ) -> None:
        config = uvicorn.Config(
            app,
            http=cast(Any, partial(_Connection, limits.max_transfer_seconds)),
            ws="none",
            lifespan="off",
            log_config=None,
            log_level=logging.ERROR,  # or any client could fill the log with warnings
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=limits.max_transfer_seconds,
            # Otherwise a busy client would never meet certificates that have been reloaded.
            limit_connection_max_age=math.ceil(settings.reconnect_after),
            ssl_context_factory=(lambda *_: tls) if tls else None,
        )
        super().__init__(config)
        # Connections inherit this. Without it, a body waits 40 ms behind its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._listener = listener
        self.url = f"{'https' if tls else 'http'}://{join_address(*listener.getsockname()[:2])}"

    def capture_signals(self) -> Any:
        """The signals belong to the process, which drains gRPC too."""
        return nullcontext()

    async def start(self) -> None:
        self._serving = asyncio.create_task(self.serve([self._listener]))

    async def stop(self, grace: float) -> None:
        """Take no new calls, and give the open ones that many seconds."""
        self.should_exit = True
        await asyncio.wait([self._serving], timeout=grace)
