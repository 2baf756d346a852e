"""dagitty's model code, and its syntax from before version 2."""

import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote

from fastsep.core.errors import InvalidGraph
from fastsep.core.structure import Structure
from fastsep.formats import braces, writing
from fastsep.formats.scanner import MAX_DEPTH
from fastsep.interop.builder import GraphBuilder
from fastsep.text.reading import reported_as

_OLD_NODE = re.compile(r"\s*+(\S++) ([1EOAUS]++)(?: @([^\s,]++),(\S++))?\s*+")
_OLD_MARKS = {"E": "exposure", "O": "outcome", "A": "adjusted", "U": "latent", "S": "selected"}
_TYPES = {"undirected": "graph", "cpdag": "pdag", "mpdag": "pdag", "chain": "pdag"}
_TYPES |= {"mag": "mag", "pag": "pag"}


def read(text: str, max_depth: int = MAX_DEPTH) -> GraphBuilder:
    """Read either syntax."""
    if "{" not in text and _OLD_NODE.fullmatch(text.lstrip().splitlines()[0]):
        return _read_old(text)
    return braces.read(text, max_depth)


def _read_old(text: str) -> GraphBuilder:
    """A line for each node, an empty line, and then a line for each parent with its children."""
    builder, in_edges = GraphBuilder(), False
    arcs: Counter[tuple[int, int]] = Counter()
    for number, line in enumerate(text.splitlines(), 1):
        words = [unquote(word) for word in line.split() if not word.startswith("@")]
        with reported_as(InvalidGraph, f"line {number}, column 1"):
            if not words:
                in_edges = bool(builder.names)
            elif in_edges:
                parent, *children = map(builder.declared, words)
                arcs.update((parent, child) for child in children)
            elif found := _OLD_NODE.fullmatch(line):
                v = builder.declare(unquote(found[1]))
                builder.describe(v, {_OLD_MARKS[m]: "true" for m in found[2].replace("1", "")})
                builder.place(v, found[3] or "", found[4] or "")
            else:
                raise InvalidGraph("expected a node, such as `X E @0.1,0.5`")
    if not in_edges:
        raise InvalidGraph("the text ends before the empty line above the edges; is it cut short?")
    # An arc each way is how dagitty writes and reads `<->` here.
    for (u, v), count in arcs.items():
        back = arcs[v, u] if u != v else 0
        if back:
            builder.edge(u, "<->", v)
        if count > back:
            builder.edge(u, "->", v)
    return builder


def write(graph: Structure) -> Iterator[str]:
    """The lines of the model code."""
    # dagitty itself takes no variable named `graph` or `node`.
    ids, attributes = writing.described(
        graph, rf"{braces.UNSPELLABLE}|(?<=\Agraph)\Z|(?<=\Anode)\Z"
    )
    ids = list(map(braces.quoted, ids))
    type = _TYPES.get(graph.kind, "dag")
    yield f"{type} {{"
    if braces.KINDS[type] != graph.kind and not writing.plain_kind(graph):
        yield f'kind="{graph.kind}"'
    for name, id, own in zip(graph.names.nodes, ids, attributes, strict=True):
        if label := graph.names.labels.get(name):
            own["label"] = re.sub(braces.UNSPELLABLE, "_", label).replace('"', '\\"')
        listed = ",".join(
            key if key in graph.marks else f'{key}="{value}"' for key, value in own.items()
        )
        yield f"{id} [{listed}]" if own else id
    for u, edge_type, v in graph.edges_between(ids):
        yield f"{u} {edge_type.replace('o', '@')} {v}"
    yield "}"
