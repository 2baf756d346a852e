"""A change to a graph, to and from an `EditGraphRequest`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fastsep.core.names import Name, as_name
from fastsep.core.structure import Structure
from fastsep.graph.editing import Edit
from fastsep.graph.node_editing import with_nodes_changed
from fastsep.remote.parts import typed_names
from fastsep.v1.graph_pb2 import GraphRef, NamedEdge, NamedMark
from fastsep.v1.service_pb2 import EditGraphRequest

Triples = Sequence[tuple[Any, str, Any]]

# An edge by name costs the server as much as some hundreds in an upload.
_MOST_EDGES = 10_000


def edit_request(
    digest: str,
    add: Triples,
    remove: Triples,
    kind: str | None,
    store: bool,
    limits: Mapping[str, int],
) -> bytes | None:
    """The message for a valid change, or None if the new graph has to be uploaded instead."""
    if len(add) + len(remove) > _MOST_EDGES:
        return None
    named = [(as_name(u), edge_type, as_name(v)) for u, edge_type, v in (*add, *remove)]
    try:
        edges = [NamedEdge(source=str(u), type=t, target=str(v)) for u, t, v in named]
    except UnicodeEncodeError:
        return None  # the upload says which name is not valid Unicode
    request = EditGraphRequest(
        graph=GraphRef(digest=digest),
        add=edges[: len(add)],
        remove=edges[len(add) :],
        kind=kind,
        memory_only=not store,
        integer_names=bytes(type(end) is int for u, _, v in named for end in (u, v)),
    )
    return request.SerializeToString() if request.ByteSize() < limits["max-message-bytes"] else None


def read_edit(request: EditGraphRequest, graph: Structure) -> Edit:
    """The change that an untrusted request asks for."""
    if request.add_nodes or request.remove_nodes or request.mark or request.unmark:
        graph = _with_nodes_changed(request, graph)
    edges, flags = [*request.add, *request.remove], request.integer_names
    texts = [end for edge in edges for end in (edge.source, edge.target)]
    ends = iter(typed_names(texts, flags) if flags else map(graph.names.from_text, texts))
    triples = [(next(ends), edge.type or "->", next(ends)) for edge in edges]
    added = len(request.add)
    return Edit(graph, triples[:added], triples[added:], request.kind or None)


def _with_nodes_changed(request: EditGraphRequest, graph: Structure) -> Structure:
    def read(texts: Iterable[str]) -> list[Name]:
        return list(map(graph.names.from_text, texts))

    def by_mark(marks: Iterable[NamedMark]) -> dict[str, list[Name]]:
        nodes: dict[str, list[Name]] = {}
        for mark in marks:
            nodes.setdefault(mark.name, []).extend(read(mark.nodes))
        return nodes

    nodes = read(request.add_nodes), read(request.remove_nodes)
    return with_nodes_changed(graph, *nodes, by_mark(request.mark), by_mark(request.unmark))
