"""Compiling ahead of the first query, in a process for each core.

Threads would not do: numba holds the interpreter lock, and llvmlite a lock of its own.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastsep.core.errors import FastsepError
from fastsep.engine.threads import cores, run_all
from fastsep.kernels.catalog import Variant, first_variants, variants, variants_of
from fastsep.kernels.method import Method
from fastsep.kernels.runtime import cache, jit, machine

# Each takes about 200 MB, and a container may see many more cores than it has memory for.
_MOST_PROCESSES = 8
_BACKGROUND_NICENESS = 10

# What becomes of each kernel: its code for this processor, and what kept that from being stored.
_Take = Callable[[Variant, bytes, OSError | None], None]


def fill_cache(every_level: bool, on_progress: Callable[[int, int], None]) -> tuple[int, int, Path]:
    """Store every kernel. Gives how many were compiled, how many there are, and their folder."""
    levels = machine.LEVELS if every_level else (machine.LEVEL,)
    missing = [
        each
        for each in variants()
        if not all(each.kernel.stored(each.classes, level) for level in levels)
    ]
    done, folder = [], cache.folder().parent

    def take(variant: Variant, code: bytes, failure: OSError | None) -> None:
        if failure:
            raise FastsepError(
                f"cannot write compiled code to {folder}: {failure.strerror}; "
                "set NUMBA_CACHE_DIR to another folder"
            )
        done.append(variant)
        on_progress(len(done), len(missing))

    _compile(missing, levels, cores(), 0, take)
    return len(missing), len(variants()), folder


def is_loaded(method: Method) -> bool:
    """Whether a batch by this method would find its kernels, once `load_first` is done."""
    return all(each.kernel.is_loaded(each.classes) for each in variants_of(method))


def load_first(processes: int) -> bool:
    """Get the kernels for separation and adjustment, and any others that are in the cache.

    True if that is all of them.
    """
    missing, first = load_stored(), first_variants()
    _compile([each for each in first if each in missing], (), processes, 0, _load)
    rest = [each for each in missing if each not in first]
    for each in rest:
        each.kernel.is_deferred = True
    return not rest


def load_rest(processes: int) -> None:
    """Get all other kernels, with the processor time that queries leave."""
    try:
        _compile(load_stored(), (), processes, _BACKGROUND_NICENESS, _load)
    finally:
        for each in variants():
            each.kernel.is_deferred = False


def load_stored() -> list[Variant]:
    """Load every kernel that is in the cache. Gives those that have yet to be compiled."""
    missing = []
    for each in variants():
        if each.kernel.is_loaded(each.classes):
            continue
        if code := each.kernel.stored(each.classes):
            each.kernel.load(each.classes, code)
        else:
            missing.append(each)
    return missing


def _load(variant: Variant, code: bytes, failure: OSError | None) -> None:
    variant.kernel.load(variant.classes, code)
    if failure:
        jit.warn_once(failure)


def _compile(
    wanted: list[Variant], levels: Sequence[str], processes: int, niceness: int, take: _Take
) -> None:
    if not wanted:
        return
    # The kernels for lanes share many steps, which a process translates once, and so do the others.
    # So each process keeps to one end of the queue.
    queue = deque(sorted(wanted, key=lambda each: each.kernel.name.startswith("lanes")))
    count = min(processes, _MOST_PROCESSES, len(wanted))

    def from_an_end(pop: Callable[[], Variant]) -> Iterator[Variant]:
        with suppress(IndexError):
            while True:
                yield pop()

    def use_a_process(number: int) -> None:
        own = from_an_end(queue.pop if number % 2 else queue.popleft)
        for variant, (code, failure) in _in_a_process(own, levels, niceness):
            take(variant, code, failure)

    run_all(use_a_process, range(count), count, queue.clear)


def _in_a_process(
    queue: Iterator[Variant], levels: Sequence[str], niceness: int
) -> Iterator[tuple[Variant, Any]]:
    """The code comes back through a pipe, so this works even where nothing can be stored."""
    process: Any = subprocess.Popen(
        # -P keeps the working directory out of the import path.
        [sys.executable, "-P", "-m", __name__, cache.SOURCES, machine.LEVEL, str(niceness)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # The child must import the same fastsep, which may be in a zip file added to sys.path.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)},
        # Ctrl-C is for the parent. Each system heeds one of these.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    with suppress(BrokenPipeError), process:
        for variant in queue:
            try:
                pickle.dump((variants().index(variant), levels), process.stdin)
                process.stdin.flush()
                outcome = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                cause = f"its process ended with status {process.wait()}"
                raise FastsepError(f"cannot compile {variant.kernel.name}: {cause}") from None
            yield variant, outcome


def _serve(sources: str, level: str, niceness: str) -> None:
    """The life of a process. It ends when its parent closes the pipes, or is gone."""
    if (sources, level) != (cache.SOURCES, machine.LEVEL):
        sys.exit("fastsep was upgraded or moved to another processor while it was running")
    if hasattr(os, "nice"):
        os.nice(int(niceness))
    gc.set_threshold(200_000)  # nearly all that numba makes lasts until the end
    with suppress(EOFError, BrokenPipeError):
        while True:
            index, levels = pickle.load(sys.stdin.buffer)
            kernel, classes = variants()[index]
            pickle.dump(kernel.compile(classes, levels), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    os._exit(0)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
