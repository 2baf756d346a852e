"""The work for the page that runs in a worker process, which must not import the server."""

import io

from fastsep.core.errors import InvalidGraph, InvalidQuery
from fastsep.core.loading import load
from fastsep.core.members import Members
from fastsep.core.names import Name, show
from fastsep.core.structure import Structure
from fastsep.effects.changes import spell_method
from fastsep.effects.diff import diff
from fastsep.formats.files import held_in
from fastsep.graph.building import finish, with_more_marks
from fastsep.graph.graph import Graph
from fastsep.interop.builder import GraphBuilder
from fastsep.text.reading import read_bytes, reported_as
from fastsep.v1.page_pb2 import GetDiffResponse
from fastsep_server.settings import Limits

_TEXT_FORMATS = ("dagitty", "dot", "edgelist", "graphml", "tetrad")
_MOST_CHANGES = 200


def read(
    content: bytes, file_name: str, kind: str | None, header: bool | None, limits: Limits
) -> Structure:
    """The graph in a file's content. The name only tells the format, and is never opened."""
    with reported_as(InvalidGraph):
        data = read_bytes(io.BytesIO(content))
        limits.require("max_text_bytes", len(data), "bytes in the file, unzipped")
        graph = held_in(data, file_name, None, kind, header, None, None)
    if isinstance(graph, GraphBuilder):
        graph = finish(graph, kind)
    if isinstance(graph, Members):
        raise InvalidGraph("the file holds an ensemble, and not one graph")
    limits.require_graph(len(graph.names), graph.edge_count)
    return graph


def write(graph: Structure, format: str, marks: dict[str, list[Name]]) -> str:
    """The graph as text, with these marks in the place of its own."""
    if format not in _TEXT_FORMATS:
        raise InvalidQuery(f"format must be one of {', '.join(_TEXT_FORMATS)}, not {show(format)}")
    for mark in marks:
        graph = graph.without(mark)
    graph = with_more_marks(graph, marks)
    options = (",",) if format == "edgelist" else ()
    return "".join(f"{line}\n" for line in load(f"fastsep.formats.{format}:write")(graph, *options))


def changes(old: Structure, new: Structure, x: list[Name] | None, y: list[Name] | None) -> bytes:
    """The response to GetDiff."""
    effects = diff(Graph.from_structure(old), Graph.from_structure(new), x, y).effects
    effects.sort(key=lambda effect: effect.holds)
    broken = sum(not effect.holds for effect in effects)
    response = GetDiffResponse(change_count=len(effects), broken_count=broken)
    for effect in effects[:_MOST_CHANGES]:
        response.changes.add(
            x=str(effect.x),
            y=str(effect.y),
            change=effect.change,
            before=spell_method(effect.old_method, effect.old_set),
            after=spell_method(effect.new_method, effect.new_set),
            holds=effect.holds,
        )
    return response.SerializeToString()
