"""gRPC's standard services: health and reflection.

Their own handlers would take in any number of requests of --max-message-bytes at once, and health
needs no token. Here they are read through an `Intake` of their own, so they wait behind no query.
"""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health_pb2
from grpc_health.v1.health import SERVICE_NAME as HEALTH
from grpc_health.v1.health import aio
from grpc_reflection.v1alpha import reflection, reflection_pb2

from fastsep.core.errors import InvalidQuery, LimitExceeded
from fastsep.remote.rpcs import SERVICE
from fastsep.remote.status import ServerBusy, status_of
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

    async def Watch(self, request: Any, context: Any) -> None:
        watch = asyncio.ensure_future(super().Watch(request, context))
        try:
            await self._stopping.wait()
            await asyncio.sleep(0.05)  # for the watcher to be told NOT_SERVING
        finally:
            watch.cancel()
            await asyncio.gather(watch, return_exceptions=True)


async def _requests(intake: Intake, context: Any, message_class: Any) -> AsyncIterator[Any]:
    try:
        while (data := await intake.read(context)) is not grpc.aio.EOF:
            if len(data) > _MOST_BYTES:
                raise LimitExceeded(f"this request is past the limit of {_MOST_BYTES:,} bytes")
            yield message_class.FromString(data)
        return
    except ServerBusy:  # the intake has ended the call
        return
    except DecodeError:
        status = status_of(InvalidQuery(f"the message is not a valid {message_class.__name__}"))
    except LimitExceeded as error:
        status = status_of(error)
    del data  # or the traceback of the abort would keep it
    await context.abort(*status)


def _serialized(response: Any) -> bytes:
    return b"" if response is None else bytes(response.SerializeToString())


def health_handlers(health: Health, intake: Intake) -> grpc.GenericRpcHandler:
    def reading(method: Any) -> Any:
        async def handle(_: object, context: Any) -> Any:
            async for request in _requests(intake, context, health_pb2.HealthCheckRequest):
                return await method(request, context)
            if not context.done():
                await context.abort(*status_of(InvalidQuery("the call holds no request")))
            return None

        return handle

    handlers: dict[str, Any] = {
        "Check": grpc.stream_unary_rpc_method_handler(reading(health.Check), None, _serialized),
        "Watch": grpc.stream_stream_rpc_method_handler(reading(health.Watch), None, _serialized),
    }
    return grpc.method_handlers_generic_handler(HEALTH, handlers)


def reflection_handlers(intake: Intake) -> grpc.GenericRpcHandler:
    servicer: Any = reflection.aio.ReflectionServicer((SERVICE, HEALTH, reflection.SERVICE_NAME))

    async def handle(_: object, context: Any) -> None:
        requests = _requests(intake, context, reflection_pb2.ServerReflectionRequest)
        async for response in servicer.ServerReflectionInfo(requests, context):
            await context.write(response.SerializeToString())

    handler: Any = grpc.stream_stream_rpc_method_handler(handle)
    return grpc.method_handlers_generic_handler(
        reflection.SERVICE_NAME, {"ServerReflectionInfo": handler}
    )
