"""Ancestors, descendants, the Markov blanket and the moral graph."""

from typing import Annotated

from fastsep.backend.query import NodeArgument, Scope
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, Nodes, each
from fastsep.graph.graph import Graph
from fastsep.graph.kinds import PLAIN
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import query
from fastsep.queries.records import ANY_GRAPH, CLOSURE, GRAPH, X

# In these kinds `--` joins the nodes of a chain component.
_WITH_COMPONENTS = (*PLAIN, "chain", "undirected", "cpdag", "mag")
_BY_COMPONENT = Scope(_WITH_COMPONENTS, _WITH_COMPONENTS)
# Selection plays no part in these closures, so they may start at a selection node.
_Start = Annotated[Nodes, NodeArgument(required=True)]


@query(CLOSURE, ANY_GRAPH, rpc="GetAncestors", kernels="criteria.closures:ANCESTORS")
def ancestors(g: GraphLike, x: _Start) -> frozenset[Name]:
    """The nodes with a directed path to a node of `x`, and `x` itself.

    Only `->` edges count, so one member of a CPDAG's or a PAG's class may have more ancestors.

    >>> import fastsep as fs
    >>> sorted(fs.ancestors(fs.Graph([("A", "B"), ("B", "C")]), "B"))
    ['A', 'B']
    >>> fs.batch.ancestors(fs.Graph([("A", "B")]), ["A", "B"]).tolist()
    [[0], [0, 1]]
    """


@query(CLOSURE, ANY_GRAPH, rpc="GetDescendants", kernels="criteria.closures:DESCENDANTS")
def descendants(g: GraphLike, x: _Start) -> frozenset[Name]:
    """The nodes with a directed path from a node of `x`, and `x` itself.

    >>> import fastsep as fs
    >>> sorted(fs.descendants(fs.Graph([("A", "B"), ("B", "C")]), "B"))
    ['B', 'C']
    >>> fs.batch.descendants(fs.Graph([("A", "B")]), ["A", "B"]).tolist()
    [[0, 1], [1]]
    """


@query(CLOSURE, _BY_COMPONENT, rpc="GetAnterior", kernels="criteria.closures:ANTERIOR")
def anterior(g: GraphLike, x: _Start) -> frozenset[Name]:
    """The nodes with a path of `->` and `--` edges to a node of `x`, and `x` itself.

    In a CPDAG these are the possible ancestors: the ancestors in at least one member.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("C", "D")], undirected=[("B", "C")], kind="chain")
    >>> sorted(fs.anterior(g, "C"))
    ['A', 'B', 'C']
    >>> fs.batch.anterior(g, ["A", "B"]).tolist()
    [[0], [0, 1, 2]]
    """


@query(CLOSURE, ANY_GRAPH, rpc="GetMarkovBlankets", kernels="criteria.closures:MARKOV_BLANKET")
def markov_blanket(g: GraphLike, x: X) -> frozenset[Name]:
    """The smallest set of observed nodes that separates `x` from all other observed nodes.

    In a DAG without latent nodes: the parents, the children and the children's other parents.

    >>> import fastsep as fs
    >>> sorted(fs.markov_blanket(fs.Graph([("A", "C"), ("B", "C"), ("C", "D")]), "A"))
    ['B', 'C']
    >>> fs.batch.markov_blanket(fs.Graph([("A", "B"), ("B", "C")]), ["A", "B"]).tolist()
    [[1], [0, 2]]
    """


def _within(within: Nodes | None) -> Nodes:
    """In a request, an empty `within` stands for the whole graph."""
    nodes = [] if within is None else list(each(within))
    if within is not None and not nodes:
        raise InvalidQuery("within is empty; leave it out to moralize the whole graph")
    return nodes


@query(GRAPH, _BY_COMPONENT, rpc="Moralize", run="engine.drivers.moral:moral_graph")
def moralize(
    g: GraphLike, within: Annotated[Nodes | None, NodeArgument(read=_within)] = None
) -> Graph:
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
