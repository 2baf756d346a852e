"""Building a snapshot from a list of edges."""

from fastsep.kernels.forest import Nursery, plant
from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import BARREN, LATENT, Snapshot, children, parents, run_of
from fastsep.kernels.spine import label_by_spine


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
def _sample_reach(d: Draft, g: Snapshot, seeds: int) -> int:
    """How many nodes and edges the ancestors of some evenly spread nodes have in all."""
    reached, total = d.count, 0
    for v in range(len(reached)):
        reached[v] = 0
    for i in range(seeds if len(reached) else 0):
        reached[len(reached) - 1 - i * len(reached) // seeds] = 1
    for v in range(len(reached) - 1, -1, -1):
        start, stop = run_of(g, v)
        if stop == v + 1 and start < v:  # a chain component is reached whole
            for member in range(start, v):
                reached[v] |= reached[member]
        if reached[stop - 1]:
            total += 1 + len(parents(g, v))
            for u in parents(g, v):
                reached[u] = 1
    return total


@kernel
def build(d: Draft, g: Snapshot, nursery: Nursery, seeds: int) -> int:
    """Fill `g` from the edges of an acyclic graph. Returns what `seeds` nodes typically reach."""
    _assign_ranks(d, g, _queue_by_depth(d))
    _link(d, g)
    plant(g, nursery)
    label_by_spine(g, d.count)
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
