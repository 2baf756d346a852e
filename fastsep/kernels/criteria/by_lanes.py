"""The operations of `operations.py` for a block of rows, with one bit of a word for each.

Each set is a plane. A node's word in a plane counts only if the node has that set's bit in its
`flags` or `states`. So passes skip the other nodes 64 at a time, emptying a set costs a byte a
node, and a word that is not in the cache is never waited for only to read zeros.

A search sweeps up and down the order until nothing changes. A sweep visits only the nodes that have
gained a lane since they last spread that way.
"""

from typing import NamedTuple, TypeAlias

from fastsep.kernels.criteria.rules import (
    ANY,
    FROM_CHILD,
    FROM_PARENT,
    MARK_SHIFT,
    REACHED,
    STATE_SHIFT,
    Rules,
    Where,
)
from fastsep.kernels.flags import ALL_FLAGS, INTERVENED, PROPER, TREATED
from fastsep.kernels.lanes.block import RuleBlock, has_lane
from fastsep.kernels.questions import SetColumn, members
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.simd import flagged_in_64
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.runtime.word import Word, any_lane, highest_bit, lowest_bit, no_lanes
from fastsep.kernels.snapshot import NONE, Snapshot, children, component_of, parents

# The words of `RuleBlock.status`: the lanes that are still in play, and those that were given up.
LIVE, GIVEN_UP = 0, 1
_STORED = ALL_FLAGS | REACHED  # the sets that have a plane
# Two more bits of `RuleBlock.states`: the node has lanes that it has yet to spread that way.
_GOES_UP, _GOES_DOWN = 4, 8

# The lanes that have reached something new, and those that have met a goal.
Progress: TypeAlias = tuple[Word, Word]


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
def _in_one(b: RuleBlock, v: int, one_set: int) -> Word:
    """The lanes in which v is in a set that has a plane. Without its bit, that is the zero word."""
    has_bit = (b.flags[v] if one_set & ALL_FLAGS else b.states[v] << STATE_SHIFT) & one_set != 0
    zero = len(b.planes) - 1
    own = lowest_bit(one_set) * b.stride + v
    return b.planes[zero + ((own - zero) & -int(has_bit))]  # with no branch to mispredict


@step
def _in_any(r: LaneRunner, v: int, sets: int) -> Word:
    """The lanes in which v is in any of the sets. For constant sets, the loop is compiled away."""
    none = no_lanes(r.b.planes)
    if sets & ANY:
        return ~none
    lanes = ~none if r.g.marks[v] & sets >> MARK_SHIFT else none
    stored = sets & _STORED
    while stored:
        lanes |= _in_one(r.b, v, stored & -stored)
        stored &= stored - 1
    return lanes


@step
def _matching(r: LaneRunner, v: int, where: Where) -> Word:
    return _in_any(r, v, where.inside) & ~_in_any(r, v, where.outside)


@step
def _first_bits(count: int) -> int:
    return (1 << count) - 1 if count < 64 else -1


@step
def candidates(r: LaneRunner, first: int, sets: int) -> int:
    """A bit for each of the 64 nodes from `first` on that may be in one of the sets."""
    if sets & ~_STORED:
        return _first_bits(len(r.g.position) - first)
    flagged = flagged_in_64(r.b.flags, first, sets & ALL_FLAGS)
    return flagged | flagged_in_64(r.b.states, first, sets >> STATE_SHIFT)


@step
def _put(b: RuleBlock, v: int, lanes: Word, sets: int) -> None:
    left = sets
    while left:
        plane_of(b, left)[v] = _in_one(b, v, left & -left) | lanes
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
            lanes = _matching(r, v, where) & live
            if any_lane(lanes):
                _put(r.b, v, lanes, sets)


@step
def remove(r: LaneRunner, where: Where, sets: int) -> None:
    for first in range(0, len(r.g.position) if any_lane(r.b.status[LIVE]) else 0, 64):
        bits = candidates(r, first, where.inside)
        while bits:
            v = first + lowest_bit(bits)
            bits &= bits - 1
            kept = ~_matching(r, v, where)
            left = sets
            while left:
                plane_of(r.b, left)[v] = _in_one(r.b, v, left & -left) & kept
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
            lanes |= _matching(r, first + lowest_bit(bits), where)
            bits &= bits - 1
    return lanes


