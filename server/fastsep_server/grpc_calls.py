"""Calls over gRPC."""

from collections.abc import Callable, Mapping
from typing import Any

import grpc

from fastsep.remote.rpcs import SERVICE, Rpc
from fastsep_server.calls import Admission, Body, Call, Failure
from fastsep_server.compression import looks_compressed


class GrpcCall(Call):
    def __init__(self, admission: Admission, rpc: Rpc, context: Any) -> None:
        super().__init__(admission, rpc)
        self._context = context
        self._trailers: tuple[tuple[str, str], ...] = ()

    async def _receive(self) -> bytes | None:
        data: Any = await self._admission.intake.read(self._context)
        if data is grpc.aio.EOF:
            return None
        return await self._inflate(data, "max_message_bytes") if looks_compressed(data) else data

    async def _write(self, response: bytes, items: int) -> bool:
        await self._context.write(response)
        return True

    def add_trailer(self, name: str, value: str) -> None:
        self._trailers += ((name, value),)
        self._context.set_trailing_metadata(self._trailers)

    def once_sent(self, callback: Callable[[], None]) -> None:
        self._context.add_done_callback(lambda _: callback())


def grpc_handlers(admission: Admission, bodies: Mapping[Rpc, Body]) -> grpc.GenericRpcHandler:
    handlers = {rpc.name: _handler(admission, rpc, body) for rpc, body in bodies.items()}
    return grpc.method_handlers_generic_handler(SERVICE, handlers)


def _handler(admission: Admission, rpc: Rpc, body: Body) -> Any:
    """Every request is taken as a stream of raw bytes, which looks the same on the wire.

    That way a call is admitted before it is read, and a malformed message gets a proper status.
    """

    async def handle(_: object, context: Any) -> bytes | None:
        outcome = await admission.serve(GrpcCall(admission, rpc, context), body)
        if not isinstance(outcome, Failure):
            return outcome
        if not context.done():
            await context.abort(*outcome)
        return None

    if rpc.returns_stream:
        return grpc.stream_stream_rpc_method_handler(handle)
    return grpc.stream_unary_rpc_method_handler(handle)
