"""Whether a partly directed graph stands for some DAG, and a DAG close to it in any case."""

import numpy as np

from fastsep.algorithms.cycles import check_acyclic
from fastsep.algorithms.quoting import named, spell
from fastsep.core.arrays import Bools, Bytes, Int64s
from fastsep.core.constraints import Constraints
from fastsep.core.control import Control
from fastsep.core.edges import (
    NO_EDGES,
    Ends,
    among,
    both_ways,
    distinct,
    first_of,
    flipped,
    joined,
    where,
)
from fastsep.core.errors import InvalidGraph, InvalidQuery, UnsupportedQuery
from fastsep.core.structure import UNCHECKED, Structure
from fastsep.engine import workspaces
from fastsep.engine.classes.ensembles import stoppably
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


def are_extendable(union: Structure, count: int) -> Bools:
    """Whether each of the `count` members of a union is valid as the kind `"pdag"`.

    That is so if some DAG has its skeleton and its arrows, and no other v-structure.
    """
    n, control = max(len(union.names) // count, 1), Control()

    def by_member(*edges: Ends) -> Int64s:
        return np.bincount(joined(*edges)[0] // n, minlength=count)

    arrows, lines = union.edges["->"], union.edges["--"]
    u, v = joined(arrows, lines)
    adjacent_pairs = distinct(where((np.minimum(u, v), np.maximum(u, v)), u != v))
    # A loop, a pair's second edge or an edge of another type makes the two counts differ.
    is_valid = by_member(adjacent_pairs) == by_member(*union.edges.values())
    arrows, lines = (where(edges, is_valid[edges[0] // n]) for edges in (arrows, lines))
    g = marked(len(union.names), {"->": arrows, "--": lines})
    peeling = stoppably(lambda: _peeled(g, flags(len(g.node)), control), len(u), control)
    is_valid[peeling.order[peeling.unforced :] // n] = False
    return np.asarray(is_valid)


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
