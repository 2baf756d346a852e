"""What the preconditions of adjustment need: amenability, and no bias under selection."""

import numpy as np

from fastsep.algorithms.chains import levels
from fastsep.algorithms.links import Links
from fastsep.core.arrays import Bools, Bytes, Int32s, Int64s
from fastsep.core.edges import (
    Ends,
    both_ways,
    ends_of,
    flipped,
    joined,
    list_starts,
    mask_of,
    where,
)
from fastsep.core.structure import Structure
from fastsep.engine.classes.rules import visible_arrows
from fastsep.engine.feedback import strong_components, with_hubs
from fastsep.kernels.criteria.preconditions import BIASED, UNCERTAIN, Preconditions


def has_preconditions(graph: Structure) -> bool:
    """Whether adjustment in the graph has a condition beyond the one of a DAG."""
    return graph.kind not in ("dag", "admg") or len(graph.marks["selected"]) > 0


def preconditions_of(graph: Structure, total: bool) -> Preconditions:
    """Those of the total effect, or else of the direct one."""
    if graph.kind == "cyclic":
        return _of_feedback(graph)
    return _of_selection(graph, total) if len(graph.marks["selected"]) else _of_class(graph)


def _of_class(graph: Structure) -> Preconditions:
    n, edges = len(graph.names), graph.edges
    arrows, lines = joined(edges["->"], edges["o->"]), joined(edges["--"], edges["o-o"])
    steps = joined(arrows, both_ways(lines))
    is_arrow = np.arange(len(steps[0])) < len(arrows[0])
    is_visible = is_arrow.copy()
    if graph.kind in ("mag", "pag"):
        is_visible[is_arrow] = visible_arrows(graph)
    marks = mask_of(n, steps[0][~is_visible]) * np.uint8(UNCERTAIN)
    return _by_level(steps, is_arrow, is_visible, marks, levels(n, arrows, lines))


def _of_feedback(graph: Structure) -> Preconditions:
    """The hub graph, with each hub ranked just before the members of its loop.

    A set that adjusts in the hub graph adjusts in the graph, unless a proper causal path starts
    with an edge within a loop, which the hub graph lacks.
    """
    component = strong_components(len(graph.names), graph.edges["->"])
    _, steps = with_hubs(len(graph.names), graph.edges["->"])
    is_loop = np.bincount(component) > 1
    level = np.concatenate((2 * component + 1, 2 * np.flatnonzero(is_loop)), dtype=np.int32)
    marks = np.zeros(len(level), np.uint8)
    marks[: len(component)] = is_loop[component] * UNCERTAIN
    unused = np.zeros(len(steps[0]), np.bool_)
    made = _by_level(steps, unused, unused, marks, level)
    made.has_feedback = True
    return made


def _of_selection(graph: Structure, total: bool) -> Preconditions:
    """For the direct effect only Y itself must not be biased, so that needs no edges."""
    n, arrows = len(graph.names), graph.edges["->"]
    biased = mask_of(n, Links(n, flipped(arrows)).reach(graph.marks["selected"].tolist()))
    steps = ends_of(())
    if total:
        spouses = both_ways(graph.edges["<->"])
        biased |= mask_of(n, spouses[1][biased[spouses[0]]])
        below_bias = mask_of(n, Links(n, arrows).reach(np.flatnonzero(biased).tolist()))
        steps = where(arrows, below_bias[arrows[0]])
    sure = np.ones(len(steps[0]), np.bool_)
    made = _by_level(steps, sure, sure, biased * np.uint8(BIASED), np.zeros(n, np.int32))
    made.has_selection = True
    return made


def _by_level(
    steps: Ends, is_arrow: Bools, is_visible: Bools, marks: Bytes, level: Int32s
) -> Preconditions:
    position = np.argsort(level, kind="stable")
    rank = np.argsort(position).astype(np.int32)
    parent, child, level = rank[steps[0]], rank[steps[1]], level[position]

    def grouped(by: Int32s) -> tuple[Int32s, Int64s]:
        start = list_starts(len(rank), by)
        return start.astype(np.int32), np.argsort(by, kind="stable")

    (parent_start, up), (child_start, down) = grouped(child), grouped(parent)
    return Preconditions(
        rank=rank,
        marks=marks[position],
        parent_start=parent_start,
        parent=parent[up],
        child_start=child_start,
        child=child[down],
        component_start=rank[:0],
        component_stop=rank[:0],
        is_arrow=is_arrow[up].view(np.uint8),
        is_visible=is_visible[down].view(np.uint8),
        floor=np.searchsorted(level, level).astype(np.int32),
    )
