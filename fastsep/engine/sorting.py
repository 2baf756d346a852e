"""The compiled way from a small graph's edges to its arrays, and on to a bare snapshot."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsep.core.edges import NO_EDGES, Ends
from fastsep.kernels.index.sorting import (
    REFUSED,
    EdgeSorter,
    find_arrows,
    link,
    replace_loops,
    sort_edges,
)
from fastsep.kernels.snapshot import Snapshot

# The most nodes and edges. On larger graphs, numpy's calls no longer count.
ROOM = 1 << 16
_CELLS = 1 << 16  # of a matrix; numpy scans a larger one sooner
_INTEGERS = frozenset(map(np.dtype, np.typecodes["AllInteger"]))
_BYTES = frozenset(map(np.dtype, (np.bool_, np.int8, np.uint8)))


class _Sorter:
    """The kernels' memory, for one thread. Only the pages that a graph touches cost any."""

    def __init__(self) -> None:
        size = ROOM + ROOM // 2 + 1  # every two nodes may add a hub
        arrays: dict[str, Any] = {
            name: np.empty(size, np.int64 if name.startswith("given") else np.int32)
            for name in EdgeSorter.numba_type.fields
        }
        self.arrays = EdgeSorter(**arrays | {"cells": np.empty(_CELLS, np.uint8)})
        self.given = self.arrays.given_source, self.arrays.given_target
        self.ends = self.arrays.source, self.arrays.target

    def result(self, count: int) -> Ends | None:
        """What a kernel has left in `ends`. The sorter is then free for another graph."""
        ends = None
        if count != REFUSED:
            ends = self.ends[0][:count].copy(), self.ends[1][:count].copy()
            ends[0].setflags(write=False)
            ends[1].setflags(write=False)
        _idle.append(self)
        return ends


# Looked up once, and each only when it is needed.
_sort_edges = cache(lambda: sort_edges.entry(EdgeSorter, int, int, int, int))
_replace_loops = cache(lambda: replace_loops.entry(EdgeSorter, int, int))
_link = cache(lambda: link.entry(EdgeSorter, Snapshot))


_idle: list[_Sorter] = []


def _take() -> _Sorter:
    try:
        return _idle.pop()
    except IndexError:
        return _Sorter()


def sorted_edges(
    nodes: int, sources: ArrayLike, targets: ArrayLike, is_symmetric: bool, may_cycle: bool
) -> Ends | None:
    """The edges as a `Structure` has them. None if they are many, or bad in any way."""
    try:
        u, v = np.asarray(sources), np.asarray(targets)
    except ValueError:
        return None
    if u.ndim != 1 or u.shape != v.shape or nodes > ROOM or (count := len(u)) > ROOM:
        return None
    if not count:
        return NO_EDGES
    if u.dtype not in _INTEGERS or v.dtype not in _INTEGERS:
        return None
    sorter = _take()
    # What wraps around here becomes negative, and is refused.
    sorter.given[0][:count], sorter.given[1][:count] = u, v
    return sorter.result(_sort_edges()(sorter.arrays, nodes, count, is_symmetric, may_cycle))


def arrows_of(matrix: Any) -> Ends | None:
    """Those of a DAG's matrix of 0 and 1, a byte each. None for anything else, or many edges."""
    if type(matrix) is not np.ndarray or matrix.dtype not in _BYTES or matrix.ndim != 2:
        return None
    if (nodes := len(matrix)) != matrix.shape[1] or nodes * nodes > _CELLS:
        return None
    sorter = _take()
    sorter.arrays.cells[: nodes * nodes] = matrix.ravel()
    return sorter.result(find_arrows(sorter.arrays, nodes))


def _holding(arrows: Ends) -> _Sorter:
    sorter, count = _take(), len(arrows[0])
    sorter.ends[0][:count], sorter.ends[1][:count] = arrows
    return sorter


def with_hubs(nodes: int, arrows: Ends) -> tuple[int, Ends]:
    """The number of nodes and the arrows of the hub graph, for a digraph that fits the `ROOM`."""
    sorter = _holding(arrows)
    count = _replace_loops()(sorter.arrays, nodes, len(arrows[0]))
    sources, targets = sorter.ends[0][:count].copy(), sorter.ends[1][:count].copy()
    _idle.append(sorter)
    return max(nodes, sources.item(-1) + 1 if count else 0), (sources, targets)  # hubs come last


def link_arrows(arrows: Ends, g: Snapshot) -> None:
    """Fill in the ranks and the lists of a snapshot, whose graph fits the `ROOM`."""
    sorter = _holding(arrows)
    _link()(sorter.arrays, g)
    _idle.append(sorter)
