"""Tetrad's graph text, which causal-learn and py-tetrad also write."""

import re
from collections.abc import Iterator

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import show
from fastsep.core.structure import Structure
from fastsep.formats import writing
from fastsep.interop.attributes import edge_type
from fastsep.interop.builder import GraphBuilder
from fastsep.text.reading import unix_lines

# After the edge come its properties and bootstrap frequencies, which are left out.
_EDGE = re.compile(r"(?:\d++\.\s++)?(\S.*?)(?<=\S)\s++([<o-]-[->o])\s++(\S.*)")
_AFTER_EDGE = re.compile(r"(?:\s++(?:dd|pd|nl|pl))*+(?:\s++\[.*)?")
_UNSPELLABLE = r"[\s;,\0\ud800-\udfff]|\A\Z|:\Z|\A\(.*\)\Z|\A\[.*\]\Z|\A[<o-]-[->o]\Z"
_BRACKETS = {"latent": "()", "selected": "[]"}
_ARROWS = {"->": "-->", "--": "---"}


def read(text: str) -> GraphBuilder:
    """Read the sections of nodes and edges, and the kind from the graph's attributes."""
    builder, section, seen = GraphBuilder(), "", set[str]()
    lines = unix_lines(text).split("\n")
    if not {"graph nodes:", "graph edges:"} <= {line.strip().lower() for line in lines}:
        raise InvalidGraph("Tetrad text needs the lines `Graph Nodes:` and `Graph Edges:`")
    for number, raw in enumerate(lines, 1):
        line = raw.strip()
        try:
            if line.endswith(":") and ";" not in line and not _EDGE.match(line):
                section = line.lower()
                if section in seen & {"graph nodes:", "graph edges:"}:
                    raise InvalidGraph("a second graph starts here; keep one graph to a file")
                seen.add(section)
            elif line and section == "graph nodes:":
                _add_nodes(builder, line)
            elif line and section == "graph edges:":
                _add_edge(builder, line)
            elif section == "graph attributes:" and line.startswith("kind: "):
                builder.kind = line.removeprefix("kind: ")
        except InvalidGraph as error:
            raise InvalidGraph(f"line {number}, column {raw.find(line) + 1}: {error}") from None
    builder.kind = builder.kind or _usual_kind(set(builder.edges))
    return builder


def _usual_kind(types: set[str]) -> str | None:
    """Tetrad's searches give circles only in PAGs, and `---` without `<->` in CPDAGs."""
    if any("o" in type for type in types):
        return "pag"
    return "cpdag" if "--" in types and "<->" not in types else None


def _add_nodes(builder: GraphBuilder, line: str) -> None:
    for name in filter(None, map(str.strip, re.split("[;,]", line))):
        mark = next((m for m, pair in _BRACKETS.items() if name[0] + name[-1] == pair), None)
        v = builder.declare(name[1:-1] if mark else name)
        if mark:
            builder.marks[mark].add(v)


def _add_edge(builder: GraphBuilder, line: str) -> None:
    if not (found := _EDGE.match(line)) or not edge_type(found[2]):
        raise InvalidGraph(f"expected an edge such as `1. X --> Y`, found {show(line)}")
    source, arrow, target = found.groups()
    if target not in builder.ids:
        first, rest = re.split(r"(?=\s|\Z)", target, maxsplit=1)
        target = first if _AFTER_EDGE.fullmatch(rest) else target
    builder.edge(builder.declared(source), arrow, builder.declared(target))


def write(graph: Structure) -> Iterator[str]:
    """The lines of a Tetrad graph file."""
    names = writing.texts(graph)
    writing.require_spellable("Tetrad text", names, _UNSPELLABLE)
    listed = names.copy()
    for mark, pair in _BRACKETS.items():
        for v in graph.marks[mark].tolist():
            if listed[v] != names[v]:
                raise writing.refusal("Tetrad text", f"{show(names[v])} as latent and selected")
            listed[v] = pair[0] + names[v] + pair[1]
    yield from ("Graph Nodes:", ";".join(listed), "", "Graph Edges:")
    for number, (u, type, v) in enumerate(graph.edges_between(names), 1):
        yield f"{number}. {u} {_ARROWS.get(type, type)} {v}"
    if not writing.plain_kind(graph) and graph.kind != _usual_kind(writing.present(graph)):
        yield from ("", "Graph Attributes:", f"kind: {graph.kind}")
