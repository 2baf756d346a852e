"""The life of one call: admission, reading its messages, and turning its end into a status."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError

from fastsep.core.control import AnswerTooLarge, Control
from fastsep.core.errors import FastsepError, InvalidQuery, LimitExceeded
from fastsep.remote.rpcs import Rpc
from fastsep.remote.status import ServerBusy, Status, TooLarge, status_of
from fastsep_server import telemetry
from fastsep_server.compression import inflated, looks_compressed
from fastsep_server.fields import FIELD_BYTES, count_fields
from fastsep_server.intake import Intake
from fastsep_server.memory import Memory
from fastsep_server.messages import Step
from fastsep_server.processes import Processes
from fastsep_server.settings import Limits
from fastsep_server.workers import Tier, Workers

T = TypeVar("T")

# A call of up to this many bytes is never refused for what others hold. --max-calls bounds them.
_SMALL_CALL = 16 * 2**10
# Streams get at least this much room, since one listing can hold some 10 MB.
_LEAST_FOR_STREAMS = 64 * 2**20
# What holding one more message costs beside its bytes, so that empty ones are not free.
_MESSAGE_OVERHEAD = 1024
# A message with no more fields is parsed on the event loop, in a fraction of a millisecond.
_FEW_FIELDS = 256
_LIGHT_MESSAGE = 2**16
_LIGHT_TO_INFLATE = 2**22
# Decoded, a request can take eight times its size: arrays of bytes become arrays of int64.
_DECODED_SIZE = 8
_PAUSES, _PAUSE_SECONDS = 20, 0.1


class Admission:
    """Counts open calls and their bytes. gRPC's own cap would also turn away health checks."""

    def __init__(self, limits: Limits, workers: Workers) -> None:
        self.limits = limits
        self.workers = workers
        self.processes = Processes(limits)
        self.ready = asyncio.Event()
        self.compiled = asyncio.Event()  # the kernels of all other queries are there too
        self.calls = 0
        self.held = 0
        # Streams are counted apart, so that those that nobody reads cannot shut out requests.
        self.streamed = 0
        self.memory = Memory(limits)
        self.intake = Intake(limits, self.memory)
        telemetry.OPEN_CALLS.set_function(lambda: self.calls)
        telemetry.QUEUED_BYTES.set_function(self._queued_bytes)

    def start(self) -> None:
        """Let calls go on, now that the server is warm."""
        self.intake.start()
        self.ready.set()

    def _queued_bytes(self) -> int:
        counted = self.held + self.streamed
        return counted + self.intake.most_bytes(counted)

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
                if response and len(response) > _SMALL_CALL:
                    # gRPC keeps a response for as long as its client does not read it.
                    self.take(size := len(response))
                    context.add_done_callback(lambda _: self.give_back(size))
                code, rows = grpc.StatusCode.OK, call.rows
                return response
            except Exception as error:
                code, message, trailers = _status(error, rpc, self.limits)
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

    def take(self, size: int, own: int = 0) -> None:
        """Count bytes for a call that holds `own` already."""
        require = partial(self.limits.require, "max_queued_bytes")
        require(own + size, "bytes held by one call", TooLarge)
        if own + size > _SMALL_CALL:
            require(self.held + size, "bytes held by open calls", ServerBusy)
        self.held += size

    def give_back(self, size: int) -> None:
        self.held -= size

    def require_stream_room(self, own: int) -> None:
        """Refuse a stream that holds more than its share, if other streams have filled the room.

        This only reads, so worker threads may call it.
        """
        room, others = max(self.limits.max_queued_bytes, _LEAST_FOR_STREAMS), self.streamed - own
        if others > room and own > room // self.limits.max_calls:
            what = f"{others:,} bytes in unread streams"
            raise self.limits.exceeded("max_queued_bytes", what, ServerBusy)


def _status(error: Exception, rpc: Rpc, limits: Limits) -> Status:
    if isinstance(error, AnswerTooLarge):
        return status_of(limits.exceeded("max_answer_size", "the size of the answer", TooLarge))
    if isinstance(error, FastsepError):
        return status_of(error)
    if isinstance(error, MemoryError):
        return status_of(LimitExceeded("the server ran out of memory"))
    if isinstance(error, grpc.aio.BaseError | asyncio.InvalidStateError):  # from a write
        return grpc.StatusCode.CANCELLED, "the client has gone", ()
    telemetry.log("error", "call failed", error, rpc=rpc.name)
    return grpc.StatusCode.INTERNAL, "the server failed; its log says why", ()


