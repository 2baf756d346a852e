"""The cheapest separator, as a minimum cut (van der Zander, Liśkiewicz and Textor 2019).

Each ancestor v is three vertices. Flow passes from IN to OUT, up to the cost of v. HUB
stands for the clique of v's family: flow goes from the OUT of any member to it, and from it to the
IN of any member, without limit. So the network is as large as the graph, and is never built: an
arc is a vertex and a number. Dinic's algorithm finds the largest flow.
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
# All the costs together must be less than half of this.
UNBOUNDED = 1 << 62


class FlowScratch(Scratch):
    """With room for a flow. Between questions, `flow`, `level` and `is_sink` are zeros."""

    cost: I64  # by position; if it is empty, every node costs 1
    flow: I64  # through each node; then, for each member of each family, to its IN and from its OUT
    level: I32  # one more than a vertex's distance from the sources
    cursor: I32  # the first arc of each vertex that may still lead on
    by_level: I32  # the vertices that have a level
    path: I32
    is_sink: U8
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
def _arcs(g: Snapshot, s: FlowScratch, vertex: int) -> int:
    """How many arcs leave a vertex. A node's first is to its other half, and the rest to hubs."""
    v, kind = divmod(vertex, VERTICES_A_NODE)
    if kind == _HUB:
        return 2 + 2 * len(parents(g, v))
    return 1 if kind == _IN and s.flow[v] == 0 else 2 + len(children(g, v))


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
def _room(g: Snapshot, s: FlowScratch, vertex: int, arc: int, head: int) -> int:
    """How much more an arc can carry."""
    v, kind = divmod(vertex, VERTICES_A_NODE)
    if (kind == _OUT and arc > 0) or (kind == _HUB and not arc & 1):
        return UNBOUNDED
    if kind != _IN or arc > 0:
        return int(s.flow[~_slot(g, vertex, arc, head)])
    if s.flags[v] & BLOCKED:
        return 0
    if not is_blocked(g, s, v, X_NEAREST):
        return UNBOUNDED
    return int((s.cost[g.position[v]] if len(s.cost) else 1) - s.flow[v])


@step
def _is_sink(s: FlowScratch, vertex: int) -> bool:
    return bool(s.is_sink[vertex // VERTICES_A_NODE])


@step
def _label(g: Snapshot, s: FlowScratch, sources: Span) -> tuple[int, bool]:
    """Give levels, up to the nearest sink's. Returns how many have one, and if a sink does."""
    size = done = 0
    for position in sources:
        vertex = VERTICES_A_NODE * g.rank[position] + _OUT
        if s.level[vertex] == 0:
            s.level[vertex], s.cursor[vertex], s.by_level[size] = 1, 0, vertex
            size += 1
    while done < size and not _is_sink(s, s.by_level[done]):
        vertex = s.by_level[done]
        done += 1
        for arc in range(_arcs(g, s, vertex)):
            head = _head(g, s, vertex, arc)
            if head != NONE and s.level[head] == 0 and _room(g, s, vertex, arc, head) > 0:
                s.level[head], s.cursor[head], s.by_level[size] = s.level[vertex] + 1, 0, head
                size += 1
    s.work += size
    return size, done < size


@step
def _augment(g: Snapshot, s: FlowScratch, path: Span) -> None:
    """Send as much along the path as it can carry."""
    amount = UNBOUNDED
    for i in range(len(path) - 1):
        amount = min(amount, _room(g, s, path[i], s.cursor[path[i]], path[i + 1]))
    for i in range(len(path) - 1):
        slot = _slot(g, path[i], s.cursor[path[i]], path[i + 1])
        s.flow[max(slot, ~slot)] += amount if slot >= 0 else -amount


@step
def _saturate(g: Snapshot, s: FlowScratch, source: int) -> None:
    """Augment along paths that gain a level at each step, until none is left."""
    s.path[0], depth = source, 0
    while depth >= 0 and not is_raised(s.stop):
        vertex = s.path[depth]
        if _is_sink(s, vertex):
            _augment(g, s, window(s.path, 0, depth + 1))
            s.work += depth
            depth = 0
        elif s.cursor[vertex] >= _arcs(g, s, vertex):
            depth -= 1
            if depth >= 0:
                s.cursor[s.path[depth]] += 1
        else:
            head = _head(g, s, vertex, s.cursor[vertex])
            rises = head != NONE and s.level[head] == s.level[vertex] + 1
            if rises and _room(g, s, vertex, s.cursor[vertex], head) > 0:
                depth += 1
                s.path[depth] = head
            else:
                s.cursor[vertex] += 1


@step
def _fill(g: Snapshot, s: FlowScratch, sources: Span) -> Span:
    """Make the flow as large as can be. Returns the vertices that could still get more."""
    while True:
        size, is_open = _label(g, s, sources)
        if not is_open or is_raised(s.stop):
            return window(s.by_level, 0, size)
        for position in sources:
            _saturate(g, s, VERTICES_A_NODE * g.rank[position] + _OUT)
        for vertex in window(s.by_level, 0, size):
            s.level[vertex] = 0


@step
def _cut(g: Snapshot, s: FlowScratch, near: Span, far: Span) -> None:
    """Leave in `found` the cheapest separator closest to `near`. All ancestors must be visited."""
    for position in far:
        s.is_sink[g.rank[position]] = 1
    reached = _fill(g, s, near)
    clear(s, FOUND)
    s.found_size = 0
    for v in visited(s):
        at = VERTICES_A_NODE * v
        if s.level[at + _IN] > 0 and s.level[at + _OUT] == 0:
            add_found(s, v)
        s.flow[v] = s.is_sink[v] = 0
        for slot in range(_first_slot(g, v), _first_slot(g, v + 1)):
            s.flow[slot] = 0
    for vertex in reached:
        s.level[vertex] = 0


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
