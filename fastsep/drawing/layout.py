"""Where a sketch's nodes and edges go, for a page that draws them itself.

Graphviz gets only boxes, whose size does not depend on a node's role or on the fonts of this
machine. So nothing moves when a click changes the question about the same nodes.
"""

import json
import unicodedata
from dataclasses import dataclass
from typing import Any

from fastsep.drawing.dot import layout_style, listed, place_style, type_style
from fastsep.drawing.graphviz import rendered
from fastsep.drawing.sketch import Node, Sketch

_POINTS_AN_INCH = 72
# In points, for a sans-serif font of 13 points.
_LINE_HEIGHT, _PADDING_X, _PADDING_Y = 16, 14, 8
_NARROW_LETTER, _BROAD_LETTER, _WIDEST_LETTER = 6.8, 9.2, 13
_LEAST_WIDTH = 44
_ROOM_WIDTH, _ROOM_HEIGHT = 900, 600
_WORTH_TURNING = 1.2


@dataclass(frozen=True)
class Layout:
    """Lengths are in points, from the top left corner."""

    width: float
    height: float
    boxes: list[tuple[float, float, float, float]]  # the centre, width and height of each node
    curves: list[list[float]]  # the x and y of the Bézier points of each edge

    @property
    def scale(self) -> float:
        """The factor by which it would fill the room on a laptop's screen."""
        return min(_ROOM_WIDTH / max(self.width, 1), _ROOM_HEIGHT / max(self.height, 1))


def laid_out(sketch: Sketch) -> Layout:
    """A layout from the top down, or from left to right if a screen shows that much larger.

    This runs Graphviz in this process, which must have no other thread that does.
    """
    downward = _layout(sketch, "TB")
    if downward.scale >= 1 or "layout" in layout_style(sketch):  # only dot has a direction
        return downward
    rightward = _layout(sketch, "LR")
    return rightward if rightward.scale > _WORTH_TURNING * downward.scale else downward


def _layout(sketch: Sketch, direction: str) -> Layout:
    sizes = list(map(_size, sketch.nodes))
    document = json.loads(rendered(_source(sketch, sizes, direction), "json0"))
    left, bottom, right, top = map(float, document["bb"].split(","))

    def points(drawn: Any) -> list[float]:
        # "e,x,y" and "s,x,y" are the tips of arrowheads, which lie beyond the curve.
        pairs = [pair.split(",") for pair in drawn["pos"].split() if pair[0] not in "es"]
        return [round(v, 1) for x, y in pairs for v in (float(x) - left, top - float(y))]

    centres = list(map(points, document.get("objects", ())))
    edges = sorted(document.get("edges", ()), key=lambda edge: int(edge["id"]))
    boxes = [(x, y, *size) for (x, y), size in zip(centres, sizes, strict=True)]
    return Layout(right - left, top - bottom, boxes, list(map(points, edges)))


def _source(sketch: Sketch, sizes: list[tuple[float, float]], direction: str) -> str:
    spacing = {"rankdir": direction, "nodesep": 0.35 if direction == "TB" else 0.2, "ranksep": 0.55}
    lines = [
        f"graph{listed({**layout_style(sketch), **spacing})}",
        'node [shape="box", fixedsize="true", label=""]',
    ]
    for v, (node, (width, height)) in enumerate(zip(sketch.nodes, sizes, strict=True)):
        inches = {"width": width / _POINTS_AN_INCH, "height": height / _POINTS_AN_INCH}
        lines.append(f"n{v}{listed({**inches, **place_style(node)})}")
    for number, edge in enumerate(sketch.edges):
        style = {**type_style(sketch, edge), "id": number}
        if edge.nodes_left_out:
            style["minlen"] = 2  # room for the text that says how many
        lines.append(f"n{edge.source} -> n{edge.target}{listed(style)}")
    return "digraph {\n" + "\n".join(lines) + "\n}\n"


def _size(node: Node) -> tuple[float, float]:
    text_width = max(sum(map(_letter_width, line)) for line in node.lines)
    width = max(round(text_width) + 2 * _PADDING_X, _LEAST_WIDTH)
    return width, _LINE_HEIGHT * len(node.lines) + 2 * _PADDING_Y


def _letter_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF" or letter in "MW@%":
        return _WIDEST_LETTER
    return _BROAD_LETTER if letter.isupper() or letter in "mw&" else _NARROW_LETTER
