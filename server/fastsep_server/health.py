"""The standard health service."""

import asyncio
from typing import Any

from grpc_health.v1 import health_pb2
from grpc_health.v1.health import aio

from fastsep.remote.rpcs import SERVICE

_STATUS = health_pb2.HealthCheckResponse


class Health(aio.HealthServicer):
    """The library's servicer, with watches that end at shutdown and so do not hold up a drain."""

    def __init__(self) -> None:
        super().__init__()
        self._stopping = asyncio.Event()

    async def report(self, serving: bool) -> None:
        for service in ("", SERVICE):
            await self.set(service, _STATUS.SERVING if serving else _STATUS.NOT_SERVING)

    async def stop(self) -> None:
        await self.enter_graceful_shutdown()
        self._stopping.set()

    async def Watch(self, request: Any, context: Any) -> None:
        watch = asyncio.ensure_future(super().Watch(request, context))
        try:
            await self._stopping.wait()
            await asyncio.sleep(0.05)  # for the watcher to be told NOT_SERVING
        finally:
            watch.cancel()
            await asyncio.gather(watch, return_exceptions=True)
