"""A worker process: it reads pickled jobs from standard input, and writes their outcomes."""

import copyreg
import logging
import math
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import IO, NamedTuple

from fastsep.core.errors import FastsepError
from fastsep.core.structure import Structure
from fastsep.engine.warm_up import load_stored
from fastsep.graph.seam import load_engine
from fastsep_server.trials import TookTooLong

OUT_OF_MEMORY = 3  # an exit status
# On Windows, writing to a closed pipe is a plain OSError.
PIPE_CLOSED = (OSError, EOFError, pickle.UnpicklingError)
# Python keeps much of the memory that it has freed, so a process ends after a job this long.
_LONG_JOB_SECONDS = 5
# A trial that cannot be interrupted ends its process, once it has run for this many time limits.
_OVERRUN = 4
_CHECK_SECONDS = 0.02
# The time limit of a trial while kernels are missing from the cache, so that it can compile them.
_SECONDS_WITH_COMPILING = 30


class Outcome(NamedTuple):
    """The result or the error of a job, and whether its process can take another."""

    result: object
    error: BaseException | None
    is_reusable: bool


def send(value: object, pipe: IO[bytes]) -> None:
    # Protocol 5 keeps arrays read-only. A graph's own way to unpickle would check it again.
    pickler = pickle.Pickler(pipe, 5)
    unchecked = {Structure: lambda graph: (Structure, tuple(vars(graph).values()))}
    pickler.dispatch_table = copyreg.dispatch_table | unchecked
    pickler.dump(value)
    pipe.flush()


def _serve(most_bytes: int, seconds: float, server: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd sends it to every process of a service
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # Windows never gives a process a new parent. There, one ends when it finds its pipes closed.
    if os.name == "posix":
        threading.Thread(target=_end_with, args=(server,), daemon=True).start()
    logging.disable()  # the server has already reported a cache that cannot be written
    _limit_memory(most_bytes)
    try:
        load_engine()
        # Load the kernels for trials now, or that would count against the first ones.
        must_compile = bool(seconds and load_stored())
        while True:
            work = pickle.load(sys.stdin.buffer)
            must_compile = must_compile and bool(load_stored())
            limit = _SECONDS_WITH_COMPILING if must_compile else seconds
            # As a plain tuple, since the server does not know this module as `__main__`.
            send(tuple(_outcome(work, limit)), sys.stdout.buffer)
            del work  # an idle process should hold no graph
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    except PIPE_CLOSED:  # the server has gone
        os._exit(0)


def _limit_memory(most_bytes: int) -> None:
    """Windows has no such limit, and macOS refuses to set it."""
    with suppress(AttributeError, ImportError, OSError, ValueError):
        import resource

        inherited, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if sys.platform == "linux" and not 0 <= inherited <= most_bytes:
            resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, hard))


def _outcome(work: Callable[[], object], seconds: float) -> Outcome:
    start = time.process_time()
    result = None
    error: BaseException | None = None
    try:
        result = _within(seconds, work) if seconds and os.name == "posix" else work()
    except MemoryError:
        raise
    except TookTooLong:
        error = TookTooLong()  # without the traceback, which holds all that the job had built
    except FastsepError as refusal:
        error = refusal
    except Exception:
        error = RuntimeError(traceback.format_exc())
    return Outcome(result, error, time.process_time() - start < _LONG_JOB_SECONDS)


def _within(seconds: float, work: Callable[[], object]) -> object:
    """Do the work, or interrupt it as Ctrl-C would once it has had that much processor time.

    The process lives on, so the next job need not wait for a new one. But Python handles no signal
    within one long call of compiled code. For that case, a second timer's signal kills.
    """
    deadline = time.process_time() + seconds

    def check(*_: object) -> None:
        nonlocal deadline
        if time.process_time() > deadline:
            deadline = math.inf
            raise TookTooLong

    # A timer of processor time might signal another thread, and leave this one asleep.
    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, _CHECK_SECONDS, _CHECK_SECONDS)
    signal.setitimer(signal.ITIMER_VIRTUAL, _OVERRUN * seconds)
    try:
        return work()
    finally:
        deadline = math.inf
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _end_with(server: int) -> None:
    """A server that is killed cannot end its processes, so each watches its parent."""
    while os.getppid() == server:
        time.sleep(0.2)
    os._exit(0)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
