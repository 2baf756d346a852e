"""The cheapest separator, as a minimum cut (van der Zander, Liśkiewicz and Textor 2019).

Each ancestor v is three vertices. Flow passes from IN to OUT, up to the cost of v. HUB
stands for the clique of v's family: flow goes from the OUT of any member to it, and from it to the
IN of any member, without limit. So the network is as large as the graph, and is never built: an
arc is a vertex and a number.

The flow is found by pushing and relabelling (Goldberg and Tarjan 1988), which moves all that has
reached a vertex at once. Augmenting paths would cross a long graph once for each bottleneck in it.
A round gives each vertex its distance to the sinks as its level, and pushes excess down the levels,
from the highest. Excess that is cut off would rise without end. So a vertex rises only so often in
a round, and the next round leaves out whatever no longer reaches a sink.
"""

from fastsep.kernels.answers import YES
from fastsep.kernels.flags import BLOCKED, FOUND, PROPER, TREATED
from fastsep.kernels.local.climb import X_NEAREST, find_boundary, is_blocked, visit_all
from fastsep.kernels.local.separators import finish, prepare
from fastsep.kernels.questions import NO_CUT, UNLIMITED, Question
from fastsep.kernels.runtime.bundle import I32, I64, U8
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.scratch import Scratch, add_found, clear, is_active, no_nodes, visited
from fastsep.kernels.snapshot import NONE, Snapshot, children, parents

_IN, _OUT, _HUB, VERTICES_A_NODE = 0, 1, 2, 3
# The capacity of an arc with no limit. All the costs together must be less than half of this.
UNBOUNDED = 1 << 62
# How often a vertex may rise in one round.
MOST_RISES = 16
# The levels of a vertex that reaches no sink, of one that the sources fill without limit, and of
# a sink.
_CUT_OFF, _SOURCE, _SINK = 0, -1, 1


class FlowScratch(Scratch):
    """With room for a flow. Between questions, `flow`, `excess` and `level` are zeros."""

    cost: I64  # by position; if it is empty, every node costs 1
    flow: I64  # through each node; then, for each member of each family, to its IN and from its OUT
    excess: I64  # what has entered each vertex and not left it
    level: I32  # at most one more than a vertex's distance to the sinks
    rises: U8  # of each vertex, in this round
    cursor: I32  # the first arc of each vertex that may still lead down
    by_level: I32  # the vertices that have a level
    first_waiting: I32  # for each level, a linked list of the vertices with excess to push
    next_waiting: I32
    stop: U8


@step
def _member(g: Snapshot, family: int, i: int) -> int:
    return family if i == 0 else int(parents(g, family)[i - 1])


@step
def _first_slot(g: Snapshot, family: int) -> int:
    return len(g.position) + 2 * (int(g.parent_start[family]) + family)


@step
def _place_in(g: Snapshot, family: int, v: int) -> int:
    """The i at which `_member` gives v."""
    above = parents(g, family)
    low, high = 0, len(above)
    while v != family and low < high:
        middle = (low + high) >> 1
        if above[middle] <= v:
            low = middle + 1
        else:
            high = middle
    return low


@step
def _arcs(g: Snapshot, vertex: int) -> int:
    """How many arcs leave a vertex. A node's first is to its other half, and the rest to hubs."""
    v, kind = divmod(vertex, VERTICES_A_NODE)
    return 2 + (2 * len(parents(g, v)) if kind == _HUB else len(children(g, v)))


@step
def _head(g: Snapshot, s: FlowScratch, vertex: int, arc: int) -> int:
    """Where an arc leads, or NONE if its edge is deleted or leaves the ancestors."""
    v, kind = divmod(vertex, VERTICES_A_NODE)
    if kind == _HUB:
        family, member = v, _member(g, v, arc >> 1)
        head = VERTICES_A_NODE * member + (arc & 1)
    elif arc == 0:
        return vertex + 1 if kind == _IN else vertex - 1
    else:
        family, member = v if arc == 1 else children(g, v)[arc - 2], v
        head = VERTICES_A_NODE * family + _HUB
        if not is_active(s, family):
            return NONE
    is_cut = member != family and s.flags[member] & TREATED and s.flags[family] & PROPER
    return NONE if is_cut else head