@step
def lowest_rank(r: LaneRunner, where: Where) -> int:
    for first in range(0, len(r.g.position), 64):
        bits = candidates(r, first, where.inside)
        while bits:
            v = first + lowest_bit(bits)
            bits &= bits - 1
            if any_lane(_matching(r, v, where) & r.b.status[LIVE]):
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


@step
def _queue_sources(r: LaneRunner) -> None:
    for v in range(len(r.g.position)):
        r.b.states[v] |= (_GOES_UP | _GOES_DOWN) * (r.b.states[v] != 0)


@step
def start_at(r: LaneRunner, nodes: SetColumn) -> None:
    forget(r, REACHED)
    mark(r, nodes, FROM_CHILD)
    _queue_sources(r)


@step
def start_in(r: LaneRunner, where: Where) -> None:
    b, live = r.b, r.b.status[LIVE]
    if where.inside & REACHED == 0 and where.outside & REACHED == 0:
        forget(r, REACHED)
    for first in range(0, len(r.g.position), 64):
        bits = candidates(r, first, where.inside | REACHED)
        while bits:
            v = first + lowest_bit(bits)
            bits &= bits - 1
            plane_of(b, FROM_CHILD)[v] = lanes = _matching(r, v, where) & live
            b.states[v] = (FROM_CHILD >> STATE_SHIFT | _GOES_UP | _GOES_DOWN) * any_lane(lanes)


@step
def _to_do(r: LaneRunner, rules: Rules, state: int) -> int:
    """The bits of `states` for a node that has gained lanes in a state."""
    up = rules.chain_up if state == FROM_CHILD else rules.collider
    down = rules.fork if state == FROM_CHILD else rules.chain_down
    in_component = rules.component.inside != 0 and len(r.g.component_start) > 0
    # The sweep that reaches a node also visits it, to see whether it is a goal.
    has_goal = rules.goal.inside != 0
    goes_up = up.inside != 0 or in_component or (has_goal and state == FROM_CHILD)
    goes_down = down.inside != 0 or in_component or (has_goal and state == FROM_PARENT)
    return state >> STATE_SHIFT | _GOES_UP * goes_up | _GOES_DOWN * goes_down


@step
def _arrive(r: LaneRunner, rules: Rules, v: int, state: int, lanes: Word) -> Word:
    """Reach v in a state, with no branch. Returns the lanes that are new there."""
    before = _in_one(r.b, v, state)
    plane_of(r.b, state)[v] = before | lanes
    new = lanes & ~before
    r.b.states[v] |= _to_do(r, rules, state) * any_lane(new)
    return new


@step
def _fill_component(r: LaneRunner, rules: Rules, first: int, stop: int) -> Word:
    """Give all of a chain component the states of each of its nodes. Returns the new lanes."""
    new = no_lanes(r.b.planes)
    for state in (FROM_CHILD, FROM_PARENT):
        lanes = no_lanes(r.b.planes)
        for v in range(first, stop):
            lanes |= _in_one(r.b, v, state) & _matching(r, v, rules.component)
        for v in range(first, stop):
            new |= _arrive(r, rules, v, state, lanes)
    return new


@step
def _uncut(r: LaneRunner, rules: Rules, parent: int, child: int) -> Word:
    """The lanes in which surgery has left an edge."""
    b, deleted = r.b, no_lanes(r.b.planes)
    if rules.after_surgery:
        if b.flags[child] & INTERVENED:
            deleted = plane_of(b, INTERVENED)[child]
        if b.flags[parent] & TREATED:
            deleted |= plane_of(b, TREATED)[parent] & _in_one(b, child, PROPER)
    return ~deleted


@step
def _leaving(r: LaneRunner, v: int, by_child: Where, by_parent: Where) -> Word:
    lanes = _in_one(r.b, v, FROM_CHILD) & _matching(r, v, by_child)
    return lanes | _in_one(r.b, v, FROM_PARENT) & _matching(r, v, by_parent)


@step
def _next_to_do(r: LaneRunner, v: int, way: int) -> int:
    """The nearest node from v on, in the direction of a sweep, that has to spread; or NONE."""
    states, nodes = r.b.states, len(r.g.position)
    if not 0 <= v < nodes:
        return NONE
    if states[v] & way:  # a branch, so that a dense sweep need not wait for the scan
        return v
    first = v & -64
    before = (1 << (v & 63)) - 1
    bits = flagged_in_64(states, first, way) & (before if way == _GOES_UP else ~before)
    while bits == 0:
        first += -64 if way == _GOES_UP else 64
        if not 0 <= first < nodes:
            return NONE
        bits = flagged_in_64(states, first, way)
    return first + (highest_bit(bits) if way == _GOES_UP else lowest_bit(bits))


