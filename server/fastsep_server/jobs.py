"""Work on a whole graph. A worker process imports this, and so not the rest of the server."""

from fastsep.core.errors import InvalidGraph
from fastsep.engine import Control, Engine
from fastsep.formats import dagitty
from fastsep.graph import Structure
from fastsep.graph.builder import GraphBuilder
from fastsep.request import Request
from fastsep_server.settings import Limits


def transform(graph: Structure, request: Request, control: Control) -> Structure:
    return Engine(graph).transform(request, control).structure


def draft_of(text: str, limits: Limits) -> GraphBuilder:
    """The graph as it is written, not yet checked against the rules of its kind."""
    if not text.strip():
        raise InvalidGraph("the text is empty, so it holds no graph")
    draft = dagitty.read(text.removeprefix("\ufeff"), limits.max_nesting)
    limits.require_graph(len(draft.names), edge_count(draft))
    return draft


def parse(text: str, limits: Limits) -> Structure:
    return draft_of(text, limits).finish(None)


def edge_count(draft: GraphBuilder) -> int:
    return sum(len(sources) for sources, _ in draft.edges.values())
