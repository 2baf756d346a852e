"""A graph with a mark at each end of each edge, in which rules change the marks.

Each edge is held twice, once in the row of each of its nodes. Such an entry is called an *end*.
Seen from an end, *here* is the node of its row, and *there* is the other node.
"""

from fastsep.kernels.primitives import build_adjacency, fill, index_of, list_of
from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import NONE

CIRCLE, HEAD, TAIL = 0, 1, 2
# An end holds both marks of its edge: the one here in two bits, and the one there in the next two.
HERE, THERE = 3, 12
HEAD_THERE, TAIL_THERE = HEAD << 2, TAIL << 2
ARROW_OUT = TAIL | HEAD_THERE  # here -> there
ARROW_IN = HEAD | TAIL_THERE  # here <- there
LINE = TAIL | TAIL_THERE  # here -- there
ARC = HEAD | HEAD_THERE  # here <-> there
CIRCLES = CIRCLE  # here o-o there
HALF_ARROW_OUT = CIRCLE | HEAD_THERE  # here o-> there
HALF_ARROW_IN = HEAD  # here <-o there
HALF_LINE_OUT = TAIL  # here --o there

# Noting a node's row costs about as much for this many entries as one binary search does.
_ENTRIES_A_SEARCH = 8


class MarkedGraph(Bundle):
    """The row of node v is the ends from `start[v]` to `start[v + 1]`, by ascending `other`."""

    start: I32
    node: I32  # here
    other: I32  # there
    twin: I32  # the other end of the same edge
    marks: U8
    place: I32  # of the two ends of each edge that was given, side by side
    # The row of one node, by `other`. It is never cleared: an entry counts if it is in that row.
    noted_node: int
    noted_end: I32
    # What `list_triangles` found: the ends here, and those there, that lead to each third node.
    from_here: I32
    from_there: I32


class GivenEdges(Bundle):
    """Edges in any order, with the marks as seen from `first`, and room for sorting their ends."""

    first: I32
    second: I32
    marks: U8
    # End 2i is at the first node of edge i, and end 2i + 1 at the second.
    node: I32
    numbers: I32
    ordered: I32


@step
def mirrored(marks: int) -> int:
    """The marks of an edge, as seen from its other end."""
    return marks >> 2 | (marks & HERE) << 2


@step
def _sort_ends(given: GivenEdges, g: MarkedGraph) -> None:
    """Fill in `ordered`: by the node here, and then by the node there."""
    for i in range(len(given.first)):
        given.node[2 * i] = given.first[i]
        given.node[2 * i + 1] = given.second[i]
    for end in range(len(given.node)):
        given.numbers[end] = end
    build_adjacency(given.node, given.numbers, g.start, given.ordered)
    # The twins of these are in order of the node there, which the second sort keeps.
    for i in range(len(given.node)):
        end = given.ordered[i] ^ 1
        given.numbers[i] = end
        g.node[i] = given.node[end]
    build_adjacency(g.node, given.numbers, g.start, given.ordered)


@step
def _find_rows(g: MarkedGraph, size: int) -> None:
    fill(g.start, 0)
    for end in range(size):
        g.start[g.node[end] + 1] += 1
    for v in range(1, len(g.start)):
        g.start[v] += g.start[v - 1]


@kernel
def link(given: GivenEdges, g: MarkedGraph) -> None:
    """Fill in the graph. An edge that is given twice counts once, so the arrays may not fill up."""
    _sort_ends(given, g)
    size = 0
    previous = NONE
    for i in range(len(given.ordered)):
        end = given.ordered[i]
        marks = mirrored(given.marks[end >> 1]) if end & 1 else given.marks[end >> 1]
        here, there = given.node[end], given.node[end ^ 1]
        key = (here << 28 | there) << 4 | marks  # nodes are fewer than 2**28
        size += key != previous
        previous = key
        g.node[size - 1], g.other[size - 1], g.marks[size - 1] = here, there, marks
        g.place[end] = size - 1
    for end in range(len(g.place)):
        g.twin[g.place[end]] = g.place[end ^ 1]
    if size < len(g.place):
        _find_rows(g, size)
    fill(g.noted_end, 0)
    g.noted_node = NONE


@step
def degree(g: MarkedGraph, v: int) -> int:
    """The number of v's edges."""
    size: int = g.start[v + 1] - g.start[v]
    return size


@step
def put_mark(g: MarkedGraph, end: int, mark: int) -> None:
    """Replace the mark here."""
    marks = g.marks[end] & THERE | mark
    g.marks[end] = marks
    g.marks[g.twin[end]] = mirrored(marks)


@step
def expect_lookups(g: MarkedGraph, v: int, count: int) -> None:
    """Make the next `count` calls of `end_between(g, v, ...)` take constant time, if that pays."""
    if g.noted_node != v and degree(g, v) <= _ENTRIES_A_SEARCH * count:
        g.noted_node = v
        for end in range(g.start[v], g.start[v + 1]):
            g.noted_end[g.other[end]] = end


@step
def end_between(g: MarkedGraph, here: int, there: int) -> int:
    """The end here of the edge between two nodes, or NONE."""
    start: int = g.start[here]
    stop = g.start[here + 1]
    if here == g.noted_node:
        end: int = g.noted_end[there]
        return end if (start <= end) & (end < stop) & (g.other[end] == there) else NONE
    at = index_of(window(g.other, start, stop), there)
    return NONE if at == NONE else start + at


@step
def are_apart(g: MarkedGraph, u: int, v: int) -> bool:
    """Whether these are two different nodes with no edge between them."""
    return u != v and end_between(g, u, v) == NONE


@step
def fewer_neighbours(g: MarkedGraph, u: int, v: int) -> Span:
    """The neighbours of whichever has fewer. All common neighbours are among them."""
    return list_of(g.start, g.other, u if degree(g, u) <= degree(g, v) else v)


@step
def list_triangles(g: MarkedGraph, end: int) -> int:
    """Fill in `from_here` and `from_there` for the triangles on an edge. Returns their number."""
    small, large = g.node[end], g.other[end]
    from_small: Span = window(g.from_here, 0, len(g.from_here))
    from_large: Span = window(g.from_there, 0, len(g.from_there))
    if degree(g, small) > degree(g, large):
        small, large = large, small
        from_small, from_large = from_large, from_small
    expect_lookups(g, large, degree(g, small))
    count = 0
    for side in range(g.start[small], g.start[small + 1]):
        third_side = end_between(g, large, g.other[side])
        from_small[count] = side
        from_large[count] = third_side
        count += third_side != NONE
    return count
