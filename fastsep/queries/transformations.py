"""From one graph to another: equivalence classes, their members, margins and interventions."""

from collections.abc import Iterable, Sequence

from fastsep import catalog
from fastsep.backend import GraphLike, backend_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, Nodes, show
from fastsep.graph.builder import listed
from fastsep.graph.graph import Graph


def _transform(g: GraphLike, query: catalog.Query, *nodes: Nodes) -> Graph:
    backend = backend_of(g)
    return backend.transform(backend.request(query, nodes, {}))


def to_cpdag(g: GraphLike) -> Graph:
    """The CPDAG of a DAG: an edge keeps its arrow if every equivalent DAG has it (Chickering 1995).

    The class is that of the graph on all its nodes, whose marks stay. For the class of the
    observed nodes alone, use `to_pag`.

    >>> to_cpdag(Graph([("A", "B"), ("B", "C"), ("D", "C")])).edges()
    [('B', '->', 'C'), ('D', '->', 'C'), ('A', '--', 'B')]
    """
    return _transform(g, catalog.TO_CPDAG)


def to_dag(g: GraphLike) -> Graph:
    """One DAG of the class of a CPDAG or an MPDAG. Its new arrows are a choice, and no finding.

    >>> to_dag(Graph(undirected=[("A", "B"), ("B", "C")], kind="cpdag")).edges()
    [('A', '->', 'B'), ('B', '->', 'C')]
    """
    return _transform(g, catalog.TO_DAG)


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
    return _transform(g, catalog.ORIENT, [u for u, _ in pairs], [v for _, v in pairs])


def latent_projection(g: GraphLike) -> Graph:
    """The graph without its latent nodes, with the same separations and identifiable effects.

    A directed path through latent nodes becomes `->`, and a collider-free path through them with
    arrowheads at both ends becomes `<->` (Verma and Pearl 1990). Selection nodes stay.

    >>> latent_projection(Graph([("U", "X"), ("U", "Y"), ("X", "Y")], latent="U")).edges()
    [('X', '->', 'Y'), ('X', '<->', 'Y')]
    """
    return _transform(g, catalog.LATENT_PROJECTION)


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
    return _transform(g, catalog.TO_MAG)


def to_pag(g: GraphLike) -> Graph:
    """The PAG of the observed nodes: what FCI finds with a perfect test (Zhang 2008).

    A mark is a circle unless all the MAGs with the same separations agree on it.

    >>> to_pag(Graph([("A", "C"), ("B", "C"), ("C", "D")])).edges()
    [('C', '->', 'D'), ('A', 'o->', 'C'), ('B', 'o->', 'C')]
    """
    return _transform(g, catalog.TO_PAG)


def intervene(g: GraphLike, x: Nodes) -> Graph:
    """The graph after `do(x)`: no arrowhead points at a node of `x`.

    In a chain graph or an undirected graph, `--` is feedback at equilibrium, so such an edge
    becomes an arrow out of `x` (Lauritzen and Richardson 2002).

    >>> intervene(Graph([("C", "X"), ("C", "Y"), ("X", "Y")]), "X").edges()
    [('C', '->', 'Y'), ('X', '->', 'Y')]
    """
    return _transform(g, catalog.INTERVENE, x)


def intervention_diagram(g: GraphLike, x: Nodes) -> Graph:
    """The graph with a new parent `F_v` of each node v of `x`, which is idle or forces a value.

    Questions about `do(v)` are then separations from `F_v` (Lauritzen 2001).

    >>> intervention_diagram(Graph([("X", "Y")]), "X").edges()
    [('X', '->', 'Y'), ('F_X', '->', 'X')]
    """
    return _transform(g, catalog.INTERVENTION_DIAGRAM, x)


def are_equivalent(g: GraphLike, h: GraphLike) -> bool:
    """Whether two graphs have the same observed nodes and the same separations among them.

    This is Markov equivalence, given each graph's selection nodes. The kinds may differ.

    >>> chain = Graph([("A", "B"), ("B", "C")])
    >>> are_equivalent(chain, Graph([("B", "A"), ("B", "C")]))
    True
    >>> are_equivalent(chain, Graph([("A", "B"), ("C", "B")]))
    False
    """
    return backend_of(g).is_equivalent(backend_of(h).structure)
