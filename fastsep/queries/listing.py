"""Listings of sets, by name."""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from fastsep.backend import GraphLike, backend_of
from fastsep.catalog import Query
from fastsep.core.names import Name, Nodes
from fastsep.core.sets import NodeSets


def list_sets(
    g: GraphLike, query: Query, nodes: Sequence[Nodes], options: Mapping[str, str]
) -> Iterator[frozenset[Name]]:
    """The sets of a listing. Not a generator itself, so that bad input is refused at the call."""
    backend = backend_of(g)
    chunks = cast(Iterator[NodeSets], backend.stream(backend.request(query, nodes, options)))
    return (backend.names.at(row) for chunk in chunks for row in chunk.tolist())
