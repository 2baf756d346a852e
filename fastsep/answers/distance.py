"""The answer of `fastsep.distance`, and the guesses as its algorithms take them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from fastsep.core.arrays import Int32s, Int64s
from fastsep.core.edges import NO_EDGES
from fastsep.core.members import Members
from fastsep.core.structure import Structure


@dataclass(frozen=True)
class Distance:
    """How many of some `pairs` of nodes a guess gets wrong.

    For an ensemble, `count` and `share` are arrays with an entry for each member. A structural
    Hamming distance says in `between` whether it compares `"classes"` or the graphs as `"drawn"`.
    """

    count: Any
    pairs: int
    between: Literal["classes", "drawn"] | None = field(default=None, compare=False)

    @property
    def share(self) -> Any:
        """`count` over `pairs`, and 0 if there are none."""
        return self.count / max(self.pairs, 1)

    def __repr__(self) -> str:
        between = f", between={self.between!r}" if self.between else ""
        return f"Distance(count={self.count!r}, pairs={self.pairs}{between})"


class EdgeLists(NamedTuple):
    """The edges of one type in several graphs. Graph i has those from `start[i]` on."""

    start: Int64s
    source: Int32s
    target: Int32s

    @classmethod
    def of(cls, graphs: Structure | Members, edge_type: str) -> EdgeLists:
        """Those of one graph, or of the members of an ensemble."""
        if isinstance(graphs, Structure):
            ends = graphs.edges[edge_type]
            return cls(np.array((0, len(ends[0])), np.int64), *ends)
        if edge_type not in graphs.edges:
            return cls(np.zeros(len(graphs) + 1, np.int64), *NO_EDGES)
        sources, targets = graphs.edges[edge_type]
        return cls(sources.offsets, sources.indices, targets.indices)

    def moved(self, place: Int32s | None) -> EdgeLists:
        """The same edges, with each position p now `place[p]`."""
        return (
            self if place is None else EdgeLists(self.start, place[self.source], place[self.target])
        )


def each_graph(graphs: Structure | Members) -> Iterator[Structure]:
    """The one graph, or each member."""
    if isinstance(graphs, Structure):
        return iter([graphs])
    return map(graphs.structure, range(len(graphs)))
