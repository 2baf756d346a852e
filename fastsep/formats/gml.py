"""GML, as DoWhy, networkx, igraph and yEd write it."""

from __future__ import annotations

import html
import re
from typing import NamedTuple

from fastsep.formats.draft import Draft, declared_arrow, drawn_arrow
from fastsep.formats.scanner import Scanner, lexicon
from fastsep.text import unix_lines

_LEXICON = lexicon(r"#[^\n]*+", string=r'"[^"]*+"', word=r'[^\s\[\]"]++')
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


def read(text: str) -> Draft:
    """Read the one graph of a GML text. Nodes are named by their labels, if those differ."""
    scanner = Scanner(unix_lines(text), _LEXICON)
    graphs = _record(scanner, "", 0, closer="").all("graph")
    if len(graphs) != 1:
        scanner.fail(f"expected one `graph [ ... ]`, found {len(graphs)}")
    (graph,) = graphs
    directed = graph.values.get("directed", "0").lower() in ("1", "true")
    draft, labels = Draft(None if directed else "undirected"), {}
    for node in graph.all("node"):
        if "id" not in node.values:
            scanner.fail("this node has no `id`", node.at)
        with scanner.blame(node.at):
            v = draft.declare(node.values["id"])
            draft.describe(v, node.graphics() | node.values)
        labels[v] = node.values.get("label") or node.values.get("name", "")
    for edge in graph.all("edge"):
        if not {"source", "target"} <= edge.values.keys():
            scanner.fail("this edge needs a `source` and a `target`", edge.at)
        with scanner.blame(edge.at):
            u, v = draft.declared(edge.values["source"]), draft.declared(edge.values["target"])
            draft.edge(u, _arrow(edge, directed), v)
    draft.rename(labels)
    return draft


def _arrow(edge: _Record, directed: bool) -> str:
    """The arrow as yEd draws it, if the file says."""
    drawn = edge.graphics()
    if "sourcearrow" in drawn or "targetarrow" in drawn:
        return drawn_arrow(drawn.get("sourcearrow", "none"), drawn.get("targetarrow", "none"))
    return _ARROWS.get(drawn.get("arrow", "")) or declared_arrow(edge.values, directed)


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
