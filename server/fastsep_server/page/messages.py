"""Views and rows of effects, as the messages of page.proto."""

from collections.abc import Iterable, Iterator

from fastsep.core.names import Name
from fastsep.core.spelling import spell_set
from fastsep.drawing.layout import Layout
from fastsep.drawing.view import View
from fastsep.effects.table import Row
from fastsep.text.table import protect, quote
from fastsep.v1.graph_pb2 import GraphInfo, NamedEdge
from fastsep.v1.page_pb2 import Effect, Focus, GetViewResponse

CSV_TITLES = "x,y,method,set,why\n"


def view_response(info: GraphInfo, view: View, layout: Layout) -> GetViewResponse:
    scene, sketch = view.scene, view.sketch
    response = GetViewResponse(
        info=info,
        focus=Focus(x=texts(scene.x), y=texts(scene.y), given=texts(scene.given), show=view.show),
        verdict=scene.verdict,
        holds=view.holds,
        reasons=[caption for caption in scene.captions if caption != scene.verdict],
        width=layout.width,
        height=layout.height,
    )
    if scene.paths:
        response.path_nodes.extend(texts(scene.paths[0].nodes))
        response.path_edges.extend(scene.paths[0].edges)
    names = texts(node.name for node in sketch.nodes)
    for name, node, (x, y, width, height) in zip(names, sketch.nodes, layout.boxes, strict=True):
        response.nodes.add(
            name=name,
            lines=node.lines,
            roles=node.roles,
            edges_left_out=node.edges_left_out,
            x=x,
            y=y,
            width=width,
            height=height,
        )
    for edge, curve, is_causal in zip(sketch.edges, layout.curves, view.is_causal, strict=True):
        response.edges.add(
            edge=NamedEdge(source=names[edge.source], type=edge.type, target=names[edge.target]),
            curve=curve,
            open=edge.is_on_path,
            causal=is_causal,
            nodes_left_out=edge.nodes_left_out,
        )
    return response


def effect_messages(rows: Iterable[Row]) -> Iterator[Effect]:
    for row in rows:
        nodes = None if row.nodes is None else spell_set(row.nodes)
        yield Effect(x=str(row.x), y=str(row.y), method=row.method, set=nodes, why=row.why)


def effect_lines(rows: Iterable[Row]) -> Iterator[str]:
    """Lines of CSV, in which no name can be taken for a spreadsheet's formula."""
    for row in rows:
        pair = protect(str(row.x)), protect(str(row.y))
        nodes = "" if row.nodes is None else spell_set(row.nodes)
        cells = *pair, row.method, nodes, row.why or ""
        yield ",".join(map(quote, cells)) + "\n"


def texts(names: Iterable[Name]) -> list[str]:
    return list(map(str, names))
