"""Building a snapshot from a list of edges."""

from fastsep.kernels.index.forest import ForestScratch, build_forest
from fastsep.kernels.index.reachability import build_labels
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.runtime.word import bit_count
from fastsep.kernels.snapshot import BARREN, LATENT, Snapshot, children, first_of, parents

_SMALL_SAMPLE = 31


class EdgeList(Bundle):
    """The input of `build`, by position, with edges sorted by source; and its working arrays."""

    source: I32
    target: I32
    marks: U8
    order: I32  # the position of each rank; empty to have them chosen
    start: I32  # of each node's edges; it comes as zeros, one more than there are nodes
    queue: I32  # the nodes in Kahn's order
    place: I32  # of each node in the newest order: the queue, and then the ranks
    samples: I64  # zeros
    spare: I32  # zeros; each step names it for its own use


@step
def _targets(e: EdgeList, u: int) -> Span:
    return window(e.target, e.start[u], e.start[u + 1])


@step
def _queue_by_depth(e: EdgeList) -> int:
    """Kahn's order, which keeps a node near its parents. Returns how many roots lead the queue."""
    in_degree = e.spare
    for i in range(len(e.source)):
        e.start[e.source[i] + 1] += 1
        in_degree[e.target[i]] += 1
    tail = 0
    for u in range(len(e.queue)):
        e.start[u + 1] += e.start[u]
        if in_degree[u] == 0:
            e.queue[tail] = u
            tail += 1
    roots = tail
    for head in range(len(e.queue)):
        e.place[e.queue[head]] = head
        for v in _targets(e, e.queue[head]):
            in_degree[v] -= 1
            if in_degree[v] == 0:
                e.queue[tail] = v
                tail += 1
    return roots


@step
def _first_use(e: EdgeList, root: int) -> int:
    """The place in the queue of a root's first child, or its own if it has none."""
    first = len(e.queue)
    for v in _targets(e, root):
        first = min(first, e.place[v])
    return first if first < len(e.queue) else e.place[root]


@step
def _assign_ranks(e: EdgeList, g: Snapshot, roots: int) -> None:
    """Rank by the queue, but with each root just before its first child.

    A local search ends when it has passed the lowest node that matters, so no node should come
    earlier than it must.
    """
    next_rank = e.spare
    for i in range(roots):
        next_rank[_first_use(e, e.queue[i])] += 1
    taken = 0
    for i in range(len(e.queue)):
        taken, next_rank[i] = taken + next_rank[i] + (i >= roots), taken
    for i in range(len(e.queue)):
        at = _first_use(e, e.queue[i]) if i < roots else i
        g.position[next_rank[at]] = e.queue[i]
        next_rank[at] += 1
    for v in range(len(e.order)):
        g.position[v] = e.order[v]
    for v in range(len(g.position)):
        e.place[g.position[v]] = v
        g.marks[v] = e.marks[g.position[v]]
    for u in range(len(g.rank)):
        g.rank[u] = e.place[u]


@step
def _link(e: EdgeList, g: Snapshot) -> None:
    """Fill in the children and the parents. `g.parent_start` starts as zeros."""
    edges, next_slot = 0, e.spare
    for u in range(len(g.position)):
        g.child_start[u] = edges
        for target in _targets(e, g.position[u]):
            g.child[edges] = e.place[target]
            edges += 1
    g.child_start[len(g.position)] = edges
    for v in g.child:
        g.parent_start[v + 1] += 1
    for v in range(len(g.position)):
        g.parent_start[v + 1] += g.parent_start[v]
        next_slot[v] = g.parent_start[v]
    for u in range(len(g.position)):
        for v in children(g, u):
            g.parent[next_slot[v]] = u
            next_slot[v] += 1


@step
def _sample_ancestors(g: Snapshot, below: Span, seeds: int) -> tuple[int, int]:
    """Follow two samples of evenly spread nodes upward, with a bit for each node of the small one.

    Gives the earliest node that is above most of that one, and how many nodes and edges are above
    the other, which has `seeds` nodes.
    """
    n, widest, most, reach = len(below), 0, 0, 0
    for i in range(_SMALL_SAMPLE if n else 0):
        below[first_of(g, n - 1 - i * n // _SMALL_SAMPLE)] |= 2 << i
    for i in range(seeds if n else 0):
        below[first_of(g, n - 1 - i * n // seeds)] |= 1
    for v in range(n - 1, -1, -1):
        bits = below[first_of(g, v)]
        if bits:
            for u in parents(g, v):
                below[first_of(g, u)] |= bits
            reach += (bits & 1) * (1 + len(parents(g, v)))
            if bit_count(bits >> 1) >= most:
                widest, most = v, bit_count(bits >> 1)
    return widest, reach


@kernel
def build(e: EdgeList, g: Snapshot, forest: ForestScratch, seeds: int) -> int:
    """Fill `g` from the edges of an acyclic graph. Returns what `seeds` nodes typically reach."""
    _assign_ranks(e, g, _queue_by_depth(e))
    _link(e, g)
    g.main_root, reach = _sample_ancestors(g, e.samples, seeds)
    build_forest(g, forest)
    build_labels(g, e.spare)
    return reach


@kernel
def find_barren(g: Snapshot) -> None:
    """Mark the nodes that are BARREN."""
    stop = len(g.position)
    while stop > 0:
        start, barren = first_of(g, stop - 1), True
        for v in range(start, stop):
            barren &= g.marks[v] & LATENT != 0
            for child in children(g, v):
                barren &= child < stop or g.marks[child] & BARREN != 0
        for v in range(start, stop if barren else start):
            g.marks[v] |= BARREN
        stop = start
