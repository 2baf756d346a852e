"""Adding background knowledge to a class of DAGs."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Generic, Literal, NamedTuple, overload

from typing_extensions import TypeVar

from fastsep.algorithms.conflicts import Conflict, conflicts_of, refusal
from fastsep.backend.query import QUERIES, NodeArgument, Scope
from fastsep.core.constraints import Constraints
from fastsep.core.edges import NO_EDGES, ends_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.members import Members
from fastsep.core.names import Name, Names, Nodes
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.graph.knowledge import Knowledge, arrows_of
from fastsep.queries.asking import EnsembleLike, GraphLike, converted, names_of
from fastsep.queries.functions import query
from fastsep.queries.records import GRAPH, Threads

G = TypeVar("G", default=Graph)
C = TypeVar("C", default=list[Conflict])
Arrows = Knowledge | Iterable[Sequence[Name]]
OnConflict = Literal["refuse", "skip"]
_Column = Annotated[Nodes, NodeArgument()]
_KINDS = ("cpdag", "mpdag")


class Oriented(NamedTuple, Generic[G, C]):
    """The `graph` with all the knowledge that fits it, and the `conflicts` with the rest.

    For an ensemble, `graph` is an ensemble and `conflicts[i]` has those of member i.
    """

    graph: G
    conflicts: C


@query(
    GRAPH,
    Scope(_KINDS, _KINDS),
    rpc="Orient",
    run="engine.classes.knowledge:orient",
    takes_ensembles=True,
)
def _orient(
    g: GraphLike | EnsembleLike,
    x: _Column,
    y: _Column,
    forbidden_x: _Column,
    forbidden_y: _Column,
    tiers: _Column,
    tier_starts: _Column,
    *,
    on_conflict: OnConflict = "refuse",
    threads: Threads = None,
) -> Any:
    """Required arrow i is x[i] -> y[i]. `Constraints.of_columns` says how tiers are given."""


@overload
def orient(
    g: GraphLike,
    arrows: Arrows,
    *,
    on_conflict: Literal["refuse"] = "refuse",
    threads: int | None = None,
) -> Graph: ...
@overload
def orient(
    g: GraphLike, arrows: Arrows, *, on_conflict: Literal["skip"], threads: int | None = None
) -> Oriented: ...
@overload
def orient(
    g: EnsembleLike,
    arrows: Arrows,
    *,
    on_conflict: Literal["refuse"] = "refuse",
    threads: int | None = None,
) -> Ensemble: ...
@overload
def orient(
    g: EnsembleLike, arrows: Arrows, *, on_conflict: Literal["skip"], threads: int | None = None
) -> Oriented[Ensemble, list[list[Conflict]]]: ...
def orient(
    g: GraphLike | EnsembleLike,
    arrows: Arrows,
    *,
    on_conflict: OnConflict = "refuse",
    threads: int | None = None,
) -> Any:
    """Add background knowledge to a CPDAG or an MPDAG, and all that follows by Meek's rules (1995).

    `arrows` is a `Knowledge`, or required arrows as `(cause, effect)` pairs. The result stands for
    the members that agree with all of it. If none does, the error names each conflict. To complete
    a bare pattern, give it `kind="pdag"`.

    With `on_conflict="skip"`, the result is an `Oriented`: the graph with what fits, and the
    conflicts. Where two pieces of knowledge each fit but not together, the first stays. Required
    arrows come first, in their order, and the others in the order of the nodes.

    >>> chain = Graph(undirected=[("A", "B"), ("B", "C")], kind="cpdag")
    >>> g = orient(chain, [("A", "B")])
    >>> g.kind, g.edges()
    ('mpdag', [('A', '->', 'B'), ('B', '->', 'C')])
    >>> g, conflicts = orient(chain, Knowledge(tiers=[["A", "C"], ["B"]]), on_conflict="skip")
    >>> print(*conflicts)
    'B' -> 'C' is forbidden, but other knowledge implies that arrow
    """
    QUERIES["orient"].settle({"on_conflict": on_conflict})
    given = g if isinstance(g, EnsembleLike) else converted(g)
    names = names_of(given)
    constraints = _constraints(arrows, names)
    columns = (*constraints.required, *constraints.forbidden, *constraints.tier_columns())
    named = ([names.nodes[v] for v in column.tolist()] for column in columns)
    # Conflicts are found here, since a request holds only the rules that orient edges.
    oriented = _orient(given, *named, on_conflict="skip", threads=threads)
    if isinstance(given, EnsembleLike):
        by_member = _conflicts_by_member(given.members, oriented.members, constraints)
        if on_conflict == "skip":
            return Oriented(oriented, by_member)
        for member, conflicts in enumerate(by_member):
            if conflicts:
                raise InvalidQuery(f"member {member}: {refusal(conflicts)}")
        return oriented
    found = conflicts_of(given.structure, oriented.structure, constraints, names)
    conflicts = [conflict for _, conflict in found]
    if on_conflict == "skip":
        return Oriented(oriented, conflicts)
    if conflicts:
        raise InvalidQuery(refusal(conflicts))
    return oriented


def _constraints(arrows: Arrows, names: Names) -> Constraints:
    if isinstance(arrows, Knowledge):
        return arrows.by_position(names)
    required = ends_of((names.position(u), names.position(v)) for u, v in arrows_of(arrows))
    return Constraints.of_columns(len(names), *NO_EDGES, required, NO_EDGES)


def _conflicts_by_member(
    before: Members, after: Members, constraints: Constraints
) -> list[list[Conflict]]:
    by_member: list[list[Conflict]] = [[] for _ in range(len(before))]
    for run in before.runs():
        old, new = before.take(run).loose_union(), after.take(run).loose_union()
        for_all = constraints.for_union(len(old.names))
        for member, conflict in conflicts_of(old, new, for_all, before.names):
            by_member[run.start + member].append(conflict)
    return by_member
