"""Work on a whole graph. A worker process imports this, and so not the rest of the server."""

import os
from pathlib import Path
from typing import Any

from fastsep.backend.request import Request
from fastsep.core.control import Control
from fastsep.core.errors import InvalidGraph
from fastsep.core.members import Members
from fastsep.core.structure import Structure
from fastsep.engine.engine import Engine
from fastsep.engine.ensemble import EnsembleEngine
from fastsep.formats import dagitty, native
from fastsep.formats.files import read
from fastsep.graph.building import finish
from fastsep.graph.ensemble import Ensemble
from fastsep.interop.builder import GraphBuilder
from fastsep_server.settings import Limits


def answer(graph: Structure | Members, request: Request, control: Control) -> Any:
    engine = EnsembleEngine(graph) if isinstance(graph, Members) else Engine(graph)
    return engine.answer(request, 1, control)


def builder_of(text: str, limits: Limits) -> GraphBuilder:
    """The graph as it is written, not yet checked against the rules of its kind."""
    if not text.strip():
        raise InvalidGraph("the text is empty, so it holds no graph")
    builder = dagitty.read(text.removeprefix("\ufeff"), limits.max_nesting)
    limits.require_graph(len(builder.names), edge_count(builder))
    return builder


def parse(text: str, limits: Limits) -> Structure:
    return finish(builder_of(text, limits))


def load(path: Path) -> Structure | Members:
    try:
        with path.open("rb") as file:
            return native.load(file)
    except OSError as error:
        raise InvalidGraph(f"the file cannot be read: {error.strerror}") from None


def read_file(path: Path, limits: Limits) -> Structure | Members:
    """The graph in a file of any format.

    A file that changes while it is read is refused, since half an edge list is a valid graph too.
    """
    before = _status_of(path)
    try:
        graph, after = read(path), _status_of(path)
    except OSError as error:
        raise InvalidGraph(f"{path}: {error.strerror}") from None
    # A file that is replaced by a rename is read whole, be it the old one or the new.
    if before and after and os.path.samestat(before, after) and _stamp(before) != _stamp(after):
        raise InvalidGraph(f"{path} changed while it was read; write a copy, and rename that")
    content = graph.members if isinstance(graph, Ensemble) else graph.structure
    limits.require_graph(all_nodes(content), content.edge_count)
    return content


def _status_of(path: Path) -> os.stat_result | None:
    return path.stat() if os.path.isfile(path) or os.path.isdir(path) else None


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def all_nodes(content: Structure | Members) -> int:
    """What --max-nodes bounds. An ensemble's nodes count once for each member."""
    return content.size - content.edge_count if isinstance(content, Members) else len(content.names)


def edge_count(builder: GraphBuilder) -> int:
    return sum(len(sources) for sources, _ in builder.edges.values())
