"""A scene as DOT. Each role differs in shape, outline or line, and not by colour alone."""

import html
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from fastsep.core.arrays import Bools
from fastsep.core.edges import mask_of, pairs_of
from fastsep.core.names import Name
from fastsep.core.structure import Structure
from fastsep.drawing.focus import edges_cut
from fastsep.drawing.moral import moral_part
from fastsep.drawing.scene import Scene
from fastsep.interop.attributes import DOT_ARROWS
from fastsep.queries.paths import Path

Style = Mapping[str, object]

_RED, _GREY = "#c8321e", "#707070"
# A later role's attributes replace an earlier one's.
_ROLES: dict[str, Style] = {
    "latent": {"style": "filled,dashed", "fontcolor": _GREY, "color": _GREY},
    "conditioned": {"shape": "box", "fillcolor": "#d9d9d9"},
    "adjustment set": {"shape": "box", "fillcolor": "#b8e6c4", "penwidth": 2},
    "selected": {"shape": "box", "fillcolor": "#d9d9d9", "peripheries": 2},
    "x": {"shape": "hexagon", "fillcolor": "#ffd98a"},
    "y": {"fillcolor": "#a9d3f5", "peripheries": 2},
}
_KEYS = {
    "x": "hexagon: x, the exposure",
    "y": "double oval: y, the outcome",
    "conditioned": "box: conditioned on",
    "adjustment set": "bold box: adjusted for",
    "selected": "double box: selected on",
    "latent": "dashed oval: latent",
}
_EDGES: dict[str, Style] = {**DOT_ARROWS, "<->": DOT_ARROWS["<->"] | {"style": "dashed"}}
_MIRRORED = {"->": "<-", "<-": "->"}
_WITH_PARALLEL_EDGES = ("admg", "cyclic")
_ON_PATH: Style = {"color": _RED, "penwidth": 2.6}
_LINE_WIDTH, _LONGEST_NAME = 22, 120
_CAPTION_WIDTH = 80
# dot's layered layout takes minutes on a few thousand edges, and is unreadable long before that.
_MOST_LAYERED_EDGES = 300
# Graphviz separates close nodes by enlarging the whole picture. Below this distance it gets huge.
_CLOSEST_INCHES = 0.1


def dot_of(scene: Scene, keep: Bools, places: bool) -> str:
    """The picture of the nodes to `keep`, at their own places if `places` and all have one."""
    if scene.is_moral:
        part, cut = moral_part(scene.graph, keep)
    else:
        part, cut = scene.graph.restricted(keep), edges_cut(scene.graph, keep)
    roles, coordinates = _roles(scene), _coordinates(part) if places and keep.all() else None
    lines = [
        "digraph {",
        f"graph{_listed(_canvas(part, coordinates is not None))};",
        f"node{_listed({'style': 'filled', 'fillcolor': 'white', 'fontname': 'Helvetica'})};",
        'node [fontsize="12", height="0.4", width="0.5", margin="0.08,0.04"];',
        'edge [color="#404040", arrowsize="0.8", fontname="Helvetica", fontsize="10"];',
    ]
    used = set()
    for v, name in enumerate(part.names.nodes):
        own = [role for role in _ROLES if name in roles[role]]
        used.update(own)
        style = {key: value for role in own for key, value in _ROLES[role].items()}
        style["label"] = _label(name) + (f"\\n(+{cut[v]:,})" if cut[v] else "")
        if coordinates is not None:
            style["pos"] = "{:.3f},{:.3f}!".format(*coordinates[v])
        lines.append(f"n{v}{_listed(style)};")
    lines += _edges(scene, part)
    lines.append(f"label=<{_caption(scene, keep, used)}>;")
    return "\n  ".join(lines) + "\n}\n"


def _roles(scene: Scene) -> dict[str, frozenset[Name]]:
    graph = scene.graph
    roles = dict.fromkeys(_ROLES, frozenset[Name]())
    roles |= {mark: graph.names.at(graph.marks[mark].tolist()) for mark in ("latent", "selected")}
    roles["adjustment set" if scene.adjusts else "conditioned"] = frozenset(scene.given)
    return roles | {"x": frozenset(scene.x), "y": frozenset(scene.y)}


def _canvas(part: Structure, placed: bool) -> Style:
    style: dict[str, object] = {"fontname": "Helvetica", "fontsize": 11, "pad": 0.15}
    if placed or part.kind == "undirected" or part.edge_count > _MOST_LAYERED_EDGES:
        curved = "true" if part.edge_count <= _MOST_LAYERED_EDGES else "false"
        # Names are wide and low: removing overlaps with one scale for both axes wastes space.
        return style | {"layout": "neato", "overlap": "scalexy", "splines": curved, "sep": "+12"}
    # An edge with a mark at each end needs room for both.
    return style | {"nodesep": 0.3, "ranksep": 0.65 if part.kind in ("mag", "pag") else 0.4}


