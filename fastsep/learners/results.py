"""What learners return, as graphs on the nodes of the truth."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Name, Names
from fastsep.core.structure import UNCHECKED, Structure
from fastsep.graph import foreign, matrices
from fastsep.graph.builder import GraphBuilder
from fastsep.graph.graph import Graph
from fastsep.graph.kinds import AS_DRAWN, PLAIN, UNFINISHED, kind_of
from fastsep.queries.asking import GraphLike, converted


class Learned(NamedTuple):
    """If the output breaks the rules of its kind, `graph` is unchecked and `fault` says why."""

    graph: GraphLike
    kind: str
    fault: str | None = None


def learned_graph(result: Any, truth: Structure, convention: str | None) -> Learned:
    """The graph in a result that `compare` takes."""
    if (builder := _builder(result, truth, convention)) is None:
        graph = converted(result)
        return Learned(graph, graph.structure.kind)
    kind = builder.kind
    try:
        valid = builder.finish()
    except InvalidGraph as error:
        if kind is None:
            raise
        drawn = Graph.from_structure(builder.finish(UNCHECKED))
        return Learned(drawn, kind, str(error).removesuffix(f". {AS_DRAWN}"))
    return Learned(Graph.from_structure(valid), valid.kind)


def _builder(result: Any, truth: Structure, convention: str | None) -> GraphBuilder | None:
    if hasattr(result, "causal_matrix") and (result := result.causal_matrix) is None:
        raise InvalidGraph("gcastle's learner has no result yet; call its `learn` first")
    if hasattr(result, "shape") or isinstance(result, list):
        nodes = _names_of(result, truth)
        return _with_kind(matrices.of_matrix(result, nodes, convention), truth)
    if convention is not None:
        raise InvalidGraph(f"a convention is for a matrix, not for {type(result).__name__}")
    if foreign.is_pgmpy(result):
        return foreign.of_pgmpy(result)
    if foreign.is_networkx(result):
        kind = None if result.is_directed() else UNFINISHED
        builder = foreign.of_networkx(result, kind)
        builder.kind = builder.kind or kind
        return _with_kind(builder, truth)
    if not foreign.is_causallearn(result):
        return None
    builder = foreign.of_causallearn(result)
    builder.names = _from_text(builder.names, truth.names)  # it takes only text for names
    return builder


def _from_text(nodes: Sequence[Name], names: Names) -> list[Name]:
    return [names.from_text(v) if isinstance(v, str) else v for v in nodes]


def _names_of(matrix: Any, truth: Structure) -> Sequence[Name]:
    """A matrix's own names; or else the truth's, by number if they are numbers, or in order."""
    columns = getattr(matrix, "columns", None)
    if columns is not None and type(columns).__name__ != "RangeIndex":
        return _from_text(list(columns), truth.names)
    hidden = set(truth.hidden.tolist())
    observed = [name for v, name in enumerate(truth.names.nodes) if v not in hidden]
    by_text = {str(name): name for name in observed}
    numbers = list(map(str, range(len(observed))))
    return [by_text[v] for v in numbers] if by_text.keys() == set(numbers) else observed


def _with_kind(builder: GraphBuilder, truth: Structure) -> GraphBuilder:
    """Say what a learner means by such edges, where its output does not."""
    if builder.kind is None and not builder.needs_kind:
        builder.join_opposite_arcs()
        types = {edge_type for edge_type, (sources, _) in builder.edges.items() if len(sources)}
        builder.kind = UNFINISHED if "--" in types <= {"->", "--"} else kind_of(types, None)
        if truth.kind == "cyclic" and "--" in types:
            raise InvalidGraph(
                "beside a cyclic truth, two opposite arcs could be feedback or an undirected edge; "
                "pass a Graph of the kind 'cyclic' or 'pdag'"
            )
        if truth.kind == "cyclic" and builder.kind in PLAIN:
            builder.kind = "cyclic"
    return builder
