"""Bounding the memory of requests that are still arriving.

Until the server reads a call, gRPC buffers only one flow-control window of it. Once it reads, gRPC
takes in the whole message, and tells its size only at the end. So an unfinished read may hold up
to --max-message-bytes, and the number of reads at once is limited. More are allowed as long as
the process's measured memory shows that they hold little. A read cannot be paused, so the only way
to make room for others is to refuse its call.
"""

import asyncio
import mmap
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import grpc

from fastsep.core.errors import LimitExceeded
from fastsep.remote.status import ServerBusy, status_of
from fastsep_server.memory import Memory
from fastsep_server.settings import Limits

_TICK_SECONDS = 0.01
# A message that has not arrived after this many ticks is large, or its link is slow. Ticks stop
# while the event loop lags, so a busy server does not take its clients for slow.
_SLOW_TICKS = 3
# How long a call waits for its turn before slow reads are refused: long enough for a whole queue
# to arrive at this rate. It is generous, since not every client repeats a refused call.
_BYTES_A_SECOND = 2**28
_LEAST_PATIENCE_SECONDS = 0.25
# The oldest reads are spared so that some finish, until they are this old.
_STALLED_SECONDS = 30
# Reads beyond those that the limit has room for. The Python client keeps four calls in flight.
_SPARE_READS = 3
# How many slow reads are refused at a time, to let waiting calls in.
_MAKING_WAY = 2
# A request that is being worked on is in memory twice: parsed, and decoded.
_COPIES = 2


@dataclass(eq=False)
class _Read:
    context: Any
    since: float = field(default_factory=time.monotonic)
    ticks: int = 0
    refusal: asyncio.Future[None] | None = None

    def is_older(self, seconds: float) -> bool:
        return time.monotonic() - self.since > seconds


class Intake:
    def __init__(self, limits: Limits, memory: Memory) -> None:
        self._limits = limits
        self._memory = memory
        self._patience = max(_LEAST_PATIENCE_SECONDS, limits.max_queued_bytes / _BYTES_A_SECOND)
        self._allowed = max(1, limits.max_queued_bytes // limits.max_message_bytes) + _SPARE_READS
        self._set_aside = 0
        # Both are in order of arrival. A read that waits has an event, which is set at its turn.
        self._waiting: dict[_Read, asyncio.Event] = {}
        self._reading: dict[_Read, None] = {}
        self._watch: asyncio.Future[None] | None = None
        self._at_rest: int | None = None

    def start(self) -> None:
        """Note the size of the server without calls."""
        self._at_rest = self._size()

    def most_bytes(self, held: int) -> int:
        """The most that unfinished reads can hold, if the server holds `held` bytes for others."""
        by_count = len(self._reading) * self._limits.max_message_bytes
        return int(max(0, min(by_count, self._growth() - held)))

    async def read(self, context: Any) -> Any:
        """The call's next message, or EOF."""
        read = _Read(context)
        try:
            if self._waiting or len(self._reading) >= self._most:
                self._waiting[read] = turn = asyncio.Event()
                self._give_turns()
                await turn.wait()
            else:
                self._reading[read] = None
            return await context.read()
        finally:
            self._waiting.pop(read, None)
            self._reading.pop(read, None)
            self._give_turns()
            if read.refusal:
                await read.refusal
                raise self._refusal()

    @contextmanager
    def fewer_reads(self) -> Iterator[None]:
        """Leave room to parse and decode a request that is large beside the limit."""
        self._set_aside += _COPIES
        try:
            yield
        finally:
            self._set_aside -= _COPIES
            self._give_turns()

    @property
    def _most(self) -> int:
        return max(self._allowed - self._set_aside, _MAKING_WAY)

    def _size(self) -> int | None:
        """The memory of this process, less that of its graphs, which have a limit of their own."""
        resident = _resident_bytes()
        return None if resident is None else resident - self._memory.nbytes

    def _growth(self) -> float:
        now = self._size()
        return float("inf") if now is None or self._at_rest is None else now - self._at_rest

    def _give_turns(self) -> None:
        while self._waiting and (
            len(self._reading) < self._most or self._growth() < self._limits.max_queued_bytes
        ):
            read = next(iter(self._waiting))
            self._reading[read] = None
            self._waiting.pop(read).set()
        if self._is_crowded() and (self._watch is None or self._watch.done()):
            self._watch = asyncio.ensure_future(self._watch_while_crowded())

    def _is_crowded(self) -> bool:
        return len(self._waiting) + len(self._reading) > self._most

    async def _watch_while_crowded(self) -> None:
        limits = self._limits
        while self._is_crowded():
            await asyncio.sleep(_TICK_SECONDS)
            for read in self._reading:
                read.ticks += 1
            if self._waiting and next(iter(self._waiting)).is_older(self._patience):
                self._refuse_slow_reads(spared=self._most - _MAKING_WAY)
            elif self._growth() > limits.max_queued_bytes + limits.max_message_bytes:
                self._refuse_slow_reads(spared=self._allowed)
            self._give_turns()

    def _refuse_slow_reads(self, spared: int) -> None:
        for read in sorted(self._reading, key=lambda r: r.is_older(_STALLED_SECONDS))[spared:]:
            if read.ticks > _SLOW_TICKS:
                del self._reading[read]
                read.refusal = asyncio.ensure_future(self._abort(read.context))

    async def _abort(self, context: Any) -> None:
        """This ends the read too. Cancelling it would leak a message that had just arrived."""
        with suppress(grpc.aio.BaseError):
            await context.abort(*status_of(self._refusal()))

    def _refusal(self) -> LimitExceeded:
        what = "requests that are arriving, each of up to --max-message-bytes"
        return self._limits.exceeded("max_queued_bytes", what, ServerBusy)


def _resident_bytes() -> int | None:
    """The memory of this process, which only Linux tells."""
    try:
        with open("/proc/self/statm", "rb", buffering=0) as file:
            return int(file.read().split()[1]) * mmap.PAGESIZE
    except OSError:
        return None
