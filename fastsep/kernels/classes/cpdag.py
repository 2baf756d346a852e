"""From a DAG to its CPDAG, and from a CPDAG or an MPDAG to one of its DAGs."""

from fastsep.kernels.classes.lists import Lists, Pairs, listed
from fastsep.kernels.classes.marked import ARROW_IN, ARROW_OUT, MarkedGraph, are_apart, degree
from fastsep.kernels.primitives import build_adjacency, fill, list_keys, topological_order
from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.snapshot import NONE

# Each parent of the node at hand is one of these. It shares the last two with its latest parent.
_OWN, _SHARED, _SHARED_AND_COMPELLED = 0, 1, 2


class Labelling(Bundle):
    """The arrows of a DAG by their heads, and whether an equivalent DAG reverses each."""

    parents: Lists
    child: I32  # beside `parents.items`
    is_reversible: U8  # likewise. It starts as zeros.
    order: I32
    rank: I32
    spare: I32  # for `topological_order`
    last_child: I32  # of each node: the last node that had it for a parent
    relation: U8  # of each node to that child


@step
def _label_arrows_into(s: Labelling, y: int) -> None:
    """With x the latest parent of y, all are compelled if x has a compelled parent that y lacks,
    or y has another parent that x lacks. Otherwise only those from x's compelled parents are.
    """
    parents = listed(s.parents, y)
    latest = 0
    for p in parents:
        latest = max(latest, s.rank[p])
        s.last_child[p] = y
        s.relation[p] = _OWN
    x = s.order[latest]
    s.relation[x] = _SHARED
    for i in range(s.parents.start[x], s.parents.start[x + 1]):
        p = s.parents.items[i]
        if s.last_child[p] == y:
            s.relation[p] = _SHARED if s.is_reversible[i] else _SHARED_AND_COMPELLED
        elif not s.is_reversible[i]:
            return
    for p in parents:
        if s.relation[p] == _OWN:
            return
    for i in range(s.parents.start[y], s.parents.start[y + 1]):
        s.is_reversible[i] = s.relation[s.parents.items[i]] == _SHARED


@kernel
def label_reversible(arrows: Pairs, s: Labelling) -> None:
    """Chickering's (1995) labelling of the arrows of a DAG, which may repeat."""
    build_adjacency(arrows.second, arrows.first, s.parents.start, s.parents.items)
    list_keys(s.parents.start, s.child)
    topological_order(arrows.first, arrows.second, s.order, s.spare)
    for i in range(len(s.order)):
        s.rank[s.order[i]] = i
    fill(s.last_child, NONE)
    for y in s.order:
        if len(listed(s.parents, y)):
            _label_arrows_into(s, y)


class CardinalitySearch(Bundle):
    """The arrays by node start as zeros."""

    is_unchecked: int  # whether the graph may turn out not to be chordal
    place: I32  # the result: of each node in the order of the visits
    waiting: I32  # the parents of each node that have not been visited
    count: I32  # of each node's visited neighbours
    # A stack of nodes for each count, as linked entries. A node is pushed anew as its count rises.
    top: I32
    below: I32
    node: I32
    entries: int


@step
def _push(s: CardinalitySearch, v: int) -> None:
    s.entries += 1
    s.node[s.entries] = v
    s.below[s.entries] = s.top[s.count[v]]
    s.top[s.count[v]] = s.entries


@step
def _find_collider(g: MarkedGraph, place: Span) -> tuple[int, int, int]:
    """A node v with two earlier neighbours that are not adjacent, as (a, v, b). Or three NONE.

    It is enough to try the latest of v's earlier neighbours for b.
    """
    for v in range(len(place)):
        latest = NONE
        for end in range(g.start[v], g.start[v + 1]):
            u = g.other[end]
            if place[u] < place[v] and (latest == NONE or place[u] > place[latest]):
                latest = u
        for end in range(g.start[v], g.start[v + 1]):
            u = g.other[end]
            if place[u] < place[v] and are_apart(g, latest, u):
                return u, v, latest
    return NONE, NONE, NONE


@kernel
def visit_by_cardinality(g: MarkedGraph, s: CardinalitySearch) -> tuple[int, int, int]:
    """Number the nodes that have an edge from 1, in the order of maximum cardinality search.

    It visits next a node with the most visited neighbours. In a chordal graph each node's earlier
    neighbours then form a clique (Tarjan and Yannakakis 1984). Where some edges are arrows and
    Meek's rules hold, a node also waits for its parents (Wienöbst, Bannach and Liśkiewicz 2021).
    Returns what `_find_collider` does.
    """
    place = s.place
    for end in range(g.start[len(place)]):
        s.waiting[g.node[end]] += g.marks[end] == ARROW_IN
    for v in range(len(place) - 1, -1, -1):
        if degree(g, v) and not s.waiting[v]:
            _push(s, v)
    visited = 0
    most = 0
    while most >= 0:
        entry = s.top[most]
        if not entry:
            most -= 1
            continue
        v = s.node[entry]
        s.top[most] = s.below[entry]
        if place[v]:
            continue
        visited += 1
        place[v] = visited
        for end in range(g.start[v + 1] - 1, g.start[v] - 1, -1):
            w = g.other[end]
            s.waiting[w] -= g.marks[end] == ARROW_OUT
            s.count[w] += 1
            if not place[w] and not s.waiting[w]:
                _push(s, w)
                most = max(most, s.count[w])
    return _find_collider(g, place) if s.is_unchecked else (NONE, NONE, NONE)
