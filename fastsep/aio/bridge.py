"""Running the blocking client's own code in a task, as SQLAlchemy does for its asyncio API.

The code runs in a greenlet, on the event loop's thread. Wherever it would block, its `Waiter`
switches to the task with something to await. The result is switched back in, and an exception is
thrown in: so a cancellation unwinds that code as Ctrl-C would.

The channel is the blocking client's too, used through its futures. `grpc.aio` can report an upload
that the server ends early as a cancellation or as INTERNAL, which would defeat recovery.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

from fastsep.core.waiting import WAITER, Waiter

T = TypeVar("T")

_shared: dict[Hashable, asyncio.Event] = {}  # the work that is under way, by event loop and key


async def run(work: Callable[[], T], waiter: "InTask | None" = None) -> T:
    """The result of `work`, which lets other tasks go on whenever it waits."""

    def start() -> T:
        WAITER.set(waiter or _IN_TASK)
        return work()

    child = greenlet(start)
    child.gr_context = copy_context()  # a copy, so that the waiter stays out of the task's own
    value: Any = child.switch()
    while not child.dead:
        try:
            result = await value
        except BaseException as error:
            # Without this frame, which holds `work`. gRPC's errors are in reference cycles, so a
            # listing that has recovered from one would otherwise keep its call after it is dropped.
            below = error.__traceback__ and error.__traceback__.tb_next
            value = child.throw(type(error), error.with_traceback(below), below)
        else:
            value = child.switch(result)
    return value  # type: ignore[no-any-return]


def wait(awaitable: Awaitable[T]) -> T:
    """Await something, from within the work that `run` was given."""
    task: Any = getcurrent().parent
    return task.switch(awaitable)  # type: ignore[no-any-return]


def when_ended(call: Any, then: Callable[[], None]) -> None:
    """Have the running event loop run `then`, once a gRPC call has ended."""
    loop = asyncio.get_running_loop()

    def tell(_: object) -> None:
        with suppress(RuntimeError):  # the loop has closed, after it cancelled the task
            loop.call_soon_threadsafe(then)

    call.add_done_callback(tell)


def _on_thread(pool: ThreadPoolExecutor | None, work: Callable[..., T], *args: object) -> T:
    """As `asyncio.to_thread`, with a waiter that blocks: a thread has no task to switch to."""
    context = copy_context()
    context.run(WAITER.set, Waiter())
    return wait(asyncio.get_running_loop().run_in_executor(pool, context.run, work, *args))


class InTask(Waiter):
    def call(self, method: Any, request: object, **options: Any) -> Any:
        self.until_ended(call := method.future(request, **options))
        return call.result()

    def until_ended(self, call: Any) -> None:
        if call.done():
            return
        when_ended(call, (ended := asyncio.Event()).set)
        try:
            wait(ended.wait())
        finally:
            call.cancel()  # which does nothing to a call that has ended

    def responses(self, call: Any) -> Iterator[Any]:
        """gRPC has no future for a stream's next message, so each stream has a thread to read it.

        In a shared pool, streams that are slow to yield would hold up the others.
        """
        reader = ThreadPoolExecutor(1, "fastsep-stream")
        try:
            while (response := _on_thread(reader, next, call, None)) is not None:
                yield response
        finally:
            call.cancel()
            reader.shutdown(wait=False)

    def sleep(self, seconds: float) -> None:
        wait(asyncio.sleep(seconds))

    def compute(self, work: Callable[[], T]) -> T:
        return _on_thread(None, work)

    def share(self, key: Hashable, work: Callable[[], None]) -> None:
        key = asyncio.get_running_loop(), key
        if under_way := _shared.get(key):
            wait(under_way.wait())
            return
        _shared[key] = asyncio.Event()
        try:
            work()
        finally:
            _shared.pop(key).set()


_IN_TASK = InTask()
