"""Processes for work on a whole graph that runs as Python: parsing, checking and transforming.

Its time and memory can be far out of proportion to its request. On a thread it could be neither
stopped nor bounded, and would hold the interpreter lock against every other call.
"""

import asyncio
import copyreg
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any, TypeVar, cast

from fastsep.core.errors import FastsepError
from fastsep.core.structure import Structure
from fastsep.remote.settings import Limits
from fastsep_server.workers import MOST_PROCESSES, Tier, Workers

T = TypeVar("T")
# The result or the error of a job, and whether its process can take another.
_Outcome = tuple[object, Exception | None, bool]

_OUT_OF_MEMORY = 3  # an exit status
_KILLED = -9  # by SIGKILL, as Linux does when the machine has no more memory
# On Windows, writing to a closed pipe is a plain OSError.
_PIPE_CLOSED = (OSError, EOFError, pickle.UnpicklingError)
# Python keeps much of the memory that it has freed, so a process ends after a job this long.
_LONG_JOB_SECONDS = 5


class Processes:
    """Each is started when a job finds none idle."""

    def __init__(self, limits: Limits, workers: Workers) -> None:
        self._limits = limits
        self._workers = workers
        self._turns = asyncio.Semaphore(MOST_PROCESSES)
        self._idle: list[subprocess.Popen[bytes]] = []

    async def run(self, work: Callable[[], T]) -> T:
        """The result of work that survives pickle. Cancelling the caller kills the process."""
        async with self._turns:
            process, is_reusable = self._take(), False
            try:
                job = partial(self._exchange, process, work)
                result, error, is_reusable = await self._workers.run(
                    Tier.PROCESSES, job, process.kill
                )
            finally:
                (self._idle.append if is_reusable else _end)(process)
        if error:
            raise error
        return cast(T, result)

    def _exchange(self, process: Any, work: Callable[[], object]) -> _Outcome:
        try:
            _send(work, process.stdin)
            result, error, is_reusable = pickle.load(process.stdout)
        except _PIPE_CLOSED:
            raise self._cause_of_end(process.wait()) from None
        if not is_reusable:
            _end(process)  # here, as a large process is slow to end
        return result, error, is_reusable

    def _take(self) -> subprocess.Popen[bytes]:
        while self._idle:
            if (process := self._idle.pop()).poll() is None:
                return process
            _end(process)
        # -P keeps the working directory out of the import path.
        words = (sys.executable, "-P", "-m", __name__, self._limits.max_work_bytes, os.getpid())
        return subprocess.Popen(
            list(map(str, words)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # its buffers would count as memory
            # Ctrl-C is for the server, which drains. Each system heeds one of these.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def _cause_of_end(self, status: int) -> Exception:
        if status == _OUT_OF_MEMORY:
            return self._limits.exceeded("max_work_bytes", "the memory for work on this graph")
        if status == _KILLED:
            return MemoryError()
        return RuntimeError(f"a worker process ended with status {status}")


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()


def _send(value: object, pipe: IO[bytes]) -> None:
    # Protocol 5 keeps arrays read-only. A graph's own way to unpickle would check it again.
    pickler = pickle.Pickler(pipe, 5)
    unchecked = {Structure: lambda graph: (Structure, tuple(vars(graph).values()))}
    pickler.dispatch_table = copyreg.dispatch_table | unchecked
    pickler.dump(value)
    pipe.flush()


def _serve(most_bytes: int, server: int) -> None:
    """The life of a process."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd sends it to all of a service
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # Windows never gives a process a new parent. There, one ends when it finds its pipes closed.
    if os.name == "posix":
        threading.Thread(target=_end_with, args=(server,), daemon=True).start()
    logging.disable()  # the server has reported a cache that cannot be written
    _limit_memory(most_bytes)
    try:
        while True:
            _send(_outcome(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)
    except _PIPE_CLOSED:  # the server has gone
        os._exit(0)


def _limit_memory(most_bytes: int) -> None:
    """Windows has no such limit, and macOS refuses to set it."""
    with suppress(AttributeError, ImportError, OSError, ValueError):
        import resource

        inherited, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if sys.platform == "linux" and not 0 <= inherited <= most_bytes:
            resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, hard))


def _outcome(work: Callable[[], object]) -> _Outcome:
    start, result = time.process_time(), None
    error: Exception | None = None
    try:
        result = work()
    except MemoryError:
        raise
    except FastsepError as refusal:
        error = refusal
    except Exception:
        error = RuntimeError(traceback.format_exc())
    return result, error, time.process_time() - start < _LONG_JOB_SECONDS


def _end_with(server: int) -> None:
    """A server that is killed cannot end its processes."""
    while os.getppid() == server:
        time.sleep(0.2)
    os._exit(0)


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
