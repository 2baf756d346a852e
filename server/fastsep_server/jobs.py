"""Work on a whole graph. A worker process imports this, and so not the rest of the server."""

from pathlib import Path
from typing import Any

from fastsep.core.control import Control
from fastsep.core.errors import InvalidGraph
from fastsep.core.members import Members
from fastsep.core.request import Request
from fastsep.core.structure import Structure
from fastsep.engine.engine import Engine
from fastsep.formats import dagitty, native
from fastsep.graph.builder import GraphBuilder
from fastsep.remote.settings import Limits


def answer(graph: Structure, request: Request, control: Control) -> Any:
    return Engine(graph).answer(request, 1, control)


def draft_of(text: str, limits: Limits) -> GraphBuilder:
    """The graph as it is written, not yet checked against the rules of its kind."""
    if not text.strip():
        raise InvalidGraph("the text is empty, so it holds no graph")
    draft = dagitty.read(text.removeprefix("\ufeff"), limits.max_nesting)
    limits.require_graph(len(draft.names), edge_count(draft))
    return draft


def parse(text: str, limits: Limits) -> Structure:
    return draft_of(text, limits).finish(None)


def load(path: Path) -> Structure | Members:
    try:
        with path.open("rb") as file:
            return native.load(file)
    except OSError as error:
        raise InvalidGraph(f"the file cannot be read: {error.strerror}") from None


def edge_count(draft: GraphBuilder) -> int:
    return sum(len(sources) for sources, _ in draft.edges.values())
