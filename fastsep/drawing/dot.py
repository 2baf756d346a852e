"""A sketch as DOT. Each role differs in shape, outline or line, and not by colour alone."""

import html
import textwrap
from collections.abc import Iterator, Mapping

from fastsep.drawing.sketch import WITH_PARALLEL_EDGES, Edge, Node, Sketch
from fastsep.interop.attributes import DOT_ARROWS

Style = Mapping[str, object]

_RED, _GREY = "#c8321e", "#707070"
# Of a node with several roles, a later role's attributes replace an earlier one's.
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
_ON_PATH: Style = {"color": _RED, "penwidth": 2.6}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_CAPTION_WIDTH = 80
# dot's layered layout takes minutes on a few thousand edges, and is unreadable long before that.
_MOST_LAYERED_EDGES = 300


def dot_of(sketch: Sketch, caption: bool = True, key: bool = True) -> str:
    """The source of the picture, with or without its caption and its key."""
    rows = [*(_caption(sketch) if caption else ()), *(_key(sketch) if key else ())]
    lines = [
        "digraph {",
        f"graph{listed({'fontname': 'Helvetica', 'fontsize': 11, **layout_style(sketch)})};",
        f"node{listed({'style': 'filled', 'fillcolor': 'white', 'fontname': 'Helvetica'})};",
        'node [fontsize="12", height="0.4", width="0.5", margin="0.08,0.04"];',
        'edge [color="#404040", arrowsize="0.8", fontname="Helvetica", fontsize="10"];',
        *(f"n{v}{listed(_node_style(node))};" for v, node in enumerate(sketch.nodes)),
        *(f"n{e.source} -> n{e.target}{listed(_edge_style(sketch, e))};" for e in sketch.edges),
    ]
    if rows:
        table = "".join(f"<tr>{row}</tr>" for row in ('<td height="10"></td>', *rows))
        lines.append(f'label=<<table border="0" cellspacing="0" cellpadding="1">{table}</table>>;')
    return "\n  ".join(lines) + "\n}\n"


def layout_style(sketch: Sketch) -> Style:
    """The graph's attributes that choose Graphviz's layout and its spacing."""
    is_dense = len(sketch.edges) > _MOST_LAYERED_EDGES
    if is_dense or sketch.kind == "undirected" or any(node.place for node in sketch.nodes):
        curved = "false" if is_dense else "true"
        # Names are wide and low: removing overlaps with one scale for both axes wastes space.
        style = {"layout": "neato", "overlap": "scalexy", "splines": curved, "sep": "+12"}
        return {"pad": 0.15, **style}
    # An edge with a mark at each end needs room for both.
    return {"pad": 0.15, "nodesep": 0.3, "ranksep": 0.65 if sketch.kind in ("mag", "pag") else 0.4}


def place_style(node: Node) -> Style:
    """The attribute that pins a node, if it has a place."""
    return {"pos": "{:.3f},{:.3f}!".format(*node.place)} if node.place else {}


def type_style(sketch: Sketch, edge: Edge) -> Style:
    """The attributes that follow from an edge's type."""
    if edge.type == "<->" and sketch.kind in WITH_PARALLEL_EDGES:
        return {**_EDGES[edge.type], "constraint": "false"}  # it puts neither end above the other
    return _EDGES[edge.type]


def listed(style: Style) -> str:
    """Attributes as DOT lists them. Their values must be escaped already."""
    pairs = ", ".join(f'{key}="{value}"' for key, value in style.items())
    return f" [{pairs}]" if style else ""


def _node_style(node: Node) -> Style:
    style = {key: value for role in node.roles for key, value in _ROLES[role].items()}
    lines = [line.translate(_ESCAPES) for line in node.lines]
    if node.edges_left_out:
        lines.append(f"(+{node.edges_left_out:,})")
    return {**style, "label": "\\n".join(lines), **place_style(node)}


def _edge_style(sketch: Sketch, edge: Edge) -> Style:
    style = dict(type_style(sketch, edge))
    if edge.is_on_path:
        style |= _ON_PATH
    if edge.is_added or edge.nodes_left_out:
        style["style"] = "dotted"
    if edge.nodes_left_out:
        style["label"] = f" {edge.nodes_left_out:,} more"
    return style


def _caption(sketch: Sketch) -> Iterator[str]:
    """Cells of a table, in Graphviz's markup."""
    yield from (f"<td><b>{_markup(caption)}</b></td>" for caption in sketch.captions)
    yield from (f"<td>{note}</td>" for note in sketch.notes)


def _key(sketch: Sketch) -> Iterator[str]:
    """Cells that explain the roles in use, two in each."""
    used = {role for node in sketch.nodes for role in node.roles}
    keys = [(_ROLES[role].get("fillcolor", "white"), _KEYS[role]) for role in _KEYS if role in used]
    for row in (keys[at : at + 2] for at in range(0, len(keys), 2)):
        cells = "".join(f'<td bgcolor="{colour}">{text}</td>' for colour, text in row)
        yield f'<td><table border="0" cellpadding="3"><tr>{cells}</tr></table></td>'


def _markup(sentence: str) -> str:
    """A few lines that Graphviz draws as the text that they are, whatever names they hold."""
    lines = textwrap.wrap(sentence, _CAPTION_WIDTH, max_lines=4, placeholder=" …")
    return "<br/>".join(html.escape(line, quote=False).replace("\\", "\\\\") for line in lines)
