"""Allocating what kernels work on. They allocate nothing themselves."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsep.backend.request import EMPTY
from fastsep.core.arrays import Bytes, Int32s, Int64s
from fastsep.core.control import Control
from fastsep.core.errors import Cancelled
from fastsep.core.sets import NodeSets
from fastsep.engine.plan import Plan
from fastsep.engine.threads import cores
from fastsep.kernels.answers import OPEN, AnswerBuffer
from fastsep.kernels.flow.network import VERTICES_A_NODE, FlowScratch
from fastsep.kernels.flow.push_relabel import MOST_RISES
from fastsep.kernels.lanes import block
from fastsep.kernels.local.bidirectional import QUEUES
from fastsep.kernels.method import Method
from fastsep.kernels.questions import SLOTS, Questions, SetColumn
from fastsep.kernels.runtime.bundle import MARGIN_BYTES
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import Snapshot

T = TypeVar("T", bound=np.generic)

# The most that one thread's planes may take at 512 lanes: enough for 1.6 million nodes.
LANE_BUDGET = 512 << 20
# The costs of all nodes add up to at most 2 to this power, well under an unbounded arc's capacity.
COST_BITS = 60
UNIT_COSTS = np.zeros(0, np.int64)
_ALIGNMENT = 64
_TOUCHED_AT_ONCE = 2 << 20
_ONE_A_ROW, _SHARED = np.zeros(0, np.int64), np.zeros(1, np.int64)
EMPTY_COLUMN = SetColumn(indices=EMPTY.indices, offsets=_SHARED)
# A block serves any graph that it has room for, so all graphs share a few of each width.
_idle_blocks = {lanes: deque[block.Block](maxlen=2 * cores()) for lanes in (64, 512)}


def int32s(size: int) -> Int32s:
    """Zeros, whose pages cost nothing until they are touched."""
    return np.zeros(size, np.int32)


def _own(size: int, dtype: type[T], make: Callable[..., NDArray[T]] = np.zeros) -> NDArray[T]:
    """An array that one thread writes all the time, on cache lines of its own."""
    margin = MARGIN_BYTES // np.dtype(dtype).itemsize
    return make(size + 2 * margin, dtype)[margin:-margin]


class Pool:
    """Working memory that is not in use, for graphs of up to some number of nodes."""

    __slots__ = ("in_components", "nodes", "scratches")

    def __init__(self, nodes: int, in_components: int) -> None:
        self.nodes, self.in_components = nodes, in_components
        self.scratches: list[Scratch] = []

    def take_scratch(self) -> Scratch:
        """Clear working memory, which is this thread's alone until it is given back."""
        try:
            return self.scratches.pop()
        except IndexError:
            return _scratch(self.nodes, self.in_components)

    def give_back(self, scratch: Scratch) -> None:
        """Keep a scratch for the next caller, unless there is one for each core."""
        if not self.scratches or len(self.scratches) < cores():
            self.scratches.append(scratch)


# Small graphs share their working memory. A larger one has its own, which goes when it does.
_SMALL_GRAPHS = Pool(4095, 4095)


def pool_for(nodes: int, in_components: int) -> Pool:
    """The pool for a snapshot of that size."""
    return _SMALL_GRAPHS if nodes <= _SMALL_GRAPHS.nodes else Pool(nodes, in_components)


def new_scratch(g: Snapshot) -> Scratch:
    """Clear working memory for local searches on one thread."""
    return _scratch(len(g.position), len(g.component_start))


