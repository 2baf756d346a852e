"""The planes of a block of lanes. They serve any graph that they have room for."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fastsep.core.arrays import Int64s
from fastsep.core.control import Control
from fastsep.core.errors import Cancelled
from fastsep.engine.memory import new_scratch_for, own
from fastsep.engine.plan import Plan
from fastsep.engine.threads import cores
from fastsep.kernels.lanes import block
from fastsep.kernels.lanes.block import NARROW, Block, Lanes, RuleBlock
from fastsep.kernels.snapshot import Snapshot

# The most that one thread's planes may take at 512 lanes. That is enough for 1.6 million nodes in
# separation and adjustment, and for half as many in the other criteria.
LANE_BUDGET = 512 << 20
_PLANE_COUNTS: dict[type, int] = {Block: len(block.PLANES), RuleBlock: block.RULE_PLANES}
_ALIGNMENT = 64
_TOUCHED_AT_ONCE = 2 << 20
# A few of each kind and width, each with the nodes and edges that it has room for.
_idle = {
    (kind, lanes): deque[tuple[Any, int, int]](maxlen=2 * cores())
    for kind in _PLANE_COUNTS
    for lanes in (64, 512)
}


def lanes_for(kind: type[Lanes], nodes: int, plan: Plan) -> int:
    """How many queries one block holds."""
    fits = _PLANE_COUNTS[kind] * nodes * 512 // 8 <= LANE_BUDGET
    return plan.lanes or (512 if fits else 64)


@contextmanager
def borrow_block(kind: type[Lanes], g: Snapshot, plan: Plan, control: Control) -> Iterator[Any]:
    """Empty planes for one thread. Kernels leave them empty, so any graph can use them next."""
    lanes = lanes_for(kind, len(g.position), plan)
    idle = _idle[kind, lanes]
    try:
        planes, nodes, edges = idle.pop()
    except IndexError:
        planes, nodes, edges = None, 0, 0
    if planes is None or nodes < len(g.position) or edges < len(g.parent):
        nodes, edges = max(nodes, len(g.position)), max(edges, len(g.parent))
        del planes  # so that the two are not held at once
        planes = _new_block(kind, nodes, edges, lanes, control)
    planes.max_sweeps = plan.max_sweeps
    try:
        yield planes
    except Cancelled:  # raised between kernel calls, when the planes are empty
        idle.append((planes, nodes, edges))
        raise
    idle.append((planes, nodes, edges))


def aligned_words(count: int, lanes: int, control: Control) -> Int64s:
    """Words of zeros, each a row of 64-bit limbs that starts at a multiple of its size."""
    size = count * lanes // 8
    buffer = np.empty(size + _ALIGNMENT, np.uint8)
    # Fresh pages can take a second to fault in, which inside a sweep nothing could cancel.
    for start in range(0, len(buffer), _TOUCHED_AT_ONCE):
        control.check()
        buffer[start : start + _TOUCHED_AT_ONCE] = 0
    skip = -buffer.ctypes.data % _ALIGNMENT
    return buffer[skip : skip + size].view(np.int64).reshape(count, lanes // 64)


def _new_block(kind: type[Lanes], nodes: int, edges: int, lanes: int, control: Control) -> Any:
    padded = nodes // 64 * 64 + 64
    stride = padded + 13  # the gap keeps one node's words from sharing a cache set
    words = aligned_words(_PLANE_COUNTS[kind] * stride, lanes, control)
    make = kind if lanes == 512 else NARROW[kind]
    common = {
        "row": own(lanes, np.int64, np.empty),
        "active": own(nodes, np.int32, np.empty),
        "spare": words[stride - 1 : stride],
    }
    if kind is RuleBlock:
        one_lane = aligned_words(lanes, lanes, control)
        one_lane.view(np.uint8)[:] = np.packbits(np.eye(lanes, dtype=bool), 1, "little")
        return make(
            **common,
            planes=words,
            stride=stride,
            flags=own(padded, np.uint8),
            states=own(padded, np.uint8),
            going_up=own(padded // 64, np.int64),
            going_down=own(padded // 64, np.int64),
            status=words[stride - 3 : stride - 1],
            one_lane=one_lane,
            label=own(lanes, np.uint8),
        )
    return make(
        **common,
        s=new_scratch_for(nodes, 0),
        is_active=own(padded, np.uint8),
        edge=own(edges + 1, np.int64, np.empty),
        pending=own(edges, np.int64, np.empty),
        delayed=own(block.AHEAD, np.int64),
        staged_position=own(lanes * block.SHORT_ROW, np.int32, np.empty),
        staged_lane=own(lanes * block.SHORT_ROW, np.int32, np.empty),
        **{name: words[i * stride :][:nodes] for i, name in enumerate(block.PLANES)},
    )
