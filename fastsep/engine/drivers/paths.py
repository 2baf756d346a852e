"""Listing open paths, in chunks that start at one path and grow."""

from collections.abc import Iterator

import numpy as np

from fastsep.backend.job import Job
from fastsep.backend.request import Request
from fastsep.core.arrays import Int32s, offsets_of
from fastsep.core.control import Control
from fastsep.core.sets import Chunk, NodeSets
from fastsep.core.structure import PLAIN, Structure
from fastsep.engine.engine import Engine
from fastsep.engine.feedback import strong_components
from fastsep.engine.memory import int32s
from fastsep.kernels import paths, questions
from fastsep.kernels.local.rows import VISITS_A_CALL
from fastsep.kernels.method import CUTS
from fastsep.kernels.snapshot import NONE

# The kind of each type of edge, from its first end and from its second.
_KINDS = {
    "->": (paths.FORWARD, paths.BACKWARD),
    "<->": (paths.BIDIRECTED, paths.BIDIRECTED),
    "--": (paths.UNDIRECTED, paths.UNDIRECTED),
}
_CHUNK_PATHS, _GROWTH = 4096, 4


def open_paths(job: Job[Engine]) -> Iterator[Chunk]:
    """The paths of a question. In an equivalence class, they are those of one member."""
    graph, request, control = job.graph, job.request, job.control
    if graph.kind not in PLAIN:  # only then can it differ, and be worth a snapshot
        graph = job.engine.prepare().graph
    search, wanted = _set_up(graph, request, control), 1
    while search.depth != NONE:
        edges: list[Int32s] = []
        limit = search.work + VISITS_A_CALL
        while len(edges) < wanted and search.work < limit:
            if not paths.next_path(search, VISITS_A_CALL):
                break
            edges.append(search.edge[: search.depth].astype(np.int32))
        control.check()
        if edges:
            yield _chunk(search, edges)
            wanted = min(_GROWTH * wanted, _CHUNK_PATHS)


def _chunk(search: paths.PathSearch, edges: list[Int32s]) -> Chunk:
    """Each path starts with the root's edge, which is not part of it."""
    sizes, flat = np.array(list(map(len, edges))), np.concatenate(edges)
    offsets = offsets_of(sizes)
    kinds = search.kind[np.delete(flat, offsets[:-1])].astype(np.int32)
    return Chunk(
        nodes=NodeSets.adopt(search.head[flat], offsets),
        edges=NodeSets.adopt(kinds, offsets_of(sizes - 1)),
    )


def _edges(graph: Structure, x: Int32s) -> paths.Edges:
    """Each edge followed by its reverse, and then an arrow from the root to each node of x."""
    pairs = np.concatenate([np.column_stack(graph.edges[edge_type]) for edge_type in _KINDS])
    counts = [len(graph.edges[edge_type][0]) for edge_type in _KINDS]
    kinds = np.array(list(_KINDS.values()), np.uint8).repeat(counts, axis=0)
    return paths.Edges(
        source=np.append(pairs, np.full_like(x, len(graph.names))),
        target=np.append(pairs[:, ::-1], x),
        kind=np.append(kinds, np.full(len(x), paths.FORWARD, np.uint8)),
    )


def _set_up(graph: Structure, request: Request, control: Control) -> paths.PathSearch:
    root, columns = len(graph.names), request.columns
    flags = np.zeros(root + 1, np.uint8)
    flags[columns["x"].indices], flags[columns["y"].indices] = paths.SOURCE, paths.TARGET
    flags[columns["given"].indices] = flags[graph.marks["selected"]] = paths.GIVEN
    edges = _edges(graph, np.unique(columns["x"].indices))
    vertices, slots = paths.STATES * (root + 1), len(edges.source)
    search = paths.PathSearch(
        start=np.zeros(root + 2, np.int64),
        head=int32s(slots),
        kind=np.zeros(slots, np.uint8),
        flags=flags,
        is_used=np.zeros(vertices, np.uint8),
        **{name: int32s(vertices) for name in ("distance", "queue", "vertex")},
        edge=np.zeros(vertices, np.int64),
        by_sections=graph.kind == "chain",
        component=strong_components(len(graph.names), graph.edges["->"])
        if graph.kind == "cyclic"
        else int32s(0),
        stop=control.flag,
    )
    paths.set_up(edges, search, CUTS.get(request.options["effect"], questions.NO_CUT))
    return search
