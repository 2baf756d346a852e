"""A member of an equivalence class, and its visible arrows, with no Python work for each node."""

import numpy as np

from fastsep.algorithms.equivalence import classes
from fastsep.algorithms.links import components
from fastsep.core.arrays import Bools, offsets_of
from fastsep.core.edges import Ends, among, both_ways, distinct, flipped, joined, where
from fastsep.core.structure import Structure
from fastsep.kernels.classes import (
    CardinalitySearch,
    Visibility,
    find_visible_arrows,
    visit_by_cardinality,
)
from fastsep.kernels.questions import SetColumn
from fastsep.kernels.snapshot import NONE


def _rows(n: int, edges: Ends) -> SetColumn:
    """The nodes that the edges lead to from each node, in ascending order."""
    sources, targets = distinct(edges)
    return SetColumn(indices=targets, offsets=offsets_of(np.bincount(sources, minlength=n)))


def _orient(graph: Structure, edge_type: str, directed: Ends) -> Ends:
    """`chordal.orient_without_colliders`, for a graph that is known to allow it."""
    n, free = len(graph.names), graph.edges[edge_type]
    if not len(free[0]):
        return free
    label = components(n, free)
    fixed = where(directed, label[directed[0]] == label[directed[1]])
    adjacent = _rows(n, both_ways(joined(free, fixed)))
    search = CardinalitySearch(
        adjacent=adjacent,
        children=_rows(n, fixed),
        waiting=np.bincount(fixed[1], minlength=n).astype(np.int32),
        **{name: np.zeros(n, np.int32) for name in ("count", "place", "top")},
        **{name: np.empty(1 + n + len(adjacent.indices), np.int32) for name in ("below", "node")},
    )
    visit_by_cardinality(search)
    forward = search.place[free[0]] < search.place[free[1]]
    return joined(where(free, forward), flipped(where(free, ~forward)))


def member_of(graph: Structure) -> Structure:
    """The same graph as `classes.member_of` gives."""
    return classes.member_of(graph, _orient)


def visible_arrows(graph: Structure, arrows: Ends) -> Bools:
    """Which `->` and `o->` edges of a MAG or a PAG are unconfounded in all that it stands for."""
    n = len(graph.names)
    search = Visibility(
        adjacent=_rows(n, both_ways(joined(*graph.edges.values()))),
        parents=_rows(n, flipped(arrows)),
        spouses=_rows(n, both_ways(graph.edges["<->"])),
        is_visible=np.zeros(len(arrows[0]), np.uint8),
        beside=np.full(n, NONE, np.int32),
        reached=np.empty(n, np.int32),
    )
    find_visible_arrows(search)
    return among(
        flipped(arrows), where(distinct(flipped(arrows)), search.is_visible.view(np.bool_))
    )
