"""From a list of edges to sorted edges, and on to a snapshot.

Most loops run over all the edges at once, since a short loop for each node mispredicts its end.
"""

from fastsep.kernels.index.forest import build_forest
from fastsep.kernels.index.reachability import build_labels
from fastsep.kernels.index.workspace import Workspace
from fastsep.kernels.primitives import build_adjacency, copy, fill, list_keys, topological_order
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.runtime.word import bit_count
from fastsep.kernels.snapshot import BARREN, HIDDEN, LATENT, Snapshot, children, first_of, parents

OUT_OF_RANGE = -1
_LOW_HALF = (1 << 32) - 1
_SMALL_SAMPLE = 31


@step
def _pack(w: Workspace, nodes: int, edges: int, is_symmetric: int) -> bool:
    """Make each given edge one integer in `given_source`, a symmetric one with its lower end first.

    False if an end is out of range.
    """
    in_range = True
    for i in range(edges):
        u, v = w.given_source[i], w.given_target[i]
        low, high = min(u, v), max(u, v)
        in_range &= (low >= 0) & (high < nodes)
        w.given_source[i] = low << 32 | high if is_symmetric else u << 32 | v
    return in_range


@step
def _sort_by_end(w: Workspace, nodes: int, packed: Span, shift: int, into: Span) -> None:
    """A stable sort of packed edges, by the end that starts at the bit `shift`."""
    ends = window(w.key, 0, len(packed))
    for i in range(len(packed)):
        ends[i] = packed[i] >> shift & _LOW_HALF
    build_adjacency(ends, packed, window(w.start, 0, nodes + 1), into)


@step
def _unpack_distinct(w: Workspace, packed: Span) -> int:
    """Copy sorted edges to `source` and `target`, once each. Returns how many that leaves."""
    kept = 0
    last = -1
    for i in range(len(packed)):
        edge = packed[i]
        w.source[kept], w.target[kept] = edge >> 32, edge & _LOW_HALF
        kept += edge != last
        last = edge
    return kept


@step
def _order_nodes(w: Workspace, nodes: int, edges: int) -> int:
    sources, order = window(w.source, 0, edges), window(w.order, 0, nodes)
    return topological_order(sources, w.target, order, w.spare)


@kernel
def sort_edges(w: Workspace, nodes: int, edges: int, is_symmetric: int) -> tuple[int, bool]:
    """Leave the given edges in `source` and `target`, sorted and without repeats.

    Returns how many there are, or OUT_OF_RANGE, and whether they make a directed cycle. If they
    are directed and make none, `order` is topological.
    """
    if not _pack(w, nodes, edges, is_symmetric):
        return OUT_OF_RANGE, False
    packed, by_target = window(w.given_source, 0, edges), window(w.given_target, 0, edges)
    _sort_by_end(w, nodes, packed, 0, by_target)
    _sort_by_end(w, nodes, by_target, 32, packed)
    kept = _unpack_distinct(w, packed)
    return kept, not is_symmetric and _order_nodes(w, nodes, kept) < nodes


@step
def _delay_roots(w: Workspace, g: Snapshot) -> None:
    """Fill in `position`: Kahn's order from `w.order`, with each root just before its first child.

    A local search ends when it has passed the lowest node that matters, so no node should come
    earlier than it must.
    """
    nodes, edges = len(g.position), len(g.parent)
    for i in range(nodes):
        w.place[w.order[i]] = i
    # The roots lead the order, up to the first node that is a child.
    roots = nodes
    first_child = window(w.spare, 0, nodes)
    fill(first_child, nodes)
    for i in range(edges):
        place = w.place[w.target[i]]
        first_child[w.source[i]] = min(first_child[w.source[i]], place)
        roots = min(roots, place)
    wanted_place = window(w.place, 0, nodes)
    for i in range(nodes):
        wanted_place[i] = i
    for i in range(roots):
        if first_child[w.order[i]] < nodes:
            wanted_place[i] = first_child[w.order[i]]
    # This sorts the nodes by that place.
    build_adjacency(wanted_place, w.order, window(w.start, 0, nodes + 1), g.position)


@kernel
def build(w: Workspace, g: Snapshot, has_marks: int, has_order: int, delays_roots: int) -> None:
    """Fill `g`, which starts as zeros, from an acyclic graph. It leaves out the indexes.

    If it `has_order`, that is in `w.order`: the one that `sort_edges` found, or with chain
    components the caller's own.
    """
    nodes, edges = len(g.position), len(g.parent)
    if not has_order:
        _order_nodes(w, nodes, edges)
    if delays_roots:
        _delay_roots(w, g)
    else:
        copy(window(w.order, 0, nodes), g.position)
    rank = w.place
    for v in range(nodes):
        rank[g.position[v]] = v
    for position in range(len(g.rank) if has_marks else 0):
        g.marks[rank[position]] = w.marks[position]
    for position in range(len(g.rank), nodes):
        g.marks[rank[position]] = LATENT | HIDDEN
    copy(window(rank, 0, len(g.rank)), g.rank)
    for i in range(edges):
        w.source[i], w.target[i] = rank[w.source[i]], rank[w.target[i]]
    build_adjacency(window(w.source, 0, edges), w.target, g.child_start, g.child)
    list_keys(g.child_start, w.key)
    build_adjacency(g.child, w.key, g.parent_start, g.parent)


@step
def _sample_ancestors(g: Snapshot, below: Span, seeds: int) -> tuple[int, int]:
    """Find the ancestors of two samples of evenly spread nodes.

    The small sample has a bit for each of its nodes, and the other has `seeds` nodes. Returns the
    earliest node that is an ancestor of most of the small sample, and the number of nodes and edges
    among the other's ancestors.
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
def build_indexes(w: Workspace, g: Snapshot, seeds: int) -> int:
    """Fill in the forest and the labels. Returns how much lies above `seeds` typical nodes."""
    samples = window(w.samples, 0, len(g.position))
    fill(samples, 0)
    g.main_root, reach = _sample_ancestors(g, samples, seeds)
    build_forest(g, w)
    build_labels(g, w.spare)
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