@step
def _spread_up(r: LaneRunner, rules: Rules, v: int, lanes: Word, floor: int) -> Word:
    changed = no_lanes(r.b.planes)
    for u in parents(r.g, v):
        if u >= floor:
            entering = lanes & _matching(r, u, rules.parent) & _uncut(r, rules, u, v)
            changed |= _arrive(r, rules, u, FROM_CHILD, entering)
    return changed


@step
def _may_be_in(r: LaneRunner, nodes: Span, sets: int) -> int:
    """A bit for each of up to 64 nodes that may be in one of the sets."""
    if sets & ~ALL_FLAGS:
        return _first_bits(len(nodes))
    bits, bit = 0, 1
    for v in nodes:
        bits |= bit if r.b.flags[v] & sets else 0
        bit <<= 1
    return bits


@step
def _spread_down(r: LaneRunner, rules: Rules, v: int, lanes: Word) -> Word:
    """In a shallow graph few children may be entered, so their flags first pick those out."""
    changed = no_lanes(r.b.planes)
    below = children(r.g, v)
    for first in range(0, len(below), 64):
        some = window(below, first, min(first + 64, len(below)))
        bits = _may_be_in(r, some, rules.child.inside)
        while bits:
            w = some[lowest_bit(bits)]
            bits &= bits - 1
            entering = lanes & _matching(r, w, rules.child) & _uncut(r, rules, v, w)
            changed |= _arrive(r, rules, w, FROM_PARENT, entering)
    return changed


@step
def _spread(r: LaneRunner, rules: Rules, v: int, live: Word, floor: int, way: int) -> Word:
    """Pass the lanes that may leave v on to its parents, or to its children.

    Returns the lanes that this changed.
    """
    r.b.states[v] &= ~way
    if way == _GOES_UP:
        lanes = _leaving(r, v, rules.chain_up, rules.collider) & live
        return _spread_up(r, rules, v, lanes, floor) if any_lane(lanes) else lanes
    lanes = _leaving(r, v, rules.fork, rules.chain_down) & live
    return _spread_down(r, rules, v, lanes) if any_lane(lanes) else lanes


@step
def _sweep(r: LaneRunner, rules: Rules, floor: int, live: Word, way: int) -> Progress:
    """Spread each node that has to, in one direction."""
    g = r.g
    changed = met_goal = no_lanes(r.b.planes)
    has_components = rules.component.inside != 0 and len(g.component_start) > 0
    filled = NONE
    v = _next_to_do(r, len(g.position) - 1 if way == _GOES_UP else 0, way)
    while v != NONE:
        if has_components and g.component_start[v] != filled:
            filled, stop = component_of(g, v)
            changed |= _fill_component(r, rules, filled, stop)
            v = _next_to_do(r, stop - 1 if way == _GOES_UP else filled, way)
        met_goal |= _leaving(r, v, rules.goal, rules.goal)
        changed |= _spread(r, rules, v, live & ~met_goal, floor, way)
        v = _next_to_do(r, v - 1 if way == _GOES_UP else v + 1, way)
    return changed, met_goal


@step
def follow(r: LaneRunner, rules: Rules, floor: int) -> Word:
    """A zigzag of k colliders takes k sweeps, so after many it gives up the lanes that are left."""
    status = r.b.status
    met_goal = no_lanes(status)
    unfinished = status[LIVE]
    everywhere = rules.component.inside | rules.goal.inside  # both sweeps look at these
    sweeps = 0
    while any_lane(unfinished) and sweeps < r.b.max_sweeps and not is_raised(r.stop):
        sweeps += 2
        changed = no_lanes(status)
        if rules.chain_up.inside | rules.collider.inside | everywhere:
            _, met = _sweep(r, rules, floor, unfinished, _GOES_UP)
            met_goal |= met
        if rules.fork.inside | rules.chain_down.inside | everywhere:
            changed, met = _sweep(r, rules, floor, unfinished & ~met_goal, _GOES_DOWN)
            met_goal |= met
        may_turn_up = _to_do(r, rules, FROM_PARENT) & _GOES_UP != 0
        unfinished &= changed & ~met_goal if may_turn_up else no_lanes(status)
    status[GIVEN_UP] |= unfinished
    status[LIVE] &= ~unfinished
    return met_goal
