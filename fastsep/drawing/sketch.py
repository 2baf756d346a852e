"""What a picture holds, before it has shapes or a layout. DOT and the page both start from this."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fastsep.core.arrays import Bools
from fastsep.core.edges import mask_of, pairs_of
from fastsep.core.names import Name
from fastsep.core.structure import Structure
from fastsep.drawing.focus import edges_cut
from fastsep.drawing.moral import moral_part
from fastsep.drawing.scene import Scene
from fastsep.queries.paths import Path

ROLES = ("latent", "conditioned", "adjustment set", "selected", "x", "y")
WITH_PARALLEL_EDGES = ("admg", "cyclic")
_MIRRORED = {"->": "<-", "<-": "->"}
_LINE_WIDTH, _LONGEST_NAME = 22, 120
# Graphviz separates close nodes by enlarging the whole picture. Below this distance it gets huge.
_CLOSEST_INCHES = 0.1


@dataclass(frozen=True)
class Node:
    name: Name
    lines: list[str]  # its label or its name, wrapped
    roles: list[str]  # in the order of ROLES
    edges_left_out: int
    place: tuple[float, float] | None  # in inches, with y pointing up


@dataclass(frozen=True)
class Edge:
    source: int  # an index into the sketch's nodes
    type: str
    target: int
    is_on_path: bool = False
    is_added: bool = False  # by moralizing
    nodes_left_out: int = 0  # if not 0, this is no edge but stands for the middle of a path


@dataclass(frozen=True)
class Sketch:
    kind: str
    nodes: list[Node]
    edges: list[Edge]
    captions: list[str]  # the answer
    notes: list[str]  # how to read the picture


def sketch_of(scene: Scene, keep: Bools, places: bool = True, labels: bool = True) -> Sketch:
    """The nodes to `keep`. `places` and `labels` say whether to use those of the graph's file."""
    if scene.is_moral:
        part, cut = moral_part(scene.graph, keep)
    else:
        part, cut = scene.graph.restricted(keep), edges_cut(scene.graph, keep)
    roles = _roles(scene, part)
    texts = scene.graph.names.labels if labels else {}
    coordinates = _coordinates(part) if places and keep.all() else {}
    nodes = [
        Node(
            name=name,
            lines=_lines(texts.get(name, str(name))),
            roles=[role for role in ROLES if name in roles[role]],
            edges_left_out=int(cut[v]),
            place=coordinates.get(v),
        )
        for v, name in enumerate(part.names.nodes)
    ]
    return Sketch(part.kind, nodes, list(_edges(scene, part)), scene.captions, _notes(scene, keep))


def _roles(scene: Scene, part: Structure) -> dict[str, frozenset[Name]]:
    roles = dict.fromkeys(ROLES, frozenset[Name]())
    roles |= {mark: part.names.at(part.marks[mark].tolist()) for mark in ("latent", "selected")}
    roles["adjustment set" if scene.adjusts else "conditioned"] = frozenset(scene.given)
    return roles | {"x": frozenset(scene.x), "y": frozenset(scene.y)}


def _lines(text: str) -> list[str]:
    """A text as short lines, in which every character can be seen."""
    if len(text) > _LONGEST_NAME:
        text = f"{text[: _LONGEST_NAME // 2]}…{text[-_LONGEST_NAME // 2 :]}"
    if not text or text != text.strip():
        text = f'"{text}"'
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return textwrap.wrap(text, _LINE_WIDTH, break_long_words=len(text) > 2 * _LINE_WIDTH)


def _coordinates(part: Structure) -> Mapping[int, tuple[float, float]]:
    """The file's places, scaled; or none, unless most nodes have a distinct one."""
    if part.layout is None:
        return {}
    placed = np.flatnonzero(~np.isnan(part.layout).any(axis=1))
    places = part.layout[placed]
    if 2 * len(placed) <= len(part.names) or (places == places[:1]).all():
        return {}
    places = places / np.abs(places).max()
    places -= places.min(axis=0)
    places *= 1.6 * np.sqrt(len(places)) / places.max()
    for v in range(1, len(places)):
        if np.abs(places[:v] - places[v]).max(axis=1).min() < _CLOSEST_INCHES:
            return {}
    return {v: (x, -y) for v, (x, y) in zip(placed.tolist(), places.tolist(), strict=True)}


def _edges(scene: Scene, part: Structure) -> Iterator[Edge]:
    nodes, steps = part.names.nodes, defaultdict[tuple[Name, Name], set[str]](set)
    for path in scene.paths:
        for (start, end), step in zip(pairwise(path.nodes), path.edges, strict=True):
            steps[start, end].add(step)
            steps[end, start].add(_MIRRORED.get(step, step))
    original = _adjacent(scene.graph, part) if scene.is_moral else None
    for edge_type, ends in part.edges.items():
        for u, v in pairs_of(ends):
            taken = steps.get((nodes[u], nodes[v]), set())
            # Where a pair may have several edges, the path takes one of them.
            is_on_path = edge_type in taken if part.kind in WITH_PARALLEL_EDGES else bool(taken)
            is_added = original is not None and frozenset((nodes[u], nodes[v])) not in original
            yield Edge(u, edge_type, v, is_on_path, is_added)
    for path in scene.paths:
        yield from _gaps(path, part)


def _adjacent(graph: Structure, part: Structure) -> set[frozenset[Name]]:
    """The pairs of the part's nodes that have an edge in `graph`."""
    same = graph.restricted(mask_of(len(graph.names), graph.names.positions(part.names.nodes)))
    return {same.names.at(pair) for ends in same.edges.values() for pair in pairs_of(ends)}


def _gaps(path: Path, part: Structure) -> Iterator[Edge]:
    """A line for each stretch of the path that there is no room for."""
    found = enumerate(map(part.names.find, path.nodes))
    for (i, u), (j, v) in pairwise((i, v) for i, v in found if v is not None):
        if j - i > 1:
            # The source is drawn above the target, so follow most of the arrows.
            is_backward = 2 * path.edges[i:j].count("<-") > j - i
            source, target = (v, u) if is_backward else (u, v)
            yield Edge(source, "--", target, is_on_path=True, nodes_left_out=j - i - 1)


def _notes(scene: Scene, keep: Bools) -> list[str]:
    notes = []
    if scene.is_moral:
        notes.append("Dotted edges are those that moralizing adds.")
    elif scene.graph.kind not in ("dag", "admg"):
        notes.append(f"Kind of graph: {scene.graph.kind}.")
    if not keep.all():
        notes.append(
            f"{keep.sum():,} of {len(keep):,} nodes. (+n) counts a node's edges to the rest."
        )
    return notes
