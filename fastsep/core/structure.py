"""A graph as checked arrays of positions: the form that engines, files and the wire share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Final, Literal, TypedDict, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeAliasType

from fastsep.core.arrays import Bools, Int32s, frozen
from fastsep.core.edges import NO_EDGES, Ends, distinct, joined, mask_of, pairs_of
from fastsep.core.names import Names, Nodes

Label = TypeVar("Label")


class Marks(TypedDict, total=False):
    """The keywords by which a public function takes the nodes that carry each mark."""

    latent: Nodes
    selected: Nodes
    exposure: Nodes
    outcome: Nodes
    adjusted: Nodes


# A native file numbers its arrays in this order, so a new type goes last.
EDGE_TYPES = ("->", "<->", "--", "o->", "o-o", "--o")
SYMMETRIC = ("<->", "--", "o-o")
MARKS = tuple(Marks.__annotations__)
# The kinds that need no check but for cycles, and whose criteria are those of a DAG.
PLAIN = ("dag", "admg")
# The kinds that stand for several graphs.
CLASSES = ("cpdag", "mpdag", "mag", "pag")
# The kind that allows any edges. They have no defined meaning, so queries refuse it.
UNCHECKED: Final = "unchecked"
# What a public function takes as `kind`. `graph/kinds.py` has the rules of each.
Kind = TypeAliasType(
    "Kind",
    Literal[
        "dag",
        "admg",
        "cyclic",
        "chain",
        "undirected",
        "cpdag",
        "mpdag",
        "pdag",
        "mag",
        "pag",
        "unchecked",
    ],
)

# No graph has this kind. It asks for Meek's rules to make a CPDAG, or else an MPDAG.
UNFINISHED: Final = "pdag"
# What a graph can be, and so what a file can say that it is.
ALL_KINDS: tuple[str, ...] = tuple(kind for kind in get_args(Kind.__value__) if kind != UNFINISHED)

# Most graphs have no marks and one type of edge, and share what is empty.
NO_MARKS: Mapping[str, Int32s] = dict.fromkeys(MARKS, NO_EDGES[0])
EDGELESS: Mapping[str, Ends] = dict.fromkeys(EDGE_TYPES, NO_EDGES)


@dataclass(frozen=True, eq=False, init=False)
class Structure:
    """`graph.validation.checked` makes one. All arrays are read-only, sorted and free of repeats.

    `edges` has the two end columns of every edge type, with the lower position first in a
    symmetric edge. `marks` has the positions that carry each mark. `layout`, if there is
    one, has the x and y at which each node is drawn, and NaN for a node without a place.

    `order` is a topological order of the `->` edges, if the check for cycles has left one. It saves
    the engine a sort. `dataclasses.replace` does not copy it, so it cannot outlive its edges.
    """

    names: Names
    kind: str
    edges: Mapping[str, Ends]
    marks: Mapping[str, Int32s]
    layout: NDArray[np.float64] | None = None
    order: Int32s | None = field(default=None, init=False)

    def __init__(
        self,
        names: Names,
        kind: str,
        edges: Mapping[str, Ends],
        marks: Mapping[str, Int32s],
        layout: NDArray[np.float64] | None = None,
        order: Int32s | None = None,
    ) -> None:
        # The generated `__init__` of a frozen dataclass takes twice as long, which shows on small
        # graphs.
        own = self.__dict__
        own["names"], own["kind"], own["edges"] = names, kind, edges
        own["marks"], own["layout"], own["order"] = marks, layout, order

    @property
    def edge_count(self) -> int:
        """The number of edges of all types."""
        return sum(len(sources) for sources, _ in self.edges.values())

    @property
    def hidden(self) -> Int32s:
        """The nodes that are latent or selected."""
        return np.union1d(self.marks["latent"], self.marks["selected"])

    @property
    def isolated(self) -> Int32s:
        """The nodes that have no edge."""
        has_edge = mask_of(len(self.names), np.concatenate(self.skeleton))
        return np.flatnonzero(~has_edge).astype(np.int32)

    @property
    def skeleton(self) -> Ends:
        """The ends of the edges of all types, with the lower position first."""
        u, v = joined(*self.edges.values())
        return np.minimum(u, v), np.maximum(u, v)

    def edges_between(self, labels: Sequence[Label]) -> Iterator[tuple[Label, str, Label]]:
        """Every edge as `(u, type, v)`, with a label for each position."""
        return ((labels[u], t, labels[v]) for t in self.edges for u, v in pairs_of(self.edges[t]))

    def with_edges(self, kind: str, edges: Mapping[str, Ends]) -> Structure:
        """The same nodes with other edges, which the caller knows to make a graph of that kind."""
        ends = {t: self._normal(t, edges.get(t, NO_EDGES)) for t in EDGE_TYPES}
        return replace(self, kind=kind, edges=ends)

    def _normal(self, edge_type: str, ends: Ends) -> Ends:
        if ends is self.edges.get(edge_type) or ends is NO_EDGES:
            return ends
        u, v = distinct((np.minimum(*ends), np.maximum(*ends)) if edge_type in SYMMETRIC else ends)
        return frozen(u), frozen(v)

    def without(self, mark: str) -> Structure:
        """The same graph, in which no node has that mark."""
        return replace(self, marks={**self.marks, mark: self.marks[mark][:0]})

    def restricted(self, keep: Bools) -> Structure:
        """Some of the nodes, in their order, with their marks and the edges among them."""
        if keep.all():
            return self
        place = np.cumsum(keep, dtype=np.int32) - np.int32(1)
        kept = map(self.names.nodes.__getitem__, np.flatnonzero(keep).tolist())
        names = Names(kept, labels=self.names.labels)
        edges = {}
        for edge_type, (u, v) in self.edges.items():
            inside = keep[u] & keep[v]
            edges[edge_type] = frozen(place[u[inside]]), frozen(place[v[inside]])
        marks = {mark: frozen(place[at[keep[at]]]) for mark, at in self.marks.items()}
        layout = None if self.layout is None else frozen(self.layout[keep])
        return Structure(names, self.kind, edges, marks, layout)

    def in_order_of(self, names: Names) -> Structure | None:
        """The same graph, with its nodes in the order of `names`. None if those are other nodes."""
        if self.names.nodes == names.nodes:
            return self
        positions = list(map(names.find, self.names.nodes))
        if len(positions) != len(names) or None in positions:
            return None
        place = np.array(positions, np.int32)
        marks = {mark: frozen(np.sort(place[at])) for mark, at in self.marks.items()}
        moved = {edge_type: (place[u], place[v]) for edge_type, (u, v) in self.edges.items()}
        return Structure(names, self.kind, {}, marks).with_edges(self.kind, moved)

    def is_same(self, other: Structure) -> bool:
        """Whether kind, nodes, edges and marks agree, in whatever order the nodes are."""
        if self.kind != other.kind or (aligned := other.in_order_of(self.names)) is None:
            return False
        same_edges = all(np.array_equal(self.edges[t], aligned.edges[t]) for t in EDGE_TYPES)
        return same_edges and all(np.array_equal(self.marks[m], aligned.marks[m]) for m in MARKS)

    def __getstate__(self) -> dict[str, Any]:
        """Without `order`, so that a pickle does not depend on which check the graph passed."""
        return vars(self) | {"order": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickled arrays may be writable, or unaligned in another library's buffer."""

        def own(array: Int32s) -> Int32s:
            return frozen(np.require(array, requirements=("A", "O")))

        edges = {t: (own(u), own(v)) for t, (u, v) in state["edges"].items()}
        marks = {mark: own(at) for mark, at in state["marks"].items()}
        vars(self).update(state, edges=edges, marks=marks)
