"""The life of one call: admission, reading its messages, and turning its end into a status."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import grpc
from google.protobuf.message import DecodeError

from fastsep.core.control import AnswerTooLarge, Control
from fastsep.core.errors import FastsepError, InvalidQuery, LimitExceeded
from fastsep.remote.rpcs import Rpc
from fastsep.remote.status import ServerBusy, Status, TooLarge, status_of
from fastsep_server import telemetry
from fastsep_server.compression import inflated
from fastsep_server.fields import FIELD_BYTES, count_fields
from fastsep_server.intake import Intake
from fastsep_server.memory import Memory
from fastsep_server.messages import Step
from fastsep_server.processes import Processes
from fastsep_server.settings import Limits
from fastsep_server.workers import LIGHT_MESSAGE, Tier, Workers, message_tier

T = TypeVar("T")

# A call of up to this many bytes is never refused for what others hold. --max-calls bounds them.
_SMALL_CALL = 16 * 2**10
# Streams get at least this much room, since one listing can hold some 10 MB.
_LEAST_FOR_STREAMS = 64 * 2**20
# What holding one more message costs beside its bytes, so that empty ones are not free.
_MESSAGE_OVERHEAD = 1024
# A message with no more fields is parsed on the event loop, in a fraction of a millisecond.
_FEW_FIELDS = 256
# One of up to this many bytes, such as most single questions, has too few to be worth counting.
_TINY_MESSAGE = 256
_LIGHT_TO_INFLATE = 2**22
# Decoded, a request can take eight times its size: arrays of bytes become arrays of int64.
_DECODED_SIZE = 8
_PAUSES, _PAUSE_SECONDS = 20, 0.1


class Failure(NamedTuple):
    """The status of a call that did not succeed."""

    code: grpc.StatusCode
    message: str
    trailers: tuple[tuple[str, str], ...] = ()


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

    async def serve(self, call: "Call", body: "Body") -> bytes | Failure | None:
        """Admit a call and run `body`, which returns its response or sends a stream."""
        start, code, message, rows = time.perf_counter(), grpc.StatusCode.CANCELLED, "", 0
        try:
            with call:
                await self.ready.wait()
                response = await body(call)
            if response and len(response) > _SMALL_CALL:
                # A response stays in memory for as long as its client does not read it.
                self.take(len(response))
                call.once_sent(partial(self.give_back, len(response)))
            code, rows = grpc.StatusCode.OK, call.rows
            return response
        except Exception as error:
            code, message, trailers = _status(error, call.rpc, self.limits)
            return Failure(code, message, trailers)
        finally:
            # Later, so that the response does not wait for the bookkeeping.
            outcome = call.rpc.name, code.name, time.perf_counter() - start, rows, message
            asyncio.get_running_loop().call_soon(telemetry.record_call, *outcome)

    def take(self, size: int, own: int = 0) -> None:
        """Count bytes for a call that holds `own` already."""
        require = self.limits.require
        require("max_queued_bytes", own + size, "bytes held by one call", TooLarge)
        if own + size > _SMALL_CALL:
            require("max_queued_bytes", self.held + size, "bytes held by open calls", ServerBusy)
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


class Call(ExitStack, ABC):
    """One call, which is admitted when entered. Whatever it holds is given back when it ends.

    A subclass moves its messages over gRPC or over HTTP. The handlers do not know which.
    """

    def __init__(self, admission: Admission, rpc: Rpc) -> None:
        super().__init__()
        self.rpc = rpc
        self.bytes = 0
        self.rows = 0
        self.is_oversize = False  # decoded whole, its request may be larger than the queue
        self.control = Control(max_members=admission.limits.max_answer_size)
        self._admission = admission
        self._parsed = 0  # the bytes counted for the last message, if it has many fields
        self._streamed = 0

    @abstractmethod
    async def _receive(self) -> bytes | None:
        """The next request, as a serialized message, or None after the last."""

    @abstractmethod
    async def _write(self, response: bytes, items: int) -> bool:
        """Send one response of a stream. False if it was not sent, and no more are wanted."""

    @abstractmethod
    def add_trailer(self, name: str, value: str) -> None:
        """Send this with the status of a call that succeeds."""

    @abstractmethod
    def once_sent(self, callback: Callable[[], None]) -> None:
        """Call back when the client has the response, or has gone."""

    def __enter__(self) -> Self:
        admission = self._admission
        admission.limits.require("max_calls", admission.calls + 1, "open calls", ServerBusy)
        admission.calls += 1
        self.callback(self._leave)
        return self

    def _leave(self) -> None:
        self._admission.calls -= 1
        self._admission.give_back(self.bytes)
        self._admission.streamed -= self._streamed

    def hold(self, size: int) -> None:
        """Count bytes that stay in memory until the call ends, however long its client takes."""
        self._admission.take(size, self.bytes)
        self.bytes += size

    def release(self, size: int) -> None:
        """Stop counting bytes that were held, and have been freed."""
        self._admission.give_back(size)
        self.bytes -= size

    async def next_message(self) -> Any:
        """The next request message, or None after the last. The previous one must be freed."""
        self.release(self._parsed)
        self._parsed = 0
        if (data := await self._receive()) is None:
            return None
        self.hold(len(data) + _MESSAGE_OVERHEAD)
        most = self._admission.limits.max_queued_bytes
        if _DECODED_SIZE * len(data) > most and not self.is_oversize:
            self.is_oversize = True
            self.enter_context(self._admission.intake.fewer_reads())
        try:
            return await self._parse(data)
        except DecodeError:
            raise InvalidQuery(f"the message is not a valid {self.rpc.name}Request") from None

    async def _inflate(self, data: bytes, limit: str) -> bytes:
        """Decompress a message, up to the limit of that name.

        Its size is unknown, so this tries larger sizes on heavier tiers.
        """
        limits, size = self._admission.limits, len(data)
        allowed = getattr(limits, limit)
        self.hold(size)
        message = inflated(data, LIGHT_MESSAGE) if size <= LIGHT_MESSAGE else None
        for tier, most in (
            (Tier.MESSAGES, min(_LIGHT_TO_INFLATE, allowed)),
            (Tier.HEAVY_MESSAGES, allowed),
        ):
            if message is None and size <= most:
                message = await self.run(tier, partial(inflated, data, most))
        if message is None:
            raise limits.exceeded(limit, "the size of the message, decompressed")
        self.release(size)
        return message

    async def _parse(self, data: bytes) -> Any:
        limits, parse = self._admission.limits, partial(self.rpc.request.FromString, data)
        if len(data) <= min(_TINY_MESSAGE, limits.max_text_bytes):
            return parse()
        count = partial(count_fields, data, self.rpc.request, limits)
        if (fields := count(_FEW_FIELDS)) <= _FEW_FIELDS:
            self.hold(FIELD_BYTES * fields)
            return parse()
        tier = message_tier(len(data))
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
            if step.response is not None and not await self._write(step.response, step.items):
                return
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


# What serves one RPC. It returns the serialized response, or None once it has sent a stream.
Body = Callable[[Call], Awaitable[bytes | None]]
