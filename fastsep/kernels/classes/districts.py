"""Inducing paths: which nodes of an ADMG no set can separate, though they may share no edge.

Such a path has only colliders inside, and each is an ancestor of one of its ends or of a selection
node. All its inner edges are `<->`, so it stays in one *district*: a set that `<->` edges connect.
Whether one node is an ancestor of another has no known linear test for many pairs. So each district
has a table of that, with a bit for each two of its nodes.

The nodes that have a `<->` edge are numbered by *slot*: district by district, and within each in
topological order. Bit i of word w is for slot 64w + i. The row of a slot has the words from its own
to the last of its district, and so may have some bits of other districts, which mean nothing.
"""

from fastsep.kernels.classes.lists import Lists, NewEdges, add_edge, listed
from fastsep.kernels.primitives import fill
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.runtime.word import lowest_bit
from fastsep.kernels.snapshot import NONE


class Districts(Bundle):
    """An ADMG whose nodes are numbered in topological order."""

    parents: Lists
    slot: I32  # of each node, or NONE
    # The rest is by slot.
    node: I32
    spouses: Lists  # as slots
    district_start: I32
    district_stop: I32
    is_biased: U8  # whether it is an ancestor of a selection node
    row: I64  # where word 0 of the slot's row would be in `descendants`
    descendants: I64
    stop: U8


class DistrictSearch(Bundle):
    """Working memory. The arrays start as zeros."""

    words: I64  # by node, or by word
    queue: I32
    searches: int
    reached_in: I64  # by slot: the last search that reached it
    exits: I32
    exit_of: I32  # by slot: one more than the last slot of whose district it was an exit
    exit_count: int
    parent_of: I32  # by node: one more than the last slot that got an arrow from it


@kernel
def find_descendants(d: Districts, s: DistrictSearch) -> None:
    """Fill in `descendants`, with one sweep up the graph for each 64 slots."""
    for word in range((len(d.node) + 63) >> 6):
        if is_raised(d.stop):
            return
        # Districts are in the order of their first nodes, so no node above this one matters.
        top = d.node[d.district_start[64 * word]]
        bottom = top
        for slot in range(64 * word, min(64 * word + 64, len(d.node))):
            s.words[d.node[slot]] = 1 << (slot & 63)
            bottom = max(bottom, d.node[slot])
        for v in range(bottom, top - 1, -1):
            bits = s.words[v]
            if not bits:
                continue
            s.words[v] = 0
            for parent in listed(d.parents, v):
                s.words[parent] |= bits if parent >= top else 0
            slot = d.slot[v]
            if slot != NONE and slot >> 6 <= word <= (d.district_stop[slot] - 1) >> 6:
                d.descendants[d.row[slot] + word] = bits


@step
def _is_ancestor(d: Districts, a: int, b: int) -> bool:
    """For two slots of one district. A node is its own ancestor."""
    return a <= b and bool(d.descendants[d.row[a] + (b >> 6)] >> (b & 63) & 1)


@step
def _district_among_ancestors(d: Districts, s: DistrictSearch, a: int, b: int) -> Span:
    """The slots that `<->` edges connect with a, among the ancestors of a, b and selection nodes.

    If b is another slot, the search ends as soon as it gets there, with b last. Otherwise it lists
    the `exits`: the spouses of what it found that are no such ancestors.
    """
    s.searches += 1
    s.reached_in[a] = s.searches
    s.queue[0] = a
    size = 1
    done = 0
    while done < size:
        for c in listed(d.spouses, s.queue[done]):
            if s.reached_in[c] == s.searches:
                continue
            s.reached_in[c] = s.searches
            if d.is_biased[c] or _is_ancestor(d, c, a) or _is_ancestor(d, c, b):
                s.queue[size] = c
                size += 1
                if c == b:
                    return window(s.queue, 0, size)
            elif a == b:
                s.exits[s.exit_count] = c
                s.exit_count += 1
        done += 1
    return window(s.queue, 0, size)


@step
def _own_district(d: Districts, s: DistrictSearch, a: int) -> Span:
    s.exit_count = 0
    return _district_among_ancestors(d, s, a, a)


@step
def _add_arrow(d: Districts, s: DistrictSearch, found: NewEdges, u: int, slot: int) -> None:
    if s.parent_of[u] != slot + 1:
        s.parent_of[u] = slot + 1
        add_edge(found, u, d.node[slot])


@kernel
def find_inducing_arrows(d: Districts, s: DistrictSearch, found: NewEdges) -> None:
    """Add an arrow into each node from its district among its ancestors, and from their parents.

    The node's own parents are left out, and so are the ancestors of selection nodes as heads.
    """
    fill(s.parent_of, 0)
    for a in range(len(d.node)):
        if found.count > found.limit or is_raised(d.stop):
            return
        if not d.is_biased[a]:
            district = _own_district(d, s, a)
            for c in window(district, 1, len(district)):
                _add_arrow(d, s, found, d.node[c], a)
                for parent in listed(d.parents, d.node[c]):
                    _add_arrow(d, s, found, parent, a)


@step
def _find_candidates(d: Districts, s: DistrictSearch, a: int) -> None:
    """Set `words` to the later slots that descend from an exit of a's district, but not from a.

    An inducing path from a to such a node must leave that district by an ancestor of the node.
    """
    first, last = a >> 6, (d.district_stop[a] - 1) >> 6
    for c in window(s.exits, 0, s.exit_count):
        s.exit_of[c] = a + 1
        for word in range(max(first, c >> 6), last + 1):
            s.words[word] |= d.descendants[d.row[c] + word]
    for word in range(first, last + 1):
        s.words[word] &= ~d.descendants[d.row[a] + word]
    s.words[first] &= -1 << (a & 63)
    s.words[last] &= ~(-2 << ((d.district_stop[a] - 1) & 63))


@kernel
def find_inducing_arcs(d: Districts, s: DistrictSearch, found: NewEdges) -> None:
    """Add once each pair with an inducing path of which neither node is an ancestor of the other.

    The ancestors of selection nodes are in no pair.
    """
    for a in range(len(d.node)):
        if found.count > found.limit or is_raised(d.stop):
            return
        if d.is_biased[a]:
            continue
        _own_district(d, s, a)
        _find_candidates(d, s, a)
        for word in range(a >> 6, ((d.district_stop[a] - 1) >> 6) + 1):
            bits = s.words[word]
            s.words[word] = 0
            while bits and not is_raised(d.stop):
                b = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                if s.exit_of[b] != a + 1:
                    district = _district_among_ancestors(d, s, b, a)
                    if district[len(district) - 1] != a:
                        continue
                add_edge(found, d.node[a], d.node[b])
