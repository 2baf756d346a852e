"""A DAG close to a partly directed graph that may stand for none."""

import numpy as np

from fastsep.algorithms.cycles import check_acyclic
from fastsep.algorithms.quoting import named, spell
from fastsep.core.arrays import Bytes, Int32s
from fastsep.core.constraints import Constraints
from fastsep.core.control import Control
from fastsep.core.edges import (
    NO_EDGES,
    Ends,
    among,
    both_ways,
    first_of,
    flipped,
    joined,
    where,
)
from fastsep.core.errors import InvalidGraph, InvalidQuery, UnsupportedQuery
from fastsep.core.structure import UNCHECKED, Structure
from fastsep.engine import workspaces
from fastsep.engine.classes.marked import flags, ints, loose, marked
from fastsep.kernels.classes.marked import MarkedGraph
from fastsep.kernels.classes.repair import Peeling, peel

_KINDS = (UNCHECKED, "dag", "cpdag", "mpdag")


def _require_repairable(graph: Structure) -> None:
    if graph.kind not in _KINDS:
        raise UnsupportedQuery(
            f"repair takes graphs of kind {' or '.join(_KINDS)}, not {graph.kind}"
        )
    for edge_type, (u, v) in graph.edges.items():
        if len(u) and edge_type not in ("->", "--", "<->"):
            raise UnsupportedQuery(f"repair takes no circles, as in {spell(graph, u[0], v[0])}")
        if loop := first_of((u, v), u == v):
            raise UnsupportedQuery(
                f"no valid graph has an edge from {named(graph, loop[0])} to itself; remove it"
            )


def _allowed(edges: Ends, constraints: Constraints) -> Ends:
    return where(edges, ~(constraints.forbids(edges) & constraints.forbids(flipped(edges))))


def _require_no_cycle(graph: Structure, fixed: Ends) -> None:
    try:
        check_acyclic(graph.with_edges("dag", {"->": fixed}), "with the knowledge, it")
    except InvalidGraph as error:
        raise InvalidQuery(f"no repair of the graph fits: {error}") from None


def nearby_dag(graph: Structure, control: Control, constraints: Constraints | None) -> Structure:
    """A DAG with the skeleton of a graph of `->`, `--` and `<->` edges.

    `<->` counts as `--`, and so do two opposite arrows. An arrow overrides a `--` beside it.
    `constraints` override the graph, and so may add and remove edges.
    """
    _require_repairable(graph)
    n, arrows = len(graph.names), graph.edges["->"]
    is_two_way = among(arrows, flipped(arrows))
    lines = joined(graph.edges["--"], graph.edges["<->"], where(arrows, is_two_way))
    arrows = where(arrows, ~is_two_way)
    fixed = NO_EDGES
    if constraints:
        arrows, lines = (_allowed(edges, constraints) for edges in (arrows, lines))
        fixed = constraints.arrows_for(joined(arrows, lines))
        _require_no_cycle(graph, fixed)
        arrows = joined(fixed, where(arrows, ~among(arrows, flipped(fixed))))
    g = marked(n, {"->": arrows, "--": where(lines, ~among(lines, both_ways(arrows)))})
    is_fixed = among((g.node, g.other), fixed).view(np.uint8) if constraints else flags(len(g.node))
    taken_at = ints(n)
    taken_at[_peeled(g, is_fixed, control).order] = np.arange(n)
    return loose(
        graph, "dag", {"->": where((g.node, g.other), taken_at[g.node] > taken_at[g.other])}
    )


def stuck_nodes(graph: Structure, control: Control) -> Int32s:
    """Some nodes of each connected part that no DAG fits, and none of the others.

    A DAG fits if it has the skeleton, the arrows and no other v-structure. The graph must have
    only `->` and `--` edges, no loop, and at most one edge for each two nodes.
    """
    g = marked(len(graph.names), graph.edges)
    peeling = _peeled(g, flags(len(g.node)), control)
    return peeling.order[peeling.unforced :]


def _peeled(g: MarkedGraph, is_fixed: Bytes, control: Control) -> Peeling:
    n = len(g.start) - 1
    counts = "order", "neighbours", "children", "fixed_children", "turned", "waiting", "index"
    peeling = Peeling(
        **{name: ints(n, 0) for name in counts},
        is_fixed=is_fixed,
        is_queued=flags(n),
        is_taken=flags(n),
        shielded=np.zeros(n, np.int64),
        part_start=ints(n + 2, 0),
        tree=np.empty(2 * n, np.int64),
        stop=control.flag,
    )
    workspace = workspaces.take(n, len(g.marks))
    peel(g, peeling, workspace)
    workspaces.give_back(workspace)
    control.check()
    return peeling
