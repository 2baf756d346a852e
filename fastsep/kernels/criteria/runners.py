"""From a criterion to the `Method` that runs it, one row at a time or on lanes."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

from fastsep.kernels.answers import NO, YES, AnswerBuffer
from fastsep.kernels.criteria import by_lanes
from fastsep.kernels.criteria.by_lanes import GIVEN_UP, LIVE, LaneRunner
from fastsep.kernels.criteria.by_row import RowRunner
from fastsep.kernels.criteria.rules import REACHED
from fastsep.kernels.flags import ALL_FLAGS, FOUND
from fastsep.kernels.lanes.block import RuleBlock, write_sets, write_verdicts
from fastsep.kernels.lanes.rows import Sweep
from fastsep.kernels.local.rows import Search
from fastsep.kernels.method import Method
from fastsep.kernels.questions import NO_CUT, TEST, Question, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.simd import flagged_in_64
from fastsep.kernels.runtime.span import is_raised
from fastsep.kernels.runtime.word import lowest_bit, no_lanes
from fastsep.kernels.scratch import Scratch, clear
from fastsep.kernels.snapshot import Snapshot

Criterion: TypeAlias = Callable[[Any, Any], None]


def method_of(criterion: Criterion, goal: int = TEST, cut: int = NO_CUT, **settings: Any) -> Method:
    """Both runners. A fair `weight` is the number of its searches that cross all the ancestors."""
    return Method(on_rows(criterion), goal, cut, lanes=on_lanes(criterion), **settings)


@functools.cache
def on_rows(criterion: Criterion) -> Search:
    """The search that answers one row."""

    def run(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
        s.verdict = YES
        s.label = 0
        criterion(RowRunner(g, s, q.batch.goal, q.batch.cut, budget), q)
        clear(s, ALL_FLAGS)
        s.label *= s.verdict != NO
        return s.verdict

    run.__name__ = run.__qualname__ = f"{criterion.__name__}_by_row"
    return step(run)


@step
def _begin(b: RuleBlock) -> None:
    b.status[LIVE] = b.status[GIVEN_UP] = no_lanes(b.status)
    for lane in range(b.loaded):
        b.status[LIVE] |= b.one_lane[lane]
        b.label[lane] = 0


@step
def _list_found(r: LaneRunner) -> None:
    """Make `active` the nodes of any lane's answer, by position, so that the sets ascend."""
    g, b = r.g, r.b
    by_lanes.forget(r, REACHED)
    is_found = b.states  # by position
    for first in range(0, len(g.position), 64):
        bits = flagged_in_64(b.flags, first, FOUND)
        while bits:
            is_found[g.position[first + lowest_bit(bits)]] = 1
            bits &= bits - 1
    size = 0
    for first in range(0, len(g.rank), 64):
        bits = flagged_in_64(is_found, first, 1)
        while bits:
            b.active[size] = g.rank[first + lowest_bit(bits)]
            size += 1
            bits &= bits - 1
    b.active_size = size


@step
def _write(r: LaneRunner, q: Questions, answers: AnswerBuffer) -> bool:
    """False if the pool has no room for the sets."""
    b, given_up = r.b, r.b.status[GIVEN_UP]
    rejected = ~(b.status[LIVE] | given_up)
    if len(answers.pool) == 0:
        write_verdicts(b, answers, rejected, given_up)
    else:
        _list_found(r)
        if not write_sets(r.g, b, q, answers, by_lanes.plane_of(b, FOUND), rejected, given_up):
            return False
    for lane in range(b.loaded if len(answers.label) else 0):
        row = b.row[lane]
        answers.label[row] = b.label[lane] * (answers.verdict[row] == YES)
    return True


@functools.cache
def on_lanes(criterion: Criterion) -> Sweep:
    """The sweep that answers a block of rows."""

    def run(g: Snapshot, b: RuleBlock, q: Questions, answers: AnswerBuffer) -> bool:
        r = LaneRunner(g, b, q.goal, q.cut, q.stop)
        _begin(b)
        criterion(r, q)
        written = not is_raised(q.stop) and _write(r, q, answers)
        by_lanes.forget(r, ALL_FLAGS | REACHED)
        return written

    run.__name__ = run.__qualname__ = f"{criterion.__name__}_by_lanes"
    return step(run)
