"""Listing the open paths between X and Y, a shortest one first, in bounded memory.

This works on the edges as they are drawn, by position. A *vertex* is a node in the state in which a
path arrives at it. One search backward from Y gives each vertex its distance, and the path follows
the nearest way on at each step. For the next path, it backs up to the last step that has a next
nearest way, with the distances taken anew around what is left of the path.

A shortest way never repeats a node, except in a chain graph. There the shortest proof of
connection may have to (Studený 1998), so only vertices are not repeated.
"""

from fastsep.kernels.questions import DIRECT, TOTAL
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window

# How an edge looks from the node that it is taken from.
FORWARD, BACKWARD, BIDIRECTED, UNDIRECTED = 0, 1, 2, 3

# States. In a chain graph, they are those of the run of undirected edges that the node is in.
_FREE = 0  # no arrowhead led into it
_HEAD = 1  # one did
_HIT = 2  # one did, and the run holds a given node
STATES = 3

# A node's traits.
SOURCE, TARGET, GIVEN = 1, 2, 4
_PROPER = 8  # the edges from X into it are deleted
_ABOVE = 16  # it is an ancestor of a given node
_AREA = 32  # it is anterior to X, Y or a given node, as every node of an open path is

# The fields of `Maze.state`.
DEPTH = 0  # the path's last vertex is `vertex[DEPTH]`; NONE at the end of the listing
WORK = 1
BY_RUNS = 2  # whether the graph is a chain graph
STATE_FIELDS = 3

NONE = -1


class Maze(Bundle):
    """Each edge from both of its ends, and a path. One more node, the root, leads to all of X."""

    start: I64  # zeros, two more than there are nodes with the root
    head: I32
    look: U8
    trait: U8
    is_used: U8  # by vertex
    distance: I32  # one more than the steps from a vertex to Y, or 0
    queue: I32
    vertex: I32
    edge: I64  # the way on from each vertex of the path
    state: I64
    stop: U8


class Edges(Bundle):
    """The input of `lay_out`, with the root's edges last."""

    source: I32
    target: I32
    look: U8


@step
def _reversed(look: int) -> int:
    return look ^ 1 if look < BIDIRECTED else look


@step
def _is_deleted(m: Maze, v: int, look: int, w: int) -> bool:
    parent, child = (v, w) if look == FORWARD else (w, v)
    return bool(look < BIDIRECTED and m.trait[parent] & SOURCE and m.trait[child] & _PROPER)


@step
def _spread(m: Maze, seeds: int, trait: int, barrier: int) -> None:
    """Give `trait` to the nodes that have one of `seeds`, and to all that lies above them."""
    size = 0
    for v in range(len(m.trait)):
        if m.trait[v] & seeds:
            m.trait[v] |= trait
            m.queue[size] = v
            size += 1
    while size > 0:
        size -= 1
        v = m.queue[size]
        for edge in range(m.start[v], m.start[v + 1]):
            u, look = m.head[edge], m.look[edge]
            climbs = look == BACKWARD or (look == UNDIRECTED and trait == _AREA)
            if climbs and not (m.trait[u] & (trait | barrier) or _is_deleted(m, v, look, u)):
                m.trait[u] |= trait
                m.queue[size] = u
                size += 1


@step
def _add(m: Maze, v: int, look: int, w: int) -> None:
    m.head[m.start[v + 1]], m.look[m.start[v + 1]] = w, look
    m.start[v + 1] += 1


@kernel
def lay_out(edges: Edges, m: Maze, cut: int) -> None:
    """Fill a maze that has only its sources, targets and given nodes."""
    root = len(m.trait) - 1
    for i in range(len(edges.source)):
        m.start[edges.source[i] + 2] += 1
        m.start[edges.target[i] + 2] += edges.source[i] != root
    for v in range(root + 1):
        m.start[v + 2] += m.start[v + 1]
    for i in range(len(edges.source)):
        _add(m, edges.source[i], edges.look[i], edges.target[i])
        if edges.source[i] != root:
            _add(m, edges.target[i], _reversed(edges.look[i]), edges.source[i])
    if cut == TOTAL:
        _spread(m, TARGET, _PROPER, SOURCE)
    for v in range(root if cut == DIRECT else 0):
        m.trait[v] |= _PROPER if m.trait[v] & TARGET else 0
    _spread(m, GIVEN, _ABOVE, 0)
    _spread(m, SOURCE | TARGET | GIVEN, _AREA, 0)
    m.vertex[0], m.edge[0] = STATES * root, NONE


