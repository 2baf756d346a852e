"""A call over HTTP: one JSON document in, and one out."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request

from fastsep.remote.rpcs import Rpc
from fastsep_server.calls import Admission, Body, Call
from fastsep_server.fields import FIELD_BYTES
from fastsep_server.web import documents, rows
from fastsep_server.workers import message_tier

T = TypeVar("T")

# The items in a page of a listing, if the request has no `limit`.
PAGE_ITEMS = 1000
# A page ends early once its messages have this many bytes.
_PAGE_BYTES = 2**20
# So little is converted on the event loop, in less time than a thread takes to wake.
_FEW_BYTES = 1024
# As Python objects and then as JSON, a response takes up to this many times its serialized size.
_CONVERTED_SIZE = 32


def cancel_once(call: asyncio.Task[Any]) -> None:
    """A second cancellation would end a call's wait for its thread, and so free its place early."""
    if not call.cancelling():
        call.cancel()


class JsonCall(Call):
    """Turns JSON into the message that a gRPC client would send, and the responses into JSON."""

    def __init__(self, admission: Admission, rpc: Rpc, request: Request) -> None:
        super().__init__(admission, rpc)
        self.trailers: list[tuple[str, str]] = []
        self.sending = ExitStack()  # to be closed once the answer is sent
        self._limits = admission.limits
        self._request = request
        self._is_read = False
        self._has_rows = False
        self._is_listing = "resume_token" in rpc.request.DESCRIPTOR.fields_by_name
        self._responses: list[bytes] = []
        self._response_bytes = 0
        self._is_in_columns = False
        self._has_items = False
        self._is_cut = False

    def add_trailer(self, name: str, value: str) -> None:
        self.trailers.append((name, value))

    def once_sent(self, callback: Callable[[], None]) -> None:
        self.sending.callback(callback)

    async def answer(self, body: Body) -> bytes:
        """Run the RPC, and give all that it responds as one JSON document."""
        if (response := await body(self)) is not None:
            await self._write(response, 0)
        size = self._response_bytes
        whole = await self._convert(size, partial(documents.merged, self.rpc, self._responses))
        if self._has_rows:
            answers = await self._convert(size, partial(rows.Answers, self.rpc, whole))
            self.hold(answers.json_bytes)
            return await self._convert(answers.json_bytes, answers.to_json)
        if self._is_cut:
            whole.progress.done = whole.progress.truncated = True
        return await self._convert(size, partial(documents.to_json, whole))

    async def _write(self, response: bytes, items: int) -> bool:
        if self._is_listing and items:
            # Columns cannot be merged, so a page in columns is one message.
            is_full = self._is_in_columns or self._response_bytes >= _PAGE_BYTES
            if self._has_items and is_full:
                self._is_cut = True
                return False
            self._has_items = True
        self.hold(_CONVERTED_SIZE * len(response))
        self._responses.append(response)
        self._response_bytes += len(response)
        return True

    async def _receive(self) -> bytes | None:
        if self._is_read:
            return None
        self._is_read = True
        body = await self._read_body()
        self._cancel_on_disconnect()
        values = await self._convert(len(body), partial(documents.count_values, body, self._limits))
        size = 2 * len(body) + FIELD_BYTES * values
        self.hold(size)
        message = await self._convert(len(body), partial(self._serialized, body))
        self.release(size)
        return message

    async def _read_body(self) -> bytes:
        limits, headers = self._limits, self._request.headers
        limit = min("max_message_bytes", "max_json_bytes", key=partial(getattr, limits))
        limits.require(limit, int(headers.get("content-length", 0)), "bytes in the request")
        body = bytearray()
        try:
            async with asyncio.timeout(limits.max_transfer_seconds):
                async for piece in self._request.stream():
                    limits.require(limit, len(body) + len(piece), "bytes in the request")
                    self.hold(len(piece))
                    body += piece
        except TimeoutError:
            raise limits.exceeded("max_transfer_seconds", "the time to send the request") from None
        except ClientDisconnect:
            raise asyncio.CancelledError from None
        self.release(len(body))  # each later step counts it again, with what that step adds
        if headers.get("content-encoding") == "gzip":
            return await self._inflate(bytes(body), limit)
        return bytes(body)

    def _cancel_on_disconnect(self) -> None:
        """Once the body is read, all that can arrive is the news that the client has gone."""
        call: Any = asyncio.current_task()

        async def watch() -> None:
            await self._request.receive()
            cancel_once(call)

        self.callback(asyncio.create_task(watch()).cancel)

    def _serialized(self, body: bytes) -> bytes:
        document = documents.parse(body)
        plain_rows = document.pop("rows", None) if self.rpc in rows.QUERIES else None
        message = documents.to_message(document, self.rpc.request)
        if plain_rows is not None:
            self._has_rows = True
            return rows.with_rows(self.rpc, message, plain_rows)
        if self._is_listing:
            message.limit = message.limit or PAGE_ITEMS
            self._is_in_columns = any(
                field.name in ("batch", "as_columns") for field, _ in message.ListFields()
            )
        return bytes(message.SerializeToString())

    async def _convert(self, size: int, work: Callable[[], T]) -> T:
        return work() if size <= _FEW_BYTES else await self.run(message_tier(size), work)
