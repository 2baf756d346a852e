"""Listing open paths, in chunks that start at one path and grow."""

from collections.abc import Generator

import numpy as np

from fastsep.core.arrays import Int32s, offsets_of
from fastsep.core.sets import NodeSets, Paths
from fastsep.core.structure import Structure
from fastsep.engine.control import Control
from fastsep.engine.memory import int32s
from fastsep.kernels import paths, questions
from fastsep.kernels.local.rows import VISITS_A_CALL
from fastsep.request import Request

_LOOKS = {"->": paths.FORWARD, "<->": paths.BIDIRECTED, "--": paths.UNDIRECTED}
_CUTS = {"none": questions.NO_CUT, "total": questions.TOTAL, "direct": questions.DIRECT}
_CHUNK_PATHS, _GROWTH = 4096, 4


def open_paths(
    graph: Structure, request: Request, control: Control
) -> Generator[Paths, None, None]:
    """The paths of a checked request of one row, in a graph that is no equivalence class."""
    maze, wanted = _maze(graph, request, control), 1
    while maze.state[paths.DEPTH] != paths.NONE:
        edges: list[Int32s] = []
        limit = maze.state[paths.WORK] + VISITS_A_CALL
        while len(edges) < wanted and maze.state[paths.WORK] < limit:
            if not paths.next_path(maze, VISITS_A_CALL):
                break
            edges.append(maze.edge[: maze.state[paths.DEPTH]].astype(np.int32))
        control.check()
        if edges:
            yield _chunk(maze, edges)
            wanted = min(_GROWTH * wanted, _CHUNK_PATHS)


def _chunk(maze: paths.Maze, edges: list[Int32s]) -> Paths:
    """Each path starts with the root's edge, which is not part of it."""
    sizes, flat = np.array(list(map(len, edges))), np.concatenate(edges)
    offsets = offsets_of(sizes)
    looks = maze.look[np.delete(flat, offsets[:-1])].astype(np.int32)
    return Paths(
        NodeSets.adopt(maze.head[flat], offsets), NodeSets.adopt(looks, offsets_of(sizes - 1))
    )


def _maze(graph: Structure, request: Request, control: Control) -> paths.Maze:
    root, columns = len(graph.names), request.columns
    trait = np.zeros(root + 1, np.uint8)
    trait[columns["x"].indices], trait[columns["y"].indices] = paths.SOURCE, paths.TARGET
    trait[columns["given"].indices] = trait[graph.marks["selected"]] = paths.GIVEN
    x = np.unique(columns["x"].indices)
    groups = [(*graph.edges[edge_type], look) for edge_type, look in _LOOKS.items()]
    sources, targets, looks = zip(*groups, (np.full_like(x, root), x, paths.FORWARD), strict=True)
    edges = paths.Edges(
        source=np.concatenate(sources),
        target=np.concatenate(targets),
        look=np.array(looks, np.uint8).repeat(list(map(len, sources))),
    )
    vertices, ways = paths.STATES * (root + 1), 2 * len(edges.source)
    state = np.zeros(paths.STATE_FIELDS, np.int64)
    state[paths.BY_RUNS] = graph.kind == "chain"
    maze = paths.Maze(
        start=np.zeros(root + 3, np.int64),
        head=int32s(ways),
        look=np.zeros(ways, np.uint8),
        trait=trait,
        is_used=np.zeros(vertices, np.uint8),
        **{name: int32s(vertices) for name in ("distance", "queue", "vertex")},
        edge=np.zeros(vertices, np.int64),
        state=state,
        stop=control.flag,
    )
    paths.lay_out(edges, maze, _CUTS[request.options["effect"]])
    return maze
