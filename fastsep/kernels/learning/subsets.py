"""Listing the tests of one level of a search for separators, a batch at a time.

A *task* tests one node x against each of its targets, given each subset of its pool that has the
level's size. The tasks take turns, a few subsets each. So a pair that one batch separates is left
out of the later ones, and most pairs that can be separated need few tests.
"""

from fastsep.kernels.learning.table import row_of
from fastsep.kernels.primitives import copy, list_of
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window


class Level(Bundle):
    """The tasks, how far each has got, and the current batch."""

    nodes: int
    size: int
    is_open: U8  # a matrix of the pairs that are still to be tested
    in_pool: U8  # a matrix. If [s, y] is set for each s of a subset, y tries that subset itself.

    node: I32
    target_start: I64
    target_stop: I64
    targets: I32
    pool_start: I64
    pool: I32

    chosen: I32  # each task's next subset, as `size` ascending indices into its pool
    queue: I32  # a ring of the tasks that have subsets left
    front: int
    waiting: int

    open_targets: I32  # working memory, with room for all nodes
    given: I32  # working memory, with room for one subset

    batch_rows: int
    table: I32  # with room for `batch_rows + nodes` rows
    is_independent: U8  # the verdict on each row


@kernel
def start_level(level: Level) -> None:
    """Queue each task that has a target and a subset, at its first subset."""
    for task in range(len(level.node)):
        has_target = level.target_start[task] < level.target_stop[task]
        if has_target and len(list_of(level.pool_start, level.pool, task)) >= level.size:
            level.queue[level.waiting] = task
            level.waiting += 1
            for i in range(level.size):
                level.chosen[task * level.size + i] = i


@kernel
def list_tests(level: Level) -> int:
    """Write the next batch to the table, and return its number of rows.

    The level is done when no task is waiting. Until then a batch may well be empty.
    """
    rows = 0
    tried = 0
    turn = level.batch_rows // max(level.waiting, 1)
    while level.waiting > 0 and tried < level.batch_rows:
        task = _dequeue(level)
        targets = _open_targets(level, task)
        pool = list_of(level.pool_start, level.pool, task)
        chosen = window(level.chosen, task * level.size, (task + 1) * level.size)
        turn_ends = min(tried + turn, level.batch_rows)
        has_more = len(targets) > 0
        while has_more:
            for i in range(level.size):
                level.given[i] = pool[chosen[i]]
            rows = _add_rows(level, level.node[task], targets, rows)
            tried += len(targets)
            has_more = _next_subset(chosen, len(pool))
            if tried >= turn_ends:
                break
        if has_more:
            _enqueue(level, task)
    return rows


@kernel
def close_pairs(level: Level, rows: int) -> int:
    """Close each pair that the batch separated, and return how many there are.

    The first row that separated each of them moves to the front of the table.
    """
    closed = 0
    for i in range(rows):
        if level.is_independent[i]:
            row = row_of(level.table, level.size, i)
            x = row[0]
            y = row[1]
            if level.is_open[x * level.nodes + y]:
                level.is_open[x * level.nodes + y] = 0
                level.is_open[y * level.nodes + x] = 0
                copy(row, row_of(level.table, level.size, closed))
                closed += 1
    return closed


@step
def _dequeue(level: Level) -> int:
    task: int = level.queue[level.front]
    level.front = (level.front + 1) % len(level.queue)
    level.waiting -= 1
    return task


@step
def _enqueue(level: Level, task: int) -> None:
    level.queue[(level.front + level.waiting) % len(level.queue)] = task
    level.waiting += 1


@step
def _open_targets(level: Level, task: int) -> Span:
    x = level.node[task]
    count = 0
    for y in window(level.targets, level.target_start[task], level.target_stop[task]):
        level.open_targets[count] = y
        count += level.is_open[x * level.nodes + y]
    return window(level.open_targets, 0, count)


@step
def _add_rows(level: Level, x: int, targets: Span, rows: int) -> int:
    """Add the tests of x given the current subset. Returns the new number of rows.

    A target is left out if it is in the subset. So is a lower one that tries the subset itself.
    """
    # Where the size is a constant, LLVM unrolls the loop over the subset.
    if level.size == 0:
        return _add_rows_of_size(level, x, targets, rows, 0)
    if level.size == 1:
        return _add_rows_of_size(level, x, targets, rows, 1)
    if level.size == 2:
        return _add_rows_of_size(level, x, targets, rows, 2)
    if level.size == 3:
        return _add_rows_of_size(level, x, targets, rows, 3)
    if level.size == 4:
        return _add_rows_of_size(level, x, targets, rows, 4)
    return _add_rows_of_size(level, x, targets, rows, level.size)


@step
def _add_rows_of_size(level: Level, x: int, targets: Span, rows: int, size: int) -> int:
    """Each row is written and only then kept or not, which avoids a branch."""
    nodes = level.nodes
    for y in targets:
        row = row_of(level.table, size, rows)
        row[0] = x
        row[1] = y
        is_given = False
        is_repeat = y < x
        for i in range(size):
            v = level.given[i]
            row[2 + i] = v
            is_given |= v == y
            is_repeat &= level.in_pool[v * nodes + y] != 0
        rows += 1 - int(is_given | is_repeat)
    return rows


@step
def _next_subset(chosen: Span, pool_size: int) -> bool:
    """Step to the next subset in lexicographic order. Returns whether there is one."""
    size = len(chosen)
    i = size - 1
    while i >= 0 and chosen[i] == pool_size - size + i:
        i -= 1
    if i < 0:
        return False
    chosen[i] += 1
    for j in range(i + 1, size):
        chosen[j] = chosen[j - 1] + 1
    return True
