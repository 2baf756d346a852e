"""Threads for everything that takes time, so that the event loop is always free for messages."""

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from typing import TypeVar

from fastsep.core.control import Control
from fastsep_server.trials import SmallestFirst, TookTooLong

T = TypeVar("T")

_FEW_ROWS = 16
# Work is estimated in visits to a node or an edge, at worst. This many take some milliseconds.
_LIGHT_VISITS = 4_000_000
# This many take about as long as the way to a thread and back. A row costs some on any graph.
_LOOP_VISITS, _ROW_VISITS = 10_000, 100
# As a call counts its request, which is 1 KiB and 128 bytes a field more than it has.
_LOOP_BYTES = 2**13
_SET_WEIGHT = 8  # a search for a set costs about as much as this many tests
# With fewer nodes, edges and bytes, work in proportion to a graph takes milliseconds.
_SMALL_GRAPH = 20_000
# With fewer nodes and edges, so does checking it against the rules of any kind.
TINY_GRAPH = 128
# A message of up to this many bytes is parsed or converted in milliseconds.
LIGHT_MESSAGE = 2**16
# A trial on a thread gets this long, and as long again for each so many nodes and edges.
_TRIAL_SECONDS = 0.1
_SIZE_A_TRIAL = 250_000


class Tier(Enum):
    """A kind of work. Each has its own threads and queue, so none waits behind a heavier kind."""

    QUESTIONS = auto()  # calls with only a few rows
    HEAVY_QUESTIONS = auto()
    BATCHES = auto()
    HEAVY_BATCHES = auto()
    LISTINGS = auto()
    HEAVY_LISTINGS = auto()
    GRAPHS = auto()  # building, storing and sending them
    HEAVY_GRAPHS = auto()
    TRIALS = auto()  # see trials.py
    LARGE_TRIALS = auto()  # those on large graphs, which get longer
    FORMULAS = auto()  # printing those that a worker process has found
    MESSAGES = auto()  # inflating them, parsing those with many fields, and converting JSON
    HEAVY_MESSAGES = auto()
    OVERSIZE = auto()  # any work on a request that, decoded, may be larger than the whole queue
    RELOADS = auto()


# These mostly run Python, so more threads would only compete for the interpreter lock.
_TRIAL_TIERS = (Tier.TRIALS, Tier.LARGE_TRIALS)
_TWO_THREADS = (Tier.GRAPHS, Tier.HEAVY_GRAPHS, Tier.FORMULAS, *_TRIAL_TIERS)
_ONE_THREAD = (Tier.MESSAGES, Tier.HEAVY_MESSAGES, Tier.OVERSIZE, Tier.RELOADS)


def batch_tier(has_sets: bool, rows: int, lanes: int, graph_size: int, message_bytes: int) -> Tier:
    """The tier of rows that go `lanes` at a time over a graph of that many nodes and edges."""
    weight = _SET_WEIGHT if has_sets else 1
    visits = weight * -(-rows // lanes) * (graph_size + lanes)
    if rows <= _FEW_ROWS:
        # Names are looked up in Python, at the cost of many visits each.
        is_light = visits + 64 * message_bytes <= _LIGHT_VISITS
        return Tier.QUESTIONS if is_light else Tier.HEAVY_QUESTIONS
    return Tier.BATCHES if visits + message_bytes // 4 <= _LIGHT_VISITS else Tier.HEAVY_BATCHES


def fits_the_loop(rows: int, graph_size: int, message_bytes: int) -> bool:
    """Whether rows that each take linear time are best answered on the event loop itself."""
    return rows * (graph_size + _ROW_VISITS) <= _LOOP_VISITS and message_bytes <= _LOOP_BYTES


def message_tier(size: int) -> Tier:
    return Tier.MESSAGES if size <= LIGHT_MESSAGE else Tier.HEAVY_MESSAGES


def listing_tier(graph_size: int) -> Tier:
    return Tier.LISTINGS if graph_size < _SMALL_GRAPH else Tier.HEAVY_LISTINGS


def graph_tier(size: int) -> Tier:
    return Tier.GRAPHS if size < _SMALL_GRAPH else Tier.HEAVY_GRAPHS


class Workers:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        sizes = dict.fromkeys(Tier, max(threads, 2)) | dict.fromkeys(_TWO_THREADS, 2)
        sizes |= dict.fromkeys(_ONE_THREAD, 1) | {Tier.QUESTIONS: threads + 2}
        self._pools = {tier: ThreadPoolExecutor(n, tier.name.lower()) for tier, n in sizes.items()}
        self._trials = {tier: SmallestFirst(sizes[tier]) for tier in _TRIAL_TIERS}

    async def trial(self, work: Callable[[], T], size: int, control: Control) -> T:
        """The result of work on a graph of that size, or `TookTooLong`. `control` stops it."""
        tier = Tier.TRIALS if size < _SMALL_GRAPH else Tier.LARGE_TRIALS
        seconds = _TRIAL_SECONDS * (1 + size / _SIZE_A_TRIAL)
        async with self._trials[tier].turn(size):
            timer = asyncio.get_running_loop().call_later(seconds, control.cancel)
            try:
                result = await self.run(tier, work, control.cancel)
            except Exception:
                if not control.flag[0]:
                    raise
            finally:
                timer.cancel()
        # Once told to stop, kernels leave their results unfinished. So nothing counts that the
        # work returned or raised after that.
        if control.flag[0]:
            raise TookTooLong
        return result

    async def run(
        self, tier: Tier, work: Callable[[], T], stop: Callable[[], None] | None = None
    ) -> T:
        """The result of `work`, on a thread of that tier. See `on_thread`."""
        return await on_thread(self._pools[tier], work, stop)


async def on_thread(
    pool: ThreadPoolExecutor, work: Callable[[], T], stop: Callable[[], None] | None
) -> T:
    """The result of `work`. If the caller is cancelled, so is the work, through `stop`."""
    job = pool.submit(work)
    try:
        return await asyncio.wrap_future(job)
    except asyncio.CancelledError:
        if stop:
            stop()
        # The call stays counted, and its graph held, for as long as a thread works for it.
        if not job.cancel():
            with contextlib.suppress(Exception):
                await asyncio.wrap_future(job)
        raise
