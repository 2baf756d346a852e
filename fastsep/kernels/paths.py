"""Listing the open paths between X and Y, a shortest one first, in bounded memory.

This works on the edges as they are drawn, by position. A vertex is a node in the state in which a
path arrives at it. One search backward from Y gives each vertex its distance, and the path follows
the nearest way on at each step. For the next path, it backs up to the last step that has a next
nearest way, with the distances taken anew around what is left of the path.

A shortest way never repeats a node, except in a chain graph. There the shortest proof of
connection may have to (Studený 1998), so only vertices are not repeated.
"""

from fastsep.kernels.primitives import build_adjacency
from fastsep.kernels.questions import DIRECT, TOTAL
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.snapshot import NONE

# The kind of an edge, as seen from the node that it is taken from.
FORWARD, BACKWARD, BIDIRECTED, UNDIRECTED = 0, 1, 2, 3

# States. In a chain graph, they are those of the node's section: its run of undirected edges.
_NO_HEAD = 0  # no arrowhead led into it
_HEAD = 1  # one did
_HEAD_AND_GIVEN = 2  # one did, and the section holds a given node
STATES = 3

# A node's flags.
SOURCE, TARGET, GIVEN = 1, 2, 4
_CUT_OFF = 8  # the edges from X into it are deleted
_OPENS = 16  # it is an ancestor of a given node, and so is open as a collider
_ANTERIOR = 32  # it is anterior to X, Y or a given node, as every node of an open path is


class PathSearch(Bundle):
    """Each edge from both of its ends, and a path. One more node, the root, leads to all of X."""

    start: I64  # of each node's edges, with the root's last
    head: I32
    kind: U8
    flags: U8
    is_used: U8  # by vertex
    distance: I32  # one more than the steps from a vertex to Y, or 0
    queue: I32
    vertex: I32
    edge: I64  # the way on from each vertex of the path
    depth: int  # the path ends in `vertex[depth]`; NONE at the end of the listing
    work: int
    by_sections: int  # whether the graph is a chain graph
    component: I32  # each node's strong component; empty if the graph has no feedback
    stop: U8


class Edges(Bundle):
    """The input of `set_up`, which has each edge from both of its ends, except the root's."""

    source: I32
    target: I32
    kind: U8


@step
def _reversed(kind: int) -> int:
    return kind ^ 1 if kind < BIDIRECTED else kind


@step
def _is_deleted(p: PathSearch, v: int, kind: int, w: int) -> bool:
    parent, child = (v, w) if kind == FORWARD else (w, v)
    return bool(kind < BIDIRECTED and p.flags[parent] & SOURCE and p.flags[child] & _CUT_OFF)


@step
def _flag_upward(p: PathSearch, seeds: int, flag: int, barrier: int) -> None:
    """Give `flag` to the nodes that have one of `seeds`, and to all that lies above them."""
    size = 0
    for v in range(len(p.flags)):
        if p.flags[v] & seeds:
            p.flags[v] |= flag
            p.queue[size] = v
            size += 1
    while size > 0:
        size -= 1
        v = p.queue[size]
        for edge in range(p.start[v], p.start[v + 1]):
            u, kind = p.head[edge], p.kind[edge]
            climbs = kind == BACKWARD or (kind == UNDIRECTED and flag == _ANTERIOR)
            if climbs and not (p.flags[u] & (flag | barrier) or _is_deleted(p, v, kind, u)):
                p.flags[u] |= flag
                p.queue[size] = u
                size += 1


@kernel
def set_up(edges: Edges, p: PathSearch, cut: int) -> None:
    """Fill in a search that has only its sources, targets and given nodes."""
    root = len(p.flags) - 1
    build_adjacency(edges.source, edges.target, p.start, p.head)
    build_adjacency(edges.source, edges.kind, p.start, p.kind)
    if cut == TOTAL:
        _flag_upward(p, TARGET, _CUT_OFF, SOURCE)
    for v in range(root if cut == DIRECT else 0):
        p.flags[v] |= _CUT_OFF if p.flags[v] & TARGET else 0
    _flag_upward(p, GIVEN, _OPENS, 0)
    _flag_upward(p, SOURCE | TARGET | GIVEN, _ANTERIOR, 0)
    p.vertex[0], p.edge[0] = STATES * root, NONE


