"""Writing Graphviz's DOT. An edge's type is what Graphviz draws, and marks are attributes."""

from collections.abc import Iterator

from fastsep.core.structure import Structure
from fastsep.formats import braces, writing
from fastsep.interop.attributes import DOT_ARROWS


def write(graph: Structure) -> Iterator[str]:
    """The lines of a DOT file."""
    ids, attributes = writing.described(graph, braces.UNSPELLABLE)
    ids = list(map(braces.quoted, ids))
    undirected = graph.kind == "undirected"
    yield "graph {" if undirected else "digraph {"
    if not (undirected or writing.plain_kind(graph)):
        yield f'  kind="{graph.kind}";'
    for id, own in zip(ids, attributes, strict=True):
        listed = ", ".join(f'{key}="{value}"' for key, value in own.items())
        yield f"  {id} [{listed}];" if own else f"  {id};"
    drawn = {t: f" [{', '.join(map('='.join, a.items()))}]" for t, a in DOT_ARROWS.items() if a}
    for u, edge_type, v in graph.edges_between(ids):
        yield f"  {u} -- {v};" if undirected else f"  {u} -> {v}{drawn.get(edge_type, '')};"
    yield "}"