def _coordinates(part: Structure) -> list[list[float]] | None:
    """The places in inches, with y turned up; or None unless each node has one of its own."""
    places = part.layout
    if places is None or np.isnan(places).any() or (places == places[:1]).all():
        return None
    places = places / np.abs(places).max()
    places -= places.min(axis=0)
    places *= 1.6 * np.sqrt(len(places)) / places.max()
    for v in range(1, len(places)):
        if np.abs(places[:v] - places[v]).max(axis=1).min() < _CLOSEST_INCHES:
            return None
    return list((places * (1, -1)).tolist())


def _edges(scene: Scene, part: Structure) -> Iterator[str]:
    nodes, steps = part.names.nodes, defaultdict[tuple[Name, Name], set[str]](set)
    for path in scene.paths:
        for (start, end), step in zip(pairwise(path.nodes), path.edges, strict=True):
            steps[start, end].add(step)
            steps[end, start].add(_MIRRORED.get(step, step))
    original = _adjacent(scene.graph, part) if scene.is_moral else None
    for edge_type, ends in part.edges.items():
        for u, v in pairs_of(ends):
            pair, style = frozenset((nodes[u], nodes[v])), dict(_EDGES[edge_type])
            # Where a pair may have several edges, the path takes one of them.
            taken = steps.get((nodes[u], nodes[v]))
            if taken and (edge_type in taken or part.kind not in _WITH_PARALLEL_EDGES):
                style |= _ON_PATH
            if original is not None and pair not in original:
                style["style"] = "dotted"
            if edge_type == "<->" and part.kind in _WITH_PARALLEL_EDGES:
                style["constraint"] = "false"
            yield f"n{u} -> n{v}{_listed(style)};"
    for path in scene.paths:
        yield from _gaps(path, part)


def _adjacent(graph: Structure, part: Structure) -> set[frozenset[Name]]:
    """The pairs of the part's nodes that have an edge in `graph`."""
    same = graph.restricted(mask_of(len(graph.names), graph.names.positions(part.names.nodes)))
    return {same.names.at(pair) for ends in same.edges.values() for pair in pairs_of(ends)}


def _gaps(path: Path, part: Structure) -> Iterator[str]:
    """A line for each stretch of the path that there is no room for."""
    found = enumerate(map(part.names.find, path.nodes))
    for (i, u), (j, v) in pairwise((i, v) for i, v in found if v is not None):
        if j - i > 1:
            style = {"dir": "none", "style": "dotted", "label": f" {j - i - 1:,} more"}
            yield f"n{u} -> n{v}{_listed({**_ON_PATH, **style})};"


def _caption(scene: Scene, keep: Bools, used: set[str]) -> str:
    """A table in Graphviz's markup."""
    rows = [f"<td><b>{_markup(caption)}</b></td>" for caption in scene.captions]
    notes = []
    if scene.graph.kind not in ("dag", "admg") and not scene.is_moral:
        notes.append(f"Kind of graph: {scene.graph.kind}.")
    if scene.is_moral:
        notes.append("Dotted edges are those that moralizing adds.")
    if not keep.all():
        notes.append(
            f"{keep.sum():,} of {len(keep):,} nodes. (+n) counts a node's edges to the rest."
        )
    rows += (f"<td>{note}</td>" for note in notes)
    keys = [(_ROLES[role].get("fillcolor", "white"), _KEYS[role]) for role in _KEYS if role in used]
    for row in (keys[at : at + 2] for at in range(0, len(keys), 2)):
        cells = "".join(f'<td bgcolor="{colour}">{text}</td>' for colour, text in row)
        rows.append(f'<td><table border="0" cellpadding="3"><tr>{cells}</tr></table></td>')
    table = "".join(f"<tr>{row}</tr>" for row in ('<td height="10"></td>', *rows))
    return f'<table border="0" cellspacing="0" cellpadding="1">{table}</table>' if rows else " "


def _markup(sentence: str) -> str:
    """A few lines that Graphviz draws as the text that they are, whatever names they hold."""
    lines = textwrap.wrap(sentence, _CAPTION_WIDTH, max_lines=4, placeholder=" …")
    return "<br/>".join(html.escape(line, quote=False).replace("\\", "\\\\") for line in lines)


def _label(name: Name) -> str:
    """A name inside a DOT string, so that Graphviz draws it as the text that it is."""
    text = str(name)
    if len(text) > _LONGEST_NAME:
        text = f"{text[: _LONGEST_NAME // 2]}…{text[-_LONGEST_NAME // 2 :]}"
    if not text or text != text.strip():
        text = f'"{text}"'
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    lines = textwrap.wrap(text, _LINE_WIDTH, break_long_words=len(text) > 2 * _LINE_WIDTH)
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return "\\n".join(line.translate(escapes) for line in lines)


def _listed(style: Style) -> str:
    listed = ", ".join(f'{key}="{value}"' for key, value in style.items())
    return f" [{listed}]" if style else ""
