"""Graphs on the observed nodes alone: the latent projection, and the MAG."""

from dataclasses import replace

import numpy as np

from fastsep.algorithms.cycles import ranks
from fastsep.algorithms.latents.districts import bits_of, districts_of
from fastsep.algorithms.links import Links, components
from fastsep.core.arrays import Bools, Int32s
from fastsep.core.edges import (
    NO_EDGES,
    Ends,
    among,
    ends_of,
    flipped,
    joined,
    mask_of,
    pairs_of,
    where,
)
from fastsep.core.errors import LimitExceeded
from fastsep.core.structure import Structure

# One latent node with 100,000 children would make five billion.
MAX_NEW_EDGES = 50_000_000


def _admit(edges: int, what: str, limit: int) -> None:
    if edges > limit:
        raise LimitExceeded(f"{what} is past the limit of {limit:,} new edges")


class _NewEdges:
    """Edges of one type, gathered in blocks that are counted before they are made."""

    def __init__(self, what: str, limit: int) -> None:
        self._what, self._limit, self._count = what, limit, 0
        self._blocks = [NO_EDGES]

    def join(self, these: Int32s | list[int], those: Int32s | list[int]) -> None:
        """Add an edge from each of these to each other one of those."""
        self._count += len(these) * len(those)
        _admit(self._count, self._what, self._limit)
        u, v = np.asarray(these, np.int32), np.asarray(those, np.int32)
        self._blocks.append((u.repeat(len(v)), np.tile(v, len(u))))

    def ends(self) -> Ends:
        edges = joined(*self._blocks)
        return where(edges, edges[0] != edges[1])


def latent_projection(graph: Structure, limit: int = MAX_NEW_EDGES) -> Structure:
    """A DAG or an ADMG without its latent nodes, but for those that are also selected."""
    n, directed, bidirected = len(graph.names), graph.edges["->"], graph.edges["<->"]
    hidden = mask_of(n, graph.marks["latent"]) & ~mask_of(n, graph.marks["selected"])
    if not hidden.any():
        return graph
    below = _shown_below(directed, hidden, limit)

    def shown(v: int) -> Int32s | list[int]:
        return below.get(v, [v])

    arrows, arcs = (_NewEdges("the latent projection", limit) for _ in range(2))
    for u, v in pairs_of(where(directed, ~hidden[directed[0]] & hidden[directed[1]])):
        arrows.join([u], shown(v))
    # A latent node with a latent parent joins no pair that the parent does not.
    for v in np.flatnonzero(hidden & ~mask_of(n, directed[1][hidden[directed[0]]])).tolist():
        arcs.join(shown(v), shown(v))
    for u, v in pairs_of(where(bidirected, hidden[bidirected[0]] | hidden[bidirected[1]])):
        arcs.join(shown(u), shown(v))
    edges = {"->": joined(directed, arrows.ends()), "<->": joined(bidirected, arcs.ends())}
    projected = graph.with_edges("admg", edges).restricted(~hidden)
    return replace(projected, kind="admg" if len(projected.edges["<->"][0]) else "dag")


def _shown_below(directed: Ends, hidden: Bools, limit: int) -> dict[int, Int32s]:
    """For each hidden node, the other nodes that it reaches by way of hidden ones only.

    A node that adds nothing to a child's array shares it, so a long hidden path stays linear.
    """
    n, nodes = len(hidden), np.flatnonzero(hidden)
    children, below, stored = Links(n, directed), dict[int, Int32s](), 0
    for v in nodes[np.argsort(-ranks(n, *directed)[nodes])].tolist():
        own = np.array([w for w in children.row(v) if w not in below], np.int32)
        parts = [own, *{id(below[w]): below[w] for w in children.row(v) if w in below}.values()]
        below[v] = largest = max(parts, key=len)
        if sum(map(len, parts)) > len(largest):
            whole = np.unique(np.concatenate(parts))
            below[v] = whole if len(whole) > len(largest) else largest
            stored += len(whole) if below[v] is whole else 0
            _admit(stored, "the latent projection", limit)
    return below


def mag_of(graph: Structure, limit: int = MAX_NEW_EDGES) -> Structure:
    """The MAG of a DAG or an ADMG, on the nodes that are neither latent nor selected.

    Two nodes are adjacent if a path of colliders joins them among the ancestors of the two and
    of the selection nodes. An end is a tail if it is an ancestor of the other or of those nodes.
    """
    graph = latent_projection(graph, limit)
    n, selected = len(graph.names), mask_of(len(graph.names), graph.marks["selected"])
    # No open path leaves a selection node by an arrow.
    directed = where(graph.edges["->"], ~selected[graph.edges["->"][0]])
    bidirected = graph.edges["<->"]
    graph = graph.with_edges("admg", {"->": directed, "<->": bidirected})
    parents = Links(n, flipped(directed))
    biased = mask_of(n, parents.reach(graph.marks["selected"].tolist()))
    arrows, arcs = _NewEdges("the MAG", limit), list[tuple[int, int]]()
    # Each node's district among its ancestors stays a mask until all are counted.
    own, least = list[tuple[int, list[int], int]](), 0
    for districts in districts_of(graph):
        nodes = districts.nodes
        always = districts.mask(v for v in nodes if biased[v])
        for i, (inside, _) in districts.among_ancestors(always).items():
            if not biased[nodes[i]]:
                own.append((nodes[i], nodes, inside))
                least += inside.bit_count()
                unrelated = districts.spouses[i] & ~districts.above[i] & ~always
                arcs += ((nodes[i], nodes[j]) for j in bits_of(unrelated))
        _admit(least, "the MAG", limit)
        # Each of these goes in both ways, like a `<->` edge of which neither end is an ancestor.
        for i, j in districts.unrelated_pairs(always):
            arcs += (nodes[i], nodes[j]), (nodes[j], nodes[i])
            _admit(len(arcs), "the MAG", limit)
    for v, nodes, inside in own:
        district = [nodes[i] for i in bits_of(inside)]
        arrows.join(list({*district, *(u for w in district for u in parents.row(w))}), [v])
    halves = ends_of(arcs)
    edges = {
        "->": joined(where(directed, ~biased[directed[1]]), arrows.ends()),
        "<->": where(halves, among(flipped(halves), halves)),
        "--": _moral_edges(graph, biased, limit),
    }
    return graph.with_edges("mag", edges).restricted(~selected)


def _moral_edges(graph: Structure, area: Bools, limit: int) -> Ends:
    """The moral graph of an ancestral set: each district makes a clique with its parents."""
    n, directed, bidirected = len(graph.names), graph.edges["->"], graph.edges["<->"]
    district = components(n, where(bidirected, area[bidirected[0]] & area[bidirected[1]]))
    (parent, child), own = where(directed, area[directed[1]]), np.flatnonzero(area).astype(np.int32)
    cliques = Links(n, (district[child], parent), (district[own], own))
    lines = _NewEdges("the MAG", limit)
    for v in np.unique(district[own]).tolist():
        lines.join(list(cliques.row(v)), list(cliques.row(v)))
    return lines.ends()