@step
def _slot(g: Snapshot, vertex: int, arc: int, head: int) -> int:
    """Where an arc's flow is kept; as ~slot if the arc runs against that flow."""
    v, kind = divmod(vertex, VERTICES_A_NODE)
    if kind == _HUB:
        slot = _first_slot(g, v) + arc
        return ~slot if arc & 1 else slot
    if arc == 0:
        return v if kind == _IN else ~v
    family = head // VERTICES_A_NODE
    slot = _first_slot(g, family) + 2 * _place_in(g, family, v)
    return ~slot if kind == _IN else slot + 1


@step
def _room(g: Snapshot, s: FlowScratch, slot: int) -> int:
    """How much more an arc can carry."""
    if slot < 0:
        return int(s.flow[~slot])
    capacity = UNBOUNDED
    if slot < len(g.position) and s.flags[slot] & BLOCKED:
        capacity = 0
    elif slot < len(g.position) and is_blocked(g, s, slot, X_NEAREST):
        capacity = s.cost[g.position[slot]] if len(s.cost) else 1
    return int(capacity - s.flow[slot])


@step
def _seed(g: Snapshot, s: FlowScratch, positions: Span, kind: int, level: int) -> int:
    """Start `by_level` with one vertex of each of some nodes. Returns how many that is."""
    size = 0
    for position in positions:
        vertex = VERTICES_A_NODE * g.rank[position] + kind
        if s.level[vertex] == _CUT_OFF:
            s.level[vertex], s.by_level[size] = level, vertex
            size += 1
    return size


@step
def _fill_nearest(g: Snapshot, s: FlowScratch, sources: Span) -> int:
    """Fill to its cost each node that the sources reach without limit. Returns how many."""
    done, filled, size = 0, 0, _seed(g, s, sources, _OUT, _SOURCE)
    while done < size:
        vertex = s.by_level[done]
        done += 1
        for arc in range(_arcs(g, vertex)):
            head = _head(g, s, vertex, arc)
            if head == NONE or s.level[head] == _SOURCE:
                continue
            slot = _slot(g, vertex, arc, head)
            room = _room(g, s, slot)
            if room == UNBOUNDED:
                s.level[head], s.by_level[size] = _SOURCE, head
                size += 1
            elif room > 0:
                s.flow[slot] = s.excess[head] = room
                filled += 1
    return filled


@step
def _label(g: Snapshot, s: FlowScratch, sinks: Span, wanted: int) -> tuple[Span, int]:
    """Give levels to the vertices that reach a sink, until `wanted` with excess have one.

    Returns those vertices, and the arcs that it read.
    """
    done, size, arcs = 0, _seed(g, s, sinks, _IN, _SINK), 0
    while done < size and wanted > 0:
        vertex = s.by_level[done]
        wanted -= s.excess[vertex] > 0
        v, kind = divmod(vertex, VERTICES_A_NODE)
        # No hub has anything to send back to a node that is empty.
        count = 1 if kind == _OUT and s.flow[v] == 0 else _arcs(g, vertex)
        done, arcs = done + 1, arcs + count
        for arc in range(count):
            tail = _head(g, s, vertex, arc)
            if tail == NONE or s.level[tail] != _CUT_OFF:
                continue
            if _room(g, s, ~_slot(g, vertex, arc, tail)) > 0:
                s.level[tail], s.by_level[size] = s.level[vertex] + 1, tail
                size += 1
    return window(s.by_level, 0, size), arcs


@step
def _wait(s: FlowScratch, vertex: int) -> None:
    level = s.level[vertex]
    s.next_waiting[vertex], s.first_waiting[level] = s.first_waiting[level], vertex


