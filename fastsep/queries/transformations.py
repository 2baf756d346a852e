"""From one graph to another: equivalence classes, their members, margins and interventions."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated

from fastsep.algorithms import interventions
from fastsep.algorithms.equivalence import classes, comparison, pdag
from fastsep.algorithms.latents import projection
from fastsep.backend.job import Job
from fastsep.backend.query import Answer, NodeArgument, Scope, Shape
from fastsep.core.edges import pairs_of
from fastsep.core.errors import InvalidGraph, InvalidQuery
from fastsep.core.names import Name, Nodes, listed, show
from fastsep.core.structure import Structure
from fastsep.graph.graph import Graph
from fastsep.graph.kinds import CLASSES, KINDS, PLAIN
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import OTHER_GRAPH, query
from fastsep.queries.records import GRAPH, WITH_SELECTION, X

_DAGS, _DIAGRAMS = ("dag", "cpdag", "mpdag"), (*PLAIN, "cyclic", "chain", "undirected")
_WITH_MAGS, _WITH_PAGS = (*PLAIN, "mag", "pag"), (*PLAIN, *CLASSES)


@query(
    GRAPH,
    Scope(_DAGS, _DAGS),
    rpc="GetCpdag",
    run=lambda job: pdag.cpdag_of(classes.member_of(job.graph)),
)
def to_cpdag(g: GraphLike) -> Graph:
    """The CPDAG of a DAG: an edge keeps its arrow if every equivalent DAG has it (Chickering 1995).

    The class is that of the graph on all its nodes, whose marks stay. For the class of the
    observed nodes alone, use `to_pag`.

    >>> to_cpdag(Graph([("A", "B"), ("B", "C"), ("D", "C")])).edges()
    [('B', '->', 'C'), ('D', '->', 'C'), ('A', '--', 'B')]
    """


@query(GRAPH, Scope(_DAGS, _DAGS), rpc="GetMemberDag", run=lambda job: classes.member_of(job.graph))
def to_dag(g: GraphLike) -> Graph:
    """One DAG of the class of a CPDAG or an MPDAG. Its new arrows are a choice, and no finding.

    >>> to_dag(Graph(undirected=[("A", "B"), ("B", "C")], kind="cpdag")).edges()
    [('A', '->', 'B'), ('B', '->', 'C')]
    """


def _oriented(job: Job) -> Structure:
    tails, heads = job.nodes("x"), job.nodes("y")
    if len(tails) != len(heads):
        raise InvalidQuery(f"x has the tails of {len(tails)} arrows, but y has {len(heads)} heads")
    try:
        return pdag.with_knowledge(job.graph, pairs_of((tails, heads)))
    except InvalidGraph as error:
        raise InvalidQuery(f"the arrows contradict the graph: {error}") from None


@query(GRAPH, Scope(("cpdag", "mpdag"), ("cpdag", "mpdag")), rpc="Orient", run=_oriented)
def _orient(
    g: GraphLike, x: Annotated[Nodes, NodeArgument()], y: Annotated[Nodes, NodeArgument()]
) -> Graph:
    """Arrow i is from x[i] to y[i]."""


def orient(g: GraphLike, arrows: Iterable[Sequence[Name]]) -> Graph:
    """Add background knowledge to a CPDAG or an MPDAG, and all that follows by Meek's rules (1995).

    `arrows` are `(cause, effect)` pairs. The result stands for the members that have them all,
    and if none has, that is an error. To complete a bare pattern, give it `kind="pdag"`.

    >>> g = orient(Graph(undirected=[("A", "B"), ("B", "C")], kind="cpdag"), [("A", "B")])
    >>> g.kind, g.edges()
    ('mpdag', [('A', '->', 'B'), ('B', '->', 'C')])
    """
    pairs = listed(arrows)
    for pair in pairs:
        if isinstance(pair, set | frozenset) or len(listed(pair)) != 2:
            raise InvalidQuery(f"an arrow is a (cause, effect) pair, not {show(pair)}")
    return _orient(g, [u for u, _ in pairs], [v for _, v in pairs])


def _bounded(make: Callable[[Structure, int], Structure]) -> Callable[[Job], Structure]:
    """The `run` of a graph that may have far more edges than the one that it is made from."""
    return lambda job: make(job.graph, min(projection.MAX_NEW_EDGES, job.control.max_members))


@query(GRAPH, WITH_SELECTION, rpc="ProjectLatents", run=_bounded(projection.latent_projection))
def latent_projection(g: GraphLike) -> Graph:
    """The graph without its latent nodes, with the same separations and identifiable effects.

    A directed path through latent nodes becomes `->`, and a collider-free path through them with
    arrowheads at both ends becomes `<->` (Verma and Pearl 1990). Selection nodes stay.

    >>> latent_projection(Graph([("U", "X"), ("U", "Y"), ("X", "Y")], latent="U")).edges()
    [('X', '->', 'Y'), ('X', '<->', 'Y')]
    """


@query(GRAPH, Scope(_WITH_MAGS, _WITH_MAGS), rpc="GetMag", run=_bounded(classes.observed_mag))
def to_mag(g: GraphLike) -> Graph:
    """The maximal ancestral graph of the nodes that are neither latent nor selected.

    Two nodes are adjacent if no observed set separates them, given the selection nodes. An end is
    a tail if its node is an ancestor of the other or of a selection node, and otherwise an
    arrowhead (Richardson and Spirtes 2002). A PAG gives one MAG of its class.

    >>> to_mag(Graph([("I", "X"), ("X", "Y")], bidirected=[("X", "Y")])).edges()
    [('I', '->', 'X'), ('I', '->', 'Y'), ('X', '->', 'Y')]
    >>> to_mag(Graph([("A", "S"), ("B", "S")], selected="S")).edges()
    [('A', '--', 'B')]
    """


@query(GRAPH, Scope(_WITH_PAGS, _WITH_PAGS), rpc="GetPag", run=_bounded(classes.pag_of))
def to_pag(g: GraphLike) -> Graph:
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
    run=lambda job: comparison.are_equivalent(job.graph, job.request.other_graph),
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
