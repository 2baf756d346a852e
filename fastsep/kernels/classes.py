"""What compiling an equivalence class needs, where Python would take a step for each node.

The graph is checked already. The checks must not compile, so they have both searches in Python:
`orient_without_colliders` and `visible_parents` in `algorithms/equivalence`.
"""

from fastsep.kernels.questions import SetColumn, members
from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import NONE


class CardinalitySearch(Bundle):
    """A chordal graph in which some edges have a direction. Rows ascend, and counts start at 0."""

    adjacent: SetColumn
    children: SetColumn  # along the edges that have a direction
    waiting: I32  # the parents of each node that have not been visited
    count: I32  # of each node's visited neighbours
    place: I32  # of each node in the order of the visits, from 1
    # A stack of nodes for each count, as linked entries. A node is filed anew as its count rises.
    top: I32
    below: I32
    node: I32
    entries: int


@step
def _file(s: CardinalitySearch, v: int) -> None:
    s.entries += 1
    s.node[s.entries], s.below[s.entries] = v, s.top[s.count[v]]
    s.top[s.count[v]] = s.entries


@kernel
def visit_by_cardinality(s: CardinalitySearch) -> None:
    """Fill in `place`: next is a node with most visited neighbours, and no parent to wait for."""
    for v in range(len(s.place) - 1, -1, -1):
        if not s.waiting[v]:
            _file(s, v)
    visits, most = 0, 0
    while most >= 0:
        entry = s.top[most]
        if not entry:
            most -= 1
            continue
        v, s.top[most] = s.node[entry], s.below[entry]
        if s.place[v]:
            continue
        visits += 1
        s.place[v] = visits
        for w in members(s.children, v):
            s.waiting[w] -= 1
        adjacent = members(s.adjacent, v)
        for i in range(len(adjacent) - 1, -1, -1):
            w = adjacent[i]
            s.count[w] += 1
            if not s.place[w] and not s.waiting[w]:
                _file(s, w)
                most = max(most, s.count[w])


class Visibility(Bundle):
    """A MAG or a PAG, with ascending rows."""

    adjacent: SetColumn
    parents: SetColumn
    spouses: SetColumn
    is_visible: U8  # beside `parents.indices`; it starts as zeros
    beside: I32  # the last node that each was found adjacent to; it starts as NONE
    reached: I32


@step
def _find(row: Span, v: int) -> int:
    """Where v is in an ascending row, or NONE."""
    low, high = 0, len(row)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if row[middle] < v else (low, middle)
    return low if low < len(row) and row[low] == v else NONE


@step
def _has_stranger(g: Visibility, nodes: Span, y: int) -> bool:
    i = 0
    while i < len(nodes) and g.beside[nodes[i]] == y:
        i += 1
    return i < len(nodes)


@step
def _find_visible_parents(g: Visibility, y: int) -> None:
    """Those with an arrowhead from a stranger to y, and those that `<->` edges lead on to."""
    parents, head, tail = members(g.parents, y), 0, 0
    is_visible = window(g.is_visible, g.parents.offsets[y], g.parents.offsets[y + 1])
    for v in members(g.adjacent, y):
        g.beside[v] = y
    for i in range(len(parents)):
        p = parents[i]
        if _has_stranger(g, members(g.parents, p), y) or _has_stranger(g, members(g.spouses, p), y):
            is_visible[i], g.reached[tail], tail = 1, p, tail + 1
    while head < tail:
        spouses, head = members(g.spouses, g.reached[head]), head + 1
        for q in spouses if len(spouses) < len(parents) else parents:
            i = _find(parents, q)
            if i != NONE and not is_visible[i] and _find(spouses, q) != NONE:
                is_visible[i], g.reached[tail], tail = 1, q, tail + 1


@kernel
def find_visible_arrows(g: Visibility) -> None:
    """Fill in `is_visible`."""
    for y in range(len(g.beside)):
        _find_visible_parents(g, y)
