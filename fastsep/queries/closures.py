"""Ancestors, descendants, the Markov blanket and the moral graph."""

from typing import cast

from fastsep import catalog
from fastsep.backend import GraphLike, backend_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, Nodes
from fastsep.graph.graph import Graph


def ancestors(g: GraphLike, x: Nodes) -> frozenset[Name]:
    """The nodes with a directed path to a node of `x`, and `x` itself.

    Only `->` edges count, so one member of a CPDAG's or a PAG's class may have more ancestors.

    >>> sorted(ancestors(Graph([("A", "B"), ("B", "C")]), "B"))
    ['A', 'B']
    """
    return cast(frozenset[Name], backend_of(g).ask(catalog.ANCESTORS, (x,), {}))


def descendants(g: GraphLike, x: Nodes) -> frozenset[Name]:
    """The nodes with a directed path from a node of `x`, and `x` itself.

    >>> sorted(descendants(Graph([("A", "B"), ("B", "C")]), "B"))
    ['B', 'C']
    """
    return cast(frozenset[Name], backend_of(g).ask(catalog.DESCENDANTS, (x,), {}))


def anterior(g: GraphLike, x: Nodes) -> frozenset[Name]:
    """The nodes with a path of `->` and `--` edges to a node of `x`, and `x` itself.

    In a CPDAG these are the possible ancestors: the ancestors in at least one member.

    >>> g = Graph([("A", "B"), ("C", "D")], undirected=[("B", "C")], kind="chain")
    >>> sorted(anterior(g, "C"))
    ['A', 'B', 'C']
    """
    return cast(frozenset[Name], backend_of(g).ask(catalog.ANTERIOR, (x,), {}))


def markov_blanket(g: GraphLike, x: Nodes) -> frozenset[Name]:
    """The smallest set of observed nodes that separates `x` from all other observed nodes.

    In a DAG without latent nodes: the parents, the children and the children's other parents.

    >>> sorted(markov_blanket(Graph([("A", "C"), ("B", "C"), ("C", "D")]), "A"))
    ['B', 'C']
    """
    return cast(frozenset[Name], backend_of(g).ask(catalog.MARKOV_BLANKET, (x,), {}))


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
    backend = backend_of(g)
    # In a request, an empty `within` stands for the whole graph.
    request = backend.request(catalog.MORALIZE, (() if within is None else within,), {})
    if within is not None and not len(request.columns["within"].indices):
        raise InvalidQuery("within is empty; leave it out to moralize the whole graph")
    return backend.transform(request)
