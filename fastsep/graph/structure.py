"""A graph as checked arrays of positions: the form that engines, files and the wire share."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsep.core.arrays import Bools, Int32s, first_outside, frozen, integers
from fastsep.core.errors import InvalidGraph, LimitExceeded
from fastsep.core.names import Names, show
from fastsep.graph.cycles import find_cycle
from fastsep.graph.kinds import EDGE_TYPES, KINDS, SYMMETRIC, conforming, kind_of

__all__ = ["EDGE_TYPES", "KINDS", "MARKS", "MAX_EDGES", "MAX_NODES", "Structure"]

MARKS = ("latent", "selected", "exposure", "outcome", "adjusted")
# Kernels index with int32, and give each bidirected edge a node and two edges of its own.
MAX_NODES = MAX_EDGES = 250_000_000
_NO_EDGES = frozen(np.empty(0, np.int32)), frozen(np.empty(0, np.int32))


@dataclass(frozen=True, eq=False)
class Structure:
    """Make one with `Structure.checked`. All arrays are read-only, sorted and free of repeats.

    `edges` has the two end columns of every edge type, with the lower position first in a
    symmetric edge. `marks` has the positions that carry each mark. `layout`, if there is
    one, has the x and y at which each node is drawn, and NaN for a node without a place.
    """

    names: Names
    kind: str
    edges: Mapping[str, tuple[Int32s, Int32s]]
    marks: Mapping[str, Int32s]
    layout: NDArray[np.float64] | None = None

    @classmethod
    def checked(
        cls,
        names: Names,
        edges: Mapping[str, tuple[ArrayLike, ArrayLike]],
        marks: Mapping[str, ArrayLike],
        kind: str | None = None,
        layout: ArrayLike | None = None,
    ) -> Structure:
        """Validate and copy untrusted arrays. Edge types and marks that are left out are empty."""
        if len(names) > MAX_NODES:
            raise LimitExceeded(f"{len(names):,} nodes are past the limit of {MAX_NODES:,}")
        for unknown in (edges.keys() - EDGE_TYPES) | (marks.keys() - MARKS):
            raise InvalidGraph(f"{show(unknown)} is no edge type or mark that fastsep knows")
        ends = {t: _edge_columns(names, t, *edges.get(t, ((), ()))) for t in EDGE_TYPES}
        marked = {m: frozen(np.unique(_positions(names, marks.get(m, ()), m))) for m in MARKS}
        kind = kind_of({t for t in EDGE_TYPES if len(ends[t][0])}, kind)
        places = None if layout is None else frozen(np.array(layout, float).reshape(len(names), 2))
        graph = cls(names, kind, ends, marked, places)
        graph.check_acyclic()
        return conforming(graph)

    def with_edges(self, kind: str, edges: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> Structure:
        """The same nodes with other edges, which the caller knows to make a graph of that kind."""
        ends = {t: _edge_columns(self.names, t, *edges.get(t, ((), ()))) for t in EDGE_TYPES}
        return replace(self, kind=kind, edges=ends)

    def restricted(self, keep: Bools) -> Structure:
        """Some of the nodes, in their order, with their marks and the edges among them."""
        if keep.all():
            return self
        place = np.cumsum(keep, dtype=np.int32) - np.int32(1)
        names = Names(map(self.names.nodes.__getitem__, np.flatnonzero(keep).tolist()))
        edges = {}
        for edge_type, (u, v) in self.edges.items():
            inside = keep[u] & keep[v]
            edges[edge_type] = frozen(place[u[inside]]), frozen(place[v[inside]])
        marks = {mark: frozen(place[at[keep[at]]]) for mark, at in self.marks.items()}
        layout = None if self.layout is None else frozen(self.layout[keep])
        return Structure(names, self.kind, edges, marks, layout)

    def is_same(self, other: Structure) -> bool:
        """Whether kind, nodes, edges and marks agree, in whatever order the nodes are."""
        if (self.kind, len(self.names)) != (other.kind, len(other.names)):
            return False
        edges, marks = other.edges, other.marks
        if self.names.nodes != other.names.nodes:
            positions = list(map(self.names.find, other.names.nodes))
            if None in positions:
                return False
            place = np.array(positions, np.int32)
            moved = {edge_type: (place[u], place[v]) for edge_type, (u, v) in edges.items()}
            edges = self.with_edges(self.kind, moved).edges
            marks = {mark: np.sort(place[at]) for mark, at in marks.items()}
        same_edges = all(np.array_equal(self.edges[t], edges[t]) for t in EDGE_TYPES)
        return same_edges and all(np.array_equal(self.marks[m], marks[m]) for m in MARKS)

    def check_acyclic(self, subject: str = "the graph") -> None:
        """Refuse a cycle of `->` edges."""
        if cycle := find_cycle(len(self.names), *self.edges["->"]):
            raise InvalidGraph(f"{subject} has a cycle: {_path(self.names, cycle)}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Structure.checked, (self.names, self.edges, self.marks, self.kind, self.layout)


def _positions(names: Names, values: ArrayLike, what: str) -> Int32s:
    array = integers(values, what, InvalidGraph)
    if (bad := first_outside(array, len(names))) is not None:
        raise InvalidGraph(f"{what}[{bad}] is {array[bad]}, but the graph has {len(names)} nodes")
    return array.astype(np.int32, copy=False)


def _edge_columns(
    names: Names, edge_type: str, sources: ArrayLike, targets: ArrayLike
) -> tuple[Int32s, Int32s]:
    u, v = _positions(names, sources, "sources"), _positions(names, targets, "targets")
    if len(u) != len(v):
        raise InvalidGraph(f"there are {len(u)} sources but {len(v)} targets")
    if not len(u):
        return _NO_EDGES
    if len(u) > MAX_EDGES:
        raise LimitExceeded(f"{len(u):,} edges are past the limit of {MAX_EDGES:,}")
    if edge_type != "->" and (loops := u == v).any():
        node = show(names.nodes[u[np.argmax(loops)]])
        raise InvalidGraph(f"an edge joins a node to itself: {node} {edge_type} {node}")
    if edge_type in SYMMETRIC:
        u, v = np.minimum(u, v), np.maximum(u, v)
    keys = u.astype(np.int64)
    keys <<= 32
    keys |= v
    keys.sort()
    if (repeats := keys[1:] == keys[:-1]).any():
        keys = keys[np.r_[True, ~repeats]]
    return frozen((keys >> 32).astype(np.int32)), frozen(keys.astype(np.int32))


def _path(names: Names, cycle: list[int]) -> str:
    shown = [show(names.nodes[v]) for v in cycle[:20]]
    if len(cycle) > len(shown):
        shown.append(f"({len(cycle) - len(shown):,} more)")
    return " -> ".join([*shown, shown[0]])
