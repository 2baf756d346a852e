"""What learners return, as graphs on the nodes of the truth."""

from dataclasses import replace
from typing import Any

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Name, Names
from fastsep.core.structure import UNCHECKED, UNFINISHED, Structure
from fastsep.graph.building import PARTLY_DIRECTED, finish
from fastsep.graph.graph import Graph
from fastsep.graph.kinds import kind_of
from fastsep.interop import graph_objects, matrices, rustworkx_graphs
from fastsep.interop.builder import GraphBuilder
from fastsep.learners.search.result import Learned
from fastsep.queries.asking import GraphLike, converted


def learned_graph(result: Any, truth: Structure, convention: str | None) -> GraphLike:
    """The graph in a result that `compare` takes, with its edges as the learner drew them."""
    if isinstance(result, Learned):
        result = result.graph
    builder = _builder(result, convention)
    if builder is None:
        return converted(result)
    return Graph.from_structure(as_drawn(builder, truth))


def as_drawn(builder: GraphBuilder, truth: Structure, kind: str | None = None) -> Structure:
    """A learner's output with no edge changed, of the `kind` that the user or its source gives.

    It is unchecked if it breaks the rules of that kind, or if Meek's rules would complete it.
    """
    names = Names(_matched_names(builder, truth))
    stated_kind = kind_of(set(), kind) if kind else builder.kind
    if stated_kind in PARTLY_DIRECTED:
        builder.join_opposite_arcs()
    if stated_kind in ("dag", "admg"):
        builder.arcs_may_be_lines = False
    # pcalg's codes do not say that a matrix is a MAG: in PC's result, its `<->` marks a conflict.
    is_assumed_mag = builder.is_matrix and stated_kind == "mag" and not kind
    if stated_kind != UNFINISHED and not is_assumed_mag:
        try:
            return replace(finish(builder, kind), names=names)
        except InvalidGraph:
            pass  # `Truth.interpret` says what is wrong, if no other kind fits either
    graph = finish(builder, UNCHECKED)
    were_joined = "--" not in builder.edges and len(graph.edges["--"][0]) > 0
    had_opposite_arcs = were_joined or builder.lines_are_arcs
    if truth.kind == "cyclic" and not stated_kind and had_opposite_arcs:
        raise InvalidGraph(
            "beside a cyclic truth, two opposite arcs could be feedback or an undirected edge; "
            "give the learned graph the kind 'cyclic' or 'pdag'"
        )
    return replace(graph, names=names)


def _builder(result: Any, convention: str | None) -> GraphBuilder | None:
    """The edges of another library's result, or None if it is a graph that queries take."""
    if hasattr(result, "causal_matrix"):
        result = result.causal_matrix
        if result is None:
            raise InvalidGraph("gcastle's learner has no result yet; call its `learn` first")
    if getattr(result, "ndim", None) == 3:
        raise InvalidGraph(
            "a stack of matrices holds many graphs, so pass "
            "Ensemble.from_adjacency(stack, kind='unchecked')"
        )
    if hasattr(result, "shape") or isinstance(result, list):
        titles = getattr(result, "columns", None)  # gcastle's arrays have them, as frames do
        return matrices.of_matrix(result, None if titles is None else list(titles), convention)
    if convention is not None:
        raise InvalidGraph(f"a convention is for a matrix, not for {type(result).__name__}")
    if graph_objects.is_networkx(result) or graph_objects.is_pgmpy(result):
        return graph_objects.of_networkx(result, UNCHECKED)
    if graph_objects.is_rustworkx(result):
        return rustworkx_graphs.of_rustworkx(result, None)
    return graph_objects.of_causallearn(result) if graph_objects.is_causallearn(result) else None


def _matched_names(builder: GraphBuilder, truth: Structure) -> list[Name]:
    """The result's names, as the truth spells them: a file or causal-learn has "7" for 7.

    A matrix whose rows are only numbered has the truth's observed nodes in order, unless those
    are the same numbers.
    """
    numbers = [str(number) for number in range(len(builder.names))]
    if not builder.is_matrix or [str(name) for name in builder.names] != numbers:
        return [truth.names.from_text(v) if isinstance(v, str) else v for v in builder.names]
    hidden = set(truth.hidden.tolist())
    observed = [name for v, name in enumerate(truth.names.nodes) if v not in hidden]
    if len(observed) != len(numbers):
        raise InvalidGraph(
            f"the matrix has {len(numbers):,} rows without names, but the truth has "
            f"{len(observed):,} observed nodes"
        )
    by_text = {str(name): name for name in observed}
    return [by_text[number] for number in numbers] if by_text.keys() == set(numbers) else observed
