"""GML, as DoWhy, networkx, igraph and yEd write it."""

from __future__ import annotations

import html
import re
from typing import NamedTuple

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import show
from fastsep.core.structure import ALL_KINDS
from fastsep.formats.scanner import Scanner, lexicon
from fastsep.interop.attributes import drawn_arrow, nearest, truth
from fastsep.interop.builder import GraphBuilder
from fastsep.text.reading import unix_lines

# A number needs no space after it, and DoWhy writes none: `directed 1node[`.
_NUMBER = r"-?[\d.]++(?=(?:node|edge|id|label|source|target|directed)\b)"
_LEXICON = lexicon(r"#[^\n]*+", string=r'"[^"]*+"', word=rf'{_NUMBER}|[^\s\[\]"]++')
_ENTITY = re.compile(r"&#?\w{1,32};")
_ARROWS = {"last": "->", "first": "<-", "both": "<->", "none": "--"}


class _Record(NamedTuple):
    """A `key [ ... ]`, with the offset at which it starts."""

    key: str
    at: int
    values: dict[str, str]
    records: list[_Record]

    def all(self, key: str) -> list[_Record]:
        return [record for record in self.records if record.key == key]

    def graphics(self) -> dict[str, str]:
        return next((record.values for record in self.all("graphics")), {})


def read(text: str) -> GraphBuilder:
    """Read the one graph of a GML text. Nodes are named by their labels, if those differ."""
    scanner = Scanner(unix_lines(text), _LEXICON)
    document = _record(scanner, "", 0, closer="")
    _refuse_misspelt(scanner, document, ("graph",))
    if len(graphs := document.all("graph")) != 1:
        scanner.fail(f"expected one `graph [ ... ]`, found {len(graphs)}")
    (graph,) = graphs
    _refuse_misspelt(scanner, graph, ("node", "edge"))
    with scanner.locating_errors(graph.at):
        usual = "->" if truth("directed", graph.values.get("directed")) else "--"
    kind = graph.values.get("kind")
    builder, labels = GraphBuilder(kind if kind in ALL_KINDS else None), {}
    for node in graph.all("node"):
        if "id" not in node.values:
            scanner.fail("this node has no `id`", node.at)
        with scanner.locating_errors(node.at):
            v = builder.declare(node.values["id"])
            builder.describe(v, node.graphics() | node.values)
        labels[v] = node.values.get("label") or node.values.get("name", "")
    for edge in graph.all("edge"):
        if not {"source", "target"} <= edge.values.keys():
            scanner.fail("this edge needs a `source` and a `target`", edge.at)
        with scanner.locating_errors(edge.at):
            u, v = builder.declared(edge.values["source"]), builder.declared(edge.values["target"])
            builder.edge(u, _drawn(edge) or usual, v, edge.values)
    builder.rename(labels)
    if usual == "--" and builder.edges.keys() <= {"--"}:
        builder.kind = builder.kind or "undirected"
    return builder


def _refuse_misspelt(scanner: Scanner, record: _Record, keywords: tuple[str, ...]) -> None:
    """GML allows any key, so that a typo would silently drop an edge or its direction."""
    suspects: list[tuple[str, int, tuple[str, ...]]] = [
        (inner.key, inner.at, keywords)
        for inner in record.records
        if inner.key not in keywords and inner.values.keys() & {"id", "source", "directed"}
    ]
    if "directed" not in record.values:
        suspects += [(key, record.at, ("directed",)) for key in record.values]
    for key, at, words in suspects:
        if meant := nearest(key, words, 0.75):
            scanner.fail(f"unknown key {show(key)}; did you mean `{meant}`?", at)


def _drawn(edge: _Record) -> str | None:
    """The arrow as yEd draws it, if the file says."""
    drawn = edge.graphics()
    if "sourcearrow" in drawn or "targetarrow" in drawn:
        return drawn_arrow(drawn.get("sourcearrow", "none"), drawn.get("targetarrow", "none"))
    if (arrow := drawn.get("arrow")) and arrow not in _ARROWS:
        raise InvalidGraph(f"the `arrow` {show(arrow)} is none of {', '.join(_ARROWS)}")
    return _ARROWS[arrow] if arrow else None


def _record(scanner: Scanner, key: str, at: int, closer: str) -> _Record:
    record = _Record(key, at, {}, [])
    while not scanner.accept(closer):
        if scanner.type != "word":
            scanner.expected("a key or ']'" if closer else "a key")
        at, key = scanner.at, scanner.take().lower()
        if scanner.accept("["):
            with scanner.nested():
                record.records.append(_record(scanner, key, at, "]"))
        elif key in record.values and key in ("id", "source", "target"):
            scanner.fail(f"`{key}` is given twice", at)
        elif scanner.type in ("word", "string"):
            value = scanner.take().strip('"')
            record.values[key] = _ENTITY.sub(lambda entity: html.unescape(entity[0]), value)
        else:
            scanner.expected("a value")
    return record
