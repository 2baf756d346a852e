"""The latent projection, and the MAG of the observed nodes. Hidden nodes stay, without edges."""

from functools import partial

import numpy as np

from fastsep.algorithms.links import Links, shortest_path
from fastsep.algorithms.quoting import named, spell
from fastsep.core.arrays import Bools, Bytes, Int32s, offsets_of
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
    mask_of,
    where,
)
from fastsep.core.errors import InvalidGraph, LimitExceeded
from fastsep.core.structure import Structure
from fastsep.engine.classes.marked import (
    adjacency,
    admit_edges,
    components,
    flags,
    ints,
    loose,
    new_edges,
    pairs,
    positions,
)
from fastsep.engine.feedback import strong_components
from fastsep.kernels.classes.districts import (
    Districts,
    DistrictSearch,
    find_descendants,
    find_inducing_arcs,
    find_inducing_arrows,
)
from fastsep.kernels.classes.latents import (
    SHOWN,
    WANTED,
    Projection,
    find_ancestors,
    find_paths_through_latents,
    join_lists,
)
from fastsep.kernels.classes.lists import NewEdges
from fastsep.kernels.snapshot import NONE

# The most that the districts' tables of descendants may take: 1 GiB. A district of k nodes takes
# k * k / 2 bits, so that one may have 131,000.
MAX_TABLE_WORDS = 1 << 27


def projected_away(graph: Structure) -> Int32s:
    """The latent nodes, but for those that are also selected."""
    return np.setdiff1d(graph.marks["latent"], graph.marks["selected"], assume_unique=True)


def _upward_search(graph: Structure, node_flags: Bytes, control: Control) -> Projection:
    n = len(graph.names)
    parents = adjacency(n, flipped(graph.edges["->"]))
    return Projection(parents=parents, flags=node_flags, queue=ints(n), stop=control.flag)


