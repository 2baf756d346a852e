"""Building the moral graph of an ancestral set."""

import numpy as np

from fastsep.arrays import Int32s, Int64s, offsets_of
from fastsep.engine.control import Control
from fastsep.errors import LimitExceeded
from fastsep.graph import Graph, Names, Structure
from fastsep.kernels.moral import Cliques, Edges, marry

# One node with 100,000 parents would make five billion.
MAX_MORAL_EDGES = 100_000_000


def moral_graph(graph: Structure, area: Int32s, control: Control) -> Graph:
    """The moral graph of `area`, which is closed under ancestors and in ascending order."""
    place = np.full(len(graph.names), -1, np.int32)
    place[area] = np.arange(len(area))
    parent, child = _inside(place, *graph.edges["->"])
    district = _districts(len(area), *_inside(place, *graph.edges["<->"]))
    member = np.concatenate((np.arange(len(area), dtype=np.int32), parent))
    clique = np.concatenate((district, district[child]))
    cliques = _cliques(len(area), clique, member, control)
    limit = min(MAX_MORAL_EDGES, control.max_members)
    largest = int(np.diff(cliques.member_start).max(initial=0))
    count = largest * (largest - 1) // 2
    if count <= limit:
        count = marry(cliques, _edges(0), limit)
    if count > limit:
        raise LimitExceeded(f"the moral graph is past the limit of {limit:,} edges")
    cliques.joined_to[:] = -1
    marry(cliques, edges := _edges(count), limit)
    control.check()
    whole = len(area) == len(graph.names)
    names = graph.names if whole else Names(map(graph.names.nodes.__getitem__, area.tolist()))
    marks = {mark: place[at][place[at] >= 0] for mark, at in graph.marks.items()}
    ends = {"--": (edges.source, edges.target)}
    return Graph.from_structure(Structure.checked(names, ends, marks, "undirected"))


def _edges(count: int) -> Edges:
    return Edges(source=np.empty(count, np.int32), target=np.empty(count, np.int32))


def _inside(place: Int32s, u: Int32s, v: Int32s) -> tuple[Int32s, Int32s]:
    keep = (place[u] >= 0) & (place[v] >= 0)
    return place[u[keep]], place[v[keep]]


def _districts(nodes: int, u: Int32s, v: Int32s) -> Int32s:
    """For each node, one node that stands for its district."""
    district = np.arange(nodes, dtype=np.int32)
    if len(u):
        import rustworkx

        spouses: rustworkx.PyGraph[None, None] = rustworkx.PyGraph()
        spouses.extend_from_edge_list(list(zip(u.tolist(), v.tolist(), strict=True)))
        for members in rustworkx.connected_components(spouses):
            if len(members) > 1:
                district[list(members)] = min(members)
    return district


def _grouped(nodes: int, key: Int32s, value: Int32s) -> tuple[Int64s, Int32s]:
    pairs = np.sort(key.astype(np.int64) << 32 | value)
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    return offsets_of(np.bincount(pairs >> 32, minlength=nodes)), pairs.astype(np.int32)


def _cliques(nodes: int, clique: Int32s, member: Int32s, control: Control) -> Cliques:
    clique_start, cliques = _grouped(nodes, member, clique)
    member_start, members = _grouped(nodes, clique, member)
    return Cliques(
        clique_start=clique_start,
        clique=cliques,
        member_start=member_start,
        member=members,
        joined_to=np.full(nodes, -1, np.int32),
        stop=control.flag,
    )
