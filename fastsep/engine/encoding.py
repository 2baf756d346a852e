"""Every kind of graph as the one DAG that kernels see. See `fastsep.kernels` for why it works."""

from functools import cache

import numpy as np

from fastsep.algorithms.links import components
from fastsep.core.arrays import Bytes, Int32s, offsets_of
from fastsep.core.edges import Ends, distinct, joined, mask_of, where
from fastsep.core.structure import Structure
from fastsep.engine import workspaces
from fastsep.engine.feedback import loops_as_chain_components, with_hubs
from fastsep.kernels import snapshot
from fastsep.kernels.index import build, forest, reachability
from fastsep.kernels.index.workspace import Workspace
from fastsep.kernels.runtime.layout import Layout, Length
from fastsep.kernels.snapshot import Snapshot

# About how many nodes the questions of one block name.
_NODES_A_BLOCK = 1024

# `in_components` and `indexed` are all nodes, or 0 if there is no `--` edge or no index.
_NODES, _STARTS, _EDGES = Length("nodes"), Length("nodes", plus=1), Length("edges")
SNAPSHOT = Layout(
    Snapshot,
    ("named", "nodes", "edges", "indexed", "in_components", "selected"),
    rank=Length("named"),
    position=_NODES,
    marks=_NODES,
    parent_start=_STARTS,
    parent=_EDGES,
    child_start=_STARTS,
    child=_EDGES,
    forest=Length("indexed", forest.FOREST_FIELDS),
    labels=Length("indexed", reachability.LABEL_FIELDS),
    component_start=Length("in_components"),
    component_stop=Length("in_components"),
    selected=Length("selected"),
)
_NONE = np.zeros(0, np.int32)
_build = cache(lambda: build.build.entry(Workspace, Snapshot, int, int, int))


def _numbers(start: int, count: int) -> Int32s:
    return np.arange(start, start + count, dtype=np.int32)


def with_causes(graph: Structure) -> tuple[int, Ends]:
    """The number of nodes and the arrows, with a hidden parent in the place of each `<->` edge."""
    named, arrows, (left, right) = len(graph.names.nodes), graph.edges["->"], graph.edges["<->"]
    if not len(left):
        return named, arrows
    causes = _numbers(named, len(left)).repeat(2), np.column_stack((left, right)).ravel()
    return named + len(left), joined(arrows, causes)


def _marks(graph: Structure) -> Bytes | None:
    """Those of the named nodes by position, or None if none has one."""
    latent, selected = graph.marks["latent"], graph.marks["selected"]
    if not len(latent) and not len(selected):
        return None
    marks = np.zeros(len(graph.names), np.uint8)
    marks[latent] = snapshot.LATENT
    marks[selected] = snapshot.SELECTED
    return marks


def snapshot_of(graph: Structure, with_indexes: bool) -> tuple[Snapshot, int, int, int]:
    """Compile a graph that is no equivalence class.

    Also gives how many nodes and edges it has, and how many of both a block of queries typically
    makes active.
    """
    named, selected = len(graph.names.nodes), graph.marks["selected"]
    nodes, arrows = with_causes(graph)
    if graph.kind == "cyclic":
        nodes, arrows = with_hubs(nodes, arrows)
    order, widths, in_components = None, _NONE, 0
    if len(graph.edges["--"][0]):
        arrows, order, widths = _with_components(nodes, arrows, graph.edges["--"])
        nodes = in_components = len(order)
    if len(selected):
        arrows = where(arrows, ~mask_of(nodes, selected)[arrows[0]])
    if arrows is graph.edges["->"]:
        order = graph.order
    edges, indexed = len(arrows[0]), nodes if with_indexes else 0
    g = SNAPSHOT.new((named, nodes, edges, indexed, in_components, len(selected)))
    if len(selected):
        g.selected[:] = selected
    w = workspaces.holding(nodes, arrows)
    marks = _marks(graph)
    if marks is not None:
        w.marks[:named] = marks
    if order is not None:
        w.order[:nodes] = order
    if in_components:
        _set_components(g, widths)
    # A bare snapshot serves too few questions to repay a better order.
    delays_roots = with_indexes and not in_components
    _build()(w, g, marks is not None, order is not None, delays_roots)
    reach = build.build_indexes(w, g, min(nodes, _NODES_A_BLOCK)) if indexed else nodes + edges
    workspaces.give_back(w)
    if len(graph.marks["latent"]):
        build.find_barren(g)
    return g, nodes, edges, reach


def following(graph: Structure, edge_types: tuple[str, ...]) -> Structure:
    """The graph to compile for a closure along these types of edge, where selection has no part."""
    graph = graph.without("selected")
    if graph.kind == "cyclic":
        return loops_as_chain_components(graph)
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
    rank = _ranks(nodes, between)[owner]
    sizes = np.bincount(rank).astype(np.int32)
    order = np.argsort(rank, kind="stable").astype(np.int32)
    return distinct(joined(arrows, (lines[0], links), (lines[1], links), to_hubs)), order, sizes


def _ranks(nodes: int, arrows: Ends) -> Int32s:
    """The ranks that the nodes would have in a snapshot."""
    g = SNAPSHOT.new((nodes, nodes, len(arrows[0]), 0, 0, 0))
    w = workspaces.holding(nodes, arrows)
    has_marks = has_order = False
    _build()(w, g, has_marks, has_order, True)
    workspaces.give_back(w)
    return g.rank


def _set_components(g: Snapshot, widths: Int32s) -> None:
    starts = offsets_of(widths)
    g.largest_component = widths.max()
    g.component_start[:] = starts[:-1].repeat(widths)
    g.component_stop[:] = starts[1:].repeat(widths)
