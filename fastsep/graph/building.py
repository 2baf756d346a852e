"""From what a file or another library holds to a checked `Structure`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fastsep.core.arrays import frozen
from fastsep.core.edges import NO_EDGES, both_ways, joined
from fastsep.core.errors import InvalidGraph
from fastsep.core.names import NO_NODES, Names, Nodes, positions_of, show
from fastsep.core.structure import UNCHECKED, UNFINISHED, Structure
from fastsep.graph import validation
from fastsep.graph.kinds import AS_DRAWN, FEEDBACK_ADVICE
from fastsep.interop import matrices
from fastsep.interop.builder import GraphBuilder, refuse_lookalikes

# The kinds in which two opposite arcs can only mean `--`. In a MAG they could also mean `<->`.
PARTLY_DIRECTED = ("chain", "undirected", "cpdag", "mpdag", UNFINISHED)
_ROW_TO_COLUMN = (None, "row_to_column")
# The kinds in which a matrix of 0 and 1 has nothing to decode.
_OF_ARROWS = (None, "dag", "admg", "cyclic")


def finish(
    builder: GraphBuilder, kind: str | None = None, marks: Mapping[str, object] = {}
) -> Structure:
    """The checked graph. The caller's `kind` and `marks` replace the source's."""
    labels = {builder.names[v]: label for v, label in builder.labels.items()}
    names = Names(builder.names, builder.name_types, labels)
    if builder.is_text:
        refuse_lookalikes(builder.names)
    if "<->" in builder.edges:
        _refuse_unclear_edges(builder, kind or builder.kind)
    layout = None
    if builder.layout:
        layout = np.full((len(names), 2), np.nan)
        layout[list(builder.layout)] = list(builder.layout.values())
    marked = positions_of(names, marks) if marks else {}
    for mark, nodes in builder.marks.items():
        marked.setdefault(mark, list(nodes))
    edges = _edges_for(builder, kind)
    try:
        return validation.checked(names, edges, marked, kind or builder.kind, layout)
    except InvalidGraph as error:
        if builder.lines_are_arcs and not (kind or builder.kind):
            raise InvalidGraph(f"{error}. Here it is a 1 each way{FEEDBACK_ADVICE}") from None
        if kind is not None or not (opposite := builder.opposite_arcs()).any():
            raise
    u, v = (show(builder.names[end[np.argmax(opposite)]]) for end in builder.edges["->"])
    raise InvalidGraph(
        f"the graph has a cycle: {u} -> {v} -> {u}{FEEDBACK_ADVICE}. If two opposite arcs "
        "stand for an undirected edge, say what that means with `kind` (or --kind), such as "
        f"cpdag. {AS_DRAWN}"
    )


def _refuse_unclear_edges(builder: GraphBuilder, kind: str | None) -> None:
    """Refuse `<->` edges whose meaning the kind does not settle."""
    if kind is None and builder.needs_kind:
        raise InvalidGraph(
            "'<->' means different things in an ADMG, a MAG and a PAG, and marks a conflict "
            "in PC's result; say which with `kind`, or pass the learner's whole result"
        )
    if kind == UNFINISHED:
        u, v = (show(builder.names[end[0]]) for end in builder.edges["<->"])
        raise InvalidGraph(
            f"the edge {u} <-> {v} marks a conflict, and fits no kind of graph. {AS_DRAWN}"
        )


def _edges_for(builder: GraphBuilder, kind: str | None) -> dict[str, tuple[Any, Any]]:
    """The kind says whether an arc each way is one `--` edge, or two arrows."""
    edges = dict(builder.edges)
    if kind in PARTLY_DIRECTED or (kind == UNCHECKED and _writes_lines_as_arcs(builder)):
        edges |= builder.with_opposite_arcs_joined()
    elif kind == "cyclic" and builder.lines_are_arcs:
        edges["->"] = joined(edges.get("->", NO_EDGES), both_ways(edges.pop("--")))
    return edges


def _writes_lines_as_arcs(builder: GraphBuilder) -> bool:
    """Whether the source has plain arrows and no kind, as a CPDAG has in networkx."""
    return builder.arcs_may_be_lines and builder.kind is None and builder.edges.keys() <= {"->"}


def from_adjacency(
    matrix: Any, nodes: Nodes | None, convention: str | None, kind: str | None, latent: Nodes
) -> Structure:
    """See `Graph.from_adjacency`."""
    names, entries = matrices.named_entries(matrix, nodes)
    if kind in _OF_ARROWS and convention in _ROW_TO_COLUMN and (entries[2] == 1).all():
        marks = {} if latent is NO_NODES else positions_of(names, {"latent": latent})
        try:
            return validation.checked(names, {"->": entries[:2]}, marks, kind)
        except InvalidGraph:
            pass  # a cycle may be a 1 each way, which `finish` explains
    return finish(matrices.of_entries(names, entries, convention), kind, {"latent": latent})


def with_more_marks(graph: Structure, marks: Mapping[str, Nodes]) -> Structure:
    """The graph with these marks beside its own."""
    more = {
        mark: frozen(np.union1d(graph.marks[mark], np.array(positions, np.int32)))
        for mark, positions in positions_of(graph.names, marks).items()
        if positions
    }
    return replace(graph, marks={**graph.marks, **more}) if more else graph
