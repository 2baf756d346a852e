"""The working memory for one question at a time.

Clearing it costs what was used, not the size of the graph.
"""

from fastsep.kernels.bitsets import has, insert
from fastsep.kernels.flags import ALL_FLAGS, FOUND
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.runtime.word import highest_bit, lowest_bit
from fastsep.kernels.snapshot import NONE, Snapshot


class Scratch(Bundle):
    """One thread's memory for one graph.

    The *active* nodes are a set that can be read in order. `clear` finds flags only on them, and
    a traversal that needs the ancestors of the question activates just those.
    """

    active: I64  # a bit for each node
    summary: I64  # a bit for each nonzero word of `active`
    flags: U8  # padded to 64 for each word of `active`
    visited: I32  # what the last pass over the active nodes listed, in descending order
    visited_size: int
    found: I32  # the answer
    found_size: int
    work: int  # nodes and edges visited for this question
    # For `climb.py`.
    part: I32  # the part that each node's family is in
    leader: I32  # union-find over parts
    lowest: I32  # the lowest node of each part
    # For `local/bidirectional.py`.
    frontiers: I32  # four queues, end to end; empty if the graph has no `--` edge
    frontier_head: I64
    frontier_tail: I64
    sides: U8  # from which ends a node was reached; zeros between searches
    # For `lanes/bidirectional.py`, which has those too, but keeps its two queues in `queue`.
    lead: int  # how much more time the near side has had
    lookup_credit: I64  # of each side, in visits
    subtree_start: I32  # of each node in `found`, in the forest's numbers
    subtree_stop: I32
    # For `criteria/by_row.py`.
    verdict: int
    label: int
    states: U8  # how the last search reached each node
    queue: I32  # each node that it reached, once for each state
    queue_size: int
    # For `index/patch.py`: of each node that moves, and of the one that takes its place.
    new_rank: I32
    old_rank: I32
    # For `criteria/sequential.py`.
    time: I32
    latest: I32
    # For `checks.py`.
    slots: U8  # by position: a bit for each slot of the row that names the node


@step
def activate(s: Scratch, v: int) -> None:
    """Make v active."""
    insert(s.active, v, True)
    insert(s.summary, v >> 6, True)


@step
def is_active(s: Scratch, v: int) -> bool:
    """Whether v is active."""
    return has(s.active, v)


@step
def activate_component(g: Snapshot, s: Scratch, v: int) -> None:
    """Make v active, with the rest of its chain component."""
    if len(g.component_start) == 0:
        activate(s, v)
    elif not is_active(s, v):
        for member in range(g.component_start[v], g.component_stop[v]):
            activate(s, member)


@step
def mark(g: Snapshot, s: Scratch, positions: Span, flags: int) -> None:
    """Activate some of a question's nodes, and give them flags."""
    for position in positions:
        v = g.rank[position]
        activate_component(g, s, v)
        s.flags[v] |= flags


@step
def next_below(s: Scratch, v: int) -> int:
    """The highest active node below v, or NONE. v may be the number of nodes."""
    word = v >> 6
    bits = s.active[word] & ((1 << (v & 63)) - 1)
    if bits == 0:
        group = word >> 6
        words = s.summary[group] & ((1 << (word & 63)) - 1)
        while words == 0:
            if group == 0:
                return NONE
            group -= 1
            words = s.summary[group]
        word = (group << 6) + highest_bit(words)
        bits = s.active[word]
    return (word << 6) + highest_bit(bits)


@step
def clear(s: Scratch, flags: int) -> None:
    """Take `flags` off every node, 64 nodes at a time. `ALL_FLAGS` also leaves none active."""
    for group in range(len(s.summary)):
        words = s.summary[group]
        while words != 0:
            word = (group << 6) + lowest_bit(words)
            words &= words - 1
            for i in range(64):
                s.flags[(word << 6) + i] &= ~flags
            if flags == ALL_FLAGS:
                s.active[word] = 0
                s.summary[group] = 0


@step
def add_found(s: Scratch, v: int) -> None:
    """Put an active node at the end of `found`, unless it is there."""
    if not s.flags[v] & FOUND:
        s.flags[v] |= FOUND
        s.found[s.found_size] = v
        s.found_size += 1


@step
def found(s: Scratch) -> Span:
    """The nodes in `found`."""
    return window(s.found, 0, s.found_size)


@step
def forget_found(s: Scratch) -> None:
    """Empty `found`."""
    for v in found(s):
        s.flags[v] &= ~FOUND
    s.found_size = 0


@step
def visited(s: Scratch) -> Span:
    """The nodes in `visited`."""
    return window(s.visited, 0, s.visited_size)


@step
def no_nodes(s: Scratch) -> Span:
    """The empty set, as an argument."""
    return window(s.found, 0, 0)
