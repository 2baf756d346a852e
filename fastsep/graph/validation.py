"""From untrusted arrays to a `Structure` that meets the rules of its kind."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from fastsep.algorithms.cycles import check_acyclic
from fastsep.algorithms.quoting import arrows, named
from fastsep.core.arrays import Int32s, first_outside, flat_integers, frozen, integers
from fastsep.core.edges import NO_EDGES, SortedEdges, first_of, keys_of
from fastsep.core.errors import InvalidGraph, LimitExceeded
from fastsep.core.names import Names, show
from fastsep.core.structure import (
    EDGE_TYPES,
    EDGELESS,
    MARKS,
    NO_MARKS,
    SYMMETRIC,
    UNCHECKED,
    UNFINISHED,
    Structure,
)
from fastsep.graph import seam
from fastsep.graph.kinds import AS_DRAWN, FEEDBACK_ADVICE, KINDS, PLAIN, kind_of

# Kernels index with int32, and give each bidirected edge a node and two edges of its own.
MAX_NODES = MAX_EDGES = 250_000_000
_EDGE_TYPES, _MARKS = frozenset(EDGE_TYPES), frozenset(MARKS)


def checked(
    names: Names,
    edges: Mapping[str, tuple[ArrayLike, ArrayLike]],
    marks: Mapping[str, ArrayLike],
    kind: str | None = None,
    layout: ArrayLike | None = None,
) -> Structure:
    """Copy and validate the arrays. Edge types and marks that are left out are empty."""
    if len(names.nodes) > MAX_NODES:
        raise LimitExceeded(f"{len(names):,} nodes are past the limit of {MAX_NODES:,}")
    if not (edges.keys() <= _EDGE_TYPES and marks.keys() <= _MARKS):
        unknown = (edges.keys() - _EDGE_TYPES) | (marks.keys() - _MARKS)
        raise InvalidGraph(f"{min(map(show, unknown))} is no edge type or mark that fastsep knows")
    ends = {**EDGELESS}
    present = set()
    has_cycle, order = False, None
    for edge_type, (sources, targets) in edges.items():
        found = _ends(names, edge_type, sources, targets)
        ends[edge_type] = found[0]
        if edge_type == "->":
            _, has_cycle, order = found
        if ends[edge_type] is not NO_EDGES:
            present.add(edge_type)
    marked = _marked(names, marks)
    kind = kind_of(present, kind)
    places = None if layout is None else frozen(np.array(layout, float).reshape(len(names), 2))
    graph = Structure(names, kind, ends, marked, places, order)
    try:
        return graph if kind == UNCHECKED else _within_rules(graph, has_cycle)
    except InvalidGraph as error:
        raise InvalidGraph(f"{error}. {AS_DRAWN}") from None


def _within_rules(graph: Structure, has_cycle: bool) -> Structure:
    kind = graph.kind
    if has_cycle and (kind == UNFINISHED or KINDS[kind].is_acyclic):
        check_acyclic(graph, advice=FEEDBACK_ADVICE if kind in PLAIN else "")
    try:
        if kind == UNFINISHED:
            _check_one_edge_a_pair(graph)
            return seam.engine.completed(graph)
        if check := KINDS[kind].check:
            _check_one_edge_a_pair(graph)
            check(graph)
    except InvalidGraph as error:
        raise InvalidGraph(f"not a valid graph of kind {kind!r}: {error}") from None
    return graph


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


def _ends(names: Names, edge_type: str, sources: ArrayLike, targets: ArrayLike) -> SortedEdges:
    """The edges of one type as a `Structure` has them. See `seam.EdgeRoutines`."""
    u = flat_integers(sources, "sources", InvalidGraph)
    v = flat_integers(targets, "targets", InvalidGraph)
    if len(u) != len(v):
        raise InvalidGraph(f"there are {len(u)} sources but {len(v)} targets")
    if len(u) > MAX_EDGES:
        raise LimitExceeded(f"{len(u):,} edges are past the limit of {MAX_EDGES:,}")
    if not len(u):
        return NO_EDGES, False, None
    found = seam.edge_routines.sorted_edges(len(names.nodes), u, v, edge_type in SYMMETRIC)
    if found is None:  # a node is out of range, and these two calls say which
        u, v = _positions(names, u, "sources"), _positions(names, v, "targets")
        return _ends(names, edge_type, u, v)
    ends = found[0]
    if edge_type != "->" and (loop := first_of(ends, ends[0] == ends[1])):
        node = show(names.nodes[loop[0]])
        raise InvalidGraph(f"an edge joins a node to itself: {node} {edge_type} {node}")
    return found


def _check_one_edge_a_pair(graph: Structure) -> None:
    """Refuse two edges between the same nodes, which only an ADMG may have."""
    keys = np.sort(keys_of(graph.skeleton))
    if len(repeated := keys[1:][keys[1:] == keys[:-1]]):
        a, b = divmod(int(repeated[0]), 1 << 32)
        edges = (f"{named(graph, a)} {arrow} {named(graph, b)}" for arrow in arrows(graph, a, b))
        raise InvalidGraph(f"two nodes share more than one edge: {' and '.join(edges)}")
