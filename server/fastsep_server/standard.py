"""gRPC's standard services: health and reflection.

Their own handlers would take in any number of requests of --max-message-bytes at once, and health
needs no token. Here they are read through an `Intake` of their own, so they wait behind no query.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from operator import methodcaller
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health_pb2
from grpc_health.v1.health import SERVICE_NAME as HEALTH
from grpc_health.v1.health import aio
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from fastsep.core.errors import FastsepError, InvalidQuery, LimitExceeded
from fastsep.remote.rpcs import SERVICE
from fastsep.remote.status import status_of
from fastsep_server.compression import inflated, looks_compressed
from fastsep_server.intake import Intake

_MOST_BYTES = 4096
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

    async def check(self, requests: AsyncIterator[Any], context: Any) -> None:
        await context.write(await self.Check(await _first(requests), context))

    async def watch(self, requests: AsyncIterator[Any], context: Any) -> None:
        watch = asyncio.ensure_future(self.Watch(await _first(requests), context))
        try:
            await self._stopping.wait()
            await asyncio.sleep(0.05)  # for the watcher to be told NOT_SERVING
        finally:
            watch.cancel()
            await asyncio.gather(watch, return_exceptions=True)


async def _first(requests: AsyncIterator[Any]) -> Any:
    if (request := await anext(requests, None)) is None:
        raise InvalidQuery("the call holds no request")
    return request


def _handler(intake: Intake, message_class: Any, serve: Callable[..., Awaitable[None]]) -> Any:
    """`serve` takes the parsed requests and the context, and writes its responses."""

    async def requests(context: Any) -> AsyncIterator[Any]:
        while (data := await intake.read(context)) is not grpc.aio.EOF:
            if len(data) <= _MOST_BYTES and looks_compressed(data):
                data = inflated(data, _MOST_BYTES)
            if data is None or len(data) > _MOST_BYTES:
                raise LimitExceeded(f"this request is past the limit of {_MOST_BYTES:,} bytes")
            yield message_class.FromString(data)

    async def handle(_: object, context: Any) -> None:
        try:
            await serve(requests(context), context)
            return
        except DecodeError:
            status = status_of(InvalidQuery(f"the message is not a valid {message_class.__name__}"))
        except FastsepError as error:
            status = status_of(error)
        if not context.done():  # the intake may have ended the call
            await context.abort(*status)

    return grpc.stream_stream_rpc_method_handler(handle, None, methodcaller("SerializeToString"))


def health_handlers(health: Health, intake: Intake) -> grpc.GenericRpcHandler:
    handler = partial(_handler, intake, health_pb2.HealthCheckRequest)
    handlers = {"Check": handler(health.check), "Watch": handler(health.watch)}
    return grpc.method_handlers_generic_handler(HEALTH, handlers)


def reflection_handlers(intake: Intake) -> grpc.GenericRpcHandler:
    servicer: Any = reflection.aio.ReflectionServicer((SERVICE, HEALTH, reflection.SERVICE_NAME))

    async def serve(requests: AsyncIterator[Any], context: Any) -> None:
        async for response in servicer.ServerReflectionInfo(requests, context):
            await context.write(response)

    handlers = {"ServerReflectionInfo": _handler(intake, ServerReflectionRequest, serve)}
    return grpc.method_handlers_generic_handler(reflection.SERVICE_NAME, handlers)
