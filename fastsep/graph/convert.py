"""From edges as users give them, by name or as columns, to a `Structure`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsep.core.arrays import integers
from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Names, Nodes, as_name, listed, positions_of, show
from fastsep.core.structure import EDGE_TYPES, Structure
from fastsep.graph import validation

EndColumns = tuple[ArrayLike, ArrayLike]


def from_edges(
    nodes: Nodes,
    usual: Mapping[str, Iterable[Any]],
    marks: Mapping[str, Nodes],
    kind: str | None,
) -> Structure:
    """Number the names as they come, and check the result."""
    position = {name if type(name) in (str, int) else as_name(name): 0 for name in listed(nodes)}
    position = dict(zip(position, range(len(position)), strict=True))
    number = position.setdefault
    ends: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for usual_type, edges in usual.items():
        for u, edge_type, v in typed_edges(edges, usual_type):
            sources, targets = ends[edge_type]
            sources.append(number(u if type(u) in (str, int) else as_name(u), len(position)))
            targets.append(number(v if type(v) in (str, int) else as_name(v), len(position)))
    names = Names(position)
    return validation.checked(names, ends, positions_of(names, marks), kind)


def typed_edges(edges: Iterable[Any], usual_type: str) -> Iterator[tuple[Any, str, Any]]:
    """Pairs and triples, all as triples."""
    if type(edges) not in (list, tuple):
        if hasattr(edges, "columns"):  # iterating over a table gives its columns
            raise InvalidGraph("give a table's edges as pairs: zip(table['from'], table['to'])")
        edges = listed(edges)
    for edge in edges:
        if type(edge) is tuple and len(edge) == 2:
            yield edge[0], usual_type, edge[1]
        else:
            yield _parts(edge, usual_type)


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


def by_type(
    sources: ArrayLike,
    targets: ArrayLike,
    types: ArrayLike | None,
    bidirected: EndColumns | None,
    undirected: EndColumns | None,
) -> dict[str, EndColumns]:
    """The edges that `Graph.from_arrays` is given, as two columns for each type."""
    edges = {"->": (sources, targets)} if types is None else _split((sources, targets), types)
    if bidirected is None and undirected is None:
        return edges
    for edge_type, pair in (("<->", bidirected), ("--", undirected)):
        if pair is None:
            continue
        if len(pair) != 2:
            keyword = "undirected" if edge_type == "--" else "bidirected"
            raise InvalidGraph(f"{keyword} must be two columns: one for each end of the edges")
        if edge_type in edges:
            raise InvalidGraph(f"give the {edge_type!r} edges by `types` or by keyword, not both")
        edges[edge_type] = pair
    return edges


def _split(ends: EndColumns, types: ArrayLike) -> dict[str, EndColumns]:
    if isinstance(types, str):
        return {types: ends}
    u, v = integers(ends[0], "sources", InvalidGraph), integers(ends[1], "targets", InvalidGraph)
    column = np.asarray(types, str)
    if not u.shape == v.shape == column.shape:
        raise InvalidGraph(f"there are {len(u)} sources, {len(v)} targets and {column.size} types")
    return {str(each): (u[column == each], v[column == each]) for each in np.unique(column)}