@step
def _is_end(p: PathSearch, vertex: int) -> bool:
    return bool(p.flags[vertex // STATES] & TARGET) and vertex % STATES != _HEAD_AND_GIVEN


@step
def _is_blocked(p: PathSearch, v: int, kind: int, w: int) -> bool:
    """Whether the edge points out of a given node. Within a feedback loop, that blocks nothing."""
    if kind == BIDIRECTED or (len(p.component) > 0 and p.component[v] == p.component[w]):
        return False
    tail_at_v, tail_at_w = kind != BACKWARD, kind != FORWARD
    return bool((tail_at_v and p.flags[v] & GIVEN) or (tail_at_w and p.flags[w] & GIVEN))


@step
def _state_by_nodes(p: PathSearch, v: int, state: int, kind: int, w: int) -> int:
    is_collider = state == _HEAD and kind in (BACKWARD, BIDIRECTED)
    passes = not _is_blocked(p, v, kind, w) and (not is_collider or p.flags[v] & _OPENS != 0)
    if not passes or state == _HEAD_AND_GIVEN or p.flags[w] & SOURCE:
        return NONE
    return _HEAD if kind in (FORWARD, BIDIRECTED) else _NO_HEAD


@step
def _state_by_sections(p: PathSearch, state: int, kind: int, w: int) -> int:
    if state == _HEAD_AND_GIVEN and kind != BACKWARD:
        return _HEAD_AND_GIVEN if kind == UNDIRECTED else NONE
    if kind == FORWARD or (state == _HEAD and kind == UNDIRECTED):
        return _HEAD_AND_GIVEN if p.flags[w] & GIVEN else _HEAD
    return NONE if state == _HEAD or p.flags[w] & (GIVEN | SOURCE) else _NO_HEAD


@step
def _move(p: PathSearch, vertex: int, kind: int, w: int) -> int:
    """The vertex that an open path comes to by an edge to w, or NONE if that edge is closed."""
    v, state = divmod(vertex, STATES)
    if v == len(p.flags) - 1:
        return STATES * w + _NO_HEAD
    if _is_end(p, vertex) or not p.flags[w] & _ANTERIOR or _is_deleted(p, v, kind, w):
        return NONE
    if p.by_sections:
        state = _state_by_sections(p, state, kind, w)
    else:
        state = _state_by_nodes(p, v, state, kind, w)
    return NONE if state == NONE or p.is_used[STATES * w + state] else STATES * w + state


@step
def _use(p: PathSearch, vertex: int, value: int) -> None:
    p.is_used[vertex] = value
    for state in range(0 if p.by_sections else STATES):
        p.is_used[vertex - vertex % STATES + state] = value


@step
def _measure(p: PathSearch) -> Span:
    """Give distances to the vertices that lead to Y around the path, and return those vertices."""
    size = done = 0
    for vertex in range(len(p.distance)):
        if _is_end(p, vertex):
            p.distance[vertex], p.queue[size] = 1, vertex
            size += 1
    while done < size:
        here, w = p.queue[done], p.queue[done] // STATES
        done += 1
        for edge in range(p.start[w], p.start[w + 1]):
            v, kind = p.head[edge], _reversed(p.kind[edge])
            for vertex in range(STATES * v, STATES * (v + 1) if p.flags[v] & _ANTERIOR else 0):
                if p.distance[vertex] == 0 and _move(p, vertex, kind, w) == here:
                    p.distance[vertex], p.queue[size] = p.distance[here] + 1, vertex
                    size += 1
    p.work += len(p.distance) + len(p.head)
    return window(p.queue, 0, size)


@step
def _follow(p: PathSearch, vertex: int, edge: int) -> int:
    return _move(p, vertex, p.kind[edge], p.head[edge])


@step
def _has_other_edge(p: PathSearch, vertex: int, taken: int) -> bool:
    others = 0
    for edge in range(p.start[vertex // STATES], p.start[vertex // STATES + 1]):
        others += edge != taken and _follow(p, vertex, edge) != NONE
    return others > 0


@step
def _next_edge(p: PathSearch, vertex: int, taken: int) -> int:
    """The edge that comes after `taken`, by distance and then by number. NONE comes before all."""
    floor = 0 if taken == NONE else p.distance[_follow(p, vertex, taken)]
    best, least = NONE, len(p.distance) + 1
    for edge in range(p.start[vertex // STATES], p.start[vertex // STATES + 1]):
        there = _follow(p, vertex, edge)
        distance = 0 if there == NONE else p.distance[there]
        if 0 < distance < least and (distance > floor or (distance == floor and edge > taken)):
            best, least = edge, distance
    return best


@step
def _extend(p: PathSearch) -> bool:
    """Go on from the path's last vertex to Y by the next way, if there is one."""
    measured, depth = _measure(p), p.depth
    edge = _next_edge(p, p.vertex[depth], p.edge[depth])
    while edge != NONE:
        p.edge[depth], p.vertex[depth + 1] = edge, _follow(p, p.vertex[depth], edge)
        depth += 1
        _use(p, p.vertex[depth], 1)
        edge = p.edge[depth] = _next_edge(p, p.vertex[depth], NONE)
    for vertex in measured:
        p.distance[vertex] = 0
    extended, p.depth = depth > p.depth, depth
    return bool(extended)


@kernel
def next_path(p: PathSearch, budget: int) -> bool:
    """Move on to the next path. False at the end, or if the budget runs out on the way."""
    limit = p.work + budget
    while p.depth != NONE and p.work < limit and not is_raised(p.stop):
        vertex = p.vertex[p.depth]
        if _has_other_edge(p, vertex, p.edge[p.depth]) and _extend(p):
            return True
        _use(p, vertex, 0)
        p.depth -= 1
    return False
