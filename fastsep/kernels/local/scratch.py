"""The working memory of a local search: a set of nodes that can be walked in order, with flags.

It is all clear between queries, and clearing costs what was used, not the size of the graph.
"""

from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.runtime.word import highest_bit, lowest_bit
from fastsep.kernels.snapshot import Snapshot

# A node's flags.
JOINED = 1  # it belongs to a part
WALL = 2
FIXED = 4  # a search has no say in whether it is in the set: X, Y, included or excluded
TREATED = 8  # it is in X, and the query has a cut
PROPER = 16
FORBIDDEN = 32
TAKEN = 64  # it is in `found`
ALL_FLAGS = 255

# The fields of `Scratch.count`.
WALKED = 0  # nodes in `trail`
FOUND = 1  # nodes in `found`
SPENT = 2  # nodes and edges visited
QUEUE_HEAD, QUEUE_TAIL = 3, 7  # of each of the four queues in `meeting.py`
COUNT_FIELDS = 11

NONE = -1


class Scratch(Bundle):
    """One thread's memory for one graph. A node that has flags is in the area."""

    area: I64  # a bit for each node
    summary: I64  # a bit for each nonzero word of `area`
    flags: U8  # padded to 64 for each word of `area`
    part: I32  # the part that each node's family is in
    leader: I32  # union-find over parts
    lowest: I32  # the lowest node of each part
    trail: I32  # the nodes whose families were visited, in descending order
    found: I32
    count: I64


@step
def enter(s: Scratch, v: int) -> None:
    """Add v to the area."""
    s.area[v >> 6] |= 1 << (v & 63)
    s.summary[v >> 12] |= 1 << ((v >> 6) & 63)


@step
def in_area(s: Scratch, v: int) -> bool:
    """Whether v is in the area."""
    return bool(s.area[v >> 6] >> (v & 63) & 1)


@step
def admit(g: Snapshot, s: Scratch, v: int) -> None:
    """Add v to the area, with the rest of its chain component."""
    if len(g.run_start) == 0:
        enter(s, v)
    elif not in_area(s, v):
        for member in range(g.run_start[v], g.run_stop[v]):
            enter(s, member)


@step
def mark(g: Snapshot, s: Scratch, positions: Span, flags: int) -> None:
    """Add some of a question's nodes to the area, with flags."""
    for position in positions:
        v = g.rank[position]
        admit(g, s, v)
        s.flags[v] |= flags


@step
def next_below(s: Scratch, v: int) -> int:
    """The highest node of the area that is below v, or NONE. v may be the number of nodes."""
    word = v >> 6
    bits = s.area[word] & ((1 << (v & 63)) - 1)
    if bits == 0:
        group = word >> 6
        words = s.summary[group] & ((1 << (word & 63)) - 1)
        while words == 0:
            if group == 0:
                return NONE
            group -= 1
            words = s.summary[group]
        word = (group << 6) + highest_bit(words)
        bits = s.area[word]
    return (word << 6) + highest_bit(bits)


@step
def clear(s: Scratch, flags: int) -> None:
    """Take `flags` off every node, 64 nodes at a time. `ALL_FLAGS` empties the area too."""
    for group in range(len(s.summary)):
        words = s.summary[group]
        while words != 0:
            word = (group << 6) + lowest_bit(words)
            words &= words - 1
            for i in range(64):
                s.flags[(word << 6) + i] &= ~flags
            if flags == ALL_FLAGS:
                s.area[word] = 0
                s.summary[group] = 0


@step
def take(s: Scratch, v: int) -> None:
    """Add v to `found`, unless it is there."""
    if not s.flags[v] & TAKEN:
        s.flags[v] |= TAKEN
        s.found[s.count[FOUND]] = v
        s.count[FOUND] += 1


@step
def taken(s: Scratch) -> Span:
    """The nodes in `found`."""
    return window(s.found, 0, s.count[FOUND])


@step
def walked(s: Scratch) -> Span:
    """The nodes in `trail`."""
    return window(s.trail, 0, s.count[WALKED])
