"""From untrusted arrays to a `Structure` that meets the rules of its kind."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from fastsep.algorithms.cycles import check_acyclic
from fastsep.algorithms.equivalence.pdag import Meek
from fastsep.algorithms.quoting import arrows, named
from fastsep.core.arrays import Int32s, first_outside, frozen, integers
from fastsep.core.edges import NO_EDGES, Ends, first_of, keys_of
from fastsep.core.errors import InvalidGraph, LimitExceeded
from fastsep.core.loading import has_engine, load
from fastsep.core.names import Names, show
from fastsep.core.structure import EDGE_TYPES, EDGELESS, MARKS, NO_MARKS, UNCHECKED, Structure
from fastsep.graph.kinds import AS_DRAWN, FEEDBACK_ADVICE, KINDS, PLAIN, UNFINISHED, kind_of

# Kernels index with int32, and give each bidirected edge a node and two edges of its own.
MAX_NODES = MAX_EDGES = 250_000_000
_QUICK_KINDS = (None, *PLAIN, "cyclic")


def checked(
    names: Names,
    edges: Mapping[str, tuple[ArrayLike, ArrayLike]],
    marks: Mapping[str, ArrayLike],
    kind: str | None = None,
    layout: ArrayLike | None = None,
) -> Structure:
    """Copy and validate the arrays. Edge types and marks that are left out are empty."""
    if layout is None and (small := _if_small(names, edges, marks, kind)):
        return small
    if len(names) > MAX_NODES:
        raise LimitExceeded(f"{len(names):,} nodes are past the limit of {MAX_NODES:,}")
    if unknown := (edges.keys() - EDGE_TYPES) | (marks.keys() - MARKS):
        raise InvalidGraph(f"{min(map(show, unknown))} is no edge type or mark that fastsep knows")
    ends = {edge_type: _ends(names, edge_type, *pair) for edge_type, pair in edges.items()}
    marked = _marked(names, marks)
    kind = kind_of({edge_type for edge_type in ends if len(ends[edge_type][0])}, kind)
    places = None if layout is None else frozen(np.array(layout, float).reshape(len(names), 2))
    graph = Structure(names, kind, {}, marked, places).with_edges(kind, ends)
    try:
        return graph if kind == UNCHECKED else _within_rules(graph)
    except InvalidGraph as error:
        raise InvalidGraph(f"{error}. {AS_DRAWN}") from None


def _within_rules(graph: Structure) -> Structure:
    kind = graph.kind
    if kind == UNFINISHED or KINDS[kind].is_acyclic:
        check_acyclic(graph, advice=FEEDBACK_ADVICE if kind in PLAIN else "")
    try:
        if kind == UNFINISHED:
            _check_one_edge_a_pair(graph)
            return Meek(graph).close()
        if check := KINDS[kind].check:
            _check_one_edge_a_pair(graph)
            check(graph)
    except InvalidGraph as error:
        raise InvalidGraph(f"not a valid graph of kind {kind!r}: {error}") from None
    return graph


def _if_small(
    names: Names,
    edges: Mapping[str, tuple[ArrayLike, ArrayLike]],
    marks: Mapping[str, ArrayLike],
    kind: str | None,
) -> Structure | None:
    """A valid DAG, ADMG or cyclic graph in a few calls. Other kinds, and errors, take more."""
    if not (edges and kind in _QUICK_KINDS and has_engine()):
        return None
    sorted_edges = load("fastsep.engine.sorting:sorted_edges")
    ends, nodes, has_spouses = {**EDGELESS}, len(names.nodes), False
    for edge_type, (sources, targets) in edges.items():
        if hasattr(sources, "to_list") or hasattr(targets, "to_list"):
            return None  # a series, whose type numpy may lack
        is_arrow = edge_type == "->"
        found = sorted_edges(nodes, sources, targets, not is_arrow, is_arrow and kind == "cyclic")
        if found is None or edge_type not in ends:
            return None
        if found is not NO_EDGES and not is_arrow:
            if edge_type != "<->" or kind == "dag":
                return None
            has_spouses = True
        ends[edge_type] = found
    if marks and not marks.keys() <= NO_MARKS.keys():
        return None
    marked = _marked(names, marks) if marks else NO_MARKS
    return Structure(names, kind or ("admg" if has_spouses else "dag"), ends, marked)


def _marked(names: Names, marks: Mapping[str, ArrayLike]) -> Mapping[str, Int32s]:
    marked = NO_MARKS
    for mark, values in marks.items():
        if not isinstance(values, list) or values:
            marked = {**marked, mark: frozen(np.unique(_positions(names, values, mark)))}
    return marked


def _positions(names: Names, values: ArrayLike, what: str) -> Int32s:
    array = integers(values, what, InvalidGraph)
    if (bad := first_outside(array, len(names))) is not None:
        raise InvalidGraph(f"{what}[{bad}] is {array[bad]}, but the graph has {len(names)} nodes")
    return array.astype(np.int32, copy=False)


def _ends(names: Names, edge_type: str, sources: ArrayLike, targets: ArrayLike) -> Ends:
    u, v = _positions(names, sources, "sources"), _positions(names, targets, "targets")
    if len(u) != len(v):
        raise InvalidGraph(f"there are {len(u)} sources but {len(v)} targets")
    if len(u) > MAX_EDGES:
        raise LimitExceeded(f"{len(u):,} edges are past the limit of {MAX_EDGES:,}")
    if edge_type != "->" and (loop := first_of((u, v), u == v)):
        node = show(names.nodes[loop[0]])
        raise InvalidGraph(f"an edge joins a node to itself: {node} {edge_type} {node}")
    return (u, v) if len(u) else NO_EDGES


def _check_one_edge_a_pair(graph: Structure) -> None:
    """Refuse two edges between the same nodes, which only an ADMG may have."""
    keys = np.sort(keys_of(graph.skeleton))
    if len(repeated := keys[1:][keys[1:] == keys[:-1]]):
        a, b = divmod(int(repeated[0]), 1 << 32)
        edges = (f"{named(graph, a)} {arrow} {named(graph, b)}" for arrow in arrows(graph, a, b))
        raise InvalidGraph(f"two nodes share more than one edge: {' and '.join(edges)}")
