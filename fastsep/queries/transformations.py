"""From one graph to another: equivalence classes, their members, margins and interventions."""

from collections.abc import Callable
from typing import Annotated, overload

from fastsep.algorithms import interventions
from fastsep.backend.query import Answer, Scope, Shape
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.graph.kinds import CLASSES, KINDS, PLAIN
from fastsep.queries.asking import EnsembleLike, GraphLike
from fastsep.queries.functions import OTHER_GRAPH, F, query
from fastsep.queries.records import GRAPH, Threads, X

_DAGS, _DIAGRAMS = ("dag", "cpdag", "mpdag"), (*PLAIN, "cyclic", "chain", "undirected")
_WITH_MAGS, _WITH_PAGS = (*PLAIN, "mag", "pag"), (*PLAIN, *CLASSES)


def _transformation(kinds: tuple[str, ...], rpc: str, run: str) -> Callable[[F], F]:
    """A query that gives a graph for a graph, and an ensemble of those for an ensemble."""
    where = f"engine.classes.transformations:{run}"
    return query(GRAPH, Scope(kinds, kinds), rpc=rpc, run=where, takes_ensembles=True)


@overload
def to_cpdag(g: GraphLike, *, threads: int | None = None) -> Graph: ...
@overload
def to_cpdag(g: EnsembleLike, *, threads: int | None = None) -> Ensemble: ...
@_transformation(_DAGS, rpc="GetCpdag", run="TO_CPDAG")
def to_cpdag(g: GraphLike | EnsembleLike, *, threads: Threads = None) -> Graph | Ensemble:
    """The CPDAG of a DAG: an edge keeps its arrow if every equivalent DAG has it (Chickering 1995).

    The class is that of the graph on all its nodes, whose marks stay. For the class of the
    observed nodes alone, use `to_pag`.

    >>> to_cpdag(Graph([("A", "B"), ("B", "C"), ("D", "C")])).edges()
    [('B', '->', 'C'), ('D', '->', 'C'), ('A', '--', 'B')]
    """


@overload
def to_dag(g: GraphLike, *, threads: int | None = None) -> Graph: ...
@overload
def to_dag(g: EnsembleLike, *, threads: int | None = None) -> Ensemble: ...
@_transformation(_DAGS, rpc="GetMemberDag", run="TO_MEMBER")
def to_dag(g: GraphLike | EnsembleLike, *, threads: Threads = None) -> Graph | Ensemble:
    """One DAG of the class of a CPDAG or an MPDAG. Its new arrows are a choice, and no finding.

    >>> to_dag(Graph(undirected=[("A", "B"), ("B", "C")], kind="cpdag")).edges()
    [('A', '->', 'B'), ('B', '->', 'C')]
    """


@overload
def latent_projection(g: GraphLike, *, threads: int | None = None) -> Graph: ...
@overload
def latent_projection(g: EnsembleLike, *, threads: int | None = None) -> Ensemble: ...
@_transformation(PLAIN, rpc="ProjectLatents", run="PROJECTION")
def latent_projection(g: GraphLike | EnsembleLike, *, threads: Threads = None) -> Graph | Ensemble:
    """The graph without its latent nodes, with the same separations and identifiable effects.

    A directed path through latent nodes becomes `->`, and a collider-free path through them with
    arrowheads at both ends becomes `<->` (Verma and Pearl 1990). Selection nodes stay.

    >>> latent_projection(Graph([("U", "X"), ("U", "Y"), ("X", "Y")], latent="U")).edges()
    [('X', '->', 'Y'), ('X', '<->', 'Y')]
    """


