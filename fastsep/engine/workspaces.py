"""The memory in which edges are sorted and snapshots are built.

Allocating it takes longer than building a small graph, so small graphs share theirs.
"""

from functools import cache

import numpy as np

from fastsep.core.arrays import Integers, frozen
from fastsep.core.edges import Ends, SortedEdges
from fastsep.kernels.index.build import OUT_OF_RANGE, sort_edges
from fastsep.kernels.index.workspace import PER_EDGE, Workspace
from fastsep.kernels.primitives import room_for_order

# The most nodes and edges of a shared workspace. Only the pages that a graph touches cost memory.
ROOM = 1 << 16
# With fewer nodes, keeping the order for the snapshot costs about as much as sorting again.
_WORTH_AN_ORDER = 256
_idle: list[Workspace] = []
_sort_edges = cache(lambda: sort_edges.entry(Workspace, int, int, int))


def _new(nodes: int, edges: int) -> Workspace:
    lengths = dict.fromkeys(PER_EDGE, edges + 1) | {"spare": room_for_order(nodes, edges)}
    arrays = {
        name: np.empty(lengths.get(name, nodes + 1), span.element.name)
        for name, span in Workspace.numba_type.fields.items()
    }
    return Workspace(**arrays)


def take(nodes: int, edges: int) -> Workspace:
    """A workspace that is this thread's alone until it is given back."""
    if nodes > ROOM or edges > ROOM:
        return _new(nodes, edges)
    try:
        return _idle.pop()
    except IndexError:
        return _new(ROOM, ROOM)


def give_back(w: Workspace) -> None:
    """Keep a workspace for the next small graph. A large one is dropped."""
    if len(w.start) == len(w.source) == ROOM + 1:
        _idle.append(w)


def holding(nodes: int, arrows: Ends) -> Workspace:
    """`take`, with the arrows in `source` and `target`."""
    count = len(arrows[0])
    w = take(nodes, count)
    w.source[:count], w.target[:count] = arrows
    return w


def edges_in(w: Workspace, count: int) -> Ends:
    """A read-only copy of the edges that a kernel has left in `source` and `target`."""
    sources, targets = w.source[:count].copy(), w.target[:count].copy()
    sources.setflags(write=False)
    targets.setflags(write=False)
    return sources, targets


def sorted_edges(
    nodes: int, sources: Integers, targets: Integers, is_symmetric: bool
) -> SortedEdges | None:
    """See `EdgeRoutines` in `fastsep.graph.seam`."""
    given = len(sources)
    w = take(nodes, given)
    # An unsigned number that wraps around here becomes negative, and so is out of range.
    w.given_source[:given], w.given_target[:given] = sources, targets
    count, has_cycle = _sort_edges()(w, nodes, given, is_symmetric)
    found = None
    if count != OUT_OF_RANGE:
        keeps_order = nodes >= _WORTH_AN_ORDER and not (has_cycle or is_symmetric)
        order = frozen(w.order[:nodes].copy()) if keeps_order else None
        found = edges_in(w, count), has_cycle, order
    give_back(w)
    return found
