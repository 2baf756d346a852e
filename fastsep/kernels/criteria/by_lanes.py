"""The set algebra of `operations.py` for a block of rows, with one bit of a word for each.

Each set is a plane. A node's word in a plane counts only if the node has that set's bit in its
`flags` or `states`. So passes skip the other nodes 64 at a time, emptying a set costs a byte a
node, and a word that is not in the cache is never waited for only to read zeros.
"""

from typing import NamedTuple

from fastsep.kernels.criteria.rules import (
    ANY,
    MARK_SHIFT,
    REACHED,
    STATE_SHIFT,
    Where,
)
from fastsep.kernels.flags import ALL_FLAGS
from fastsep.kernels.lanes.block import RuleBlock, has_lane
from fastsep.kernels.questions import SetColumn, members
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.simd import flagged_in_64
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.runtime.word import Word, any_lane, choose, lowest_bit, no_lanes
from fastsep.kernels.snapshot import Snapshot

# The words of `RuleBlock.status`: the lanes that are still in play, and those that were given up.
LIVE, GIVEN_UP = 0, 1
_STORED = ALL_FLAGS | REACHED  # the sets that have a plane


class LaneRunner(NamedTuple):
    """What a criterion runs on, for a block of rows."""

    g: Snapshot
    b: RuleBlock
    goal: int
    cut: int
    stop: Span


@step
def plane_of(b: RuleBlock, sets: int) -> Span:
    """The plane of a set; of several, that of the lowest bit."""
    first = lowest_bit(sets) * b.stride
    return window(b.planes, first, first + b.stride)


@step
def in_one(b: RuleBlock, v: int, one_set: int) -> Word:
    """The lanes in which v is in a set that has a plane. Without its bit, that is the zero word."""
    has_bit = (b.flags[v] if one_set & ALL_FLAGS else b.states[v] << STATE_SHIFT) & one_set != 0
    zero = len(b.planes) - 1
    own = lowest_bit(one_set) * b.stride + v
    return b.planes[choose(has_bit, own, zero)]


@step
def _in_any(r: LaneRunner, v: int, sets: int) -> Word:
    """The lanes in which v is in any of the sets. For constant sets, the loop is compiled away."""
    none = no_lanes(r.b.planes)
    if sets & ANY:
        return ~none
    lanes = ~none if r.g.marks[v] & sets >> MARK_SHIFT else none
    stored = sets & _STORED
    while stored:
        lanes |= in_one(r.b, v, stored & -stored)
        stored &= stored - 1
    return lanes


@step
def matching(r: LaneRunner, v: int, where: Where) -> Word:
    """The lanes in which v is one of the nodes described."""
    return _in_any(r, v, where.inside) & ~_in_any(r, v, where.outside)


@step
def first_bits(count: int) -> int:
    """An integer with so many of its lowest bits set, up to all 64."""
    return (1 << count) - 1 if count < 64 else -1


@step
def candidates(r: LaneRunner, first: int, sets: int) -> int:
    """A bit for each of the 64 nodes from `first` on that may be in one of the sets."""
    if sets & ~_STORED:
        return first_bits(len(r.g.position) - first)
    flagged = flagged_in_64(r.b.flags, first, sets & ALL_FLAGS)
    return flagged | flagged_in_64(r.b.states, first, sets >> STATE_SHIFT)


@step
def _put(b: RuleBlock, v: int, lanes: Word, sets: int) -> None:
    left = sets
    while left:
        plane_of(b, left)[v] = in_one(b, v, left & -left) | lanes
        left &= left - 1
    b.flags[v] |= sets & ALL_FLAGS
    b.states[v] |= sets >> STATE_SHIFT


@step
def mark(r: LaneRunner, nodes: SetColumn, sets: int) -> None:
    b = r.b
    if len(nodes.offsets) == 1:  # all rows share it
        for position in nodes.indices:
            _put(b, r.g.rank[position], b.status[LIVE], sets)
    else:
        for lane in range(b.loaded):
            for position in members(nodes, b.row[lane]):
                _put(b, r.g.rank[position], b.one_lane[lane], sets)


@step
def add(r: LaneRunner, where: Where, sets: int) -> None:
    live = r.b.status[LIVE]
    for first in range(0, len(r.g.position) if any_lane(live) else 0, 64):
        bits = candidates(r, first, where.inside)
        while bits:
            v = first + lowest_bit(bits)
            bits &= bits - 1
            lanes = matching(r, v, where) & live
            if any_lane(lanes):
                _put(r.b, v, lanes, sets)


@step
def remove(r: LaneRunner, where: Where, sets: int) -> None:
    for first in range(0, len(r.g.position) if any_lane(r.b.status[LIVE]) else 0, 64):
        bits = candidates(r, first, where.inside)
        while bits:
            v = first + lowest_bit(bits)
            bits &= bits - 1
            kept = ~matching(r, v, where)
            left = sets
            while left:
                plane_of(r.b, left)[v] = in_one(r.b, v, left & -left) & kept
                left &= left - 1


@step
def forget(r: LaneRunner, sets: int) -> None:
    b = r.b
    for v in range(len(r.g.position) if sets & ALL_FLAGS else 0):
        b.flags[v] &= ~sets
    for v in range(len(r.g.position) if sets & REACHED else 0):
        b.states[v] = 0


@step
def any_of(r: LaneRunner, nodes: SetColumn, sets: int) -> Word:
    b, lanes = r.b, no_lanes(r.b.planes)
    if len(nodes.offsets) == 1:
        for position in nodes.indices:
            lanes |= _in_any(r, r.g.rank[position], sets)
    else:
        for lane in range(b.loaded):
            for position in members(nodes, b.row[lane]):
                lanes |= _in_any(r, r.g.rank[position], sets) & b.one_lane[lane]
    return lanes


@step
def any_node(r: LaneRunner, where: Where) -> Word:
    lanes = no_lanes(r.b.planes)
    for first in range(0, len(r.g.position), 64):
        bits = candidates(r, first, where.inside)
        while bits:
            lanes |= matching(r, first + lowest_bit(bits), where)
            bits &= bits - 1
    return lanes


@step
def lowest_rank(r: LaneRunner, where: Where) -> int:
    for first in range(0, len(r.g.position), 64):
        bits = candidates(r, first, where.inside)
        while bits:
            v = first + lowest_bit(bits)
            bits &= bits - 1
            if any_lane(matching(r, v, where) & r.b.status[LIVE]):
                return v
    return len(r.g.position)


@step
def reject(r: LaneRunner, condition: Word) -> None:
    r.b.status[LIVE] &= ~condition


@step
def label(r: LaneRunner, condition: Word, value: int) -> None:
    r.b.spare[0] = condition
    for lane in range(r.b.loaded):
        r.b.label[lane] = value if has_lane(r.b.spare, 0, lane) else r.b.label[lane]
