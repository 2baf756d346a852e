"""Threads for everything that takes time, so that the event loop only moves messages."""

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from typing import TypeVar

from fastsep.catalog import Shape
from fastsep.engine import Control

T = TypeVar("T")

_FEW_ROWS = 16
_LANES = 512
# In visits to a node or an edge, at worst. This many take some milliseconds.
_LIGHT_VISITS = 4_000_000
_SET_WEIGHT = 8


class Tier(Enum):
    """Each has threads and a queue of its own, so that work never waits behind a heavier kind."""

    SINGLE = auto()  # a few questions
    LIGHT = auto()
    HEAVY = auto()
    GRAPHS = auto()  # building and storing large graphs


def tier_of(shape: Shape, rows: int, graph_size: int, lanes: int = _LANES) -> Tier:
    """The tier of a batch, on a graph with that many nodes and edges, `lanes` rows at a time."""
    if rows <= _FEW_ROWS:
        return Tier.SINGLE
    visits = -(-rows // lanes) * (graph_size + lanes)
    weight = 1 if shape is Shape.TEST else _SET_WEIGHT
    return Tier.LIGHT if weight * visits <= _LIGHT_VISITS else Tier.HEAVY


class Workers:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        sizes = dict.fromkeys(Tier, max(threads, 2)) | {Tier.SINGLE: threads + 2, Tier.GRAPHS: 2}
        self._pools = {tier: ThreadPoolExecutor(n, tier.name.lower()) for tier, n in sizes.items()}

    async def run(self, tier: Tier, work: Callable[[], T], control: Control | None = None) -> T:
        """The result of `work`. If the caller is cancelled, so is the work, through `control`."""
        job = self._pools[tier].submit(work)
        try:
            return await asyncio.wrap_future(job)
        except asyncio.CancelledError:
            if control:
                control.cancel()
            # The call stays counted, and its graph held, for as long as a thread works for it.
            if not job.cancel():
                with contextlib.suppress(Exception):
                    await asyncio.wrap_future(job)
            raise