def _joined_lists(n: int, entries: Ends, owners: Ends, what: str, control: Control) -> Ends:
    """For each two owners, the edges between their lists. `entries` are (owner, node)."""
    lists = adjacency(n, entries)
    sizes = np.diff(lists.start).astype(np.int64)
    first, second = sizes[owners[0]], sizes[owners[1]]
    count = int(np.where(owners[0] == owners[1], first * (first - 1) // 2, first * second).sum())
    admit_edges(count, what, control)
    return new_edges(partial(join_lists, lists, pairs(owners)), count, what, control)


def projection_of(graph: Structure, control: Control) -> Structure:
    """A DAG or an ADMG in which paths through the nodes that are `projected_away` are edges."""
    n, arrows, arcs = len(graph.names), graph.edges["->"], graph.edges["<->"]
    is_latent, what = mask_of(n, projected_away(graph)), "the latent projection"
    if not is_latent.any():
        return graph
    # A latent node with a latent parent joins no pair that the parent does not.
    roots = positions(is_latent & ~mask_of(n, arrows[1][is_latent[arrows[0]]]))
    has_latent_end = is_latent[arcs[0]] | is_latent[arcs[1]]
    owners = joined((roots, roots), where(arcs, has_latent_end))
    node_flags = flags(n)
    node_flags[np.concatenate(owners)] = WANTED
    node_flags[~is_latent] = SHOWN
    search = _upward_search(graph, node_flags, control)
    paths = new_edges(
        partial(find_paths_through_latents, search), 2 * len(arrows[0]), what, control
    )
    shown, starts_latent = positions(~is_latent), is_latent[paths[0]]
    shown_below = joined(where(paths, starts_latent), (shown, shown))
    kept_arrows = where(arrows, ~(is_latent[arrows[0]] | is_latent[arrows[1]]))
    new_arcs = _joined_lists(n, shown_below, owners, what, control)
    edges = {
        "->": joined(kept_arrows, where(paths, ~starts_latent)),
        "<->": joined(where(arcs, ~has_latent_end), new_arcs),
    }
    return loose(graph, "admg", edges)


class _InducingPaths:
    """The districts of an ADMG, with the tables that the kernels need. See `Districts`."""

    def __init__(self, graph: Structure, is_biased: Bools, control: Control) -> None:
        n, arrows = len(graph.names), graph.edges["->"]
        # This order keeps the nodes of each member of a union together, and so each sweep short.
        rank = strong_components(n, arrows)
        self.position = ints(n)
        self.position[rank] = np.arange(n)
        arcs = rank[graph.edges["<->"][0]], rank[graph.edges["<->"][1]]
        district, inside = components(n, arcs), positions(mask_of(n, np.concatenate(arcs)))
        by_district = adjacency(n, (district[inside], inside))
        node, slots = by_district.items, len(inside)
        slot = ints(n, NONE)
        slot[node] = np.arange(slots)
        start, stop = by_district.start[district[node]], by_district.start[district[node] + 1]
        first_word = np.arange(slots) >> 6
        row = offsets_of(((stop - 1) >> 6) - first_word + 1)
        if row[-1] > MAX_TABLE_WORDS:
            raise LimitExceeded(
                f"{(stop - start).max():,} nodes are connected by '<->' edges, and the tables for "
                f"all such sets are past the limit of {8 * MAX_TABLE_WORDS:,} bytes"
            )
        self.districts = Districts(
            parents=adjacency(n, (rank[arrows[1]], rank[arrows[0]])),
            slot=slot,
            node=node,
            spouses=adjacency(slots, both_ways((slot[arcs[0]], slot[arcs[1]]))),
            district_start=start,
            district_stop=stop,
            is_biased=is_biased[self.position[node]].view(np.uint8),
            row=row[:-1] - first_word,
            descendants=np.zeros(row[-1], np.int64),
            stop=control.flag,
        )
        self.search = DistrictSearch(
            words=np.zeros(n, np.int64),
            queue=ints(slots),
            reached_in=np.zeros(slots, np.int64),
            exits=ints(slots),
            exit_of=ints(slots, 0),
            parent_of=ints(n),
        )
        find_descendants(self.districts, self.search)
        control.check()

    def by_position(self, edges: Ends) -> Ends:
        """Edges that a kernel found, with the graph's own numbers for their nodes."""
        return self.position.take(edges[0]), self.position.take(edges[1])


def mag_of(graph: Structure, control: Control) -> Structure:
    """The MAG of a DAG or an ADMG, on the nodes that are neither latent nor selected.

    Two nodes are adjacent if a path of colliders joins them among the ancestors of the two and
    of the selection nodes. An end is a tail if it is an ancestor of the other or of those nodes.
    """
    graph = projection_of(graph, control)
    n, selected = len(graph.names), graph.marks["selected"]
    is_biased = _ancestors(graph, selected, control)
    arrows = graph.edges["->"]
    edges = {"->": where(arrows, ~is_biased[arrows[1]]) if len(selected) else arrows}
    if arc_count := len(graph.edges["<->"][0]):
        paths = _InducingPaths(graph, is_biased, control)
        new_arrows, arcs = (
            new_edges(
                partial(find, paths.districts, paths.search), 3 * arc_count, "the MAG", control
            )
            for find in (find_inducing_arrows, find_inducing_arcs)
        )
        edges["->"] = joined(edges["->"], paths.by_position(new_arrows))
        edges["<->"] = paths.by_position(arcs)
    if len(selected):
        edges["--"] = _moral_edges(graph, is_biased, control)
        is_shown = ~mask_of(n, selected)
        edges = {t: where((u, v), is_shown[u] & is_shown[v]) for t, (u, v) in edges.items()}
    return loose(graph, "mag", edges)


def _ancestors(graph: Structure, nodes: Int32s, control: Control) -> Bools:
    found = mask_of(len(graph.names), nodes)
    if len(nodes):
        find_ancestors(_upward_search(graph, found.view(np.uint8), control))
    return found


def _moral_edges(graph: Structure, area: Bools, control: Control) -> Ends:
    """The moral graph of an ancestral set: each district makes a clique with its parents."""
    n, arrows, arcs = len(graph.names), graph.edges["->"], graph.edges["<->"]
    district = components(n, where(arcs, area[arcs[0]] & area[arcs[1]]))
    (parent, child), own = where(arrows, area[arrows[1]]), positions(area)
    cliques = distinct(joined((district[child], parent), (district[own], own)))
    owners = np.unique(district[own])
    return _joined_lists(n, cliques, (owners, owners), "the MAG", control)


def check_mag(graph: Structure, control: Control, drawn: Structure | None = None) -> None:
    """Refuse a graph that is not ancestral, or not maximal. Errors show the edges of `drawn`."""
    drawn, n = drawn or graph, len(graph.names)
    _check_undirected_part(graph, drawn)
    if len(graph.edges["<->"][0]):
        paths = _InducingPaths(graph, np.zeros(n, np.bool_), control)
        _check_ancestral(graph, paths, drawn)
        _check_maximal(graph, paths, drawn, control)


def _check_undirected_part(graph: Structure, drawn: Structure) -> None:
    lines = both_ways(graph.edges["--"])
    heads = joined(graph.edges["->"], both_ways(graph.edges["<->"])) if len(lines[0]) else NO_EDGES
    if edge := first_of(heads, mask_of(len(graph.names), lines[0])[heads[1]]):
        c = int(lines[1][np.argmax(lines[0] == edge[1])])
        raise InvalidGraph(f"an arrowhead meets an undirected edge: {spell(drawn, *edge, c)}")


def _check_ancestral(graph: Structure, paths: _InducingPaths, drawn: Structure) -> None:
    """The first arrow that an inducing path adds is from a spouse that is also an ancestor."""
    found = NewEdges(first=ints(1), second=ints(1), limit=0)
    find_inducing_arrows(paths.districts, paths.search, found)
    if found.count:
        a, b = (int(end[0]) for end in paths.by_position((found.first, found.second)))
        path = shortest_path(a, b, Links(len(graph.names), graph.edges["->"]).row)
        raise InvalidGraph(f"the graph has an almost directed cycle: {spell(drawn, *path, a)}")


def _check_maximal(
    graph: Structure, paths: _InducingPaths, drawn: Structure, control: Control
) -> None:
    """In an ancestral graph, a node has no inducing path to an ancestor but for an edge.

    So the pairs with such a path are the `<->` edges, and one pair more shows a fault.
    """
    n, arcs = len(graph.names), graph.edges["<->"]
    count = len(arcs[0])
    found = NewEdges(first=ints(count + 1), second=ints(count + 1), limit=count)
    find_inducing_arcs(paths.districts, paths.search, found)
    control.check()
    if found.count == count:
        return
    joined_pairs = paths.by_position((found.first, found.second))
    pair = first_of(joined_pairs, ~among(joined_pairs, both_ways(arcs)))
    assert pair is not None
    area = _ancestors(graph, np.array(pair, np.int32), control)
    spouses = Links(n, both_ways(where(arcs, area[arcs[0]] & area[arcs[1]])))
    path = shortest_path(min(pair), max(pair), spouses.row)
    raise InvalidGraph(
        f"the graph is not maximal: {named(drawn, path[0])} and {named(drawn, path[-1])} share "
        f"no edge, but nothing blocks the inducing path {spell(drawn, *path)}"
    )
