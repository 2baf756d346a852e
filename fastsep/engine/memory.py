"""Allocating what kernels work on. They allocate nothing themselves."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsep.catalog import Query
from fastsep.core.arrays import Bytes, Int32s
from fastsep.core.errors import Cancelled
from fastsep.core.sets import NodeSets
from fastsep.engine.control import Control
from fastsep.engine.plan import Method, Plan
from fastsep.engine.threads import cores
from fastsep.kernels import questions
from fastsep.kernels.lanes import block
from fastsep.kernels.local import scratch
from fastsep.kernels.questions import Column, Questions, Sheet
from fastsep.kernels.snapshot import Snapshot
from fastsep.request import EMPTY, Request

T = TypeVar("T", bound=np.generic)

# The most that one thread's planes may take at 512 lanes: enough for 1.6 million nodes.
LANE_BUDGET = 512 << 20
_ALIGNMENT = 64
_MARGIN_BYTES = 128
_TOUCHED_AT_ONCE = 2 << 20
_ONE_A_ROW, _SHARED = np.zeros(0, np.int64), np.zeros(1, np.int64)
_EMPTY_COLUMN = Column(indices=EMPTY.indices, offsets=_SHARED)
# Planes do not depend on the graph, so all graphs share a few buffers.
_idle_buffers: list[Bytes] = []


def int32s(size: int) -> Int32s:
    """Zeros, whose pages cost nothing until they are touched."""
    return np.zeros(size, np.int32)


def _own(size: int, dtype: type[T], make: Callable[..., NDArray[T]] = np.zeros) -> NDArray[T]:
    """An array that one thread writes all the time, with a margin on each side.

    If another thread's array shared a cache line with it, both would run at half their speed.
    """
    margin = _MARGIN_BYTES // np.dtype(dtype).itemsize
    return make(size + 2 * margin, dtype)[margin:-margin]


def new_scratch(g: Snapshot) -> scratch.Scratch:
    """Clear working memory for local searches on one thread."""
    nodes = len(g.position)
    words = nodes // 64 + 1
    return scratch.Scratch(
        area=_own(words, np.int64),
        summary=_own(words // 64 + 1, np.int64),
        flags=_own(64 * words, np.uint8),
        part=_own(nodes, np.int32),
        leader=_own(nodes + 2, np.int32),
        lowest=_own(nodes + 2, np.int32),
        trail=_own(nodes, np.int32),
        found=_own(nodes, np.int32),
        count=_own(scratch.COUNT_FIELDS, np.int64),
    )


def lanes_for(g: Snapshot, plan: Plan) -> int:
    """How many queries one block holds."""
    fits = len(block.PLANES) * len(g.position) * 512 // 8 <= LANE_BUDGET
    return plan.lanes or (512 if fits else 64)


@contextmanager
def borrow_block(g: Snapshot, plan: Plan, control: Control) -> Iterator[block.Block]:
    """Empty planes for one thread. Kernels leave them empty, so any graph can use them next."""
    nodes, lanes = len(g.position), lanes_for(g, plan)
    # The gap keeps one node's words in different planes from sharing a cache set.
    stride = -(-nodes // 64) * 64 + 13
    size = len(block.PLANES) * stride * lanes // 8
    try:
        buffer = _idle_buffers.pop()
    except IndexError:
        buffer = np.empty(0, np.uint8)
    if len(buffer) < size + _ALIGNMENT:
        buffer = _touched_zeros(size + _ALIGNMENT, control)
    skip = -buffer.ctypes.data % _ALIGNMENT
    words = buffer[skip : skip + size].view(np.int64).reshape(len(block.PLANES), stride, -1)
    planes = (block.Block if lanes == 512 else block.NarrowBlock)(
        row=_own(lanes, np.int64, np.empty),
        state=_own(block.STATE_FIELDS, np.int64),
        is_active=_own(nodes, np.uint8),
        edge=_own(len(g.parent), np.int64, np.empty),
        pending=_own(len(g.parent), np.int64, np.empty),
        active=_own(nodes, np.int32, np.empty),
        staged_position=_own(lanes * block.SHORT_ROW, np.int32, np.empty),
        staged_lane=_own(lanes * block.SHORT_ROW, np.int32, np.empty),
        spare=words[0, -1:],
        **{name: words[i, :nodes] for i, name in enumerate(block.PLANES)},
    )
    planes.state[block.MAX_SWEEPS] = plan.max_sweeps

    def give_back() -> None:
        words[0, -1] = 0
        if len(_idle_buffers) < 2 * cores():
            _idle_buffers.append(buffer)

    try:
        yield planes
    except Cancelled:  # raised between kernel calls, when the planes are empty
        give_back()
        raise
    give_back()


def _touched_zeros(size: int, control: Control) -> Bytes:
    """Fresh pages can take a second to fault in, which inside a sweep nothing could cancel."""
    buffer = np.empty(size, np.uint8)
    for start in range(0, size, _TOUCHED_AT_ONCE):
        control.check()
        buffer[start : start + _TOUCHED_AT_ONCE] = 0
    return buffer


def _column(sets: NodeSets, rows: int) -> Column:
    if sets is EMPTY:
        return _EMPTY_COLUMN
    offsets = _SHARED if len(sets) != rows else _ONE_A_ROW if sets.one_a_row else sets.offsets
    return Column(indices=sets.indices, offsets=offsets)


@functools.cache
def slots_of(query: Query) -> dict[str, str]:
    """The field of `Questions` that each of a query's columns goes into."""
    # The common checks ask least of `exclude`, so it takes what has no field of its own.
    given = "exclude" if "z" in query.columns else "z"
    others = {"given": given, "within": "x", "do": "exclude", "history": "exclude"}
    return {name: others.get(name, name) for name in query.columns}


def task_of(method: Method, plan: Plan) -> list[int]:
    """The values of `Questions.task`."""
    return [method.cut, method.goal, plan.shortcuts]


def questions_of(request: Request, method: Method, plan: Plan, stop: Bytes) -> Questions:
    """A request as kernels take it."""
    columns = dict.fromkeys(questions.Question._fields, _EMPTY_COLUMN)
    for name, sets in request.columns.items():
        columns[slots_of(request.query)[name]] = _column(sets, request.rows)
    return Questions(**columns, task=np.array(task_of(method, plan), np.int64), stop=stop)


def new_sheet(rows: int, pool: int) -> Sheet:
    """A sheet with every row open. With no pool, it holds verdicts only."""
    return Sheet(
        verdict=np.full(rows, questions.OPEN, np.uint8),
        start=np.empty(rows if pool else 0, np.int64),
        size=int32s(rows if pool else 0),
        pool=np.empty(pool, np.int32),
        tally=np.zeros(questions.TALLY_FIELDS, np.int64),
    )


def with_pool(sheet: Sheet, size: int) -> Sheet:
    """A sheet for the same rows with a tally and a pool of its own, which start as copies."""
    pool, tally = np.empty(size, np.int32), _own(questions.TALLY_FIELDS, np.int64)
    tally[:] = sheet.tally
    if used := tally[questions.USED]:
        pool[:used] = sheet.pool[:used]
    tally[questions.WANTED] = 0
    return Sheet(verdict=sheet.verdict, start=sheet.start, size=sheet.size, pool=pool, tally=tally)
