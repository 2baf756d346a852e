"""The graph as kernels see it, and how it is built."""

from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.runtime.word import bit_count

# The fields of a node's entry in `Snapshot.forest`.
ROOT, ENTER, LEAVE, FOREST_FIELDS = 0, 1, 2, 3
MAIN = -1  # the ROOT of the tree that was given every node it could reach

# The values of `Snapshot.latent` but 0. No search may choose any of these nodes.
LATENT = 1
SELECTED = 2
BARREN = 3  # latent, and anterior to no node that is observed or selected


class Snapshot(Bundle):
    """A DAG in rank order. Only `rank` is indexed by position.

    Positions from `len(rank)` on are the hidden nodes that stand for `<->` and `--` edges.
    """

    rank: I32
    position: I32
    latent: U8
    parent_start: I32
    parent: I32
    child_start: I32
    child: I32
    forest: I32  # a spanning forest: each node's root, and its subtree's range in preorder
    run_start: I32  # empty if the graph has no `--` edge
    run_stop: I32
    selected: I32  # positions


class Draft(Bundle):
    """The input of `build`, by position, with edges sorted by source; and its working arrays."""

    source: I32
    target: I32
    latent: U8
    order: I32  # the position of each rank; empty to have them chosen
    start: I32  # zeros, one more than there are nodes
    count: I32  # zeros
    queue: I32
    place: I32


@step
def parents(g: Snapshot, v: int) -> Span:
    """The parents of v, in ascending order."""
    return window(g.parent, g.parent_start[v], g.parent_start[v + 1])


@step
def children(g: Snapshot, v: int) -> Span:
    """The children of v."""
    return window(g.child, g.child_start[v], g.child_start[v + 1])


@step
def is_unobserved(g: Snapshot, v: int) -> bool:
    """Whether v cannot be conditioned on. A selection node can: it always is."""
    return bool(g.latent[v] != 0 and g.latent[v] != SELECTED)


@step
def run_of(g: Snapshot, v: int) -> tuple[int, int]:
    """The first rank of v's chain component, and the one after its last."""
    if len(g.run_start) == 0:
        return int(v), v + 1
    return int(g.run_start[v]), int(g.run_stop[v])


@step
def _targets(d: Draft, u: int) -> Span:
    return window(d.target, d.start[u], d.start[u + 1])


@step
def _queue_by_depth(d: Draft) -> int:
    """Kahn's order, which keeps a node near its parents. Returns how many roots lead the queue."""
    for i in range(len(d.source)):
        d.start[d.source[i] + 1] += 1
        d.count[d.target[i]] += 1
    tail = 0
    for u in range(len(d.queue)):
        d.start[u + 1] += d.start[u]
        if d.count[u] == 0:
            d.queue[tail] = u
            tail += 1
    roots = tail
    for head in range(len(d.queue)):
        d.place[d.queue[head]] = head
        for v in _targets(d, d.queue[head]):
            d.count[v] -= 1
            if d.count[v] == 0:
                d.queue[tail] = v
                tail += 1
    return roots


@step
def _first_use(d: Draft, root: int) -> int:
    """The place in the queue of a root's first child, or its own if it has none."""
    first = len(d.queue)
    for v in _targets(d, root):
        first = min(first, d.place[v])
    return first if first < len(d.queue) else d.place[root]


@step
def _assign_ranks(d: Draft, g: Snapshot, roots: int) -> None:
    """Rank by the queue, but with each root just before its first child.

    A local search ends when it has passed the lowest node that matters, so no node should come
    earlier than it must. Afterwards `d.place` holds the ranks.
    """
    for i in range(roots):
        d.count[_first_use(d, d.queue[i])] += 1
    taken = 0
    for i in range(len(d.queue)):
        taken, d.count[i] = taken + d.count[i] + (i >= roots), taken
    for i in range(len(d.queue)):
        at = _first_use(d, d.queue[i]) if i < roots else i
        g.position[d.count[at]] = d.queue[i]
        d.count[at] += 1
    for v in range(len(d.order)):
        g.position[v] = d.order[v]
    for v in range(len(g.position)):
        d.place[g.position[v]] = v
        g.latent[v] = d.latent[g.position[v]]
    for u in range(len(g.rank)):
        g.rank[u] = d.place[u]


@step
def _link(d: Draft, g: Snapshot) -> None:
    """Fill in the children and the parents. `g.parent_start` starts as zeros."""
    edges = 0
    for u in range(len(g.position)):
        g.child_start[u] = edges
        for target in _targets(d, g.position[u]):
            g.child[edges] = d.place[target]
            edges += 1
    g.child_start[len(g.position)] = edges
    for v in g.child:
        g.parent_start[v + 1] += 1
    for v in range(len(g.position)):
        g.parent_start[v + 1] += g.parent_start[v]
        d.count[v] = g.parent_start[v]
    for u in range(len(g.position)):
        for v in children(g, u):
            g.parent[d.count[v]] = u
            d.count[v] += 1


@step
def tree_entry(g: Snapshot, v: int) -> Span:
    """The `ROOT`, `ENTER` and `LEAVE` of v. Its subtree has the numbers ENTER <= i < LEAVE."""
    return window(g.forest, FOREST_FIELDS * v, FOREST_FIELDS * (v + 1))


