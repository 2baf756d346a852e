"""The parents of a node y at which a path of colliders arrives from a node not adjacent to y.

The colliders must be parents of y too. The arrows from such parents are *visible*: they can hide
no latent cause (Zhang 2008). One more edge makes the path discriminating, as FCI's rule 4 needs.
"""

from fastsep.kernels.classes.marked import (
    ARC,
    ARROW_IN,
    HEAD,
    HEAD_THERE,
    MarkedGraph,
    are_apart,
    degree,
    expect_lookups,
    list_triangles,
)
from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.snapshot import NONE


class Visibility(Bundle):
    """The arrays by node start as NONE."""

    takes_circles: int  # whether `o->` makes a parent, as `->` does
    # For each node, a linked list of the ends that have an arrowhead there.
    first_head: I32
    next_head: I32
    origin: I32  # of the path to each parent, during a search
    reached: I32  # the ends at y of the arrows that were found


class VisibleEnds(Bundle):
    """A flag for the end at the head of each visible arrow. It starts as zeros."""

    is_visible: U8
    stop: U8


@step
def add_head(g: MarkedGraph, s: Visibility, end: int) -> None:
    """Note that an end has an arrowhead."""
    s.next_head[end] = s.first_head[g.node[end]]
    s.first_head[g.node[end]] = end


@step
def _leads_to_parent(g: MarkedGraph, s: Visibility, end: int) -> bool:
    if s.takes_circles:
        return bool(g.marks[end] & (HEAD | HEAD_THERE) == HEAD)
    return bool(g.marks[end] == ARROW_IN)


@step
def _stranger_into(g: MarkedGraph, s: Visibility, parent: int, y: int) -> int:
    """A node with an arrowhead into `parent` that is not adjacent to y, or NONE."""
    end = s.first_head[parent]
    while end != NONE:
        u: int = g.other[end]
        if are_apart(g, y, u):
            return u
        end = s.next_head[end]
    return NONE


@step
def find_visible_parents(g: MarkedGraph, s: Visibility, y: int) -> Span:
    """The ends at y of its visible arrows. It sets the `origin` of each of those parents."""
    expect_lookups(g, y, degree(g, y))
    size = hidden = 0
    for end in range(g.start[y], g.start[y + 1]):
        if _leads_to_parent(g, s, end):
            origin = _stranger_into(g, s, g.other[end], y)
            s.origin[g.other[end]] = origin
            s.reached[size] = end
            size += origin != NONE
            hidden += origin == NONE
    done = 0
    while done < size and hidden:
        end = s.reached[done]
        done += 1
        for i in range(list_triangles(g, end)):
            side = g.from_here[i]
            is_spouse = g.marks[g.from_there[i]] == ARC
            if is_spouse and _leads_to_parent(g, s, side) and s.origin[g.other[side]] == NONE:
                s.origin[g.other[side]] = s.origin[g.other[end]]
                s.reached[size] = side
                size += 1
                hidden -= 1
    return window(s.reached, 0, size)


@kernel
def find_visible_arrows(g: MarkedGraph, s: Visibility, found: VisibleEnds) -> None:
    """Fill in `is_visible`."""
    nodes = len(g.start) - 1
    for end in range(g.start[nodes]):
        if g.marks[end] & HEAD:
            add_head(g, s, end)
    for y in range(nodes):
        if not is_raised(found.stop):
            for end in find_visible_parents(g, s, y):
                found.is_visible[end] = 1
