"""Ancestors, descendants and the moral graph."""

from typing import cast

from fastsep import catalog
from fastsep.backend import GraphLike, backend_of
from fastsep.errors import InvalidQuery
from fastsep.graph import Graph, Name, Nodes


def ancestors(g: GraphLike, x: Nodes) -> frozenset[Name]:
    """The nodes with a directed path to a node of `x`, and `x` itself.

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


def moralize(g: GraphLike, within: Nodes | None = None) -> Graph:
    """The moral graph of the ancestors of `within`, or of the whole graph, as an undirected graph.

    Each node forms a clique with its parents. With `<->` edges, each district (a `<->`-connected
    set) forms one with all its parents: the augmented graph of Richardson (2003). Latent nodes
    stay, with their mark.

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