@step
def _start_round(s: FlowScratch, labelled: Span) -> int:
    """List the vertices with excess. Returns the highest level of one, or else that of a sink."""
    for level in range(s.level[labelled[len(labelled) - 1]] + MOST_RISES):
        s.first_waiting[level] = NONE
    highest = _SINK
    for vertex in labelled:
        s.cursor[vertex] = s.rises[vertex] = 0
        if s.excess[vertex] > 0:
            _wait(s, vertex)
            highest = s.level[vertex]
    return highest


@step
def _push_down(g: Snapshot, s: FlowScratch, vertex: int) -> bool:
    """Push a vertex's excess to the level below. Whether there was room for all of it."""
    for arc in range(s.cursor[vertex], _arcs(g, vertex)):
        head = _head(g, s, vertex, arc)
        if head == NONE or s.level[head] != s.level[vertex] - 1:
            continue
        slot = _slot(g, vertex, arc, head)
        amount = min(s.excess[vertex], _room(g, s, slot))
        if amount > 0:
            if s.excess[head] == 0:
                _wait(s, head)
            s.flow[max(slot, ~slot)] += amount if slot >= 0 else -amount
            s.excess[head] += amount
            s.excess[vertex] -= amount
            if s.excess[vertex] == 0:
                s.cursor[vertex] = arc
                return True
    return False


@step
def _push_all(g: Snapshot, s: FlowScratch, level: int, budget: int) -> None:
    """Push from `level` down, until the vertices that rose have had `budget` arcs read in vain."""
    while level > _SINK and budget >= 0 and not is_raised(s.stop):
        vertex = s.first_waiting[level]
        if vertex == NONE:
            level -= 1
            continue
        s.first_waiting[level] = s.next_waiting[vertex]
        s.work += 1
        if not _push_down(g, s, vertex):
            budget -= _arcs(g, vertex)
            s.level[vertex], s.cursor[vertex] = level + 1, 0
            s.rises[vertex] += 1
            if s.rises[vertex] < MOST_RISES:
                _wait(s, vertex)
                level += 1


@step
def _cut(g: Snapshot, s: FlowScratch, near: Span, far: Span) -> None:
    """Leave in `found` the cheapest separator closest to `near`. All ancestors must be visited.

    The flow goes from `far` to `near`, and the cut is around what can still reach `near`.
    """
    # The first round often delivers all the flow, so it looks no further than where that starts.
    wanted = _fill_nearest(g, s, far)
    while True:
        # The cut is read from the last round's levels, so those must be complete. With nothing
        # filled the first round is the last, and asking for one excess then labels every vertex.
        labelled, arcs = _label(g, s, near, max(wanted, 1))
        wanted = UNLIMITED
        s.work += len(labelled)
        highest = _start_round(s, labelled)
        if highest == _SINK or is_raised(s.stop):
            break
        _push_all(g, s, highest, arcs)
        for vertex in labelled:
            s.level[vertex] = _CUT_OFF
    clear(s, FOUND)
    s.found_size = 0
    for v in visited(s):
        at = VERTICES_A_NODE * v
        if s.level[at + _OUT] >= _SINK > s.level[at + _IN]:
            add_found(s, v)
        s.flow[v] = 0
        for slot in range(_first_slot(g, v), _first_slot(g, v + 1)):
            s.flow[slot] = 0
        for vertex in range(at, at + VERTICES_A_NODE):
            s.excess[vertex] = s.level[vertex] = 0


@step
def minimum(g: Snapshot, s: FlowScratch, q: Question, budget: int) -> int:
    """Find the cheapest separator closest to X, or the cheapest adjustment set closest to Y."""
    near, far = (q.x, q.y) if q.batch.cut == NO_CUT else (q.y, q.x)
    verdict = prepare(g, s, q, budget)
    if verdict == YES:  # only if some set separates does the flow have a bound
        verdict = find_boundary(g, s, near, no_nodes(s), far, X_NEAREST, 0, budget)
    if verdict == YES and s.found_size > 0:
        visit_all(g, s, UNLIMITED)
        _cut(g, s, near, far)
    finish(g, s, q)
    return verdict
