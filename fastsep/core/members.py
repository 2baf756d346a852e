"""An ensemble's graphs as columns with a row per graph, for engines, files and messages.

Most work on them is done on the *union* of a run of members: one graph with a copy of the nodes
for each, in which position p of the i-th has become `i * n + p`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.core.arrays import Int32s, Int64s, frozen, offsets_of
from fastsep.core.edges import NO_EDGES
from fastsep.core.names import Names
from fastsep.core.sets import NodeSets
from fastsep.core.structure import EDGE_TYPES, EDGELESS, MARKS, NO_MARKS, Structure

# A file or a message that holds an ensemble has this in its field for the kind.
ENSEMBLE = "ensemble"
# The size of a union in nodes and edges: enough to amortize numpy's calls, but within the cache.
RUN_SIZE = 1 << 16
# Edges of other types can change what a graph of one kind means, as `--` does in a MAG.
_ORDINARY_EDGES = ("->", "<->", "o->", "o-o")

MemberRows = tuple[Int32s, ...]


@dataclass(frozen=True, eq=False)
class Members:
    """Checked graphs on the same nodes, at least one. Member i is of kind `kinds[kind_index[i]]`.

    `edges` has the two ends of each edge type, and `marks` the nodes with each mark, where any
    member has one. A member's edges may be in any order and may repeat, as sorting them costs more
    than a question does.
    """

    names: Names
    kinds: tuple[str, ...]
    kind_index: NDArray[np.uint8]
    edges: Mapping[str, tuple[NodeSets, NodeSets]]
    marks: Mapping[str, NodeSets]

    @classmethod
    def of(
        cls,
        names: Names,
        kinds: Sequence[str],
        kind_index: NDArray[Any],
        edges: Mapping[str, tuple[NodeSets, NodeSets]],
        marks: Mapping[str, NodeSets],
    ) -> Members:
        """Leave out the kinds, edge types and marks that no member has, and order the rest."""
        used = sorted({kinds[i] for i in np.flatnonzero(np.bincount(kind_index)).tolist()})
        place = np.array([used.index(kind) if kind in used else 0 for kind in kinds], np.uint8)
        edges = {t: edges[t] for t in EDGE_TYPES if t in edges and len(edges[t][0].indices)}
        marks = {m: marks[m] for m in MARKS if m in marks and len(marks[m].indices)}
        return cls(names, tuple(used), frozen(place.take(kind_index)), edges, marks)

    @classmethod
    def of_unions(cls, names: Names, unions: Sequence[Structure], kinds: Sequence[str]) -> Members:
        """The members of some unions, in order, with a kind for each. A graph is a union of one."""
        n, count = len(names), len(kinds)
        edges = {t: _split_edges(unions, t, n, count) for t in EDGE_TYPES}
        marks = {m: _split(unions, [union.marks[m] for union in unions], n, count) for m in MARKS}
        distinct, kind_index = np.unique(kinds, return_inverse=True)
        return cls.of(names, distinct.tolist(), kind_index, edges, marks)

    @classmethod
    def of_graph(cls, graph: Structure) -> Members:
        """One graph as the only member."""
        return cls.of_unions(graph.names, [graph], [graph.kind])

    def __len__(self) -> int:
        return len(self.kind_index)

    @property
    def edge_count(self) -> int:
        """The number of edges of all members."""
        return sum(len(sources.indices) for sources, _ in self.edges.values())

    @property
    def size(self) -> int:
        """The number of nodes and edges of all members, and at least one for each."""
        return len(self) * max(len(self.names), 1) + self.edge_count

    @cached_property
    def groups(self) -> list[Int64s]:
        """The members, in groups that take the same queries and are compiled in the same way."""
        telling = [self.edges[t][0] for t in self.edges if t not in _ORDINARY_EDGES]
        telling += [self.marks["selected"]] if "selected" in self.marks else []
        if len(self.kinds) == 1 and not telling:
            return [np.arange(len(self))]
        key = self.kind_index.astype(np.int64)
        for column in telling:
            key = 2 * key + (column.sizes > 0)
        return [np.flatnonzero(key == each) for each in np.flatnonzero(np.bincount(key))]

    @property
    def nodes_alone(self) -> Structure:
        """A graph of the same nodes, with no edge or mark."""
        no_marks = dict.fromkeys(MARKS, NO_EDGES[0])
        return Structure(self.names, "dag", {}, no_marks).with_edges("dag", {})

    @property
    def tables(self) -> tuple[dict[str, MemberRows], dict[str, MemberRows]]:
        """The edges as (member, source, target) and the marks as (member, node), sorted."""

        def owners(column: NodeSets) -> Int32s:
            return np.arange(len(self), dtype=np.int32).repeat(column.sizes)

        edges = {t: (owners(u), u.indices, v.indices) for t, (u, v) in self._sorted_edges.items()}
        return {**edges}, {mark: (owners(at), at.indices) for mark, at in self.marks.items()}

    @property
    def _sorted_edges(self) -> Mapping[str, tuple[NodeSets, NodeSets]]:
        unions = [self.take(run).union() for run in self.runs()]
        return {t: _split_edges(unions, t, len(self.names), len(self)) for t in self.edges}

    def kind_of(self, member: int) -> str:
        """The kind of one member."""
        return self.kinds[int(self.kind_index[member])]

    def structure(self, member: int) -> Structure:
        """One member as a graph."""
        edges = {t: (u[member], v[member]) for t, (u, v) in self.edges.items()}
        marks = {m: self.marks[m][member] if m in self.marks else NO_EDGES[0] for m in MARKS}
        kind = self.kind_of(member)
        return Structure(self.names, kind, {}, marks).with_edges(kind, edges)

    def take(self, chosen: slice | NDArray[np.integer[Any]]) -> Members:
        """Some of the members."""

        def rows(column: NodeSets) -> NodeSets:
            return column[chosen] if isinstance(chosen, slice) else column.take(chosen)

        edges = {t: (rows(u), rows(v)) for t, (u, v) in self.edges.items()}
        marks = {mark: rows(column) for mark, column in self.marks.items()}
        return Members.of(self.names, self.kinds, self.kind_index[chosen], edges, marks)

    def runs(self, size: int = RUN_SIZE) -> Iterator[slice]:
        """All members, in runs of about `size` nodes and edges."""
        step = max(1, size * len(self) // self.size)
        return (slice(at, min(at + step, len(self))) for at in range(0, len(self), step))

    def union(self) -> Structure:
        """All members as one graph, of the first one's kind."""
        loose = self.loose_union()
        return replace(loose, edges={}).with_edges(loose.kind, loose.edges)

    def loose_union(self) -> Structure:
        """`union`, for code that needs no order in the edges and does not mind repeats."""
        n = len(self.names)
        shifts = np.arange(len(self), dtype=np.int32) * np.int32(n)
        edges = {t: (shifted(u, shifts), shifted(v, shifts)) for t, (u, v) in self.edges.items()}
        marks = {mark: frozen(shifted(column, shifts)) for mark, column in self.marks.items()}
        names = Names(range(len(self) * n))
        return Structure(names, self.kind_of(0), {**EDGELESS, **edges}, {**NO_MARKS, **marks})


def _split(unions: Sequence[Structure], columns: Sequence[Int32s], n: int, count: int) -> NodeSets:
    """Split each union's positions, which are sorted by member, into a row for each member."""
    starts = offsets_of([len(union.names) for union in unions])[:-1]
    at = np.concatenate(columns) + starts.repeat([len(column) for column in columns])
    member = at // max(n, 1)
    sizes = np.bincount(member, minlength=count)
    return NodeSets.adopt((at - member * n).astype(np.int32), offsets_of(sizes))


def _split_edges(
    unions: Sequence[Structure], edge_type: str, n: int, count: int
) -> tuple[NodeSets, NodeSets]:
    sources, targets = zip(*(union.edges[edge_type] for union in unions), strict=True)
    return _split(unions, sources, n, count), _split(unions, targets, n, count)


def shifted(column: NodeSets, shifts: Int32s) -> Int32s:
    """The positions of all rows, each with the shift of its row added."""
    return column.indices + (shifts if column.one_a_row else shifts.repeat(column.sizes))
