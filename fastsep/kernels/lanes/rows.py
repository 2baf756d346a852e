"""Running a lane query over the rows of a batch."""

import functools
from collections.abc import Callable
from typing import TypeAlias

from fastsep.kernels.lanes.block import LOADED, Block, release
from fastsep.kernels.questions import CUT, NO_CUT, OPEN, Questions, Sheet
from fastsep.kernels.runtime.jit import Kernel
from fastsep.kernels.runtime.span import is_raised
from fastsep.kernels.snapshot import Snapshot

Sweep: TypeAlias = Callable[[Snapshot, Block, Questions, Sheet], bool]


@functools.cache
def over_blocks(sweep: Sweep) -> Kernel[[Snapshot, Block, Questions, Sheet, int, int, int], int]:
    """The kernel that packs the open rows of a range into blocks, and returns where it stopped."""

    def run(
        g: Snapshot, b: Block, q: Questions, sheet: Sheet, start: int, stop: int, blocks: int
    ) -> int:
        for _ in range(blocks):
            row, loaded = start, 0
            while row < stop and loaded < len(b.row):
                b.row[loaded] = row
                loaded += sheet.verdict[row] == OPEN
                row += 1
            if loaded == 0:
                return stop
            b.state[LOADED] = loaded
            written = sweep(g, b, q, sheet)
            release(b, q.task[CUT] != NO_CUT)
            if not written or is_raised(q.stop):
                break
            start = row
        return start

    return Kernel(run, f"lanes_{sweep.__name__}")
