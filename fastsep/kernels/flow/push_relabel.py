"""The maximum flow, by pushing and relabelling (Goldberg and Tarjan 1988).

This moves all that has reached a vertex at once, where augmenting paths would cross a long graph
once for each bottleneck in it. A round gives each vertex its distance to the sinks as its level,
and pushes excess down the levels, from the highest. Excess that is cut off would rise without end.
So a vertex rises only so often in a round, and the next round leaves out whatever no longer reaches
a sink.
"""

from fastsep.kernels.flags import FOUND
from fastsep.kernels.flow.network import (
    HUB,
    IN,
    NO_MEMBERSHIP,
    OUT,
    UNBOUNDED,
    VERTICES_A_NODE,
    FlowScratch,
    family_size,
    head_of,
    member,
    membership,
    next_arc,
    room,
    slot_of,
    slot_to_in,
)
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.scratch import add_found, found
from fastsep.kernels.snapshot import NONE, Snapshot

# How often a vertex may rise in one round.
MOST_RISES = 16
# The levels of a vertex that reaches no sink, of one that the sources fill without limit, and of
# a sink.
_CUT_OFF, SOURCE, _SINK = 0, -1, 1


@step
def reaches_sink(s: FlowScratch, v: int, kind: int) -> bool:
    """Whether the last round found a way with room from one of v's vertices to a sink."""
    return bool(s.level[VERTICES_A_NODE * v + kind] >= _SINK)


@step
def _label_if(s: FlowScratch, condition: bool, vertex: int, level: int, size: int) -> int:
    """Append a vertex that has no level yet to `by_level`. Returns the new length of that list.

    There is no branch, as the processor would guess it wrong about every other time.
    """
    is_new = condition & (s.level[vertex] == _CUT_OFF)
    s.level[vertex] += level * is_new
    s.by_level[size] = vertex
    return size + int(is_new)


@step
def _seed(g: Snapshot, s: FlowScratch, positions: Span, kind: int, level: int) -> int:
    """Start `by_level` with one vertex of each of some nodes. Returns how many that is."""
    size = 0
    for position in positions:
        size = _label_if(s, True, VERTICES_A_NODE * g.rank[position] + kind, level, size)
    return size


