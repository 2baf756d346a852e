"""Between `Structure` and what users hold: edges by name, rustworkx and networkx."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsep.core.errors import InvalidGraph, InvalidQuery
from fastsep.core.names import Name, Names, Nodes, as_name, each, show
from fastsep.graph.structure import EDGE_TYPES, MARKS, Structure

if TYPE_CHECKING:
    import networkx
    import rustworkx


def listed(nodes: object) -> list[Any]:
    """A node argument as a list. A set is sorted, or the hash seed would decide the order."""
    if isinstance(nodes, set | frozenset):
        return sorted(nodes, key=repr)
    return list(each(nodes))


def from_edges(
    nodes: Nodes,
    by_type: Mapping[str, Iterable[Any]],
    marks: Mapping[str, Nodes],
    kind: str | None,
) -> Structure:
    """Number the names as they come, and check the result."""
    position: dict[Name, int] = {}

    def number(name: Any) -> int:
        plain = name if type(name) in (str, int) else as_name(name)
        return position.setdefault(plain, len(position))

    for name in listed(nodes):
        number(name)
    ends: dict[str, tuple[list[int], list[int]]] = {t: ([], []) for t in EDGE_TYPES}
    for usual_type, edges in by_type.items():
        if hasattr(edges, "columns"):  # iterating over a table gives its columns
            raise InvalidGraph("give a table's edges as pairs: zip(table['from'], table['to'])")
        for edge in listed(edges):
            u, edge_type, v = _parts(edge, usual_type)
            sources, targets = ends[edge_type]
            sources.append(number(u))
            targets.append(number(v))
    names = Names(position)
    return Structure.checked(names, ends, _mark_positions(names, marks), kind)


def _parts(edge: Any, usual_type: str) -> tuple[Any, str, Any]:
    if isinstance(edge, set | frozenset) and usual_type == "->":
        raise InvalidGraph(f"the set {show(edge)} does not say which way the edge points")
    parts = edge if type(edge) is tuple else listed(edge)
    if len(parts) == 2:
        return parts[0], usual_type, parts[1]
    if len(parts) == 3 and parts[1] in EDGE_TYPES:
        return parts[0], parts[1], parts[2]
    raise InvalidGraph(
        f"an edge is (u, v), or (u, type, v) with a type among {EDGE_TYPES}, not {show(edge)}"
    )


def _mark_positions(names: Names, marks: Mapping[str, Nodes]) -> dict[str, list[int]]:
    positions = {}
    for mark, nodes in marks.items():
        try:
            positions[mark] = names.positions(listed(nodes))
        except InvalidQuery as error:
            raise InvalidGraph(f"{mark}: {error}") from None
    return positions


def from_networkx(digraph: networkx.DiGraph, marks: Mapping[str, Nodes]) -> Structure:
    """See `Graph.from_networkx`."""
    if not (hasattr(digraph, "is_directed") and digraph.is_directed()):
        raise InvalidGraph(f"expected a networkx DiGraph, not {type(digraph).__name__}")
    own = {mark: [v for v, value in digraph.nodes(data=mark) if value] for mark in MARKS}
    return from_edges(digraph.nodes, {"->": digraph.edges()}, {**own, **marks}, None)


def from_rustworkx(digraph: rustworkx.PyDiGraph[Any, Any], marks: Mapping[str, Nodes]) -> Structure:
    """See `Graph.from_rustworkx`."""
    import rustworkx

    if not isinstance(digraph, rustworkx.PyDiGraph):
        raise InvalidGraph(f"expected a rustworkx PyDiGraph, not {type(digraph).__name__}")
    indices = np.asarray(digraph.node_indices(), np.int64)
    payloads = digraph.nodes()
    names = Names(indices.tolist() if all(p is None for p in payloads) else payloads)
    # Removed nodes leave holes in the indices.
    position = np.zeros(indices.max(initial=0) + 1, np.int32)
    position[indices] = np.arange(len(indices))
    ends = position[np.asarray(digraph.edge_list(), np.int64).reshape(-1, 2)]
    codes = {edge_type: code for code, edge_type in enumerate(EDGE_TYPES)}
    types = np.array([codes.get(p, 0) if isinstance(p, str) else 0 for p in digraph.edges()], int)
    edges = {t: (ends[types == code, 0], ends[types == code, 1]) for t, code in codes.items()}
    attrs = digraph.attrs if isinstance(digraph.attrs, dict) else {}
    # A mark on a node that has since been removed goes with the node.
    own = {m: [v for v in each(attrs.get(m, ())) if names.find(v) is not None] for m in MARKS}
    # A DAG that has since gained a bidirected edge is simply an ADMG.
    kind = None if attrs.get("kind") == "dag" else attrs.get("kind")
    return Structure.checked(names, edges, _mark_positions(names, {**own, **marks}), kind)


def to_rustworkx(structure: Structure) -> rustworkx.PyDiGraph[Name, str]:
    """See `Graph.to_rustworkx`."""
    import rustworkx

    nodes = structure.names.nodes
    marks = {mark: [nodes[v] for v in at.tolist()] for mark, at in structure.marks.items()}
    digraph: rustworkx.PyDiGraph[Name, str] = rustworkx.PyDiGraph(
        attrs={"kind": structure.kind, **marks}
    )
    digraph.add_nodes_from(nodes)
    for edge_type, (sources, targets) in structure.edges.items():
        digraph.add_edges_from(zip(sources.tolist(), targets.tolist(), repeat(edge_type)))
    return digraph