class Call(ExitStack):
    """One admitted call. Whatever it holds is given back when it ends."""

    def __init__(self, admission: Admission, rpc: Rpc, context: Any) -> None:
        super().__init__()
        admission.limits.require("max_calls", admission.calls + 1, "open calls", ServerBusy)
        admission.calls += 1
        self.callback(self._leave)
        self.rpc = rpc
        self.bytes = 0
        self.rows = 0
        self.is_oversize = False  # decoded whole, its request may be larger than the queue
        self.control = Control(max_members=admission.limits.max_answer_size)
        self._admission = admission
        self._context = context
        self._parsed = 0  # the bytes counted for the last message, if it has many fields
        self._streamed = 0
        self._trailers: tuple[tuple[str, str], ...] = ()

    def _leave(self) -> None:
        self._admission.calls -= 1
        self._admission.give_back(self.bytes)
        self._admission.streamed -= self._streamed

    def add_trailer(self, name: str, value: str) -> None:
        self._trailers += ((name, value),)
        self._context.set_trailing_metadata(self._trailers)

    def hold(self, size: int) -> None:
        """Count bytes that stay in memory until the call ends, however long its client takes."""
        self._admission.take(size, self.bytes)
        self.bytes += size

    async def next_message(self) -> Any:
        """The next request message, or None after the last. The previous one must be freed."""
        self._admission.give_back(self._parsed)
        self.bytes, self._parsed = self.bytes - self._parsed, 0
        data = await self._admission.intake.read(self._context)
        if data is grpc.aio.EOF:
            return None
        if looks_compressed(data):
            data = await self._inflate(data)
        self.hold(len(data) + _MESSAGE_OVERHEAD)
        most = self._admission.limits.max_queued_bytes
        if _DECODED_SIZE * len(data) > most and not self.is_oversize:
            self.is_oversize = True
            self.enter_context(self._admission.intake.fewer_reads())
        try:
            return await self._parse(data)
        except DecodeError:
            raise InvalidQuery(f"the message is not a valid {self.rpc.name}Request") from None

    async def _inflate(self, data: bytes) -> bytes:
        """Decompress a message. Its size is unknown, so try larger limits and heavier tiers."""
        limits, size = self._admission.limits, len(data)
        self.hold(size)
        message = inflated(data, _LIGHT_MESSAGE) if size <= _LIGHT_MESSAGE else None
        for tier, most in (
            (Tier.MESSAGES, min(_LIGHT_TO_INFLATE, limits.max_message_bytes)),
            (Tier.HEAVY_MESSAGES, limits.max_message_bytes),
        ):
            if message is None and size <= most:
                message = await self.run(tier, partial(inflated, data, most))
        if message is None:
            raise limits.exceeded("max_message_bytes", "the size of the message, decompressed")
        self._admission.give_back(size)
        self.bytes -= size
        return message

    async def _parse(self, data: bytes) -> Any:
        limits, parse = self._admission.limits, partial(self.rpc.request.FromString, data)
        count = partial(count_fields, data, self.rpc.request, limits)
        if (fields := count(_FEW_FIELDS)) <= _FEW_FIELDS:
            self.hold(FIELD_BYTES * fields)
            return parse()
        tier = Tier.MESSAGES if len(data) <= _LIGHT_MESSAGE else Tier.HEAVY_MESSAGES
        fields = await self.run(tier, partial(count, limits.max_queued_bytes // FIELD_BYTES))
        self.hold(FIELD_BYTES * fields)
        self._parsed = FIELD_BYTES * fields
        return await self.run(tier, parse)

    async def message(self) -> Any:
        """The one request message."""
        if (message := await self.next_message()) is None:
            raise InvalidQuery("the call holds no request")
        return message

    async def send(self, tier: Tier, steps: Iterator[Step]) -> None:
        """Send a stream. Each step is made once the one before is on its way, and queues anew.

        No thread waits while the client does not read.
        """
        while step := await self._next_step(tier, steps):
            size = step.unsent + 2 * len(step.response or b"")  # gRPC has a copy
            self._admission.streamed += size - self._streamed
            self._streamed = size
            if step.response is not None:
                await self._context.write(step.response)
            telemetry.ROWS.labels(self.rpc.name).inc(step.items)

    async def _next_step(self, tier: Tier, steps: Iterator[Step]) -> Step | None:
        """Make more of a stream. While unread streams take the room, pause, and then give up."""

        def step() -> Step | None:
            self._admission.require_stream_room(self._streamed)
            return next(steps, None)

        for _ in range(_PAUSES):
            with suppress(ServerBusy):
                return await self.run(tier, step)
            await asyncio.sleep(_PAUSE_SECONDS)
        return await self.run(tier, step)

    async def run(self, tier: Tier, work: Callable[[], T]) -> T:
        """Run `work` on a thread, and stop its kernels if the call is cancelled or times out."""
        tier = Tier.OVERSIZE if self.is_oversize else tier
        return await self._admission.workers.run(tier, work, self.control.cancel)