@step
def _fill_nearest(g: Snapshot, s: FlowScratch, sources: Span) -> int:
    """Fill to its cost each node that the sources reach without limit, and add it to `found`.

    Returns the total of those costs.
    """
    done, filled = 0, 0
    size = _seed(g, s, sources, OUT, SOURCE)
    while done < size:
        vertex = s.by_level[done]
        done += 1
        arc = 0
        while arc != NONE:
            head = head_of(g, s, vertex, arc)
            if head != NONE and s.level[head] != SOURCE:
                slot = slot_of(g, vertex, arc)
                capacity = room(g, s, slot)
                if capacity == UNBOUNDED:
                    size = _label_if(s, True, head, SOURCE, size)
                elif capacity > 0:
                    s.flow[slot] = s.excess[head] = capacity
                    filled += capacity
                    add_found(s, head // VERTICES_A_NODE)
            arc = next_arc(g, s, vertex, arc)
    return filled


@step
def _label_before_in(s: FlowScratch, v: int, level: int, size: int) -> int:
    """Label what can push to the IN of v: the hubs of its families, and its OUT if it has flow."""
    size = _label_if(s, s.flow[v] > 0, VERTICES_A_NODE * v + OUT, level, size)
    place = s.first_membership[v]
    while place != NO_MEMBERSHIP:
        size = _label_if(s, True, VERTICES_A_NODE * s.family_of[place] + HUB, level, size)
        place = s.next_membership[place]
    return size


@step
def _label_before_out(g: Snapshot, s: FlowScratch, v: int, level: int, size: int) -> int:
    """Label what can push to the OUT of v: its IN if there is room, and each hub that it fed."""
    size = _label_if(s, room(g, s, v) > 0, VERTICES_A_NODE * v + IN, level, size)
    place = s.first_membership[v] if s.flow[v] > 0 else NO_MEMBERSHIP
    while place != NO_MEMBERSHIP:
        was_fed = s.flow[slot_to_in(g, place) + 1] > 0
        size = _label_if(s, was_fed, VERTICES_A_NODE * s.family_of[place] + HUB, level, size)
        place = s.next_membership[place]
    return size


@step
def _label_before_hub(g: Snapshot, s: FlowScratch, family: int, level: int, size: int) -> int:
    """Label what can push to a hub: the OUT of each member, and each IN that the hub fed."""
    for i in range(family_size(g, family)):
        place, first_vertex = membership(g, family, i), VERTICES_A_NODE * member(g, family, i)
        size = _label_if(s, s.family_of[place] != NONE, first_vertex + OUT, level, size)
        if s.flow[slot_to_in(g, place)] > 0:
            size = _label_if(s, True, first_vertex + IN, level, size)
    return size


@step
def _label(g: Snapshot, s: FlowScratch, sinks: Span, undelivered: int) -> tuple[Span, int]:
    """Give levels to the vertices that reach a sink. Returns them, and about how many arcs it read.

    It stops early once it has met all the excess, or with none left, each node in `found`.
    """
    wanted = undelivered if undelivered > 0 else max(s.found_size, 1)
    done, arcs = 0, 0
    size = _seed(g, s, sinks, IN, _SINK)
    while done < size and wanted > 0:
        vertex = s.by_level[done]
        done += 1
        wanted -= s.excess[vertex]
        v, kind = divmod(vertex, VERTICES_A_NODE)
        level = s.level[vertex] + 1
        if kind == IN:
            size = _label_before_in(s, v, level, size)
        elif kind == OUT:
            size = _label_before_out(g, s, v, level, size)
            wanted -= undelivered == 0 and s.flags[v] & FOUND != 0
        else:
            size = _label_before_hub(g, s, v, level, size)
            arcs += 4 * family_size(g, v)  # each membership is an arc of four vertices
    return window(s.by_level, 0, size), arcs


@step
def _wait(s: FlowScratch, vertex: int) -> None:
    level = s.level[vertex]
    s.next_waiting[vertex] = s.first_waiting[level]
    s.first_waiting[level] = vertex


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
def _push_down(g: Snapshot, s: FlowScratch, vertex: int) -> int:
    """Push a vertex's excess to the level below. Returns how many arcs it read."""
    arc, read = int(s.cursor[vertex]), 0
    while arc != NONE:
        read += 1
        head = head_of(g, s, vertex, arc)
        if head != NONE and s.level[head] == s.level[vertex] - 1:
            slot = slot_of(g, vertex, arc)
            amount = min(s.excess[vertex], room(g, s, slot))
            if amount > 0:
                if s.excess[head] == 0:
                    _wait(s, head)
                s.flow[max(slot, ~slot)] += amount if slot >= 0 else -amount
                s.excess[head] += amount
                s.excess[vertex] -= amount
                if s.excess[vertex] == 0:
                    s.cursor[vertex] = arc
                    break
        arc = next_arc(g, s, vertex, arc)
    return read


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
        read = _push_down(g, s, vertex)
        if s.excess[vertex] > 0:
            budget -= read
            s.level[vertex] = level + 1
            s.cursor[vertex] = 0
            s.rises[vertex] += 1
            if s.rises[vertex] < MOST_RISES:
                _wait(s, vertex)
                level += 1


@step
def _take_delivered(g: Snapshot, s: FlowScratch, sinks: Span) -> int:
    """The flow that has arrived at the sinks since the last call."""
    total = 0
    for position in sinks:
        sink = VERTICES_A_NODE * g.rank[position] + IN
        total += s.excess[sink]
        s.excess[sink] = 0
    return total


@step
def _all_found_reach_sink(s: FlowScratch) -> bool:
    count = 0
    for v in found(s):
        count += reaches_sink(s, v, OUT)
    return count == s.found_size


@step
def push_maximum_flow(g: Snapshot, s: FlowScratch, sources: Span, sinks: Span) -> bool:
    """Whether the minimum cut nearest the sinks is the nodes next to the sources, now in `found`.

    It is if all their flow arrives and each could send more. That is common, and shows long before
    every vertex has a level. Otherwise the cut is around the vertices for which `reaches_sink`.
    """
    undelivered = _fill_nearest(g, s, sources)
    while True:
        labelled, arcs = _label(g, s, sinks, undelivered)
        s.work += len(labelled)
        if undelivered == 0:
            return s.found_size > 0 and _all_found_reach_sink(s)
        highest = _start_round(s, labelled)
        if highest == _SINK or is_raised(s.stop):
            return False
        _push_all(g, s, highest, arcs)
        for vertex in labelled:
            s.level[vertex] = _CUT_OFF
        undelivered -= _take_delivered(g, s, sinks)
