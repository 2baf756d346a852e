"""From a learner's invalid output to a valid graph, with a list of what that took."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, overload

import numpy as np
from typing_extensions import TypeVar

from fastsep.core import spelling
from fastsep.core.arrays import Int64s
from fastsep.core.control import Control
from fastsep.core.edges import keys_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.members import Members
from fastsep.core.names import Name, show
from fastsep.core.structure import Structure
from fastsep.graph import seam
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.queries.asking import EnsembleLike, GraphLike, structure_of
from fastsep.queries.functions import checked_threads

# A pair of nodes has bit i for the edge `_EDGES[i]`, as it reads from the lower node.
_EDGES = ("->", "<-", "--", "<->")
_SPELLED = [
    ", ".join(edge for i, edge in enumerate(_EDGES) if bits >> i & 1)
    for bits in range(1 << len(_EDGES))
]


class Change(NamedTuple):
    """The edge between u and v, as it reads from u: `"->"`, `"<-"`, `"--"` or `"<->"`.

    Where the pair had several edges, `before` has them all, with a comma between.
    """

    u: Name
    v: Name
    before: str
    after: str

    def __str__(self) -> str:
        u, v = spelling.spell(self.u), spelling.spell(self.v)
        return f"{u} {self.before} {v} becomes {u} {self.after} {v}"


G = TypeVar("G", default=Graph)
C = TypeVar("C", default=list[Change])


class Repair(NamedTuple, Generic[G, C]):
    """A valid `graph`, and each edge whose marks differ from those that were drawn.

    For an ensemble, `graph` is an ensemble and `changes[i]` has those of member i.
    """

    graph: G
    changes: C


class _ChangesOfMembers(Sequence[list[Change]]):
    """The changes of a member are listed when they are read."""

    def __init__(self, drawn: Members, valid: Members) -> None:
        self._drawn, self._valid = drawn, valid

    def __len__(self) -> int:
        return len(self._drawn)

    def __getitem__(self, chosen: Any) -> Any:
        member = range(len(self))[chosen]
        if isinstance(member, range):
            return [self[each] for each in member]
        return _changes(self._drawn.structure(member), self._valid.structure(member))

    def __repr__(self) -> str:
        return f"<the changes of {len(self):,} members>"


@overload
def repair(g: GraphLike, kind: str = "cpdag", *, threads: int | None = None) -> Repair: ...
@overload
def repair(
    g: EnsembleLike, kind: str = "cpdag", *, threads: int | None = None
) -> Repair[Ensemble, Sequence[list[Change]]]: ...
def repair(
    g: GraphLike | EnsembleLike, kind: str = "cpdag", *, threads: int | None = None
) -> Repair[Any, Any]:
    """A CPDAG, or with `kind="dag"` a DAG, on the skeleton of a learner's output.

    If some DAG has all of the arrows and no other v-structure, the result is that DAG or its
    class. Otherwise arrows are reversed and v-structures added, each time where that does the
    least harm; in all, there may be more changes than the fewest possible. `<->`, which is how PC
    marks a conflict, counts as `--`, and so do two opposite arrows. Each member of an ensemble
    is repaired on its own.

    >>> drawn = Graph([("A", "B"), ("B", "C"), ("C", "A")], kind="unchecked")
    >>> graph, changes = repair(drawn, "dag")
    >>> graph.kind, *map(str, changes)
    ('dag', 'A -> B becomes A <- B')
    """
    if kind not in ("cpdag", "dag"):
        raise InvalidQuery(f"a repair gives the kind 'cpdag' or 'dag', not {show(kind)}")
    checked_threads(threads)
    if isinstance(g, EnsembleLike):
        members = seam.engine.REPAIRS[kind].of_members(g.members, threads, Control())
        return Repair(Ensemble.from_members(members), _ChangesOfMembers(g.members, members))
    drawn = structure_of(g)
    valid = seam.engine.REPAIRS[kind].of_graph(drawn)
    return Repair(Graph.from_structure(valid), _changes(drawn, valid))


def _changes(drawn: Structure, valid: Structure) -> list[Change]:
    """The two graphs have one skeleton."""
    (pairs, before), (_, after) = _by_pair(drawn), _by_pair(valid)
    differs, nodes = before != after, drawn.names.nodes
    columns = (*np.divmod(pairs[differs], 1 << 32), before[differs], after[differs])
    return [
        Change(nodes[u], nodes[v], _SPELLED[old], _SPELLED[new])
        for u, v, old, new in zip(*(column.tolist() for column in columns), strict=True)
    ]


def _by_pair(graph: Structure) -> tuple[Int64s, Int64s]:
    """The adjacent pairs in order, as `keys_of` numbers them, and the bits of their edges."""
    bits = [
        np.where(u < v, 1 << _EDGES.index(edge_type), 1 << _EDGES.index("<-"))
        for edge_type, (u, v) in graph.edges.items()
        if edge_type in _EDGES
    ]
    pairs, pair = np.unique(keys_of(graph.skeleton), return_inverse=True)
    return pairs, np.bincount(pair, np.concatenate(bits), len(pairs)).astype(np.int64)
