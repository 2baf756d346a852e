"""The life of one call: admission, reading its messages, and turning its end into a status."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError

from fastsep.core.errors import FastsepError, InvalidQuery, LimitExceeded
from fastsep.engine import Control
from fastsep.remote.rpcs import Rpc
from fastsep.remote.status import Status, status_of
from fastsep_server import telemetry
from fastsep_server.processes import Job, Processes
from fastsep_server.settings import Limits
from fastsep_server.workers import Tier, Workers

T = TypeVar("T")

# What holding one more message costs beside its bytes, so that empty ones are not free.
_MESSAGE_OVERHEAD = 1024
_LARGE_RESPONSE = 2**20


class Admission:
    """Counts open calls and their bytes. gRPC's own cap would also turn away health checks."""

    def __init__(self, limits: Limits, workers: Workers) -> None:
        self.limits = limits
        self.workers = workers
        self.processes = Processes(limits)
        self.ready = asyncio.Event()
        self.calls = 0
        self.bytes = 0
        telemetry.OPEN_CALLS.set_function(lambda: self.calls)
        telemetry.QUEUED_BYTES.set_function(lambda: self.bytes)

    def handler(self, rpc: Rpc, body: Callable[["Call"], Awaitable[bytes | None]]) -> Any:
        """The gRPC handler that runs `body`, which returns or writes serialized responses.

        Every request is taken as a stream of raw bytes, which looks the same on the wire. That
        way a call is admitted before it is read, and a malformed message gets a proper status.
        """

        async def handle(_: object, context: Any) -> bytes | None:
            start, code, message = time.perf_counter(), grpc.StatusCode.CANCELLED, ""
            rows = 0
            try:
                with Call(self, rpc, context) as call:
                    await self.ready.wait()
                    response = await body(call)
                if response and len(response) > _LARGE_RESPONSE:
                    self._hold_until_sent(len(response), context)
                code, rows = grpc.StatusCode.OK, call.rows
                return response
            except Exception as error:
                code, message, trailers = _status(error, rpc)
            finally:
                # Later, so that the response does not wait for the bookkeeping.
                outcome = rpc.name, code.name, time.perf_counter() - start, rows, message
                asyncio.get_running_loop().call_soon(telemetry.record_call, *outcome)
            if not context.done():
                await context.abort(code, message, trailers)
            return None

        if rpc.returns_stream:
            return grpc.stream_stream_rpc_method_handler(handle)
        return grpc.stream_unary_rpc_method_handler(handle)

    def take(self, size: int) -> None:
        self.limits.require("max_queued_bytes", self.bytes + size, "bytes held by open calls")
        self.bytes += size

    def give_back(self, size: int) -> None:
        self.bytes -= size

    def _hold_until_sent(self, size: int, context: Any) -> None:
        """gRPC keeps a response for as long as its client does not read it."""
        self.take(size)
        context.add_done_callback(lambda _: self.give_back(size))


class _ClientGone(Exception):
    pass


def _status(error: Exception, rpc: Rpc) -> Status:
    if isinstance(error, FastsepError):
        return status_of(error)
    if isinstance(error, MemoryError):
        return status_of(LimitExceeded("the server ran out of memory"))
    if isinstance(error, _ClientGone):
        return grpc.StatusCode.CANCELLED, "the client has gone", ()
    telemetry.log("error", "call failed", error, rpc=rpc.name)
    return grpc.StatusCode.INTERNAL, "the server failed; its log says why", ()


class Call(ExitStack):
    """One admitted call. Whatever it holds is given back when it ends."""

    def __init__(self, admission: Admission, rpc: Rpc, context: Any) -> None:
        super().__init__()
        admission.limits.require("max_calls", admission.calls + 1, "open calls")
        admission.calls += 1
        self.callback(self._leave)
        self.rpc = rpc
        self.bytes = 0
        self.rows = 0
        self.control = Control(max_members=admission.limits.max_answer_size)
        self._admission = admission
        self._context = context

    def _leave(self) -> None:
        self._admission.calls -= 1
        self._admission.give_back(self.bytes)

    def hold(self, size: int) -> None:
        """Count bytes that stay in memory until the call ends, however long its client takes."""
        self._admission.take(size)
        self.bytes += size

    async def next_message(self) -> Any:
        """The next request message, or None after the last."""
        data = await self._context.read()
        if data is grpc.aio.EOF:
            return None
        self.hold(len(data) + _MESSAGE_OVERHEAD)
        try:
            return self.rpc.request.FromString(data)
        except DecodeError:
            raise InvalidQuery(f"the message is not a valid {self.rpc.name}Request") from None

    async def message(self) -> Any:
        """The one request message."""
        if (message := await self.next_message()) is None:
            raise InvalidQuery("the call holds no request")
        return message

    async def write(self, response: bytes) -> None:
        """Send one message of a stream, waiting on no thread while the client does not read."""
        try:
            await self._context.write(response)
        except (grpc.aio.BaseError, asyncio.InvalidStateError) as error:
            raise _ClientGone from error

    async def run(self, tier: Tier, work: Callable[[], T]) -> T:
        """Run `work` on a thread, and stop its kernels if the call is cancelled or times out."""
        return await self._admission.workers.run(tier, work, self.control.cancel)

    async def run_apart(self, work: Callable[[], T]) -> T:
        """Run `work` in a process, and kill that if the call is cancelled or times out."""
        job = Job(self._admission.processes, work)
        return await self._admission.workers.run(Tier.PROCESSES, job.run, job.cancel)
