"""Worker processes, for work on a whole graph: parsing, checking, transforming and comparing.

Its time and memory can be far out of proportion to its request. On a thread it could be neither
stopped nor bounded, and its Python code would hold the interpreter lock against every other call.
`worker_process.py` is the other end of the pipes.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

from fastsep_server import telemetry, worker_process
from fastsep_server.settings import Limits
from fastsep_server.trials import SmallestFirst, TookTooLong
from fastsep_server.worker_process import OUT_OF_MEMORY, PIPE_CLOSED, Outcome, send
from fastsep_server.workers import on_thread

T = TypeVar("T")

# The processor time of a trial. Light work waits about this long for a process, at worst.
_TRIAL_SECONDS = 0.25
# Work on fewer nodes and edges is seldom heavy, so it does not even wait for larger graphs' trials.
_SMALL_TRIAL = 2000
# With more nodes and edges, sending the graph to a process would use up much of a trial.
_MOST_FOR_A_TRIAL = 2_000_000
# Against work at the server's own priority, heavy work then gets a quarter of a core.
_HEAVY_NICENESS = 5
_KILLED = -9  # by SIGKILL, as Linux does when the machine has no more memory


class Processes:
    """Separate pools, so that light work and reloads never wait for heavy work to end."""

    def __init__(self, limits: Limits) -> None:
        self._small_trials = _Pool(limits, 1, seconds=_TRIAL_SECONDS)
        self._trials = _Pool(limits, 2, seconds=_TRIAL_SECONDS)
        self._heavy = _Pool(limits, 2, niceness=_HEAVY_NICENESS)  # each may take much memory
        self._reloads = _Pool(limits, 1)

    async def run(self, work: Callable[[], T], size: int) -> T:
        """The result of work on a graph of about `size` nodes and edges. See `trials.py`.

        The work must survive pickle, and may be run twice. Cancelling the caller kills its process.
        """
        if size <= _MOST_FOR_A_TRIAL:
            pool = self._small_trials if size < _SMALL_TRIAL else self._trials
            with suppress(TookTooLong):
                return await pool.run(work, size)
        telemetry.HEAVY_JOBS.inc()
        try:
            return await self._heavy.run(work)
        finally:
            telemetry.HEAVY_JOBS.dec()

    async def run_for_reload(self, work: Callable[[], T]) -> T:
        """The result of work that no call of a client may delay."""
        return await self._reloads.run(work)


class _Pool:
    """Processes that take one job at a time. Each is started when a job finds none idle."""

    def __init__(self, limits: Limits, count: int, seconds: float = 0, niceness: int = 0) -> None:
        """A job gets that many `seconds` of processor time, where 0 means no limit."""
        self._limits = limits
        self._threads = ThreadPoolExecutor(count, "processes")  # each waits for one process
        self._seconds = seconds
        self._niceness = niceness
        self._turns = SmallestFirst(count)
        self._idle: list[subprocess.Popen[bytes]] = []

    async def run(self, work: Callable[[], T], size: int = 0) -> T:
        async with self._turns.turn(size):
            process, is_reusable = self._take(), False
            try:
                job = partial(self._exchange, process, work)
                result, error, is_reusable = await on_thread(self._threads, job, process.kill)
            finally:
                if is_reusable:
                    self._idle.append(process)
                else:
                    _end(process)
        if error:
            raise error
        return cast(T, result)

    def _exchange(self, process: Any, work: Callable[[], object]) -> Outcome:
        try:
            send(work, process.stdin)
            outcome = Outcome(*pickle.load(process.stdout))
        except PIPE_CLOSED:
            outcome = Outcome(None, self._cause_of_end(process.wait()), is_reusable=False)
        if not outcome.is_reusable:
            _end(process)  # here, off the event loop, as a large process is slow to end
        return outcome

    def _take(self) -> subprocess.Popen[bytes]:
        while self._idle:
            if (process := self._idle.pop()).poll() is None:
                return process
            _end(process)
        return self._start()

    def _start(self) -> subprocess.Popen[bytes]:
        arguments = self._limits.max_work_bytes, self._seconds, os.getpid()
        process = subprocess.Popen(
            # -P keeps the working directory out of the import path.
            [sys.executable, "-P", "-m", worker_process.__name__, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # its buffers would count as memory
            # In a group of its own it misses Ctrl-C, which is for the server. In a session of its
            # own, Linux would give it a full share of the processor whatever its niceness.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        if self._niceness and os.name == "posix":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + self._niceness)
        return process

    def _cause_of_end(self, status: int) -> BaseException:
        if status == OUT_OF_MEMORY:
            return self._limits.exceeded("max_work_bytes", "the memory for work on this graph")
        if status == _KILLED:
            return MemoryError()
        if os.name == "posix" and status == -signal.SIGVTALRM:
            return TookTooLong()
        return RuntimeError(f"a worker process ended with status {status}")


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()
