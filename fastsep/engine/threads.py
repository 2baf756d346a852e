"""The thread pool. Kernels release the GIL, so plain threads run them side by side."""

import functools
import math
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Where a container sees its processor quota and the period of that quota: cgroup v2, then v1.
_QUOTA_FILES = (
    ["/sys/fs/cgroup/cpu.max"],
    ["/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us"],
)


def cores() -> int:
    """How many cores this process may use, by its affinity and by its container's quota."""
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(seen, _quota() or seen)


@functools.cache
def _quota() -> int | None:
    """The container's quota in cores, rounded up. "max" and -1 mean that it has none."""
    for files in _QUOTA_FILES:
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join(Path(file).read_text() for file in files).split())
            if quota > 0:
                return math.ceil(quota / period)
    return None


def _new_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(cores(), thread_name_prefix="fastsep")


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

    The caller's thread works too, so a call makes progress even while others fill the pool.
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
