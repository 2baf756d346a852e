"""From a learner's invalid output to a valid graph, with a list of what that took."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Generic, Literal, NamedTuple, get_args, overload

from typing_extensions import TypeVar

from fastsep.algorithms.pairs import edge_bit, side_by_side
from fastsep.backend.query import OneOf
from fastsep.core import spelling
from fastsep.core.control import Control
from fastsep.core.errors import InvalidQuery
from fastsep.core.members import Members
from fastsep.core.names import Name, show
from fastsep.core.structure import Structure
from fastsep.graph import seam
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.graph.knowledge import Knowledge
from fastsep.queries.asking import EnsembleLike, GraphLike, structure_of
from fastsep.queries.functions import checked_threads

# The edges that a repair takes, as they read from the lower node.
_BITS = {
    "->": edge_bit("->"),
    "<-": edge_bit("->", is_reversed=True),
    "--": edge_bit("--"),
    "<->": edge_bit("<->"),
}


class Change(NamedTuple):
    """The edge between u and v, as it reads from u: `"->"`, `"<-"`, `"--"` or `"<->"`.

    Where the pair had several edges, `before` has them all, with a comma between. Where it had or
    has none, that text is empty.
    """

    u: Name
    v: Name
    before: str
    after: str

    def __str__(self) -> str:
        u, v = spelling.spell(self.u), spelling.spell(self.v)
        if not self.before:
            return f"{u} {self.after} {v} is added"
        if not self.after:
            return f"{u} {self.before} {v} is removed"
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


RepairedKind = Literal["cpdag", "dag", "mpdag"]


@overload
def repair(
    g: GraphLike,
    kind: RepairedKind = "cpdag",
    *,
    knowledge: Knowledge | None = None,
    threads: int | None = None,
) -> Repair: ...
@overload
def repair(
    g: EnsembleLike,
    kind: RepairedKind = "cpdag",
    *,
    knowledge: Knowledge | None = None,
    threads: int | None = None,
) -> Repair[Ensemble, Sequence[list[Change]]]: ...
def repair(
    g: GraphLike | EnsembleLike,
    kind: RepairedKind = "cpdag",
    *,
    knowledge: Knowledge | None = None,
    threads: int | None = None,
) -> Repair[Any, Any]:
    """A CPDAG, or with `kind="dag"` a DAG, on the skeleton of a learner's output.

    If some DAG has all of the arrows and no other v-structure, the result is that DAG or its
    class. Otherwise arrows are reversed and v-structures added, each time where that does the
    least harm; in all, there may be more changes than the fewest possible. `<->`, which is how PC
    marks a conflict, counts as `--`, and so do two opposite arrows. Each member of an ensemble
    is repaired on its own.

    With `knowledge`, the result agrees with all of it: an edge that is forbidden both ways goes, a
    required one is added, and the class keeps the known arrows, as an MPDAG if need be. With
    `kind="mpdag"` it also keeps each arrow that was drawn and did not have to be reversed.

    >>> drawn = Graph([("A", "B"), ("B", "C"), ("C", "A")], kind="unchecked")
    >>> graph, changes = repair(drawn, "dag")
    >>> graph.kind, *map(str, changes)
    ('dag', 'A -> B becomes A <- B')
    >>> print(*repair(drawn, "dag", knowledge=Knowledge(tiers=["A", "B"])).changes)
    B -> C becomes B <- C
    """
    OneOf(get_args(RepairedKind), None, {}).checked("the kind of a repair", kind)
    checked_threads(threads)
    if not isinstance(knowledge, Knowledge | None):
        raise InvalidQuery(f"knowledge must be a fastsep Knowledge, not {show(knowledge)}")
    drawn = g.members if isinstance(g, EnsembleLike) else structure_of(g)
    constraints = None if knowledge is None else knowledge.by_position(drawn.names)
    transformation = seam.engine.repair_into(kind, constraints)
    if isinstance(drawn, Members):
        members = transformation.of_members(drawn, threads, Control())
        return Repair(Ensemble.from_members(members), _ChangesOfMembers(drawn, members))
    valid = transformation.of_graph(drawn)
    return Repair(Graph.from_structure(valid), _changes(drawn, valid))


def _changes(drawn: Structure, valid: Structure) -> list[Change]:
    ends, before, after = side_by_side(drawn, valid)
    nodes = drawn.names.nodes
    columns = (column[before != after].tolist() for column in (*ends, before, after))
    return [
        Change(nodes[u], nodes[v], _spelled(old), _spelled(new))
        for u, v, old, new in zip(*columns, strict=True)
    ]


@cache
def _spelled(edges: int) -> str:
    return ", ".join(edge for edge, bit in _BITS.items() if edges & bit)
