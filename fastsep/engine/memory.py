"""Allocating what kernels work on. They allocate nothing themselves."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsep.backend.request import EMPTY
from fastsep.core.arrays import Bytes, Int32s, Int64s
from fastsep.core.sets import NodeSets
from fastsep.engine.threads import cores
from fastsep.kernels.answers import OPEN, AnswerBuffer
from fastsep.kernels.flow.network import VERTICES_A_NODE, FlowScratch
from fastsep.kernels.flow.push_relabel import MOST_RISES
from fastsep.kernels.local.bidirectional import QUEUES
from fastsep.kernels.method import Method
from fastsep.kernels.questions import SLOTS, Questions, SetColumn
from fastsep.kernels.runtime.bundle import MARGIN_BYTES
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import Snapshot

T = TypeVar("T", bound=np.generic)

# The costs of all nodes add up to at most 2 to this power, well under an unbounded arc's capacity.
COST_BITS = 60
UNIT_COSTS = np.zeros(0, np.int64)
_ONE_A_ROW, _SHARED = np.zeros(0, np.int64), np.zeros(1, np.int64)
EMPTY_COLUMN = SetColumn(indices=EMPTY.indices, offsets=_SHARED)


def int32s(size: int) -> Int32s:
    """Zeros, whose pages cost nothing until they are touched."""
    return np.zeros(size, np.int32)


def own(size: int, dtype: type[T], make: Callable[..., NDArray[T]] = np.zeros) -> NDArray[T]:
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
            return new_scratch_for(self.nodes, self.in_components)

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
    return new_scratch_for(len(g.position), len(g.component_start))


def new_scratch_for(nodes: int, in_components: int) -> Scratch:
    """`new_scratch` for any snapshot of up to that size."""
    words = nodes // 64 + 1
    return Scratch(
        active=own(words, np.int64),
        summary=own(words // 64 + 1, np.int64),
        flags=own(64 * words, np.uint8),
        part=own(nodes, np.int32),
        leader=own(nodes + 2, np.int32),
        lowest=own(nodes + 2, np.int32),
        visited=own(nodes, np.int32),
        found=own(nodes + 1, np.int32),
        frontiers=own(QUEUES * in_components, np.int32),
        frontier_head=own(QUEUES, np.int64),
        frontier_tail=own(QUEUES, np.int64),
        sides=own(nodes, np.uint8),
        lookup_credit=own(2, np.int64),
        subtree_start=own(nodes, np.int32),
        subtree_stop=own(nodes, np.int32),
        states=own(nodes, np.uint8),
        queue=own(2 * nodes + 2, np.int32),
        new_rank=own(nodes, np.int32),
        old_rank=own(nodes, np.int32),
        time=own(nodes, np.int32),
        latest=own(nodes, np.int32),
        slots=own(nodes, np.uint8),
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


def new_answers(rows: int, pool: int, has_labels: bool = False) -> AnswerBuffer:
    """A buffer with every row open. With no pool, it has no room for sets."""
    verdict = np.empty(rows, np.uint8)
    verdict.fill(OPEN)
    rows_with_sets = rows if pool else 0
    return AnswerBuffer(
        verdict=verdict,
        label=np.zeros(rows if has_labels else 0, np.uint8),
        start=np.empty(rows_with_sets, np.int64),
        size=int32s(rows_with_sets),
        pool=np.empty(pool, np.int32),
    )


def with_pool(old: AnswerBuffer, size: int) -> AnswerBuffer:
    """A buffer for the same rows with counts and a pool of its own, which start as copies."""
    pool = np.empty(size, np.int32)
    if used := old.used:
        pool[:used] = old.pool[:used]
    return AnswerBuffer(
        verdict=old.verdict,
        label=old.label,
        start=old.start,
        size=old.size,
        pool=pool,
        used=used,
        settled=old.settled,
        credit=old.credit,
    )