@step
def _widest_root(d: Draft, g: Snapshot) -> int:
    """The earliest node among those that are ancestors of most of 31 evenly spread nodes."""
    below, widest, most = d.count, 0, 0
    for v in range(len(below)):
        below[v] = 0
    for i in range(31 if len(below) else 0):
        below[len(below) - 1 - i * len(below) // 31] |= 1 << i
    for v in range(len(below) - 1, -1, -1):
        if below[v]:
            for u in parents(g, v):
                below[u] |= below[v]
            if bit_count(below[v]) >= most:
                widest, most = v, bit_count(below[v])
    return widest


@step
def _hang(d: Draft, g: Snapshot, v: int, main: int) -> None:
    """Hang v from the parent with the lowest ROOT, so that most nodes share one tree."""
    above = d.queue
    above[v], d.count[v], root = v, 1, MAIN if v == main else v
    for u in parents(g, v):
        if tree_entry(g, u)[ROOT] < root:
            above[v], root = u, tree_entry(g, u)[ROOT]
    tree_entry(g, v)[ROOT] = root


@step
def _number_trees(d: Draft, g: Snapshot, order: Span) -> None:
    """Fill in ENTER and LEAVE. Unless it is empty, `order` has each node after the one above."""
    above, size = d.queue, d.count
    for i in range(len(above) - 1, -1, -1):
        v = order[i] if len(order) else i
        if above[v] != v:
            size[above[v]] += size[v]
    numbered = 0
    for i in range(len(above)):
        v = order[i] if len(order) else i
        # Until all its children have their ranges, a node's LEAVE is its next free number.
        if above[v] == v:
            enter, numbered = numbered, numbered + size[v]
        else:
            enter = tree_entry(g, above[v])[LEAVE]
            tree_entry(g, above[v])[LEAVE] += size[v]
        tree_entry(g, v)[ENTER], tree_entry(g, v)[LEAVE] = enter, enter + 1


@step
def _plant_forest(d: Draft, g: Snapshot) -> None:
    main = _widest_root(d, g)
    for v in range(len(g.position)):
        _hang(d, g, v, main)
    _number_trees(d, g, window(d.place, 0, 0))


@step
def _hang_component(d: Draft, g: Snapshot, start: int, main: int) -> None:
    """Spread a component's lowest ROOT along its `--` edges, and note the order in `d.place`."""
    stop, lowest, tail, hung = g.run_stop[start], len(g.position), start, d.start
    for v in range(start, stop):
        _hang(d, g, v, main)
        lowest = min(lowest, tree_entry(g, v)[ROOT])
    for v in range(start, stop):
        hung[v] = g.position[v] < len(g.rank) and tree_entry(g, v)[ROOT] == lowest
        if hung[v]:
            d.place[tail] = v
            tail += 1
    head = start
    while head < tail:
        u = d.place[head]
        head += 1
        for link in children(g, u):
            for v in window(parents(g, link), 0, len(parents(g, link)) * (link < stop)):
                if not hung[v]:
                    d.queue[v], tree_entry(g, v)[ROOT], hung[v], d.place[tail] = u, lowest, 1, v
                    tail += 1
    for v in range(start, stop):
        if not hung[v]:
            _hang(d, g, v, main)
            d.place[tail] = v
            tail += 1


@kernel
def replant(d: Draft, g: Snapshot) -> None:
    """After `build`, grow the forest of a graph with `--` edges along those too."""
    main, start = _widest_root(d, g), 0
    while start < len(g.position):
        _hang_component(d, g, start, main)
        start = g.run_stop[start]
    _number_trees(d, g, d.place)


@step
def _sample_reach(d: Draft, g: Snapshot, seeds: int) -> int:
    """How many nodes and edges the ancestors of some evenly spread nodes have in all."""
    reached, total = d.count, 0
    for v in range(len(reached)):
        reached[v] = 0
    for i in range(seeds if len(reached) else 0):
        reached[len(reached) - 1 - i * len(reached) // seeds] = 1
    for v in range(len(reached) - 1, -1, -1):
        start, stop = run_of(g, v)
        if stop == v + 1 and start < v:
            for member in range(start, v):
                reached[v] |= reached[member]
        if reached[stop - 1]:
            total += 1 + len(parents(g, v))
            for u in parents(g, v):
                reached[u] = 1
    return total


@kernel
def build(d: Draft, g: Snapshot, seeds: int) -> int:
    """Fill `g` from the edges of an acyclic graph. Returns what `seeds` nodes typically reach."""
    _assign_ranks(d, g, _queue_by_depth(d))
    _link(d, g)
    _plant_forest(d, g)
    return _sample_reach(d, g, seeds)


@kernel
def find_barren(g: Snapshot) -> None:
    """Turn LATENT into BARREN where that is true."""
    stop = len(g.position)
    while stop > 0:
        start, barren = run_of(g, stop - 1)[0], True
        for v in range(start, stop):
            barren &= g.latent[v] == LATENT
            for child in children(g, v):
                barren &= child < stop or g.latent[child] == BARREN
        for v in range(start, stop if barren else start):
            g.latent[v] = BARREN
        stop = start
