"""Running a lane query over the rows of a batch."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

from fastsep.kernels.answers import HARD, OPEN, AnswerBuffer
from fastsep.kernels.index.forest import ENTER, tree_entry
from fastsep.kernels.lanes.block import Block, Lanes, release
from fastsep.kernels.primitives import build_adjacency
from fastsep.kernels.questions import Questions, members
from fastsep.kernels.runtime.bundle import I64, U8, Bundle
from fastsep.kernels.runtime.jit import Kernel, kernel, step
from fastsep.kernels.runtime.span import is_raised
from fastsep.kernels.snapshot import Snapshot, has_indexes

# A function that answers one block. The annotation of its second parameter gives the block's class.
Sweep: TypeAlias = Callable[[Snapshot, Any, Questions, AnswerBuffer], bool]

BUCKETS = 256


class Queue(Bundle):
    """The rows that wait for a lane."""

    rows: I64


class Sorting(Bundle):
    """The input, the working arrays and the output of `sort_rows`."""

    rows: I64
    bucket: U8  # of each row
    start: I64  # of each bucket, and the end of the last
    into: I64


@kernel
def count_unsettled(answers: AnswerBuffer, start: int, stop: int) -> int:
    """How many rows of a range are HARD, in the high half, and how many OPEN, in the low."""
    hard = still_open = 0
    for row in range(start, stop):
        hard += answers.verdict[row] == HARD
        still_open += answers.verdict[row] == OPEN
    return hard << 32 | still_open


@kernel
def list_open_rows(answers: AnswerBuffer, queue: Queue, start: int, stop: int) -> None:
    """Fill the queue, which has room for one more than there are."""
    count = 0
    for row in range(start, stop):
        queue.rows[count] = row
        count = min(count + (answers.verdict[row] == OPEN), len(queue.rows) - 1)


@kernel
def sort_rows(g: Snapshot, q: Questions, s: Sorting) -> None:
    """Sort the rows by the later of their x and y, so that those of a block share their ancestors.

    Nodes of about the same rank share most. But with under two edges a node, a graph is nearly its
    spanning forest, and nodes share most with the rest of their subtree.
    """
    is_tree_like = has_indexes(g) and len(g.parent) < 2 * len(g.position)
    scale = (BUCKETS << 32) // len(g.position)
    for i in range(len(s.rows)):
        last = 0
        for positions in (members(q.x, s.rows[i]), members(q.y, s.rows[i])):
            if len(positions) > 0:
                last = max(last, g.rank[positions[0]])
        key = tree_entry(g, last)[ENTER] if is_tree_like else last
        s.bucket[i] = BUCKETS - 1 - (key * scale >> 32)
    build_adjacency(s.bucket, s.rows, s.start, s.into)


def block_class(sweep: Sweep) -> type[Lanes]:
    """The kind of block that a sweep takes, at its full width."""
    kind: type[Lanes] = sweep.__annotations__["b"]
    return kind


@step
def _leave_as_is(b: Lanes) -> None:
    """Do nothing, since a criterion's runner empties its own planes."""


@functools.cache
def over_blocks(
    sweep: Sweep,
) -> Kernel[[Snapshot, Any, Questions, AnswerBuffer, Queue, int, int], int]:
    """The kernel that answers a range of the queue in blocks, and returns where it stopped."""
    empty = release if block_class(sweep) is Block else _leave_as_is

    def run(
        g: Snapshot, b: Block, q: Questions, out: AnswerBuffer, queue: Queue, start: int, stop: int
    ) -> int:
        while start < stop:
            b.loaded = loaded = min(len(b.row), stop - start)
            for lane in range(loaded):
                b.row[lane] = queue.rows[start + lane]
            written = sweep(g, b, q, out)
            empty(b)
            if not written or is_raised(q.stop):
                break
            start += loaded
        return start

    run.__annotations__["b"] = block_class(sweep)
    return Kernel(run, f"lanes_{sweep.__name__}")
