"""Separation after surgery: in the graph less the edges into some nodes and out of others.

A search flags the nodes that it asks about, closes the area, and floods it. Any node that has
flags is entered in the scratch, so here the area is a flag too.
"""

from fastsep.kernels.local.cuts import any_flagged
from fastsep.kernels.local.scratch import (
    FOUND,
    NONE,
    SPENT,
    WALKED,
    Scratch,
    enter,
    mark,
    next_below,
    walked,
)
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.snapshot import Snapshot, children, parents

AREA = 1
NO_IN = 2  # the edges into it are deleted
NO_OUT = 4  # the edges out of it are deleted, but for those into a spared node
SPARED = 8
WALL = 16
BARRED = 32  # a search may not choose it
LIT = 64  # the flood has touched it
VISITED = 128  # the flood has touched its whole family


@step
def flag(s: Scratch, v: int, flags: int) -> None:
    """Give one node some flags."""
    enter(s, v)
    s.flags[v] |= flags


@step
def append(s: Scratch, v: int) -> None:
    """Put v at the end of `found`."""
    s.found[s.count[FOUND]] = v
    s.count[FOUND] += 1


@step
def any_latent(g: Snapshot, positions: Span) -> bool:
    """Whether any of the nodes is unobserved."""
    seen = 0
    for position in positions:
        seen |= g.latent[g.rank[position]]
    return seen != 0


@step
def _is_kept(s: Scratch, parent: int, child: int) -> bool:
    return not (s.flags[child] & NO_IN or (s.flags[parent] & NO_OUT and ~s.flags[child] & SPARED))


@step
def close_area(g: Snapshot, s: Scratch) -> None:
    """Add to the area its ancestors after surgery, and leave all of it in the trail."""
    size = 0
    v = next_below(s, len(g.position))
    while v != NONE:
        if s.flags[v] & AREA:
            s.trail[size] = v
            size += 1
            s.count[SPENT] += 1 + len(parents(g, v))
            for u in parents(g, v):
                if _is_kept(s, u, v):
                    flag(s, u, AREA)
        v = next_below(s, v)
    s.count[WALKED] = size


@step
def bar_descendants(g: Snapshot, s: Scratch) -> None:
    """Within the area, bar whatever a barred node leads to in the graph before surgery."""
    for i in range(s.count[WALKED] - 1, -1, -1):
        for u in parents(g, s.trail[i]):
            s.flags[s.trail[i]] |= s.flags[u] & BARRED


@step
def _light(s: Scratch, v: int, top: int) -> int:
    """Touch v, and stack it in `part` if the flood goes on from it. Returns the stack's size."""
    if not s.flags[v] & (LIT | WALL):
        s.part[top] = v
        top += 1
    s.flags[v] |= LIT
    return top


@step
def _light_family(g: Snapshot, s: Scratch, v: int, top: int) -> int:
    if s.flags[v] & (AREA | VISITED) == AREA:
        s.flags[v] |= VISITED
        top = _light(s, v, top)
        for u in parents(g, v):
            if _is_kept(s, u, v):
                top = _light(s, u, top)
    return top


@step
def reaches(g: Snapshot, s: Scratch, sources: Span, goal: Span) -> bool:
    """Flood the closed area from `sources`, and say whether that touches `goal`."""
    for v in walked(s):
        s.flags[v] &= ~(LIT | VISITED)
    top = 0
    for position in sources:
        top = _light(s, g.rank[position], top)
    while top > 0:
        u = s.part[top - 1]
        s.count[SPENT] += 1 + len(children(g, u))
        top = _light_family(g, s, u, top - 1)
        for v in children(g, u):
            if _is_kept(s, u, v):
                top = _light_family(g, s, v, top)
    return any_flagged(g, s, goal, LIT)


@step
def wall_off(g: Snapshot, s: Scratch, near: Span, far: Span) -> bool:
    """Add to the walls a minimal separator, the closest to `near`, and append it to `found`.

    False if there is none. The area must be closed, and the walls that there are must be barred.
    """
    mark(g, s, near, BARRED)
    mark(g, s, far, BARRED)
    for v in walked(s):
        if not (s.flags[v] & BARRED or g.latent[v]):
            s.flags[v] |= WALL
    for sources, goal in ((near, far), (far, near)):
        if reaches(g, s, sources, goal):
            return False
        for v in walked(s):
            if not s.flags[v] & (BARRED | LIT):
                s.flags[v] &= ~WALL
    for i in range(s.count[WALKED] - 1, -1, -1):
        if s.flags[s.trail[i]] & (WALL | BARRED) == WALL:
            append(s, s.trail[i])
    return True
