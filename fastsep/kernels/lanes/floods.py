"""Floods: spread `lit` through the families of the area, sweeping down and up in turn.

A lane is finished when it stops changing, or has reached its goal. A zigzag of k colliders takes
k sweeps, so there is a limit. Both floods return the lanes that are unfinished at that limit, for
a linear search to take over.
"""

from fastsep.kernels.lanes.block import ACTIVE, MAX_SWEEPS, Block, active, meets
from fastsep.kernels.questions import Column, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import is_raised
from fastsep.kernels.runtime.word import Word, any_lane, no_lanes
from fastsep.kernels.snapshot import Snapshot, children, parents

# Seeing which lanes have reached their goal costs about as much as a sweep of this many nodes.
_WORTH_LOOKING = 500

# A node's news: what has happened since a sweep last visited its family.
_ENTERED, _PARENT_ENTERED = 1, 2


@step
def _visited(b: Block, sweep: int, i: int) -> int:
    """The i-th node of a sweep."""
    return int(b.active[b.state[ACTIVE] - 1 - i if sweep & 1 else i])


@step
def _spreading(g: Snapshot, b: Block, v: int) -> Word:
    """The lanes in which a flood is inside one member of v's family, and has yet to touch all."""
    inside, all_lit = b.lit[v] & ~b.wall[v], b.lit[v]
    for u in parents(g, v):
        inside |= b.lit[u] & ~b.wall[u]
        all_lit &= b.lit[u]
    return inside & b.area[v] & ~all_lit


@step
def _short_of(g: Snapshot, b: Block, goal: Column, live: Word) -> Word:
    return live & ~meets(g, b, goal, b.lit) if b.state[ACTIVE] > _WORTH_LOOKING else live


@step
def flood(g: Snapshot, b: Block, q: Questions, goal: Column, live: Word) -> Word:
    """For few walls. Most families change, so each sweep visits all, with no branch to miss."""
    for sweep in range(b.state[MAX_SWEEPS]):
        if not any_lane(live) or is_raised(q.stop):
            break
        changed = no_lanes(b.lit)
        for i in range(b.state[ACTIVE]):
            v = _visited(b, sweep, i)
            lanes = _spreading(g, b, v) & live
            b.lit[v] |= lanes
            for u in parents(g, v):
                b.lit[u] |= lanes
            changed |= lanes
        live = _short_of(g, b, goal, changed)
    return live


@step
def _light(b: Block, v: int, lanes: Word) -> None:
    b.news[v] |= _ENTERED * any_lane(lanes & ~(b.lit[v] | b.wall[v]))
    b.lit[v] |= lanes


@step
def _follow_news(g: Snapshot, b: Block, v: int, live: Word) -> Word:
    lanes = _spreading(g, b, v) & live
    if any_lane(lanes):
        _light(b, v, lanes)
        for u in parents(g, v):
            _light(b, u, lanes)
    # Children hear of it here, once a sweep, or a hub would tell them once for each of them.
    if b.news[v] & _ENTERED:
        for child in children(g, v):
            b.news[child] |= _PARENT_ENTERED
    b.news[v] = 0
    return lanes


@step
def trickle(g: Snapshot, b: Block, q: Questions, goal: Column, live: Word) -> Word:
    """For many walls. Few families change, over more sweeps, so only those with news are visited.

    News can take a sweep to reach a child, so a lane has stopped only after two quiet sweeps.
    """
    for v in active(b):
        b.news[v] = _ENTERED * any_lane(b.lit[v] & ~b.wall[v] & live)
    before = live
    for sweep in range(b.state[MAX_SWEEPS]):
        if not any_lane(live) or is_raised(q.stop):
            break
        changed = no_lanes(b.lit)
        for i in range(b.state[ACTIVE]):
            if b.news[_visited(b, sweep, i)]:
                changed |= _follow_news(g, b, _visited(b, sweep, i), live)
        live, before = _short_of(g, b, goal, live & (changed | before)), changed
    return live
