"""A DAG close to a partly directed graph that may stand for none."""

import numpy as np

from fastsep.algorithms.quoting import named, spell
from fastsep.core.control import Control
from fastsep.core.edges import among, both_ways, first_of, flipped, joined, where
from fastsep.core.errors import UnsupportedQuery
from fastsep.core.structure import UNCHECKED, Structure
from fastsep.engine import workspaces
from fastsep.engine.classes.marked import flags, ints, loose, marked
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


def nearby_dag(graph: Structure, control: Control) -> Structure:
    """A DAG with the skeleton of a graph of `->`, `--` and `<->` edges.

    `<->` counts as `--`, and so do two opposite arrows. An arrow overrides a `--` beside it.
    """
    _require_repairable(graph)
    n, arrows = len(graph.names), graph.edges["->"]
    is_two_way = among(arrows, flipped(arrows))
    lines = joined(graph.edges["--"], graph.edges["<->"], where(arrows, is_two_way))
    arrows = where(arrows, ~is_two_way)
    g = marked(n, {"->": arrows, "--": where(lines, ~among(lines, both_ways(arrows)))})
    counts = "order", "neighbours", "children", "turned", "waiting", "index"
    peeling = Peeling(
        **{name: ints(n, 0) for name in counts},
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
    taken_at = ints(n)
    taken_at[peeling.order] = np.arange(n)
    return loose(
        graph, "dag", {"->": where((g.node, g.other), taken_at[g.node] > taken_at[g.other])}
    )
