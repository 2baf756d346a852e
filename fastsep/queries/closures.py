"""Ancestors, descendants, the Markov blanket and the moral graph."""

from typing import Unpack, cast

from fastsep.core.arguments import Rows
from fastsep.core.errors import InvalidQuery
from fastsep.core.loading import late
from fastsep.core.names import Name, Nodes, each
from fastsep.core.query import Column, Query, Scope
from fastsep.core.sets import NodeSets
from fastsep.graph.graph import Graph
from fastsep.graph.kinds import PLAIN
from fastsep.queries.asking import GraphLike, Running, ask, ask_rows, in_batch
from fastsep.queries.records import ANY_GRAPH, CLOSURE, GRAPH, X

# In these kinds `--` joins the nodes of a chain component.
_WITH_COMPONENTS = (*PLAIN, "chain", "undirected", "cpdag", "mag")
_BY_COMPONENT = Scope(_WITH_COMPONENTS, _WITH_COMPONENTS)
# Selection plays no part in these closures, so they may start at a selection node.
_START = (Column("x", required=True),)


ANCESTORS = Query(
    "ancestors",
    _START,
    CLOSURE,
    ANY_GRAPH,
    rpc="GetAncestors",
    kernels="fastsep.kernels.criteria.closures:ANCESTORS",
)


def ancestors(g: GraphLike, x: Nodes) -> frozenset[Name]:
    """The nodes with a directed path to a node of `x`, and `x` itself.

    Only `->` edges count, so one member of a CPDAG's or a PAG's class may have more ancestors.

    >>> sorted(ancestors(Graph([("A", "B"), ("B", "C")]), "B"))
    ['A', 'B']
    """
    return ask(g, ANCESTORS, x)


@in_batch
def batch_ancestors(g: GraphLike, x: Rows, **running: Unpack[Running]) -> NodeSets:
    """`fastsep.ancestors` for each row.

    >>> import fastsep as fs
    >>> fs.batch.ancestors(fs.Graph([("A", "B")]), ["A", "B"]).tolist()
    [[0], [0, 1]]
    """
    return cast(NodeSets, ask_rows(g, ANCESTORS, running, x))


DESCENDANTS = Query(
    "descendants",
    _START,
    CLOSURE,
    ANY_GRAPH,
    rpc="GetDescendants",
    kernels="fastsep.kernels.criteria.closures:DESCENDANTS",
)


def descendants(g: GraphLike, x: Nodes) -> frozenset[Name]:
    """The nodes with a directed path from a node of `x`, and `x` itself.

    >>> sorted(descendants(Graph([("A", "B"), ("B", "C")]), "B"))
    ['B', 'C']
    """
    return ask(g, DESCENDANTS, x)


@in_batch
def batch_descendants(g: GraphLike, x: Rows, **running: Unpack[Running]) -> NodeSets:
    """`fastsep.descendants` for each row.

    >>> import fastsep as fs
    >>> fs.batch.descendants(fs.Graph([("A", "B")]), ["A", "B"]).tolist()
    [[0, 1], [1]]
    """
    return cast(NodeSets, ask_rows(g, DESCENDANTS, running, x))


ANTERIOR = Query(
    "anterior",
    _START,
    CLOSURE,
    _BY_COMPONENT,
    rpc="GetAnterior",
    kernels="fastsep.kernels.criteria.closures:ANTERIOR",
)


def anterior(g: GraphLike, x: Nodes) -> frozenset[Name]:
    """The nodes with a path of `->` and `--` edges to a node of `x`, and `x` itself.

    In a CPDAG these are the possible ancestors: the ancestors in at least one member.

    >>> g = Graph([("A", "B"), ("C", "D")], undirected=[("B", "C")], kind="chain")
    >>> sorted(anterior(g, "C"))
    ['A', 'B', 'C']
    """
    return ask(g, ANTERIOR, x)


@in_batch
def batch_anterior(g: GraphLike, x: Rows, **running: Unpack[Running]) -> NodeSets:
    """`fastsep.anterior` for each row.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B")], undirected=[("B", "C")], kind="chain")
    >>> fs.batch.anterior(g, ["A", "B"]).tolist()
    [[0], [0, 1, 2]]
    """
    return cast(NodeSets, ask_rows(g, ANTERIOR, running, x))


MARKOV_BLANKET = Query(
    "markov_blanket",
    (X,),
    CLOSURE,
    ANY_GRAPH,
    rpc="GetMarkovBlankets",
    kernels="fastsep.kernels.criteria.closures:MARKOV_BLANKET",
)


def markov_blanket(g: GraphLike, x: Nodes) -> frozenset[Name]:
    """The smallest set of observed nodes that separates `x` from all other observed nodes.

    In a DAG without latent nodes: the parents, the children and the children's other parents.

    >>> sorted(markov_blanket(Graph([("A", "C"), ("B", "C"), ("C", "D")]), "A"))
    ['B', 'C']
    """
    return ask(g, MARKOV_BLANKET, x)


@in_batch
def batch_markov_blanket(g: GraphLike, x: Rows, **running: Unpack[Running]) -> NodeSets:
    """`fastsep.markov_blanket` for each row.

    >>> import fastsep as fs
    >>> fs.batch.markov_blanket(fs.Graph([("A", "B"), ("B", "C")]), ["A", "B"]).tolist()
    [[1], [0, 2]]
    """
    return cast(NodeSets, ask_rows(g, MARKOV_BLANKET, running, x))


def _within(within: Nodes | None) -> list[Nodes]:
    """In a request, an empty `within` stands for the whole graph."""
    nodes = [] if within is None else list(each(within))
    if within is not None and not nodes:
        raise InvalidQuery("within is empty; leave it out to moralize the whole graph")
    return [nodes]


MORALIZE = Query(
    "moralize",
    (Column("within"),),
    GRAPH,
    _BY_COMPONENT,
    rpc="Moralize",
    run=late("fastsep.engine.drivers.moral:moral_graph"),
    to_columns=_within,
)


def moralize(g: GraphLike, within: Nodes | None = None) -> Graph:
    """The moral graph of the ancestors of `within`, or of the whole graph, as an undirected graph.

    Each node forms a clique with its parents. With `<->` edges, each district (a `<->`-connected
    set) forms one with all its parents: the augmented graph of Richardson (2003). With `--`
    edges, the parents of each chain component are joined, and anterior nodes take the place of
    ancestors. Selection nodes count as part of `within`. All nodes keep their marks.

    >>> g = Graph([("A", "C"), ("B", "C")])
    >>> moralize(g).edges()
    [('A', '--', 'C'), ('A', '--', 'B'), ('C', '--', 'B')]
    >>> moralize(g, within=["A", "B"]).edges()
    []
    """
    return ask(g, MORALIZE, within)
