"""Listings for `async for`, and the limit on how many of them are open on a server.

Each open listing holds a turn. If it kept that until it was read to its end, nested listings could
deadlock: the outer one's reader would wait for a turn for the inner one. So when listings are
waiting, an idle one has its call cancelled. It resumes when it is next read, as it would after any
interruption. Other calls have turns of their own.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any, Generic, Self, TypeVar
from weakref import WeakValueDictionary

from fastsep.aio import bridge
from fastsep.core.errors import Cancelled
from fastsep.remote.connection import Connection

T = TypeVar("T")

_END: Any = object()
# One message can hold a second's worth of items, so other tasks get their turn after this many.
_ITEMS_IN_A_ROW = 128
# To resume, the server lists all earlier items again, so a reader that only pauses is left alone.
_IDLE_SECONDS = 0.5


class _Turns:
    """For the listings of one client in one event loop: half of the server's calls."""

    def __init__(self, client: Connection) -> None:
        self._free = asyncio.Semaphore(max(1, client.limits["max-calls"] // 2))
        self._queue = asyncio.Lock()
        self._readers: dict[Any, _Reader] = {}  # by their calls

    async def take(self) -> None:
        async with self._queue:
            while True:
                if self._free.locked() and self._readers:
                    call, reader = min(self._readers.items(), key=lambda each: each[1].idle_since)
                    if time.monotonic() - reader.idle_since > _IDLE_SECONDS:
                        call.cancel()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_IDLE_SECONDS / 4):
                        await self._free.acquire()
                        return

    def keep_until_ended(self, call: Any, reader: "_Reader") -> None:
        self._readers[call] = reader
        bridge.when_ended(call, partial(self.give_back, call))

    def give_back(self, call: Any = None) -> None:
        self._readers.pop(call, None)
        self._free.release()


# By event loop and client, while any listing holds or awaits one.
_turns = WeakValueDictionary[object, _Turns]()


class _Reader(bridge.InTask):
    """How one listing waits. It is separate so that an open call keeps no `AsyncListing` alive."""

    def __init__(self, client: Connection) -> None:
        self._client = client
        self._call: Any = None
        self._is_closed = False
        self.idle_since = inf

    def listing(self, start: Callable[[], Any]) -> Any:
        turns = _turns.setdefault((asyncio.get_running_loop(), self._client), _Turns(self._client))
        bridge.wait(turns.take())
        try:
            self.require_open()
            self._call = start()
        except BaseException:
            turns.give_back()
            raise
        turns.keep_until_ended(self._call, self)
        return self._call

    def require_open(self) -> None:
        # An asynchronous generator would now just stop, as if the listing were complete.
        if self._is_closed:
            raise Cancelled("the listing was interrupted or closed; start it again")

    def close(self) -> None:
        self._is_closed = True
        if self._call is not None:
            self._call.cancel()


class AsyncListing(Generic[T]):
    """Items for `async for`. The first step starts the call, and so raises any error of the input.

    Tasks may share it, and then each item goes to one of them. Dropping it, `aclose`, or cancelling
    the task that is fetching an item cancels the call.
    """

    def __init__(self, client: Connection, start: Callable[[], Iterator[T]]) -> None:
        def items() -> Iterator[T]:
            yield from start()

        self._items, self._count = items(), 0
        self._reader, self._stepping = _Reader(client), asyncio.Lock()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        reader = self._reader
        async with self._stepping:
            self._count, reader.idle_since = self._count + 1, inf
            try:
                if not self._count % _ITEMS_IN_A_ROW:
                    await asyncio.sleep(0)
                reader.require_open()
                item: T = await bridge.run(partial(next, self._items, _END), reader)
            except BaseException:
                await self.aclose()
                raise
            reader.idle_since = time.monotonic()
        if item is _END:
            raise StopAsyncIteration
        return item

    async def aclose(self) -> None:
        """Cancel the call."""
        self._reader.close()
        self._items = iter(())
