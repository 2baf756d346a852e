"""The searches of `operations.py` for a block of rows, over the sets of `by_lanes.py`.

A search sweeps up and down the order until nothing changes. A sweep visits only the nodes that have
gained a lane since they last spread that way.
"""

from typing import TypeAlias

from fastsep.kernels.bitsets import discard, insert, member_after, member_before
from fastsep.kernels.criteria.by_lanes import (
    GIVEN_UP,
    LIVE,
    LaneRunner,
    candidates,
    first_bits,
    forget,
    in_one,
    mark,
    matching,
    plane_of,
)
from fastsep.kernels.criteria.rules import (
    FROM_CHILD,
    FROM_PARENT,
    REACHED,
    STATE_SHIFT,
    Rules,
    Where,
)
from fastsep.kernels.flags import ALL_FLAGS, INTERVENED, PROPER, TREATED
from fastsep.kernels.questions import SetColumn
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.simd import flagged_in_64
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.runtime.word import Word, any_lane, lowest_bit, no_lanes
from fastsep.kernels.snapshot import NONE, children, component_of, parents

_UP, _DOWN = 0, 1  # the ways of a sweep: towards the parents, and towards the children

# The lanes that have reached something new, and those that have met a goal.
Progress: TypeAlias = tuple[Word, Word]


@step
def start_at(r: LaneRunner, nodes: SetColumn) -> None:
    forget(r, REACHED)
    mark(r, nodes, FROM_CHILD)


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
            plane_of(b, FROM_CHILD)[v] = lanes = matching(r, v, where) & live
            b.states[v] = (FROM_CHILD >> STATE_SHIFT) * any_lane(lanes)


@step
def _waiting(r: LaneRunner, way: int) -> Span:
    """The bitset of the nodes that have lanes to spread one way."""
    bitset = r.b.going_up if way == _UP else r.b.going_down
    return window(bitset, 0, len(r.g.position) // 64 + 1)


@step
def _goes(r: LaneRunner, rules: Rules, state: int, way: int) -> bool:
    """Whether the sweep in one direction has to visit a node that has gained lanes in a state."""
    up = rules.chain_up if state == FROM_CHILD else rules.collider
    down = rules.fork if state == FROM_CHILD else rules.chain_down
    leads_on = (up if way == _UP else down).inside != 0
    in_component = rules.component.inside != 0 and len(r.g.component_start) > 0
    # The sweep that reaches a node also visits it, to see whether it is a goal.
    may_be_goal = rules.goal.inside != 0 and (state == FROM_CHILD) == (way == _UP)
    return leads_on or in_component or may_be_goal


@step
def _arrive(r: LaneRunner, rules: Rules, v: int, state: int, lanes: Word) -> Word:
    """Reach v in a state, with no branch. Returns the lanes that are new there."""
    before = in_one(r.b, v, state)
    plane_of(r.b, state)[v] = before | lanes
    new = lanes & ~before
    r.b.states[v] |= (state >> STATE_SHIFT) * any_lane(new)
    if _goes(r, rules, state, _UP):
        insert(_waiting(r, _UP), v, any_lane(new))
    if _goes(r, rules, state, _DOWN):
        insert(_waiting(r, _DOWN), v, any_lane(new))
    return new


@step
def _fill_component(r: LaneRunner, rules: Rules, first: int, stop: int) -> Word:
    """Give all of a chain component the states of each of its nodes. Returns the new lanes."""
    new = no_lanes(r.b.planes)
    for state in (FROM_CHILD, FROM_PARENT):
        lanes = no_lanes(r.b.planes)
        for v in range(first, stop):
            lanes |= in_one(r.b, v, state) & matching(r, v, rules.component)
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
            deleted |= plane_of(b, TREATED)[parent] & in_one(b, child, PROPER)
    return ~deleted


@step
def _leaving(r: LaneRunner, v: int, by_child: Where, by_parent: Where) -> Word:
    lanes = in_one(r.b, v, FROM_CHILD) & matching(r, v, by_child)
    return lanes | in_one(r.b, v, FROM_PARENT) & matching(r, v, by_parent)


@step
def _next_waiting(r: LaneRunner, v: int, way: int) -> int:
    """The next node that a sweep has to visit after v, or NONE."""
    waiting = _waiting(r, way)
    return member_before(waiting, v) if way == _UP else member_after(waiting, v)


@step
def _spread_up(r: LaneRunner, rules: Rules, v: int, lanes: Word, floor: int) -> Word:
    changed = no_lanes(r.b.planes)
    for u in parents(r.g, v):
        if u >= floor:
            entering = lanes & matching(r, u, rules.parent) & _uncut(r, rules, u, v)
            changed |= _arrive(r, rules, u, FROM_CHILD, entering)
    return changed


@step
def _may_be_in(r: LaneRunner, nodes: Span, sets: int) -> int:
    """A bit for each of up to 64 nodes that may be in one of the sets."""
    if sets & ~ALL_FLAGS:
        return first_bits(len(nodes))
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
            entering = lanes & matching(r, w, rules.child) & _uncut(r, rules, v, w)
            changed |= _arrive(r, rules, w, FROM_PARENT, entering)
    return changed


@step
def _spread(r: LaneRunner, rules: Rules, v: int, live: Word, floor: int, way: int) -> Word:
    """Pass the lanes that may leave v on to its parents, or to its children.

    Returns the lanes that this changed.
    """
    discard(_waiting(r, way), v)
    if way == _UP:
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
    v = _next_waiting(r, len(g.position) if way == _UP else -1, way)
    while v != NONE:
        if has_components and g.component_start[v] != filled:
            filled, stop = component_of(g, v)
            changed |= _fill_component(r, rules, filled, stop)
            v = _next_waiting(r, stop if way == _UP else filled - 1, way)
        met_goal |= _leaving(r, v, rules.goal, rules.goal)
        changed |= _spread(r, rules, v, live & ~met_goal, floor, way)
        v = _next_waiting(r, v, way)
    return changed, met_goal


@step
def _queue_sources(r: LaneRunner) -> None:
    """Let the sources wait for both sweeps, and no other node for either."""
    up, down = _waiting(r, _UP), _waiting(r, _DOWN)
    for word in range(len(up)):
        up[word] = down[word] = flagged_in_64(r.b.states, word << 6, FROM_CHILD >> STATE_SHIFT)


@step
def follow(r: LaneRunner, rules: Rules, floor: int) -> Word:
    """A zigzag of k colliders takes k sweeps, so after many it gives up the lanes that are left."""
    _queue_sources(r)
    status = r.b.status
    met_goal = no_lanes(status)
    unfinished = status[LIVE]
    everywhere = rules.component.inside | rules.goal.inside  # both sweeps look at these
    sweeps = 0
    while any_lane(unfinished) and sweeps < r.b.max_sweeps and not is_raised(r.stop):
        sweeps += 2
        changed = no_lanes(status)
        if rules.chain_up.inside | rules.collider.inside | everywhere:
            _, met = _sweep(r, rules, floor, unfinished, _UP)
            met_goal |= met
        if rules.fork.inside | rules.chain_down.inside | everywhere:
            changed, met = _sweep(r, rules, floor, unfinished & ~met_goal, _DOWN)
            met_goal |= met
        may_turn_up = _goes(r, rules, FROM_PARENT, _UP)
        unfinished &= changed & ~met_goal if may_turn_up else no_lanes(status)
    status[GIVEN_UP] |= unfinished
    status[LIVE] &= ~unfinished
    return met_goal
