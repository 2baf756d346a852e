"""Classes of DAGs: CPDAGs and MPDAGs, their members, and their checks."""

import numpy as np

from fastsep.algorithms.cycles import check_acyclic
from fastsep.algorithms.links import Links, shortest_path
from fastsep.algorithms.quoting import named, spell
from fastsep.core.arrays import Bools, Bytes
from fastsep.core.control import Control
from fastsep.core.edges import NO_EDGES, Ends, among, both_ways, first_of, joined, where
from fastsep.core.errors import InvalidGraph
from fastsep.core.structure import Structure
from fastsep.engine.classes.marked import components, edges_of, flags, ints, loose, marked, pairs
from fastsep.engine.classes.rules import add_arrows, apply_meek
from fastsep.kernels.classes.cpdag import (
    CardinalitySearch,
    Labelling,
    label_reversible,
    visit_by_cardinality,
)
from fastsep.kernels.classes.lists import Lists
from fastsep.kernels.classes.meek import find_new_collider
from fastsep.kernels.primitives import room_for_order
from fastsep.kernels.snapshot import NONE


def cpdag_of_dag(dag: Structure) -> Structure:
    """The arrows that all equivalent DAGs have, and the other edges as `--`."""
    n, arrows = len(dag.names), dag.edges["->"]
    count = len(arrows[0])
    labelling = Labelling(
        parents=Lists(start=ints(n + 1), items=ints(count)),
        child=ints(count),
        is_reversible=flags(count),
        order=ints(n),
        rank=ints(n),
        spare=ints(room_for_order(n, count)),
        last_child=ints(n),
        relation=flags(n),
    )
    label_reversible(pairs(arrows), labelling)
    is_reversible = labelling.is_reversible.view(np.bool_)
    edges = {}
    for edge_type, is_of_type in ("->", ~is_reversible), ("--", is_reversible):
        chosen = is_of_type.nonzero()[0]
        edges[edge_type] = labelling.parents.items.take(chosen), labelling.child.take(chosen)
    return loose(dag, "cpdag", edges)


def without_colliders(graph: Structure, free: Ends, arrows: Ends, is_checked: bool) -> Ends:
    """The `free` edges, each given a direction that makes no cycle and no new v-structure.

    `arrows` are those that may lie within the sets that the free edges connect. Unless the graph
    `is_checked`, it is refused if there are no such directions.
    """
    if not len(free[0]):
        return NO_EDGES
    n = len(graph.names)
    if len(arrows[0]):
        label = components(n, free)
        arrows = where(arrows, label[arrows[0]] == label[arrows[1]])
    g = marked(n, {"--": free, "->": arrows})
    entries = 1 + n + len(g.marks)
    search = CardinalitySearch(
        is_unchecked=not is_checked,
        place=ints(n, 0),
        waiting=ints(n, 0),
        count=ints(n, 0),
        top=ints(n, 0),
        below=ints(entries),
        node=ints(entries),
    )
    collider = visit_by_cardinality(g, search)
    if collider[0] != NONE:
        raise InvalidGraph(_obstacle(graph, Links(n, (g.node, g.other)), *collider))
    u, v = free
    is_forward = search.place.take(u) < search.place.take(v)
    tails = v + (u - v) * is_forward  # np.where would mispredict a branch for each edge
    return tails, u + v - tails


def _obstacle(graph: Structure, adjacent: Links, a: int, v: int, b: int) -> str:
    closed = (adjacent[v] | {v}) - {a}
    if way_round := shortest_path(b, a, lambda u: adjacent[u] - closed):
        return (
            f"the cycle {spell(graph, a, v, *way_round)} has no chord, so any way to orient it "
            "makes a directed cycle or a new v-structure"
        )
    return f"the edges around {spell(graph, a, v, b)} cannot be oriented without a new v-structure"


def member_dag(graph: Structure, is_checked: bool = True) -> Structure:
    """One of the DAGs that a CPDAG or an MPDAG stands for."""
    arrows = graph.edges["->"]
    inner = NO_EDGES if is_checked and graph.kind == "cpdag" else arrows
    chosen = without_colliders(graph, graph.edges["--"], inner, is_checked)
    return loose(graph, "dag", {"->": joined(arrows, chosen)})


def with_arrows(graph: Structure, arrows: Ends, control: Control) -> tuple[Structure, Bytes]:
    """The MPDAG of the members that have those arrows that fit; and what `add_arrows` returns."""
    g = marked(len(graph.names), graph.edges)
    outcomes = add_arrows(g, arrows, control)
    return loose(graph, "mpdag", edges_of(g)), outcomes


def are_whole_classes(mpdags: Structure, count: int, is_checked: bool = True) -> Bools:
    """Whether each of the `count` members of a union is a CPDAG. No edge may repeat."""
    n = max(len(mpdags.names) // count, 1)
    lines, lines_of_class = (
        np.bincount(graph.edges["--"][0] // n, minlength=count)
        for graph in (mpdags, cpdag_of_dag(member_dag(mpdags, is_checked)))
    )
    return np.asarray(lines == lines_of_class)


def completed(graph: Structure, control: Control) -> Structure:
    """The graph with Meek's rules applied: a CPDAG if it is one, and otherwise an MPDAG."""
    g = marked(len(graph.names), graph.edges)
    meek = apply_meek(g, control)
    result = graph.with_edges("mpdag", edges_of(g))
    if len((conflicts := result.edges["<->"])[0]):
        edge = spell(graph, conflicts[0][0], conflicts[1][0])
        raise InvalidGraph(f"no DAG fits: {edge} makes a new v-structure or a cycle either way")
    if (collider := find_new_collider(g, meek))[0] != NONE:
        path = spell(result, *collider)
        raise InvalidGraph(f"no DAG fits: it would have the new v-structure {path}")
    check_acyclic(result)
    is_cpdag = are_whole_classes(result, 1, is_checked=False)[0]
    return result.with_edges("cpdag", result.edges) if is_cpdag else result


def _check_closed(graph: Structure, control: Control) -> None:
    meek = apply_meek(marked(len(graph.names), graph.edges), control)
    if meek.rule:
        a, b, c, d = meek.a, meek.b, meek.c, meek.d
        path = {1: (c, a, b), 2: (a, c, b), 3: (a, c, b, d, a), 4: (a, c, d, b)}[meek.rule]
        raise InvalidGraph(
            f"{spell(graph, a, b)} must point at {named(graph, b)}, by Meek's rule {meek.rule} "
            f"on {spell(graph, *path)}; the kind 'pdag' has the rules applied"
        )


def check_mpdag(graph: Structure, control: Control) -> None:
    """Refuse a graph that Meek's rules would orient further, or that stands for no DAG."""
    _check_closed(graph, control)
    member_dag(graph, is_checked=False)


def check_cpdag(graph: Structure, control: Control) -> None:
    """Refuse a graph that is not the CPDAG of any DAG."""
    _check_closed(graph, control)
    arrows, lines = graph.edges["->"], cpdag_of_dag(member_dag(graph, is_checked=False)).edges["--"]
    if len(lines[0]) == len(graph.edges["--"][0]):
        return
    if edge := first_of(arrows, among(arrows, both_ways(lines))):
        raise InvalidGraph(
            f"an equivalent DAG reverses {spell(graph, *edge)}, so a CPDAG leaves it undirected; "
            "if its direction is background knowledge, the kind is 'mpdag'"
        )