@step
def _is_end(m: Maze, vertex: int) -> bool:
    return bool(m.trait[vertex // STATES] & TARGET) and vertex % STATES != _HIT


@step
def _state_by_nodes(m: Maze, v: int, state: int, look: int, w: int) -> int:
    is_collider = state == _HEAD and look in (BACKWARD, BIDIRECTED)
    passes = m.trait[v] & _ABOVE != 0 if is_collider else m.trait[v] & GIVEN == 0
    if not passes or state == _HIT or m.trait[w] & SOURCE:
        return NONE
    return _HEAD if look in (FORWARD, BIDIRECTED) else _FREE


@step
def _state_by_runs(m: Maze, state: int, look: int, w: int) -> int:
    if state == _HIT and look != BACKWARD:
        return _HIT if look == UNDIRECTED else NONE
    if look == FORWARD or (state == _HEAD and look == UNDIRECTED):
        return _HIT if m.trait[w] & GIVEN else _HEAD
    return NONE if state == _HEAD or m.trait[w] & (GIVEN | SOURCE) else _FREE


@step
def _move(m: Maze, vertex: int, look: int, w: int) -> int:
    """The vertex that an open path comes to by an edge to w, or NONE if that edge is closed."""
    v, state = divmod(vertex, STATES)
    if v == len(m.trait) - 1:
        return STATES * w + _FREE
    if _is_end(m, vertex) or not m.trait[w] & _AREA or _is_deleted(m, v, look, w):
        return NONE
    by_runs = m.state[BY_RUNS]
    state = _state_by_runs(m, state, look, w) if by_runs else _state_by_nodes(m, v, state, look, w)
    return NONE if state == NONE or m.is_used[STATES * w + state] else STATES * w + state


@step
def _use(m: Maze, vertex: int, value: int) -> None:
    m.is_used[vertex] = value
    for state in range(0 if m.state[BY_RUNS] else STATES):
        m.is_used[vertex - vertex % STATES + state] = value


@step
def _measure(m: Maze) -> Span:
    """Give distances to the vertices that lead to Y around the path, and return those vertices."""
    size = done = 0
    for vertex in range(len(m.distance)):
        if _is_end(m, vertex):
            m.distance[vertex], m.queue[size] = 1, vertex
            size += 1
    while done < size:
        here, w = m.queue[done], m.queue[done] // STATES
        done += 1
        for edge in range(m.start[w], m.start[w + 1]):
            v, look = m.head[edge], _reversed(m.look[edge])
            for vertex in range(STATES * v, STATES * (v + 1) if m.trait[v] & _AREA else 0):
                if m.distance[vertex] == 0 and _move(m, vertex, look, w) == here:
                    m.distance[vertex], m.queue[size] = m.distance[here] + 1, vertex
                    size += 1
    m.state[WORK] += len(m.distance) + len(m.head)
    return window(m.queue, 0, size)


@step
def _follow(m: Maze, vertex: int, edge: int) -> int:
    return _move(m, vertex, m.look[edge], m.head[edge])


@step
def _has_other_way(m: Maze, vertex: int, taken: int) -> bool:
    ways = 0
    for edge in range(m.start[vertex // STATES], m.start[vertex // STATES + 1]):
        ways += edge != taken and _follow(m, vertex, edge) != NONE
    return ways > 0


@step
def _next_way(m: Maze, vertex: int, taken: int) -> int:
    """The edge that comes after `taken`, by distance and then by number. NONE comes before all."""
    floor = 0 if taken == NONE else m.distance[_follow(m, vertex, taken)]
    best, least = NONE, len(m.distance) + 1
    for edge in range(m.start[vertex // STATES], m.start[vertex // STATES + 1]):
        there = _follow(m, vertex, edge)
        distance = 0 if there == NONE else m.distance[there]
        if 0 < distance < least and (distance > floor or (distance == floor and edge > taken)):
            best, least = edge, distance
    return best


@step
def _extend(m: Maze) -> bool:
    """Go on from the path's last vertex to Y by the next way, if there is one."""
    measured, depth = _measure(m), m.state[DEPTH]
    edge = _next_way(m, m.vertex[depth], m.edge[depth])
    while edge != NONE:
        m.edge[depth], m.vertex[depth + 1] = edge, _follow(m, m.vertex[depth], edge)
        depth += 1
        _use(m, m.vertex[depth], 1)
        edge = m.edge[depth] = _next_way(m, m.vertex[depth], NONE)
    for vertex in measured:
        m.distance[vertex] = 0
    extended, m.state[DEPTH] = depth > m.state[DEPTH], depth
    return bool(extended)


@kernel
def next_path(m: Maze, budget: int) -> bool:
    """Move on to the next path. False at the end, or if the budget runs out on the way."""
    limit = m.state[WORK] + budget
    while m.state[DEPTH] != NONE and m.state[WORK] < limit and not is_raised(m.stop):
        vertex = m.vertex[m.state[DEPTH]]
        if _has_other_way(m, vertex, m.edge[m.state[DEPTH]]) and _extend(m):
            return True
        _use(m, vertex, 0)
        m.state[DEPTH] -= 1
    return False