def _scratch(nodes: int, in_components: int) -> Scratch:
    words = nodes // 64 + 1
    return Scratch(
        active=_own(words, np.int64),
        summary=_own(words // 64 + 1, np.int64),
        flags=_own(64 * words, np.uint8),
        part=_own(nodes, np.int32),
        leader=_own(nodes + 2, np.int32),
        lowest=_own(nodes + 2, np.int32),
        visited=_own(nodes, np.int32),
        found=_own(nodes + 1, np.int32),
        frontiers=_own(QUEUES * in_components, np.int32),
        frontier_head=_own(QUEUES, np.int64),
        frontier_tail=_own(QUEUES, np.int64),
        sides=_own(nodes, np.uint8),
        lookup_credit=_own(2, np.int64),
        subtree_start=_own(nodes, np.int32),
        subtree_stop=_own(nodes, np.int32),
        states=_own(nodes, np.uint8),
        queue=_own(2 * nodes + 2, np.int32),
        new_rank=_own(nodes, np.int32),
        old_rank=_own(nodes, np.int32),
        time=_own(nodes, np.int32),
        latest=_own(nodes, np.int32),
        slots=_own(nodes, np.uint8),
    )


def flow_scratch(g: Snapshot, scratch: Scratch, cost: Int64s, stop: Bytes) -> FlowScratch:
    """The scratch, with empty room for a flow. Only the pages that a query touches cost memory."""
    nodes = len(g.position)
    vertices = VERTICES_A_NODE * nodes
    memberships = nodes + len(g.parent)
    return FlowScratch(
        **{name: getattr(scratch, name) for name in Scratch.numba_type.fields},
        **{name: int32s(vertices) for name in ("level", "cursor", "by_level", "next_waiting")},
        first_waiting=int32s(vertices + MOST_RISES),
        cost=cost,
        first_membership=np.zeros(nodes, np.int32),
        next_membership=int32s(1 + memberships),
        family_of=int32s(1 + memberships),
        flow=np.zeros(nodes + 2 * memberships, np.int64),
        excess=np.zeros(vertices, np.int64),
        rises=np.zeros(vertices, np.uint8),
        stop=stop,
    )


def lanes_for(nodes: int, plan: Plan) -> int:
    """How many queries one block holds."""
    fits = len(block.PLANES) * nodes * 512 // 8 <= LANE_BUDGET
    return plan.lanes or (512 if fits else 64)


@contextmanager
def borrow_block(g: Snapshot, plan: Plan, control: Control) -> Iterator[block.Block]:
    """Empty planes for one thread. Kernels leave them empty, so any graph can use them next."""
    nodes, edges, lanes = len(g.position), len(g.parent), lanes_for(len(g.position), plan)
    idle = _idle_blocks[lanes]
    try:
        planes = idle.pop()
    except IndexError:
        planes = _block(nodes, edges, lanes, control)
    if len(planes.active) < nodes or len(planes.pending) < edges:
        nodes, edges = max(nodes, len(planes.active)), max(edges, len(planes.pending))
        del planes  # so that the two are not held at once
        planes = _block(nodes, edges, lanes, control)
    planes.max_sweeps = plan.max_sweeps
    try:
        yield planes
    except Cancelled:  # raised between kernel calls, when the planes are empty
        idle.append(planes)
        raise
    idle.append(planes)


def _block(nodes: int, edges: int, lanes: int, control: Control) -> block.Block:
    # The gap keeps one node's words in different planes from sharing a cache set.
    stride = -(-nodes // 64) * 64 + 13
    size = len(block.PLANES) * stride * lanes // 8
    buffer = _touched_zeros(size + _ALIGNMENT, control)
    skip = -buffer.ctypes.data % _ALIGNMENT
    words = buffer[skip : skip + size].view(np.int64).reshape(len(block.PLANES), stride, -1)
    return (block.Block if lanes == 512 else block.NarrowBlock)(
        row=_own(lanes, np.int64, np.empty),
        s=_scratch(nodes, 0),
        is_active=_own(nodes // 64 * 64 + 64, np.uint8),
        edge=_own(edges + 1, np.int64, np.empty),
        pending=_own(edges, np.int64, np.empty),
        active=_own(nodes, np.int32, np.empty),
        delayed=_own(block.AHEAD, np.int64),
        staged_position=_own(lanes * block.SHORT_ROW, np.int32, np.empty),
        staged_lane=_own(lanes * block.SHORT_ROW, np.int32, np.empty),
        spare=words[0, -1:],
        **{name: words[i, :nodes] for i, name in enumerate(block.PLANES)},
    )


def _touched_zeros(size: int, control: Control) -> Bytes:
    """Fresh pages can take a second to fault in, which inside a sweep nothing could cancel."""
    buffer = np.empty(size, np.uint8)
    for start in range(0, size, _TOUCHED_AT_ONCE):
        control.check()
        buffer[start : start + _TOUCHED_AT_ONCE] = 0
    return buffer


def _column(sets: NodeSets, rows: int) -> SetColumn:
    if sets is EMPTY:
        return EMPTY_COLUMN
    offsets = _SHARED if len(sets) != rows else _ONE_A_ROW if sets.one_a_row else sets.offsets
    return SetColumn(indices=sets.indices, offsets=offsets)


def questions_of(
    rows: int, given: Mapping[str, NodeSets], method: Method, stop: Bytes
) -> Questions:
    """The columns of a batch, as kernels take them."""
    columns = dict.fromkeys(SLOTS, EMPTY_COLUMN)
    for name, sets in given.items():
        columns[name] = _column(sets, rows)
    return Questions(
        **columns,
        keeps_order=method.keeps_order,
        cut=method.cut,
        goal=method.goal,
        stop=stop,
    )


def new_answers(rows: int, pool: int) -> AnswerBuffer:
    """A buffer with every row open. With no pool, it holds verdicts only."""
    verdict = np.empty(rows, np.uint8)
    verdict.fill(OPEN)
    if not pool:
        return AnswerBuffer(
            verdict=verdict, start=_ONE_A_ROW, size=EMPTY.indices, pool=EMPTY.indices
        )
    start, members = np.empty(rows, np.int64), np.empty(pool, np.int32)
    return AnswerBuffer(verdict=verdict, start=start, size=int32s(rows), pool=members)


def with_pool(old: AnswerBuffer, size: int) -> AnswerBuffer:
    """A buffer for the same rows with counts and a pool of its own, which start as copies."""
    pool = np.empty(size, np.int32)
    if used := old.used:
        pool[:used] = old.pool[:used]
    return AnswerBuffer(
        verdict=old.verdict,
        start=old.start,
        size=old.size,
        pool=pool,
        used=used,
        settled=old.settled,
        credit=old.credit,
    )
