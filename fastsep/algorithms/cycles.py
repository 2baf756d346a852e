"""Sorting edges and finding cycles without compiled code, so that a client of a server needs none.

Building a rustworkx graph just for this would take several times as long as the check.
"""

import numpy as np

from fastsep.core.arrays import Int32s, Int64s, Integers, first_outside, frozen
from fastsep.core.edges import Ends, SortedEdges, distinct, list_starts
from fastsep.core.errors import InvalidGraph
from fastsep.core.members import Members
from fastsep.core.names import show
from fastsep.core.structure import Structure

# Below this many ready nodes, a round of numpy calls costs more than a Python loop.
_WIDE = 24
_ONE = np.int32(1)
_NODES_SHOWN = 20


def sorted_edges(
    nodes: int, sources: Integers, targets: Integers, is_symmetric: bool
) -> SortedEdges | None:
    """See `EdgeRoutines` in `fastsep.graph.seam`."""
    u, v = sources.copy(), targets.copy()  # so that no other thread changes what was checked
    if first_outside(u, nodes) is not None or first_outside(v, nodes) is not None:
        return None
    ends: Ends = u.astype(np.int32, copy=False), v.astype(np.int32, copy=False)
    if is_symmetric:
        ends = np.minimum(*ends), np.maximum(*ends)
    first, second = distinct(ends)
    has_cycle = not is_symmetric and bool(find_cycle(nodes, first, second))
    return (frozen(first), frozen(second)), has_cycle, None


def are_acyclic(members: Members) -> bool:
    """See `EdgeRoutines` in `fastsep.graph.seam`."""
    unions = (members.take(run).union() for run in members.runs())
    return not any(find_cycle(len(union.names), *union.edges["->"]) for union in unions)


def check_acyclic(graph: Structure, subject: str = "the graph", advice: str = "") -> None:
    """Refuse a cycle of `->` edges."""
    if cycle := find_cycle(len(graph.names), *graph.edges["->"]):
        shown = [show(graph.names.nodes[v]) for v in cycle[:_NODES_SHOWN]]
        if len(cycle) > len(shown):
            shown.append(f"({len(cycle) - len(shown):,} more)")
        raise InvalidGraph(f"{subject} has a cycle: {' -> '.join([*shown, shown[0]])}{advice}")


def find_cycle(n: int, sources: Int32s, targets: Int32s) -> list[int]:
    """The nodes along one directed cycle, or [] if there is none. `sources` must be sorted."""
    if (sources < targets).all():
        return []
    waiting, _ = _peel(n, sources, targets)
    return _cycle_among(waiting, sources, targets) if waiting.any() else []


def ranks(n: int, sources: Int32s, targets: Int32s) -> Int32s:
    """Each node's place in a topological order of an acyclic graph. `sources` must be sorted."""
    rank = np.arange(n, dtype=np.int32)
    if not (sources < targets).all():
        rank[np.concatenate(_peel(n, sources, targets)[1])] = rank.copy()
    return rank


def _peel(n: int, sources: Int32s, targets: Int32s) -> tuple[Int32s, list[Int64s]]:
    """Remove parentless nodes while there are any. Returns the parents left, and the order."""
    starts = list_starts(n, sources)
    waiting = np.bincount(targets, minlength=n).astype(np.int32)
    ready, removed = np.flatnonzero(waiting == 0), []
    while len(ready):
        if len(ready) >= _WIDE:
            gone, ready = ready, _peel_layer(ready, starts, targets, waiting)
        else:
            gone, ready = _peel_singly(ready, starts, targets, waiting)
        removed.append(gone)
    return waiting, removed


def _peel_layer(ready: Int64s, starts: Int64s, targets: Int32s, waiting: Int32s) -> Int64s:
    """Remove all the parentless nodes at once, and return those that this leaves parentless."""
    # A deep graph has thousands of layers, and `take` and `compress` start quicker than indexing.
    stops = starts[1:].take(ready)
    sizes = stops - starts.take(ready)
    ends = sizes.cumsum()
    children = targets.take((stops - ends).repeat(sizes) + np.arange(ends[-1])).astype(np.int64)
    np.subtract.at(waiting, children, _ONE)
    freed = children.compress(waiting.take(children) == 0)
    freed.sort()
    return np.concatenate((freed[:1], freed[1:].compress(freed[1:] != freed[:-1])))


def _peel_singly(
    ready: Int64s, starts: Int64s, targets: Int32s, waiting: Int32s
) -> tuple[Int64s, Int64s]:
    """Remove parentless nodes one at a time while there are few. Returns them, and the rest."""
    gone = []
    stack, start, target, left = ready.tolist(), starts.data, targets.data, waiting.data
    while 0 < len(stack) < _WIDE:
        gone.append(v := stack.pop())
        for child in target[start[v] : start[v + 1]]:
            left[child] -= 1
            if not left[child]:
                stack.append(child)
    return np.array(gone, np.int64), np.array(stack, np.int64)


def _cycle_among(waiting: Int32s, sources: Int32s, targets: Int32s) -> list[int]:
    """Each remaining node has a remaining parent, so following parents must reach a cycle."""
    left = waiting[sources] > 0
    parent = np.zeros(len(waiting), np.int32)
    parent[targets[left]] = sources[left]
    step_of: dict[int, int] = {}
    v = int(np.argmax(waiting > 0))
    while v not in step_of:
        step_of[v] = len(step_of)
        v = int(parent[v])
    return [v, *reversed(list(step_of)[step_of[v] + 1 :])]
