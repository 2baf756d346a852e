"""Telling light work from heavy work by trying it.

The size of a request says little about what a transformation, a distance or an identification
costs. So such work first runs as a trial, with a short time limit. Most of it ends within that.
The rest is stopped, and starts again where only other heavy work has to wait for it.
"""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class TookTooLong(BaseException):
    """A trial was stopped. As with KeyboardInterrupt, the work itself must not catch this."""


class SmallestFirst:
    """A semaphore that lets the smallest waiting job in first, and equal ones in order.

    However many large jobs are waiting for their trials, a small one waits for only one trial.
    """

    def __init__(self, places: int) -> None:
        self._free = places
        self._arrivals = itertools.count()
        self._waiting: dict[tuple[int, int], asyncio.Event] = {}  # by size and arrival

    @asynccontextmanager
    async def turn(self, size: int) -> AsyncIterator[None]:
        key = size, next(self._arrivals)
        admitted = self._waiting[key] = asyncio.Event()
        self._admit()
        try:
            await admitted.wait()
            yield
        finally:
            if admitted.is_set():
                self._free += 1
                self._admit()
            else:  # cancelled while it waited
                del self._waiting[key]

    def _admit(self) -> None:
        if self._free and self._waiting:
            self._free -= 1
            self._waiting.pop(min(self._waiting)).set()
