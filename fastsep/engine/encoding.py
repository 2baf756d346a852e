"""Every kind of graph as the one DAG that kernels see. See `fastsep.kernels` for why it works."""

import numpy as np

from fastsep.algorithms.feedback import hub_graph, loops_as_chain_components
from fastsep.algorithms.links import components
from fastsep.core.arrays import Bytes, Int32s, offsets_of
from fastsep.core.edges import Ends, distinct, joined, where
from fastsep.core.structure import Structure
from fastsep.engine.components import strong_components
from fastsep.kernels import snapshot
from fastsep.kernels.index import build, forest, reachability
from fastsep.kernels.snapshot import Snapshot

# About how many nodes the questions of one block name.
_NODES_A_BLOCK = 1024


def _zeros(size: int) -> Int32s:
    return np.zeros(size, np.int32)


def _numbers(start: int, count: int) -> Int32s:
    return np.arange(start, start + count, dtype=np.int32)


def snapshot_of(graph: Structure) -> tuple[Snapshot, int]:
    """Compile a graph that is no equivalence class.

    Also gives how many of its nodes and edges a block of queries typically makes active.
    """
    named, latent = len(graph.names), graph.marks["latent"]
    if graph.kind == "cyclic":
        graph = hub_graph(graph, strong_components(graph))
    first_cause, arrows, (left, right) = len(graph.names), graph.edges["->"], graph.edges["<->"]
    nodes, selected = first_cause + len(left), graph.marks["selected"]
    if len(left):
        causes = _numbers(first_cause, len(left)).repeat(2), np.column_stack((left, right)).ravel()
        arrows = joined(arrows, causes)
    order = sizes = _zeros(0)
    if len(graph.edges["--"][0]):
        arrows, order, sizes = _with_components(nodes, arrows, graph.edges["--"])
        nodes = len(order)
    marks = np.zeros(nodes, np.uint8)
    marks[named:], marks[latent] = snapshot.LATENT | snapshot.HIDDEN, snapshot.LATENT
    if len(selected):
        marks[selected] = snapshot.SELECTED
        arrows = where(arrows, marks[arrows[0]] != snapshot.SELECTED)
    g, reach = _build(named, arrows, marks, order, sizes, selected)
    if len(latent):
        build.find_barren(g)
    return g, reach


def following(graph: Structure, edge_types: tuple[str, ...]) -> Structure:
    """The graph to compile for a closure along these types of edge, where selection has no part."""
    graph = graph.without("selected")
    if graph.kind == "cyclic":
        return loops_as_chain_components(graph, strong_components(graph))
    return graph.with_edges("chain", {t: graph.edges[t] for t in edge_types})


def _with_components(nodes: int, arrows: Ends, lines: Ends) -> tuple[Ends, Int32s, Int32s]:
    """Add a hidden child of the ends of each `--` edge, and one of the parents of each component.

    Gives the arrows, an order in which each component with its hidden nodes is consecutive, and
    their sizes.
    """
    label = components(nodes, lines)
    wide = np.bincount(label, minlength=nodes) > 1
    component, parent = distinct(where((label[arrows[1]], arrows[0]), wide[label[arrows[1]]]))
    married = np.bincount(component, minlength=nodes) > 1
    # A sweep down the ranks spreads from an edge's first end to its second, so with the last
    # edge first it spreads all along a path in the order of the nodes.
    links = _numbers(nodes, len(lines[0]))[::-1]
    hub = np.cumsum(married, dtype=np.int32) + np.int32(nodes + len(links) - 1)
    to_hubs = where((parent, hub[component]), married[component])
    owner = np.concatenate((label, label[lines[0]][::-1], np.flatnonzero(married)), dtype=np.int32)
    between = distinct((label[arrows[0]], label[arrows[1]]))
    contracted, _ = _build(nodes, between, np.zeros(nodes, np.uint8), *[_zeros(0)] * 3)
    rank = contracted.rank[owner]
    sizes = np.bincount(rank).astype(np.int32)
    order = np.argsort(rank, kind="stable").astype(np.int32)
    return distinct(joined(arrows, (lines[0], links), (lines[1], links), to_hubs)), order, sizes


def _build(
    named: int, arrows: Ends, marks: Bytes, order: Int32s, sizes: Int32s, selected: Int32s
) -> tuple[Snapshot, int]:
    nodes, edges, starts = len(marks), len(arrows[0]), offsets_of(sizes).astype(np.int32)
    edge_list = build.EdgeList(
        source=arrows[0],
        target=arrows[1],
        marks=marks,
        order=order,
        start=_zeros(nodes + 1),
        samples=np.zeros(nodes, np.int64),
        spare=_zeros(nodes),
        queue=_zeros(nodes),
        place=_zeros(nodes),
    )
    g = Snapshot(
        rank=_zeros(named),
        position=_zeros(nodes),
        marks=np.zeros(nodes, np.uint8),
        parent_start=_zeros(nodes + 1),
        parent=_zeros(edges),
        child_start=_zeros(nodes + 1),
        child=_zeros(edges),
        forest=_zeros(forest.FOREST_FIELDS * nodes),
        labels=_zeros(reachability.LABEL_FIELDS * nodes),
        component_start=starts[:-1].repeat(sizes),
        component_stop=starts[1:].repeat(sizes),
        largest_component=sizes.max(initial=1),
        selected=selected,
    )
    trees = forest.ForestScratch(
        **{name: _zeros(nodes) for name in ("above", "size", "order")},
        is_attached=np.zeros(len(order), np.uint8),
    )
    reach = build.build(edge_list, g, trees, _NODES_A_BLOCK)
    if len(order):
        forest.rebuild_forest(g, trees)
    return g, reach