@overload
def to_mag(g: GraphLike, *, threads: int | None = None) -> Graph: ...
@overload
def to_mag(g: EnsembleLike, *, threads: int | None = None) -> Ensemble: ...
@_transformation(_WITH_MAGS, rpc="GetMag", run="TO_MAG")
def to_mag(g: GraphLike | EnsembleLike, *, threads: Threads = None) -> Graph | Ensemble:
    """The maximal ancestral graph of the nodes that are neither latent nor selected.

    Two nodes are adjacent if no observed set separates them, given the selection nodes. An end is
    a tail if its node is an ancestor of the other or of a selection node, and otherwise an
    arrowhead (Richardson and Spirtes 2002). A PAG gives one MAG of its class.

    >>> to_mag(Graph([("I", "X"), ("X", "Y")], bidirected=[("X", "Y")])).edges()
    [('I', '->', 'X'), ('I', '->', 'Y'), ('X', '->', 'Y')]
    >>> to_mag(Graph([("A", "S"), ("B", "S")], selected="S")).edges()
    [('A', '--', 'B')]
    """


@overload
def to_pag(g: GraphLike, *, threads: int | None = None) -> Graph: ...
@overload
def to_pag(g: EnsembleLike, *, threads: int | None = None) -> Ensemble: ...
@_transformation(_WITH_PAGS, rpc="GetPag", run="TO_PAG")
def to_pag(g: GraphLike | EnsembleLike, *, threads: Threads = None) -> Graph | Ensemble:
    """The PAG of the observed nodes: what FCI finds with a perfect test (Zhang 2008).

    A mark is a circle unless all the MAGs with the same separations agree on it. With
    selection nodes, the separations are those given them, and `--` and `--o` edges may appear.

    >>> to_pag(Graph([("A", "C"), ("B", "C"), ("C", "D")])).edges()
    [('C', '->', 'D'), ('A', 'o->', 'C'), ('B', 'o->', 'C')]
    >>> to_pag(Graph([("P", "Kept"), ("Q", "Kept"), ("Q", "R")], selected="Kept")).edges()
    [('P', 'o-o', 'Q'), ('Q', 'o-o', 'R')]
    """


@query(
    GRAPH,
    Scope(_DIAGRAMS, _DIAGRAMS),
    rpc="Intervene",
    run=lambda job: interventions.intervened(job.graph, job.nodes("x")),
)
def intervene(g: GraphLike, x: X) -> Graph:
    """The graph after `do(x)`: no arrowhead points at a node of `x`.

    In a chain graph or an undirected graph, `--` is feedback at equilibrium, so such an edge
    becomes an arrow out of `x` (Lauritzen and Richardson 2002).

    >>> intervene(Graph([("C", "X"), ("C", "Y"), ("X", "Y")]), "X").edges()
    [('C', '->', 'Y'), ('X', '->', 'Y')]
    """


@query(
    GRAPH,
    Scope(_DIAGRAMS, _DIAGRAMS),
    rpc="GetInterventionDiagram",
    run=lambda job: interventions.with_regimes(job.graph, job.nodes("x")),
)
def intervention_diagram(g: GraphLike, x: X) -> Graph:
    """The graph with a new parent `F_v` of each node v of `x`, which is idle or forces a value.

    Questions about `do(v)` are then separations from `F_v` (Lauritzen 2001).

    >>> intervention_diagram(Graph([("X", "Y")]), "X").edges()
    [('X', '->', 'Y'), ('F_X', '->', 'X')]
    """


@query(
    Answer(Shape.COMPARISON, "equivalent", lambda graph, options, answer: bool(answer)),
    Scope(tuple(KINDS), (*PLAIN, "cyclic", *CLASSES)),
    rpc="TestEquivalence",
    run="engine.classes.comparison:run",
)
def are_equivalent(g: GraphLike, h: Annotated[GraphLike, OTHER_GRAPH]) -> bool:
    """Whether two graphs have the same observed nodes and the same separations among them.

    This is Markov equivalence, given each graph's selection nodes. The kinds may differ.

    >>> chain = Graph([("A", "B"), ("B", "C")])
    >>> are_equivalent(chain, Graph([("B", "A"), ("B", "C")]))
    True
    >>> are_equivalent(chain, Graph([("A", "B"), ("C", "B")]))
    False
    """
