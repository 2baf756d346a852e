"""The thread pool. Kernels release the GIL, so plain threads run them side by side."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _new_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="fastsep")


_pool: ThreadPoolExecutor
_new_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_pool)  # a child inherits the pool but not its threads


def interruptibly(work: Callable[[], R], abandon: Callable[[], None]) -> R:
    """`work`, which Ctrl-C can `abandon` even in the middle of a kernel.

    Python handles signals only on the main thread, and not while that is in compiled code.
    """
    if threading.current_thread() is not threading.main_thread():
        return work()
    with ThreadPoolExecutor(1, thread_name_prefix="fastsep") as aside:
        try:
            wait([future := aside.submit(work)])
        except BaseException:
            abandon()
            raise
    return future.result()


def run_all(
    work: Callable[[T], R], items: Sequence[T], threads: int, abandon: Callable[[], None]
) -> list[R]:
    """`work` on each item, with results in order. If one fails, `abandon` stops the others.

    The caller's thread works too, so a call gets on even while the pool is busy with other calls.
    """
    if threads == 1 or len(items) == 1:
        return [work(item) for item in items]
    results: dict[int, R] = {}
    errors: list[BaseException] = []
    queue = iter(list(enumerate(items)))

    def drain() -> None:
        try:
            for i, item in queue:
                results[i] = work(item)
        except BaseException as error:
            errors.append(error)
            abandon()

    helpers = [_pool.submit(drain) for _ in range(min(threads, len(items)) - 1)]
    drain()
    try:
        wait([helper for helper in helpers if not helper.cancel()])
    except BaseException:
        abandon()
        raise
    if errors:
        raise errors[0]
    return [results[i] for i in range(len(items))]
