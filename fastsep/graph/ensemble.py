"""The public `Ensemble`."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsep.algorithms.pairs import Votes
from fastsep.core.errors import InvalidGraph
from fastsep.core.members import Members
from fastsep.core.names import Name, positions_of
from fastsep.core.structure import Kind, Marks
from fastsep.graph import stacking
from fastsep.graph.graph import Graph
from fastsep.interop.adjacency import Convention
from fastsep.interop.matrices import names_of
from fastsep.interop.to_adjacency import to_adjacency

if TYPE_CHECKING:
    from fastsep.engine.ensemble import EnsembleEngine

EdgeColumns = tuple[ArrayLike, ArrayLike, ArrayLike]


class Ensemble:
    """An immutable sequence of graphs on the same nodes, such as bootstrap or posterior samples.

    Each member keeps its kind and its marks, and has its nodes in the order of the first.

    >>> e = Ensemble([Graph([("A", "B"), ("B", "C")]), Graph([("A", "B"), ("C", "B")])])
    >>> len(e), e.nodes, e[1].edges()
    (2, ('A', 'B', 'C'), [('A', '->', 'B'), ('C', '->', 'B')])
    """

    __slots__ = ("_engine", "_members")
    _members: Members
    _engine: EnsembleEngine | None  # which the first local query leaves here

    def __init__(self, graphs: Iterable[Graph]) -> None:
        if not isinstance(graphs, Iterable):
            raise InvalidGraph(f"an ensemble takes a list of graphs, not {type(graphs).__name__}")
        structures = []
        for i, graph in enumerate(graphs):
            if not isinstance(graph, Graph):
                raise InvalidGraph(
                    f"member {i}: expected a fastsep Graph, not {type(graph).__name__}; "
                    "Ensemble.from_adjacency takes matrices"
                )
            structures.append(graph.structure)
        self._members, self._engine = stacking.of_structures(structures), None

    @classmethod
    def from_members(cls, members: Members) -> Ensemble:
        """The ensemble of checked `Members`, for readers and codecs."""
        ensemble = object.__new__(cls)
        ensemble._members, ensemble._engine = members, None
        return ensemble

    @classmethod
    def from_arrays(
        cls,
        count: int,
        n: int,
        member: ArrayLike,
        sources: ArrayLike,
        targets: ArrayLike,
        *,
        bidirected: EdgeColumns | None = None,
        undirected: EdgeColumns | None = None,
        types: ArrayLike | None = None,
        kind: Kind | None = None,
        nodes: Sequence[Name] | None = None,
        **marks: Unpack[Marks],
    ) -> Ensemble:
        """`count` graphs on the nodes 0..n-1. Each row is an edge of one member, in any order.

        The edges are `->`, unless `types` gives another type for all of them, or one for each.
        `bidirected` and `undirected` are three further columns each, for `<->` and `--` edges.
        `nodes` names the positions. `kind` and marks such as `latent=` are those of every member.

        >>> Ensemble.from_arrays(2, 3, [0, 1, 1], [0, 0, 2], [1, 1, 1])[1].edges()
        [(0, '->', 1), (2, '->', 1)]
        """
        stacking.check_size(count, n)
        count, names = int(count), names_of(nodes, int(n))
        edges = stacking.by_type(count, len(names), (member, sources, targets), types)
        for edge_type, columns in ("<->", bidirected), ("--", undirected):
            if columns is not None and edge_type in edges:
                raise InvalidGraph(
                    f"give the {edge_type!r} edges by `types` or by keyword, not both"
                )
            if columns is not None:
                edges |= stacking.by_type(count, len(names), columns, edge_type)
        return cls._marked(stacking.of_edges(names, count, edges, kind), marks)

    @classmethod
    def from_adjacency(
        cls,
        stack: ArrayLike,
        nodes: Sequence[Name] | None = None,
        *,
        convention: Convention | None = None,
        kind: Kind | None = None,
        **marks: Unpack[Marks],
    ) -> Ensemble:
        """A member for each matrix of an array of shape (count, n, n).

        The keywords are those of `Graph.from_adjacency`. Without a `kind`, what one matrix implies
        holds for all: if any has a circle, all are PAGs.

        >>> Ensemble.from_adjacency([[[0, 1], [0, 0]], [[0, 0], [1, 0]]], ["A", "B"])[1].edges()
        [('B', '->', 'A')]
        """
        matrices = _stacked(stack)
        if matrices.ndim != 3 or matrices.shape[1] != matrices.shape[2]:
            raise InvalidGraph(f"a stack has the shape (count, n, n), not {matrices.shape}")
        if matrices.dtype.kind not in "biuf":
            raise InvalidGraph(f"a stack must hold numbers, not {matrices.dtype}")
        stacking.check_size(*matrices.shape[:2])
        names = names_of(nodes, matrices.shape[1])
        return cls._marked(stacking.of_matrices(names, matrices, convention, kind), marks)

    @classmethod
    def _marked(cls, members: Members, marks: Marks) -> Ensemble:
        if marks:
            members = stacking.with_marks(members, positions_of(members.names, marks))
        return cls.from_members(members)

    def to_adjacency(self, convention: Convention = "row_to_column") -> NDArray[np.int8]:
        """The matrices that `Graph.to_adjacency` gives, as an array of shape (count, n, n).

        >>> Ensemble([Graph([("A", "B")]), Graph([("B", "A")])]).to_adjacency().tolist()
        [[[0, 1], [0, 0]], [[0, 0], [1, 0]]]
        """
        return to_adjacency(self._members, convention)

    @property
    def members(self) -> Members:
        """The graphs as read-only columns of positions."""
        return self._members

    @property
    def nodes(self) -> Sequence[Name]:
        """The names, in the order that `NodeSets` positions refer to."""
        return self._members.names.nodes

    @property
    def kinds(self) -> NDArray[np.str_]:
        """The kind of each member."""
        return np.array(self._members.kinds)[self._members.kind_index]

    def edge_frequencies(self) -> dict[tuple[Name, str, Name], float]:
        """The share of the members that have each edge, the most frequent first.

        >>> e = Ensemble([Graph([("A", "B")]), Graph([("B", "A")])])
        >>> e[[0, 1, 1, 1]].edge_frequencies()
        {('B', '->', 'A'): 0.75, ('A', '->', 'B'): 0.25}
        """
        nodes = self.nodes
        rows = sorted(Votes(self._members).frequencies(), key=lambda row: -row[-1])
        return {(nodes[u], edge_type, nodes[v]): share for u, edge_type, v, share in rows}

    def __len__(self) -> int:
        return len(self._members)

    @overload
    def __getitem__(self, chosen: slice | Sequence[int] | NDArray[Any]) -> Ensemble: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, chosen: SupportsIndex) -> Graph: ...
    def __getitem__(self, chosen: Any) -> Graph | Ensemble:
        """One member; or the ensemble of a slice, a list of indices or a mask."""
        if isinstance(chosen, slice) or np.ndim(chosen):
            indices = np.arange(len(self))[chosen].ravel()
            stacking.check_size(len(indices), 0)
            return Ensemble.from_members(self._members.take(indices))
        if not -len(self) <= (index := operator.index(chosen)) < len(self):
            raise IndexError(f"there is no member {index} among {len(self):,}")
        return Graph.from_structure(self._members.structure(index))

    def __iter__(self) -> Iterator[Graph]:
        return (self[i] for i in range(len(self)))

    def __eq__(self, other: object) -> bool:
        """Whether the members are equal, one by one."""
        if not isinstance(other, Ensemble):
            return NotImplemented
        return self is other or (len(self) == len(other) and all(map(operator.eq, self, other)))

    def __hash__(self) -> int:
        return hash((len(self), self[0], self[-1]))

    def __reduce__(self) -> tuple[Any, ...]:
        return Ensemble.from_members, (self._members,)

    def __repr__(self) -> str:
        kinds = " or ".join(self._members.kinds)
        return f"<Ensemble: {len(self):,} members, {kinds}, {len(self.nodes):,} nodes>"


def _stacked(stack: Any) -> NDArray[Any]:
    if isinstance(stack, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(stack), np.nan, stack.data)
    if isinstance(stack, list | tuple) and any(hasattr(each, "columns") for each in stack):
        raise InvalidGraph(
            "data frames may differ in the order of their nodes, so pass "
            "Ensemble(map(Graph.from_adjacency, frames))"
        )
    if isinstance(stack, list | tuple) and any(hasattr(each, "tocoo") for each in stack):
        raise InvalidGraph("for sparse matrices, pass Ensemble(map(Graph.from_adjacency, stack))")
    try:
        return np.asarray(stack)
    except ValueError:
        raise InvalidGraph("the matrices of a stack must all have the same shape") from None
