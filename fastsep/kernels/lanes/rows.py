"""Running a lane query over the rows of a batch."""

import functools
from collections.abc import Callable
from typing import TypeAlias

from fastsep.kernels.lanes.block import LOADED, Block, release
from fastsep.kernels.questions import CUT, NO_CUT, Questions, Sheet, members
from fastsep.kernels.runtime.bundle import I64, U8, Bundle
from fastsep.kernels.runtime.jit import Kernel, kernel
from fastsep.kernels.runtime.span import is_raised
from fastsep.kernels.snapshot import Snapshot

Sweep: TypeAlias = Callable[[Snapshot, Block, Questions, Sheet], bool]

BANDS = 256


class Queue(Bundle):
    """The rows that wait for a lane."""

    rows: I64


class Sorting(Bundle):
    """The input, the working arrays and the output of `sort_by_depth`."""

    rows: I64
    band: U8  # of each row
    start: I64  # BANDS zeros
    into: I64


@kernel
def sort_by_depth(g: Snapshot, q: Questions, s: Sorting) -> None:
    """Put the rows whose x or y comes last in the graph first, by a counting sort.

    A block sweeps the ancestors of all its rows, and rows at the same depth share more of them.
    """
    scale = (BANDS << 32) // len(g.position)
    for i in range(len(s.rows)):
        last = 0
        for positions in (members(q.x, s.rows[i]), members(q.y, s.rows[i])):
            if len(positions) > 0:
                last = max(last, g.rank[positions[0]])
        band = BANDS - 1 - (last * scale >> 32)
        s.band[i] = band
        s.start[band] += 1
    taken = 0
    for band in range(BANDS):
        taken, s.start[band] = taken + s.start[band], taken
    for i in range(len(s.rows)):
        band = s.band[i]
        s.into[s.start[band]] = s.rows[i]
        s.start[band] += 1


@functools.cache
def over_blocks(sweep: Sweep) -> Kernel[[Snapshot, Block, Questions, Sheet, Queue, int, int], int]:
    """The kernel that answers a range of the queue in blocks, and returns where it stopped."""

    def run(
        g: Snapshot, b: Block, q: Questions, sheet: Sheet, queue: Queue, start: int, stop: int
    ) -> int:
        while start < stop:
            b.state[LOADED] = loaded = min(len(b.row), stop - start)
            for lane in range(loaded):
                b.row[lane] = queue.rows[start + lane]
            written = sweep(g, b, q, sheet)
            release(b, q.task[CUT] != NO_CUT)
            if not written or is_raised(q.stop):
                break
            start += loaded
        return start

    return Kernel(run, f"lanes_{sweep.__name__}")
