"""What is wrong with a row, by the rules of its query's columns.

This defines the rules. In a batch, a kernel finds the first row that breaks one.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fastsep.backend.query import Query
from fastsep.backend.request import EMPTY, Request
from fastsep.core.arrays import Int32s
from fastsep.core.names import show
from fastsep.core.structure import Structure


def fault_of(graph: Structure, request: Request, row: int = 0) -> str | None:
    """The first rule that a row breaks, in words, or None."""
    if all(
        request.columns[name] is EMPTY and not (column.required or column.single)
        for name, column in request.query.columns.items()
    ):
        return None
    sets = {name: column[0] for name, column in request.part(row, row + 1).columns.items()}
    for name, nodes in sets.items():
        if request.query.columns[name].required and not len(nodes):
            return f"{name} is empty"
        if (last := nodes.max(initial=-1)) >= len(graph.names):
            return f"{name} holds position {last}, but the graph has {len(graph.names)} nodes"
    faults = (_faults(graph, request.query, name, sets) for name in sets)
    return next((fault for of_column in faults for fault in of_column), None)


def _faults(
    graph: Structure, query: Query[Any], name: str, sets: Mapping[str, Int32s]
) -> Iterator[str]:
    column, nodes = query.columns[name], sets[name]

    def first(positions: Int32s) -> str:
        return show(graph.names.nodes[positions[0]])

    for other in column.apart_from:
        if other in sets and len(both := np.intersect1d(nodes, sets[other])):
            yield f"{other} and {name} must be disjoint, but both hold {first(both)}"
    if column.unselected and len(selected := np.intersect1d(nodes, graph.marks["selected"])):
        yield (
            f"{name} holds {first(selected)}, which is a selection node, "
            "and so is conditioned on in every query"
        )
    if column.observed and len(latent := np.intersect1d(nodes, graph.marks["latent"])):
        yield f"{name} holds {first(latent)}, which is latent"
    if column.single and len(nodes) != 1:
        yield f"{query.name} takes one node as {name}, not {len(nodes)}"
    if column.ordered:
        if len(missing := np.setdiff1d(sets["x"], nodes)):
            yield f"{name} must hold all of x, but lacks {first(missing)}"
        v, times = Counter(nodes.tolist()).most_common(1)[0]
        if times > 1:
            yield f"{name} holds {show(graph.names.nodes[v])} more than once"
        if nodes[-1] not in sets["x"]:
            yield f"{name} must end with a node of x, not with {first(nodes[-1:])}"
